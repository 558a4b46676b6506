"""A `llama_cpp` model, on the best engine that this machine has."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from lsp_ai.backends.base import Backend, Host
from lsp_ai.backends.llama_cpp import engines
from lsp_ai.backends.llama_cpp.in_process import InProcess
from lsp_ai.backends.llama_cpp.process import WithModelProcess
from lsp_ai.base.errors import Unavailable
from lsp_ai.base.model_io import Chunk
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config.models import LlamaCpp


class LocalModel(Backend):
    """Chooses the engine when the model is first needed, and then passes everything on to it."""

    settings: LlamaCpp

    def __init__(self, settings: LlamaCpp, host: Host) -> None:
        super().__init__(settings, host)
        self._runner: WithModelProcess | None = None

    @property
    def runner(self) -> WithModelProcess:
        if not self._runner:
            raise Unavailable("the model has not been loaded")
        return self._runner

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        if not self._runner:
            self._runner = await self._new_runner()
            self.idle_after_s = self._runner.idle_after_s
        return replace(await self._runner.describe(markers), engine=self._runner.engine.name)

    async def _new_runner(self) -> WithModelProcess:
        layers = engines.gpu_layers(self.settings.n_gpu_layers)
        engine, notice = await asyncio.to_thread(engines.choose, self.settings.engine, layers)
        if notice:
            self.host.reporter.say(notice)
        if not engine.is_server:
            return InProcess(self.settings, self.host, engine)
        from lsp_ai.backends.llama_cpp.served import Served

        return Served(self.settings, self.host, engine)

    @property
    def downloading(self) -> bool:  # type: ignore[override]
        return bool(self._runner and self._runner.downloading)

    @property
    def needs_restart(self) -> bool:  # type: ignore[override]
        return not self._runner or self._runner.needs_restart

    @property
    def prefill_tokens_per_s(self) -> float | None:  # type: ignore[override]
        return self._runner.prefill_tokens_per_s if self._runner else None

    @property
    def has_spare_core(self) -> bool:  # type: ignore[override]
        return not self._runner or self._runner.has_spare_core

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        return self.runner.stream(request)

    async def count(self, texts: Sequence[str]) -> list[int]:
        return await self.runner.count(texts)

    async def prefill(self, request: Request) -> None:
        await self.runner.prefill(request)

    async def close(self) -> None:
        if self._runner:
            await self._runner.close()
