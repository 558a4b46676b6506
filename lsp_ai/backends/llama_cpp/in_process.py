"""A `llama_cpp` model, run by a library in the model process."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Sequence

from lsp_ai.backends.base import Host
from lsp_ai.backends.llama_cpp.engines import LocalEngine
from lsp_ai.backends.llama_cpp.process import Json, ModelProcess, Replies, WithModelProcess
from lsp_ai.base.errors import Unavailable
from lsp_ai.base.model_io import ChatPrompt, Chunk, Counts, RawPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config.models import LlamaCpp

_ALIVE_S = 3.0


class InProcess(WithModelProcess):
    settings: LlamaCpp

    def __init__(self, settings: LlamaCpp, host: Host, engine: LocalEngine) -> None:
        super().__init__(settings, host)
        self.engine = engine
        self.process = ModelProcess(host, engine)
        self._info: ModelInfo | None = None

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        if info := self._info:
            with contextlib.suppress(TimeoutError, Unavailable):  # a process that has hung is replaced
                with self.process.call({"ping": True}) as replies:
                    await asyncio.wait_for(replies.next(), _ALIVE_S)
                return info
        reply = self._noted(await self.process.start(self.settings, {"markers": list(markers)}))
        self._info = ModelInfo(
            reply["name"],
            raw=True,
            chat=True,
            markers=frozenset(reply["markers"]),
            context_tokens=reply["context_tokens"],
            prefills=True,
            memory_bytes=reply["memory_bytes"],
            takes_hints=True,
            avoids=True,
            process_id=reply["pid"],
        )
        return self._info

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        message = self._job(request)
        self.host.trace.write("request", backend="llama_cpp", prompt=request.prompt.text, max_tokens=request.max_tokens)
        text = ""
        try:
            with self.process.call(message) as replies:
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
        with self.process.call(self._job(request) | {"prefill": True}) as replies:
            await self._next(replies)

    async def count(self, texts: Sequence[str]) -> list[int]:
        with self.process.call({"count": list(texts)}) as replies:
            return list((await self._next(replies))["counts"])

    async def close(self) -> None:
        await self.process.close()

    @staticmethod
    def _job(request: Request) -> Json:
        prompt = request.prompt
        parameters = request.parameters
        job: Json = {"max_tokens": request.max_tokens, "background": request.background}
        job |= {"draft": request.draft, "hints": request.hints, "avoid": request.avoid}
        if isinstance(prompt, ChatPrompt):
            layout = {"chat_template": parameters.chat_template, "chat_format": parameters.chat_format}
            return job | layout | {"messages": prompt.messages}
        assert isinstance(prompt, RawPrompt)
        return job | {"parts": prompt.parts}

    async def _next(self, replies: Replies) -> Json:
        return self._noted(await replies.next())

    def _noted(self, reply: Json) -> Json:
        self.prefill_tokens_per_s = reply.get("speed") or self.prefill_tokens_per_s
        self.has_spare_core = reply.get("spare", self.has_spare_core)
        return reply
