"""`initialize`, `shutdown` and `exit`. Until `initialize` is answered, nothing heavier than pygls is imported."""

import asyncio
import contextlib
import gc
import os
import sys
from collections.abc import Coroutine
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest

from lsp_ai import __version__
from lsp_ai.base.errors import SettingsError
from lsp_ai.config import sources
from lsp_ai.server.abilities import abilities_of
from lsp_ai.server.capabilities import capabilities
from lsp_ai.server.params import optional
from lsp_ai.server.protocol import Protocol
from lsp_ai.server.session import Flags, Session
from lsp_ai.server.window import Window

_CLOSE_WAIT_S = 3.0


class Lifecycle:
    def __init__(self, protocol: Protocol, flags: Flags) -> None:
        self.exit_code: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._protocol, self._flags = protocol, flags
        self._params: dict[str, Any] | None = None  # from `initialize`, until the session starts
        self._session: Session | None = None
        self._closing: asyncio.Task[None] | None = None
        protocol.fm.features.update(
            {
                types.INITIALIZE: self._initialize,
                types.INITIALIZED: self._initialized,
                types.SHUTDOWN: self._shutdown,
                types.EXIT: self.exit,
            }
        )

    def receive(self, message: Any) -> None:
        self._protocol.receive(message)
        if self._params is not None:
            self._start(self._params)

    def _initialize(self, params: Any) -> dict[str, Any]:
        if self._protocol.initialized:
            raise JsonRpcInvalidRequest("`initialize` was sent twice")
        self._protocol.initialized, self._params = True, params if isinstance(params, dict) else {}
        hints = False
        with contextlib.suppress(SettingsError):  # reported when the session starts
            options = sources.as_table(self._params.get("initializationOptions"), "")
            hints = bool(
                optional(
                    sources.merge(sources.read_layers(self._flags.config), options), "completion.inlay_hints", bool
                )
            )
        return {
            "capabilities": capabilities(abilities_of(params), hints),
            "serverInfo": {"name": "lsp-ai", "version": __version__},
        }

    def _start(self, params: dict[str, Any]) -> None:
        from lsp_ai.server.handlers import routes, settings

        self._params, abilities = None, abilities_of(params)
        self._session = session = settings.start(params, abilities, Window(self._protocol, abilities), self._flags)
        self._protocol.fm.features.update(
            {method: partial(handler, session) for method, handler in routes.ROUTES.items()}
        )
        self._exit_with(optional(params, "processId", int))
        gc.freeze()  # or each full collection would walk every imported module, during some key

    def _exit_with(self, pid: int | None) -> None:
        """The end of our input tells us too, unless the editor's other children hold the pipe open."""
        if pid and sys.platform == "linux":
            with contextlib.suppress(OSError, OverflowError, AttributeError):
                loop, descriptor = asyncio.get_running_loop(), os.pidfd_open(pid)
                loop.add_reader(descriptor, self.exit)
                self.exit_code.add_done_callback(lambda _: loop.remove_reader(descriptor))

    def _initialized(self, params: Any) -> None:
        session = self._session
        if session:
            from lsp_ai.server.handlers import settings

            settings.pull(session, params)
        if session and session.abilities.watches_files and session.engine.workspace.privacy.roots:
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
