"""The server's side of the model process."""

import asyncio
import contextlib
import importlib.util
import itertools
import json
import logging
import sys
from collections.abc import AsyncGenerator, Iterator, Sequence
from pathlib import Path
from typing import Any

import lsp_ai
from lsp_ai.backends.base import Backend, Host, ModelInfo, Request
from lsp_ai.config.models import LlamaCpp
from lsp_ai.errors import BackendError, ContextOverflow, Unavailable
from lsp_ai.tasks import Tasks
from lsp_ai.text import one_line
from lsp_ai.values import ChatPrompt, Chunk, Counts, RawPrompt

Json = dict[str, Any]
log = logging.getLogger(__name__)

_ALIVE_S = 3.0
# -P keeps the working directory, which is someone's repository, off the import path.
_WORKER = (
    "-P",
    "-c",
    "import sys; sys.path.append(sys.argv[1]); from lsp_ai.backends.llama_cpp.worker import main; main()",
    str(Path(lsp_ai.__file__).parent.parent),
)


class InProcess(Backend):
    settings: LlamaCpp

    def __init__(self, settings: LlamaCpp, host: Host) -> None:
        super().__init__(settings, host)
        self._process: asyncio.subprocess.Process | None = None
        self._info: ModelInfo | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Queue[Json]] = {}
        self._tasks = Tasks()

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        if info := self._info:
            with contextlib.suppress(TimeoutError, Unavailable):  # a process that has hung is replaced
                await asyncio.wait_for(self.count([]), _ALIVE_S)
                return info
        if not importlib.util.find_spec("llama_cpp"):
            raise BackendError(
                "no model: install the `local` extra (pip install '.[local]' in lsp-ai's folder) "
                "or name a server in the settings"
            )
        await self.close()
        pipe = asyncio.subprocess.PIPE
        try:
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, *_WORKER, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise Unavailable(f"cannot start the model process: {error}") from None
        self._tasks.start(self._read(self._process))
        with self._call({"settings": self.settings.model_dump(), "markers": list(markers)}) as replies:
            reply = await self._next(replies)
        self._info = ModelInfo(
            reply["name"],
            raw=True,
            chat=True,
            markers=frozenset(reply["markers"]),
            context_tokens=reply["context_tokens"],
            prefills=True,
            memory_bytes=reply["memory_bytes"],
            takes_hints=True,
        )
        return self._info

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        message = self._job(request)
        self.host.trace.write("request", backend="llama_cpp", prompt=request.prompt.text, max_tokens=request.max_tokens)
        text = ""
        try:
            with self._call(message) as replies:
                while True:
                    fields = (await self._next(replies))["chunk"]
                    chunk = Chunk(**fields | {"counted": Counts(*fields["counted"]), "shape": "in process"})
                    text += chunk.text
                    yield chunk
                    if chunk.finish:
                        return
        finally:
            self.host.trace.write("reply", backend="llama_cpp", text=text)

    async def prefill(self, request: Request) -> None:
        with self._call(self._job(request) | {"prefill": True}) as replies:
            await self._next(replies)

    async def count(self, texts: Sequence[str]) -> list[int]:
        with self._call({"count": list(texts)}) as replies:
            return list((await self._next(replies))["counts"])

    async def close(self) -> None:
        if process := self._process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
            await self._tasks.stop()
            self._gone("the model was unloaded")

    @staticmethod
    def _job(request: Request) -> Json:
        prompt, parameters = request.prompt, request.parameters
        job: Json = {"max_tokens": request.max_tokens, "background": request.background}
        job |= {"draft": request.draft, "hints": request.hints}
        if isinstance(prompt, ChatPrompt):
            layout = {"chat_template": parameters.chat_template, "chat_format": parameters.chat_format}
            return job | layout | {"messages": prompt.messages}
        assert isinstance(prompt, RawPrompt)
        return job | {"parts": prompt.parts}

    def _send(self, message: Json) -> None:
        if self._process and self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    @contextlib.contextmanager
    def _call(self, message: Json) -> Iterator[asyncio.Queue[Json]]:
        if not self._process or not (self._info or "settings" in message):
            raise Unavailable("the model process is not running; it will be restarted")
        number = next(self._ids)
        replies = self._replies[number] = asyncio.Queue()
        self._send(message | {"id": number})
        try:
            yield replies
        finally:
            del self._replies[number]
            if "max_tokens" in message:
                self._send({"cancel": number})

    async def _next(self, replies: asyncio.Queue[Json]) -> Json:
        reply = await replies.get()
        if "error" in reply:
            kind = Unavailable if reply.get("gone") else ContextOverflow if reply.get("overflow") else BackendError
            raise kind(reply["error"])
        self.prefill_tokens_per_s = reply.get("speed") or self.prefill_tokens_per_s
        return reply

    async def _read(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout and process.stderr
        last_words = self._tasks.start(self._drain(process.stderr))
        while (line := await process.stdout.readline()).endswith(b"\n"):
            message = json.loads(line)
            if replies := self._replies.get(message.get("id")):
                replies.put_nowait(message)
            elif "say" in message:
                self.host.reporter.say(message["say"])
            elif "progress" in message:
                self.downloading = message["percent"] is not None
                self.host.reporter.progress(message["progress"], message["percent"])
        status = await process.wait()
        cause = f"signal {-status}" if status < 0 else await last_words or f"status {status}"
        self._gone(f"the model process died ({cause}); it will be restarted")

    @staticmethod
    async def _drain(stderr: asyncio.StreamReader) -> str:
        last = ""
        while data := await stderr.read(1 << 16):
            last = one_line(data.decode(errors="replace").strip().rpartition("\n")[2], 120) or last
            log.debug("model process: %s", last)
        return last

    def _gone(self, reason: str) -> None:
        self._process, self._info, self.downloading = None, None, False
        for replies in self._replies.values():
            replies.put_nowait({"error": reason, "gone": True})
