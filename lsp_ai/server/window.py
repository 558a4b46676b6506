"""Messages and progress in the editor."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from lsp_ai.base.clock import now_s
from lsp_ai.base.masking import mask
from lsp_ai.server.client_capabilities import ClientCapabilities
from lsp_ai.server.protocol import REFUSED, Protocol
from lsp_ai.text.strings import one_line

# A message wider than Neovim's window blocks it with a prompt. This fits 80 columns after Neovim's own prefix.
_SHORT_CHARS = 58
_REPLY_WAIT_S = 10.0
_PROGRESS_GAP_S = 2.0  # between the messages that stand in for a progress bar
_STATUS_GAP_S = 0.05
log = logging.getLogger(__name__)


def _shortened(message: str) -> str:
    """Keeps the advice, which stands last."""
    head, found, advice = message.rpartition("; ")
    if len(message) <= _SHORT_CHARS or not found or len(advice) > _SHORT_CHARS - 20:
        return one_line(message, _SHORT_CHARS)
    return f"{one_line(head, _SHORT_CHARS - len(advice) - 2)}; {advice}"


class Window:
    def __init__(self, protocol: Protocol, client: ClientCapabilities) -> None:
        self._protocol = protocol
        self._client = client
        self._tokens = (f"lsp-ai/{number}" for number in itertools.count(1))
        self._open: dict[str, str] = {}  # title: token
        self._held: dict[str, list[dict[str, Any]]] = {}  # reports, until the editor has accepted their token
        self._accepted: set[str] = set()
        self._is_refused = self._status_is_stale = False
        self._free_at = self._percent_said_at = 0.0

    def say(self, message: str, *, error: bool = False) -> None:
        message = one_line(mask(message), 500)
        log.info("%s", message)
        if self._client.long_messages:
            message = f"lsp-ai: {message}"
        elif len(message) > _SHORT_CHARS:
            self.log(message)
            message = _shortened(message)
        params = {"type": types.MessageType.Error if error else types.MessageType.Info, "message": message}
        if self._client.message_gap_s:
            loop = asyncio.get_running_loop()
            self._free_at = max(self._free_at, loop.time()) + self._client.message_gap_s
            loop.call_at(self._free_at, self.notify, types.WINDOW_SHOW_MESSAGE, params)
        else:
            self.notify(types.WINDOW_SHOW_MESSAGE, params)

    def log(self, text: str) -> None:
        self.notify(types.WINDOW_LOG_MESSAGE, {"type": types.MessageType.Warning, "message": mask(text)})

    def notify(self, method: str, params: Any) -> None:
        self._protocol.notify(method, params)

    def status_changed(self) -> None:
        """Changes that come together are one notification."""

        def send() -> None:
            self._status_is_stale = False
            self.notify("lspAi/statusChanged", {})

        if self._client.shows_status and not self._status_is_stale:
            self._status_is_stale = True
            asyncio.get_running_loop().call_later(_STATUS_GAP_S, send)

    def tell(self, method: str, params: Any, answered: Callable[[Any], None] | None = None) -> None:
        """A request that nothing waits for. It is forgotten in time, since some editors send no answer."""
        reply = self._protocol.send_request(method, params)
        asyncio.get_running_loop().call_later(_REPLY_WAIT_S, reply.cancel)
        if answered:
            reply.add_done_callback(lambda _: answered(REFUSED if reply.cancelled() else reply.result()))

    async def ask(self, method: str, params: Any) -> Any:
        try:
            return await asyncio.wait_for(self._protocol.send_request_async(method, params), _REPLY_WAIT_S)
        except TimeoutError:
            return None

    def progress(self, title: str, percent: int | None) -> None:
        token = self._open.get(title)
        if percent is None:
            if token:
                self.end(self._open.pop(title))
            return
        if token:
            self._report(token, kind="report", percentage=percent, message=f"{percent}%")
        else:
            self._open[title] = self.begin(title, percentage=percent)
        if (self._is_refused or not self._client.shows_progress_text) and (not token or self._may_say(percent)):
            self._percent_said_at = now_s()
            self.say(f"{title if self._client.long_messages else one_line(title, _SHORT_CHARS - 5)} {percent}%")

    def _may_say(self, percent: int) -> bool:
        if self._client.takes_revisions:  # in micro, a message takes the place of the suggestion
            return percent == 100
        return percent == 100 or now_s() - self._percent_said_at >= _PROGRESS_GAP_S

    def begin(self, title: str, **fields: Any) -> str:
        token = next(self._tokens)
        if self._client.progress:
            self._held[token] = []
            self.tell(
                types.WINDOW_WORK_DONE_PROGRESS_CREATE, {"token": token}, lambda reply: self._created(token, reply)
            )
        self._report(token, kind="begin", title=title, **fields)
        return token

    def _created(self, token: str, reply: Any) -> None:
        held = self._held.pop(token)
        self._is_refused = reply is REFUSED
        if not self._is_refused:
            self._accepted.add(token)
            for value in held:
                self._report(token, **value)

    def end(self, token: str) -> None:
        self._report(token, kind="end")

    def _report(self, token: str, **value: Any) -> None:
        if token in self._held:
            self._held[token].append(value)
        elif token in self._accepted:
            self.notify(types.PROGRESS, {"token": token, "value": value})
            if value["kind"] == "end":
                self._accepted.remove(token)
