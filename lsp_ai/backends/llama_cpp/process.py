"""The server's side of the model process's pipes."""

import asyncio
import contextlib
import itertools
import json
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lsp_ai
from lsp_ai.backends.base import Backend
from lsp_ai.base.errors import BackendError, ContextOverflow, Unavailable
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.text.strings import one_line

Json = dict[str, Any]
log = logging.getLogger(__name__)

LOAD_S = 120.0  # with no sign of progress, unless the model's `timeout` is longer
# -P keeps the working directory, which is someone's repository, off the import path.
_WORKER = (
    "-P",
    "-c",
    "import sys; sys.path.append(sys.argv[1]); from lsp_ai.backends.llama_cpp.worker.main import main; main()",
    str(Path(lsp_ai.__file__).parent.parent),
)
# By default a thread that waits for another spins for milliseconds, on the very core that the other needs.
_SHORT_SPINS = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "1"}  # for GCC's OpenMP, and for LLVM's


def _environment() -> dict[str, str]:
    return ({} if "OMP_WAIT_POLICY" in os.environ else _SHORT_SPINS) | dict(os.environ)


class Replies(asyncio.Queue[Json]):
    async def next(self) -> Json:
        reply = await self.get()
        if "error" in reply:
            kind = Unavailable if reply.get("gone") else ContextOverflow if reply.get("overflow") else BackendError
            raise kind(reply["error"])
        return reply


class ModelProcess:
    def __init__(self, reporter: Reporter) -> None:
        self.ready = False
        self._reporter = reporter
        self._process: asyncio.subprocess.Process | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, Replies] = {}
        self._tasks = Tasks()
        self._in_progress: set[str] = set()  # by title
        self._heard = 0  # messages

    @property
    def downloading(self) -> bool:
        return bool(self._in_progress)

    async def start(self, order: Json, timeout_s: float) -> Json:
        """Replaces a process that is running. Returns what the new one says once its model has loaded."""
        await self.close()
        pipe = asyncio.subprocess.PIPE
        try:
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, *_WORKER, stdin=pipe, stdout=pipe, stderr=pipe, env=_environment()
            )
        except OSError as error:
            raise Unavailable(f"cannot start the model process: {error}") from None
        self._tasks.start(self._read(self._process))
        seconds = max(LOAD_S, timeout_s)
        with self._call(order) as replies:
            while True:
                heard = self._heard
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        reply = await replies.next()
                    self.ready = self._process is not None
                    return reply
                if heard == self._heard and not self.downloading:  # a download has deadlines of its own
                    await self.close()
                    raise Unavailable(f"the model did not load in {seconds:g} s; use a smaller one, or raise `timeout`")

    def require_ready(self) -> None:
        if not self.ready:
            raise Unavailable("the model process is not running; it will be restarted")

    def call(self, message: Json) -> contextlib.AbstractContextManager[Replies]:
        self.require_ready()
        return self._call(message)

    async def close(self) -> None:
        if process := self._process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
            await self._tasks.stop()
            self._gone("the model was unloaded")

    def _send(self, message: Json) -> None:
        if self._process and self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    @contextlib.contextmanager
    def _call(self, message: Json) -> Iterator[Replies]:
        number = next(self._ids)
        replies = self._replies[number] = Replies()
        self._send(message | {"id": number})
        try:
            yield replies
        finally:
            del self._replies[number]
            if "max_tokens" in message:
                self._send({"cancel": number})

    async def _read(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout and process.stderr
        last_words = self._tasks.start(self._drain(process.stderr))
        while (line := await process.stdout.readline()).endswith(b"\n"):
            message = json.loads(line)
            self._heard += 1
            if (replies := self._replies.get(message.get("id"))) is not None:
                replies.put_nowait(message)
            elif "say" in message:
                self._reporter.say(message["say"])
            elif "progress" in message:
                self._progress(message["progress"], message["percent"])
        self.ready = False
        status = await process.wait()
        cause = f"signal {-status}" if status < 0 else await last_words or f"status {status}"
        self._gone(f"the model process died ({cause}); it will be restarted")

    def _progress(self, title: str, percent: int | None) -> None:
        (self._in_progress.discard if percent is None else self._in_progress.add)(title)
        self._reporter.progress(title, percent)

    @staticmethod
    async def _drain(stderr: asyncio.StreamReader) -> str:
        last = ""
        while data := await stderr.read(1 << 16):
            last = one_line(data.decode(errors="replace").strip().rpartition("\n")[2], 120) or last
            log.debug("model process: %s", last)
        return last

    def _gone(self, reason: str) -> None:
        self._process, self.ready = None, False
        for title in list(self._in_progress):
            self._progress(title, None)
        for replies in self._replies.values():
            replies.put_nowait({"error": reason, "gone": True})


class WithModelProcess(Backend):
    process: ModelProcess

    @property
    def downloading(self) -> bool:  # type: ignore[override]
        return self.process.downloading

    @property
    def needs_restart(self) -> bool:  # type: ignore[override]
        return not self.process.ready
