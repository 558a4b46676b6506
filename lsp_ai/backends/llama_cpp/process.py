"""The server's side of the talk with a model process."""

import asyncio
import contextlib
import itertools
import json
import logging
import os
import socket
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from lsp_ai.backends.base import Backend, Host
from lsp_ai.backends.llama_cpp import rendezvous
from lsp_ai.backends.llama_cpp.engines import LocalEngine
from lsp_ai.backends.llama_cpp.links import Link, Private, Shared
from lsp_ai.base.errors import BackendError, ContextOverflow, Unavailable, Unloaded
from lsp_ai.base.tasks import Tasks
from lsp_ai.config.models import LlamaCpp

Json = dict[str, Any]
log = logging.getLogger(__name__)

LOAD_S = 120.0  # with no sign of progress, unless the model's `timeout` is longer
GREETING_S = 15.0
_ATTEMPTS = 3
_ERRORS = {"gone": Unavailable, "unloaded": Unloaded, "overflow": ContextOverflow}


class Replies(asyncio.Queue[Json]):
    async def next(self) -> Json:
        reply = await self.get()
        if "error" in reply:
            raise _ERRORS.get(reply.get("kind", ""), BackendError)(reply["error"])
        return reply


async def _shared(order: Json) -> Link:
    """Raises OSError, which a timeout is too."""
    address = rendezvous.address(order)
    async with asyncio.timeout(GREETING_S):
        for attempt in itertools.count(1):
            link = await Shared.open(address)
            try:
                await link.greeted()
                break
            except BaseException as error:
                await link.close(kill=False)
                if attempt == _ATTEMPTS or not isinstance(error, ConnectionError):
                    raise
    return link


async def _link(order: Json) -> Link:
    if order["settings"]["shared"] and hasattr(socket, "AF_UNIX"):
        try:
            return await _shared(order)
        except OSError as error:
            log.warning("the model is not shared with other editors: %r", error)
    try:
        return await Private.open()
    except OSError as error:
        raise Unavailable(f"cannot start the model process: {error}") from None


class ModelProcess:
    def __init__(self, host: Host, engine: LocalEngine) -> None:
        self.ready = False
        self._engine = engine
        self._host = host
        self._link: Link | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, Replies] = {}
        self._tasks = Tasks()
        self._in_progress: set[str] = set()  # by title
        self._heard = 0  # messages
        self._was_unloaded = False

    @property
    def downloading(self) -> bool:
        return bool(self._in_progress)

    async def start(self, settings: LlamaCpp, more: Json) -> Json:
        """Replaces a process that we still have, as one that has hung. Returns what it says once its model is ready."""
        await self.close(kill=True)
        path = settings.file_path and os.path.abspath(os.path.expanduser(settings.file_path))
        order = more | {
            "protocol": rendezvous.PROTOCOL,
            "engine": asdict(self._engine),
            "settings": settings.model_dump() | {"file_path": path},
        }
        self._link = await _link(order)
        self._was_unloaded = False
        self._tasks.start(self._read(self._link))
        seconds = max(LOAD_S, settings.timeout)
        with self._call(order) as replies:
            while True:
                heard = self._heard
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        reply = await replies.next()
                    self.ready = self._link is not None
                    return reply
                if heard == self._heard and not self.downloading:  # a download has deadlines of its own
                    await self.close(kill=True)
                    raise Unavailable(f"the model did not load in {seconds:g} s; use a smaller one, or raise `timeout`")

    def call(self, message: Json) -> contextlib.AbstractContextManager[Replies]:
        """While one is open, the model is not idle."""
        if not self.ready:
            kind = Unloaded if self._was_unloaded else Unavailable
            raise kind("the model process is not running; it will be restarted")
        return self._call(message)

    async def close(self, *, kill: bool = False) -> None:
        if link := self._link:
            await self._tasks.stop()
            self._gone("the model was unloaded")
            await link.close(kill=kill)

    def _send(self, message: Json) -> None:
        if self._link and not self._link.writer.is_closing():
            self._link.writer.write(json.dumps(message).encode() + b"\n")

    @contextlib.contextmanager
    def _call(self, message: Json) -> Iterator[Replies]:
        number = next(self._ids)
        replies = self._replies[number] = Replies()
        self._send(message | {"id": number})
        try:
            yield replies
        finally:
            del self._replies[number]
            self._send({"end": number})

    async def _read(self, link: Link) -> None:
        with contextlib.suppress(ConnectionError):
            while (line := await link.reader.readline()).endswith(b"\n"):
                self._receive(json.loads(line))
        self.ready = False
        cause = await link.cause_of_death()
        await link.close(kill=False)
        self._gone(f"the model process died ({cause}); it will be restarted")

    def _receive(self, message: Json) -> None:
        self._heard += 1
        replies = self._replies.get(message.get("id", 0))
        if replies is not None:
            replies.put_nowait(message)
        elif "say" in message:
            self._host.reporter.say(message["say"])
        elif "progress" in message:
            self._progress(message["progress"], message["percent"])
        elif "unloading" in message:
            self.ready = False
            self._was_unloaded = True

    def _progress(self, title: str, percent: int | None) -> None:
        was_downloading = self.downloading
        (self._in_progress.discard if percent is None else self._in_progress.add)(title)
        self._host.reporter.progress(title, percent)
        if self.downloading != was_downloading:
            self._host.changed()

    def _gone(self, reason: str) -> None:
        self._link = None
        self.ready = False
        for title in list(self._in_progress):
            self._progress(title, None)
        for replies in self._replies.values():
            replies.put_nowait({"error": reason, "kind": "unloaded" if self._was_unloaded else "gone"})
        self._host.changed()


class WithModelProcess(Backend):
    engine: LocalEngine
    process: ModelProcess

    @property
    def downloading(self) -> bool:  # type: ignore[override]
        return self.process.downloading

    @property
    def needs_restart(self) -> bool:  # type: ignore[override]
        return not self.process.ready
