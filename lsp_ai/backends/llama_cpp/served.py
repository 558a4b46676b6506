"""A `llama_cpp` model, run by a server of our own: the wheel's, or a llama-server."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

import psutil
from pydantic import SecretStr

from lsp_ai.backends.adapters.llama_server import LlamaServer
from lsp_ai.backends.base import Host
from lsp_ai.backends.http import Call
from lsp_ai.backends.llama_cpp import children
from lsp_ai.backends.llama_cpp.cores import WINDOW_S, Cores, most_threads
from lsp_ai.backends.llama_cpp.engines import LocalEngine
from lsp_ai.backends.llama_cpp.process import LOAD_S, ModelProcess, WithModelProcess
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import Chunk
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config import models

_CANNOT_LISTEN = "HTTP server error"  # as a release from before Unix sockets says
_LONGEST_BATCH_S = 120.0
_WORKING_CPU_S = 0.05  # while one probe waits


class Served(LlamaServer, WithModelProcess):
    def __init__(self, settings: models.LlamaCpp, host: Host, engine: LocalEngine) -> None:
        self._model = settings
        self._key = secrets.token_urlsafe(32)
        super().__init__(models.LlamaServer(type="llama_server", auth_token=SecretStr(self._key)), host)
        self.engine = engine
        self.process = ModelProcess(host, engine)
        self._server: psutil.Process | None = None
        self._cores = Cores(settings.n_threads)

    @property
    def has_spare_core(self) -> bool:  # type: ignore[override]
        return self._cores.has_spare()

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        if self.needs_restart or await self._has_hung():
            await self._start()
        async with asyncio.timeout(max(LOAD_S, self._model.timeout)):
            info = await super().describe(markers)
        with contextlib.suppress(psutil.Error):
            return replace(info, memory_bytes=self._server and self._server.memory_info().rss)
        return info

    async def _has_hung(self) -> bool:
        """The thread that decodes answers `/slots`, between batches. A long batch shows in the CPU time."""
        deadline_s = now_s() + _LONGEST_BATCH_S
        while now_s() < deadline_s:
            used_s = self._cpu_s()
            if await self.http.probe(f"{self.root}/slots"):
                return False
            if self._cpu_s() - used_s < _WORKING_CPU_S:
                return True
        return True

    def _cpu_s(self) -> float:
        assert self._server
        try:
            times = self._server.cpu_times()
        except psutil.Error:
            return 0.0
        return float(times.user + times.system)

    def _end_own_server(self) -> None:
        """On macOS it is left behind if its model process was killed."""
        if self._server and not self.http.connections.unix_socket:
            children.kill([self._server])

    async def _start(self) -> None:
        self._end_own_server()
        order = {"key": self._key, "threads": self._model.n_threads or most_threads()}
        try:
            reply = await self.process.start(self._model, order)
        except BackendError as error:
            if not (self._model.shared and _CANNOT_LISTEN in str(error)):
                raise
            reply = await self.process.start(self._model.model_copy(update={"shared": False}), order)
        self.root = reply["url"]
        self._server = psutil.Process(reply["pid"])
        self.http.connections.unix_socket = reply["socket"]
        self._cores = Cores(self._model.n_threads, self._server)

    def _in_use(self) -> contextlib.AbstractContextManager[object]:
        """Raises if the process has ended, since its port may be another program's by now."""
        return self.process.call({})

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        with self._in_use():
            async with contextlib.aclosing(super().stream(request)) as chunks:
                async for chunk in chunks:
                    yield chunk

    async def count(self, texts: Sequence[str]) -> list[int]:
        with self._in_use():
            return await super().count(texts)

    async def call(self, request: Request) -> Call:
        if request.parameters.chat_template or request.parameters.chat_format:
            self.host.reporter.say("`chat_template` and `chat_format` do not apply to a server; using the model's own")
        with self._in_use():
            return await super().call(request)

    async def before_idle_work(self) -> None:
        while not self.has_spare_core:
            await asyncio.sleep(WINDOW_S)
        with self._in_use():
            return

    async def close(self) -> None:
        self._end_own_server()
        await self.process.close()
        await super().close()
