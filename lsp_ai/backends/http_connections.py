"""Connections that survive being cancelled on every key.

httpx leaks a connection when a cancel lands while it is opening or closing one. So each exchange has a client to
itself, a cancel waits for the request to be sent, and a client is used again only after a clean end.
"""

import asyncio
import contextlib
import logging
import os
import re
import ssl
import urllib.request
from collections.abc import AsyncIterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from lsp_ai.base.errors import BackendError
from lsp_ai.base.masking import is_loopback, mask
from lsp_ai.base.tasks import Tasks
from lsp_ai.text.strings import one_line

_CONNECT_S = 5.0
_KEEP_ALIVE_S = 60.0
_MOST_IDLE = 2
_STALE = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """If a Unix socket's reply and a cancel come in one turn of the loop, anyio wakes the cancelled reader in vain."""
    is_late = record.exc_info and record.exc_info[0] is asyncio.InvalidStateError
    return not (is_late and record.getMessage().startswith("Exception in callback Future.set_result("))


logging.getLogger("asyncio").addFilter(_is_a_fault)


def _proxy_for(url: str) -> str | None:
    """httpx's own reading of the environment sends loopback to the proxy, and crashes on `[::1]` in NO_PROXY."""
    parts = urlsplit(url)
    if is_loopback(url) or urllib.request.proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy and (re.sub("^socks://", "socks5://", proxy) if "://" in proxy else f"http://{proxy}")


@cache
def _tls(used: bool) -> ssl.SSLContext:
    """Trusts certifi's authorities, the system's and the environment's. Plain HTTP is spared loading them."""
    if not used:
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = httpx.create_ssl_context(trust_env=False)
    system = ssl.get_default_verify_paths()
    context.load_default_certs()  # the environment's, if it names any
    folders = filter(None, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep))
    unhashed = (str(file) for folder in folders for kind in ("*.pem", "*.crt") for file in Path(folder).glob(kind))
    for place in (system.openssl_cafile, system.openssl_capath, *unhashed):
        with contextlib.suppress(OSError):
            context.load_verify_locations(*((None, place) if os.path.isdir(place) else (place,)))
    return context


class Connections:
    def __init__(self, headers: dict[str, str]) -> None:
        self._headers = headers
        self.unix_socket: str | None = None  # to connect to, in place of a URL's host
        self._idle: dict[tuple[str | None, ...], list[httpx.AsyncClient]] = {}  # by socket, scheme and address
        self._tasks = Tasks()

    async def close(self) -> None:
        await self._tasks.stop()
        while self._idle:
            for client in self._idle.popitem()[1]:
                await client.aclose()

    def _new_client(self, url: str) -> httpx.AsyncClient:
        try:
            transport = httpx.AsyncHTTPTransport(
                proxy=_proxy_for(url),
                uds=self.unix_socket,
                trust_env=False,
                verify=_tls(urlsplit(url).scheme == "https"),
                limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_S),
            )
            timeout = httpx.Timeout(None, connect=_CONNECT_S)  # the caller's deadline covers the whole request
            return httpx.AsyncClient(headers=self._headers, trust_env=False, timeout=timeout, transport=transport)
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            reason = one_line(mask(str(error)), 120)
            raise BackendError(f"cannot use the proxy or certificates in the environment: {reason}") from None

    @contextlib.asynccontextmanager
    async def exchange(
        self, method: str, url: str, body: Any, headers: dict[str, str]
    ) -> AsyncIterator[httpx.Response]:
        idle = self._idle.setdefault((self.unix_socket, *urlsplit(url)[:2]), [])
        client = idle.pop() if idle else self._new_client(url)
        sent = asyncio.Event()

        is_kept = True

        async def watch(event: str, _: Any) -> None:
            nonlocal is_kept
            is_kept = is_kept and ".connect_" not in event
            if event.endswith("send_request_body.complete"):
                sent.set()

        async def send() -> httpx.Response:
            request = client.build_request(method, url, json=body, headers=headers, extensions={"trace": watch})
            try:
                return await client.send(request, stream=True)
            except _STALE:  # the server may have closed a kept connection, or else may bill what it has read
                if not is_kept or (method == "POST" and sent.is_set() and not is_loopback(url)):
                    raise
                sent.clear()
                return await client.send(request, stream=True)
            finally:
                sent.set()

        sending = asyncio.create_task(send())
        reusable = False
        try:
            yield (response := await asyncio.shield(sending))
            reusable = response.is_closed and len(idle) < _MOST_IDLE
        finally:
            if reusable:
                idle.append(client)
            else:
                self._tasks.start(self._discard(client, sending, sent))

    @staticmethod
    async def _discard(client: httpx.AsyncClient, sending: asyncio.Task[httpx.Response], sent: asyncio.Event) -> None:
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_CONNECT_S):
                    await sent.wait()
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
            await client.aclose()
