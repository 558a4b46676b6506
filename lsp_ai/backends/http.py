"""Requests and replies over HTTP: streams, errors and the trace."""

import asyncio
import contextlib
import email.utils
import json
import math
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx

from lsp_ai import __version__
from lsp_ai.accounting.trace import Trace
from lsp_ai.backends.frames import DONE, Frames
from lsp_ai.backends.http_connections import Connections
from lsp_ai.backends.refusals import error_in
from lsp_ai.backends.replies import Reply
from lsp_ai.base import limits
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError, Unavailable
from lsp_ai.base.masking import mask
from lsp_ai.base.model_io import Chunk
from lsp_ai.text.strings import one_line

Json = dict[str, Any]

_PROBE_S = 2.0
_USAGE_LAG_S = 2.0  # how long the usage frame may lag behind the finish reason
_CLOSE_LAG_S = 0.05  # and the end of the body behind [DONE]
_ERROR_BYTES = 64 * 1024
# By class, since on Windows `errno` is "invalid argument" for these.
_CONNECTION_ERRORS = {
    ConnectionRefusedError: "connection refused",
    ConnectionResetError: "connection reset by peer",
    ConnectionAbortedError: "connection aborted",
    BrokenPipeError: "broken pipe",
}


@dataclass
class Call:
    url: str
    body: Json
    headers: dict[str, str] = field(default_factory=dict)


def shown(url: str) -> str:
    """Without the user, password and query, which may hold a key."""
    parts = urlsplit(url)
    return mask(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")


def _retry_after_s(value: str) -> float | None:
    try:
        seconds = float(value)
    except ValueError:
        date = email.utils.parsedate_tz(value)
        seconds = email.utils.mktime_tz(date) - time.time() if date else math.nan
    return min(max(seconds, 0), limits.RETRY_AFTER_S) if math.isfinite(seconds) else None


class Http:
    def __init__(self, trace: Trace, headers: dict[str, str]) -> None:
        self._trace = trace
        self.connections = Connections(
            {"user-agent": f"lsp-ai/{__version__}", "accept-encoding": "identity", **headers}
        )

    async def close(self) -> None:
        await self.connections.close()

    async def json(self, url: str, body: Json | None = None) -> Any:
        async with self._open("GET" if body is None else "POST", Call(url, body or {})) as response:
            data = await self._body(response, limits.REPLY_BYTES)
        try:
            value = json.loads(data)
        except (ValueError, RecursionError):
            raise BackendError(f"the reply from {shown(url)} is not JSON, or is too large") from None
        if error := error_in(value):
            raise error
        return value

    async def probe(self, url: str) -> Any:
        """None if the server has no such page."""
        with contextlib.suppress(TimeoutError, BackendError):
            async with asyncio.timeout(_PROBE_S):
                return await self.json(url)
        return None

    async def stream(self, call: Call, reply: Reply) -> AsyncGenerator[Chunk, None]:
        self._trace.write("request", url=shown(call.url), body=call.body)
        frames = Frames()
        seen = 0
        done = False
        received = bytearray()
        give_up: float | None = None
        try:
            async with self._open("POST", call) as response:
                is_stream = "event-stream" in response.headers.get("content-type", "")
                body = response.aiter_bytes()
                while True:
                    if reply.finished or done:
                        soon = now_s() + (_CLOSE_LAG_S if done else _USAGE_LAG_S)
                        give_up = min(give_up or soon, soon)
                    data = await self._read(body, give_up)
                    if self._trace.path and len(received) < limits.MIB:
                        received += data or b""
                    for frame in frames.close() if data is None else frames.feed(data):
                        # Gemini without SSE sends its frames as one array.
                        for each in frame if isinstance(frame, list) and frame else [frame]:
                            if each is DONE:
                                done = True
                            else:
                                reply.streamed = reply.streamed or seen > 0
                                seen += 1
                                yield reply.read(each)
                    if data is None:
                        break
        finally:
            self._trace.write("reply", url=shown(call.url), body=received.decode(errors="replace"))
        if not reply.finished:
            if is_stream or reply.streamed or done or not seen:
                raise Unavailable("the reply ended early, without a finish reason; see the server's log")
            yield Chunk(finish="stop")

    @staticmethod
    async def _read(body: AsyncIterator[bytes], give_up: float | None) -> bytes | None:
        """Reading to the end keeps the connection for the next request, but is not worth a wait or an error."""
        if give_up is None:
            return await anext(body, None)
        with contextlib.suppress(TimeoutError, httpx.HTTPError):
            async with asyncio.timeout_at(give_up):
                return await anext(body, None)
        return None

    @staticmethod
    async def _body(response: httpx.Response, most: int) -> bytes:
        data = bytearray()
        async for piece in response.aiter_bytes():
            data += piece
            if len(data) > most:
                break
        return bytes(data)

    @contextlib.asynccontextmanager
    async def _open(self, method: str, call: Call) -> AsyncIterator[httpx.Response]:
        body = call.body if method == "POST" else None
        try:
            async with self.connections.exchange(method, call.url, body, call.headers) as response:
                if response.status_code >= 300:
                    raise await self._refusal(response)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unavailable(f"cannot connect to {shown(call.url)} ({_cause(error)}); {_advice(error)}") from None
        except httpx.ProxyError as error:
            raise Unavailable(f"the proxy refused {shown(call.url)} ({_cause(error)}); check its settings") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"the connection to {shown(call.url)} broke ({_cause(error)})") from None

    async def _refusal(self, response: httpx.Response) -> Exception:
        text = (await self._body(response, _ERROR_BYTES)).decode(errors="replace")
        self._trace.write("error", url=shown(str(response.url)), status=response.status_code, body=text)
        body: Any = text
        with contextlib.suppress(ValueError, RecursionError):
            body = json.loads(text)
        error = error_in(body, response.status_code, _retry_after_s(response.headers.get("retry-after", "")))
        assert error
        return error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _cause(error: BaseException) -> str:
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted: {one_line(getattr(cause, 'verify_message', str(cause)), 80)}"
        for kind, words in _CONNECTION_ERRORS.items():
            if isinstance(cause, kind):
                return words
    return one_line(mask(str(error)), 80) or type(error).__name__


def _advice(error: BaseException) -> str:
    tls = next((cause for cause in _causes(error) if isinstance(cause, ssl.SSLError)), None)
    if isinstance(tls, ssl.SSLCertVerificationError):
        return "check the certificate, or name its authority in SSL_CERT_FILE"
    return "does it speak https?" if tls and tls.errno == ssl.SSL_ERROR_SSL else "is the server running?"
