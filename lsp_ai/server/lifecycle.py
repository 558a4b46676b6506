"""`initialize`, `shutdown` and `exit`. Until `initialize` is answered, nothing heavier than pygls is imported."""

import asyncio
import contextlib
import logging
import os
import sys
from collections.abc import Coroutine
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest

from lsp_ai import __version__
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import SettingsError
from lsp_ai.config import sources
from lsp_ai.config.watch import SETTLE_S, Watch
from lsp_ai.server import plugins
from lsp_ai.server.capabilities import capabilities
from lsp_ai.server.client_capabilities import client_capabilities
from lsp_ai.server.framing import Garbled
from lsp_ai.server.params import optional
from lsp_ai.server.protocol import Protocol
from lsp_ai.server.session import Flags, Session
from lsp_ai.server.window import Window

_CLOSE_WAIT_S = 3.0
_LOOK_WHILE_TYPING_S = 1.0
_AT_EACH_KEY = (
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_INLINE_COMPLETION,
    types.TEXT_DOCUMENT_COMPLETION,
    types.TEXT_DOCUMENT_INLAY_HINT,
    types.CANCEL_REQUEST,
)
log = logging.getLogger(__name__)


class Lifecycle:
    def __init__(self, protocol: Protocol, flags: Flags) -> None:
        self.exit_code: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.started: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._protocol = protocol
        self._flags = flags
        self._params: dict[str, Any] | None = None  # from `initialize`, until the session starts
        self._session: Session | None = None
        self._closing: asyncio.Task[None] | None = None
        self._watch = Watch(flags.config)
        self._next_look: asyncio.TimerHandle | None = None
        protocol.fm.features.update(
            {
                types.INITIALIZE: self._initialize,
                types.INITIALIZED: self._initialized,
                types.SHUTDOWN: self._shutdown,
                types.EXIT: self.exit,
            }
        )

    def receive(self, message: Any) -> None:
        is_a_key = isinstance(message, dict) and message.get("method") in _AT_EACH_KEY
        if not is_a_key or now_s() - self._watch.looked_at_s >= _LOOK_WHILE_TYPING_S:
            self._look_at_settings()
        if isinstance(message, Garbled) and message.is_too_long and self._session:
            self._session.engine.reporter.say(f"no suggestions in a very large file: {message.reason}")
        self._protocol.receive(message)
        if self._params is not None:
            self._start(self._params)

    def _look_at_settings(self) -> None:
        if not self._session or self._closing or self._protocol.shutting_down:
            return
        if self._next_look:
            self._next_look.cancel()
        if self._watch.has_changed():
            from lsp_ai.server.handlers import settings

            try:
                settings.reload(self._session)
            except Exception:  # the message in hand must still be answered
                log.exception("the changed settings could not be applied")
        elif self._watch.is_unsure:
            self._next_look = asyncio.get_running_loop().call_later(SETTLE_S, self._look_at_settings)

    def _initialize(self, params: Any) -> dict[str, Any]:
        if self._protocol.initialized:
            raise JsonRpcInvalidRequest("`initialize` was sent twice")
        self._protocol.initialized = True
        self._params = params if isinstance(params, dict) else {}
        hints = False
        with contextlib.suppress(SettingsError):  # reported when the session starts
            options = sources.as_table(self._params.get("initializationOptions"), "")
            hints = bool(
                optional(
                    sources.merge(sources.read_layers(self._flags.config), options), "completion.inlay_hints", bool
                )
            )
        return {
            "capabilities": capabilities(client_capabilities(params), hints),
            "serverInfo": {"name": "lsp-ai", "version": __version__},
        }

    def _start(self, params: dict[str, Any]) -> None:
        from lsp_ai.server.handlers import routes, settings

        self._params = None
        client = client_capabilities(params)
        self._session = session = settings.start(params, client, Window(self._protocol, client), self._flags)
        self._protocol.fm.features.update(
            {method: partial(handler, session) for method, handler in routes.ROUTES.items()}
        )
        self._exit_with(optional(params, "processId", int))
        self.started.set_result(None)

    def _exit_with(self, pid: int | None) -> None:
        """The end of our input tells us too, unless the editor's other children hold the pipe open."""
        if pid and sys.platform == "linux":
            with contextlib.suppress(OSError, OverflowError, AttributeError):
                loop = asyncio.get_running_loop()
                descriptor = os.pidfd_open(pid)
                loop.add_reader(descriptor, self.exit)
                self.exit_code.add_done_callback(lambda _: loop.remove_reader(descriptor))

    def _initialized(self, params: Any) -> None:
        session = self._session
        if session:
            from lsp_ai.server.handlers import settings

            settings.pull(session, params)
        if session and (complaint := plugins.complaint(session.client)):
            session.window.say(complaint, error=True)
        if session and session.client.watches_files and session.engine.workspace.privacy.roots:
            watch = {
                "id": "files",
                "method": types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
                "registerOptions": {"watchers": [{"globPattern": "**/*"}]},
            }
            session.window.tell(types.CLIENT_REGISTER_CAPABILITY, {"registrations": [watch]})

    def _shutdown(self, params: Any) -> Coroutine[Any, Any, None]:
        self._protocol.shutting_down = True
        return self.close()

    async def close(self) -> None:
        if self._session:
            self._closing = self._closing or asyncio.create_task(self._session.engine.close())
            await asyncio.wait([self._closing], timeout=_CLOSE_WAIT_S)

    def exit(self, params: Any = None) -> None:
        if not self.exit_code.done():
            self.exit_code.set_result(0 if self._protocol.shutting_down else 1)
