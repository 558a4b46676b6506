"""pygls's JSON-RPC, changed so that every request gets exactly one answer.

Parameters stay plain JSON: lsprotocol's converter rejects whole messages over fields that we never read.
"""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Self

from cattrs import Converter
from lsprotocol import types
from pygls import exceptions
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from lsp_ai.base.errors import InputError, LspAiError
from lsp_ai.base.masking import mask
from lsp_ai.server.framing import Garbled
from lsp_ai.text.strings import without_surrogates

log = logging.getLogger(__name__)
REFUSED = object()  # the result of a request of ours that the editor answered with an error


def _is_id(value: Any) -> bool:
    return type(value) in (int, str)


class Protocol(JsonRPCProtocol):
    initialized = False
    shutting_down = False

    @classmethod
    def writing_to(cls, writer: Any) -> Self:
        protocol = JsonRPCServer(cls, Converter).protocol
        assert isinstance(protocol, cls)
        protocol.set_writer(writer)
        return protocol

    def receive(self, message: Any) -> None:
        if isinstance(message, Garbled):
            log.info("%s", message.reason)
            return self._refuse(message.id, types.ErrorCodes.ParseError, message.reason)
        number, method = (message.get("id"), message.get("method")) if isinstance(message, dict) else (None, None)
        if method is None and _is_id(number) and message.keys() & {"result", "error"}:
            self._handle_response(message["id"], REFUSED if message.get("error") else message.get("result"))
            return None
        if not isinstance(method, str) or not (number is None or _is_id(number)):
            return self._refuse(
                number if _is_id(number) else None, types.ErrorCodes.InvalidRequest, "not a JSON-RPC message"
            )
        params = message.get("params")
        if number is None:
            self._notification(method, params)
        elif self.shutting_down:
            self._refuse(number, types.ErrorCodes.InvalidRequest, "the server has been shut down")
        elif not self.initialized and method != types.INITIALIZE:
            self._refuse(number, types.ErrorCodes.ServerNotInitialized, "send `initialize` first")
        else:
            self._handle_request(number, method, params)

    def _notification(self, method: str, params: Any) -> None:
        if method == types.CANCEL_REQUEST:
            number = params.get("id") if isinstance(params, dict) else None
            if _is_id(number) and isinstance(task := self._request_futures.get(number), asyncio.Task):  # type: ignore[arg-type]
                task.cancel()
        elif (self.initialized and not self.shutting_down) or method == types.EXIT:
            try:
                self.fm.features.get(method, lambda _: None)(params)
            except InputError as error:
                log.info("%s was ignored: %s", method, error)
            except Exception:
                log.exception("%s failed", method)

    def _execute_handler(
        self, msg_id: Any, handler: Callable[..., Any], callback: Any, args: Any = None, kwargs: Any = None
    ) -> None:
        """A handler runs at once, in message order, and takes its snapshot. It returns a coroutine for slow work."""
        future: Future[Any] = Future()
        try:
            result = handler(*args)
            future.set_result(result)
        except Exception as error:
            future.set_exception(error)
        else:
            if inspect.isawaitable(result):
                task = self._request_futures[msg_id] = asyncio.ensure_future(result)  # type: ignore[assignment]
                return task.add_done_callback(callback)
        callback(future)

    def _send_handler_result(self, future: Future[Any], *, msg_id: Any) -> None:
        """pygls would send the traceback, and show it in a popup too."""
        self._request_futures.pop(msg_id, None)
        if future.cancelled():
            self._refuse(msg_id, types.LSPErrorCodes.RequestCancelled, "the request was cancelled")
        elif (error := future.exception()) is None:
            self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "result": future.result()})
        elif isinstance(error, exceptions.JsonRpcException):
            self._refuse(msg_id, error.code, error.message)
        elif isinstance(error, LspAiError):
            code = types.ErrorCodes.InvalidParams if isinstance(error, InputError) else types.ErrorCodes.InternalError
            self._refuse(msg_id, code, mask(str(error)))
        else:
            log.error("a request failed", exc_info=error)
            self._refuse(
                msg_id, types.ErrorCodes.InternalError, f"lsp-ai failed with {type(error).__name__}; see its log"
            )

    def _refuse(self, number: Any, code: int, message: str) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": number, "error": {"code": int(code), "message": message}})

    def _send_data(self, data: Any) -> None:
        """Raw UTF-8 with its length in bytes: micro's plugin inserts an escaped `é` as `u00e9`."""
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=self._serialize_message)
        body = without_surrogates(text).encode()
        if self.writer:
            self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
