"""Ollama's own API. Prompts go raw where the FIM markers are known, since its templates mishandle empty text."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from lsp_ai.backends.adapters.base import HttpBackend, Json, as_json, defused, present, raw_text
from lsp_ai.backends.adapters.healing import split_of
from lsp_ai.backends.base import Host
from lsp_ai.backends.graceful_close import GracefulClose
from lsp_ai.backends.http import Call
from lsp_ai.backends.shapes import at
from lsp_ai.base.errors import BackendError, Rejected
from lsp_ai.base.model_io import ChatPrompt, Chunk, InfillPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config import models

_MOST_LISTED = 20  # tokens at each position; Ollama refuses more
_UNLOAD_S = 2.0
_POLL_S = 0.02


def _root(url: str) -> str:
    return url.rpartition("/api/")[0] or url.rstrip("/")


class Ollama(HttpBackend):
    settings: models.Ollama
    optional_fields = ("logprobs", "top_logprobs")

    def __init__(self, settings: models.Ollama, host: Host) -> None:
        self._root = _root(settings.generate_endpoint or settings.chat_endpoint or "http://localhost:11434")
        self._generate = settings.generate_endpoint or f"{self._root}/api/generate"
        self._chat = settings.chat_endpoint or f"{self._root}/api/chat"
        super().__init__(settings, host)
        self.split = split_of(settings.model)
        self._is_ollama = False
        self._loading: asyncio.Task[Any] | None = None
        self._graceful_close = GracefulClose()
        self._is_silent = False  # it has not begun to answer the last request
        self._may_unload = True  # once between answers, since a model that is only slow gains nothing

    def least_thinking(self) -> list[Json]:
        return [{"think": "low" if "gpt-oss" in self.settings.model else False}]  # that one cannot stop thinking

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        name = self.settings.model
        self._is_ollama = bool(at(await self.http.probe(f"{self._root}/api/version"), "version"))
        if not self._is_ollama:  # down, or a proxy that passes only the two endpoints
            return ModelInfo(name, raw=True, chat=True)
        try:
            shown = await self.http.json(f"{self._root}/api/show", {"model": name, "verbose": True})
        except Rejected as error:
            if error.status != 404:
                raise
            raise Rejected(f"Ollama has no model `{name}`; run `ollama pull {name}`", 404, error.body) from None
        self.remote = self.remote or bool(at(shown, "remote_host"))  # a copy of a cloud model may have any name
        if self._is_silent and self._may_unload and not self.remote:  # it is described again only after a failure
            await self._unload()
        tokens = at(shown, "model_info", "tokenizer.ggml.tokens")
        vocabulary = set(map(str, tokens)) if isinstance(tokens, list) else set()
        self.split = split_of(name, vocabulary)
        template = str(at(shown, "template"))
        size = at(await self._running(), 0, "size")
        return ModelInfo(
            name,
            raw=True,
            infill="insert" in str(at(shown, "capabilities")),
            chat=True,
            markers=frozenset(m for m in markers if m.replace(" ", "▁") in vocabulary or m.strip() in template),
            memory_bytes=size if isinstance(size, int) else None,
        )

    async def _load(self, request: Request) -> None:
        """Hanging up during a cold load aborts it, so an empty prompt, which no key cancels, loads the model."""
        if self._loading is None:
            parameters = request.parameters
            body = {"model": self.settings.model, "stream": False}
            body |= present(options=parameters.options, keep_alive=parameters.keep_alive)
            self._loading = asyncio.create_task(self.http.json(self._generate, body))
            self._loading.add_done_callback(lambda task: task.cancelled() or task.exception())
        loading = self._loading
        await asyncio.wait([loading])
        self._loading = None
        loading.result()

    async def _unload(self) -> None:
        """Nothing else frees a slot that a client's leaving has blocked. Ollama lets others' requests end first."""
        self._may_unload = False
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_UNLOAD_S):
                await self.http.json(self._generate, {"model": self.settings.model, "stream": False, "keep_alive": 0})
                while await self._running():
                    await asyncio.sleep(_POLL_S)

    async def _running(self) -> list[Any] | None:
        """Our model's entry, if it is loaded. None if the server does not say."""
        running = at(await self.http.probe(f"{self._root}/api/ps"), "models")
        names = (self.settings.model, f"{self.settings.model}:latest")
        return [each for each in running if at(each, "name") in names] if isinstance(running, list) else None

    async def call(self, request: Request) -> Call:
        if self._is_ollama and (self._loading or await self._running() == []):
            await self._load(request)
        prompt = request.prompt
        parameters = request.parameters
        options = {"num_predict": request.max_tokens, "temperature": parameters.temperature or 0}
        if not request.background:
            options["repeat_penalty"] = 1.0  # the default of 1.1 punishes the repetition that code is made of
        options |= present(top_p=parameters.top_p, stop=request.stops) | parameters.options
        # Without `truncate`, a long prompt silently loses its middle.
        body = {"model": self.settings.model, "stream": True, "options": options, "truncate": False}
        body |= present(keep_alive=parameters.keep_alive)
        if request.probabilities:
            body |= {"logprobs": True, "top_logprobs": _MOST_LISTED}
        if isinstance(prompt, ChatPrompt):
            return Call(self._chat, body | {"messages": as_json(prompt)} | present(template=parameters.template))
        # An empty prompt only loads the model, and an empty suffix selects the chat template.
        if isinstance(prompt, InfillPrompt):
            return Call(
                self._generate,
                body | {"prompt": defused(prompt.prefix) or "\n", "suffix": defused(prompt.suffix) or "\n"},
            )
        return Call(self._generate, body | {"prompt": raw_text(prompt) or "\n", "raw": True})

    async def guarded(self, chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
        self._is_silent = True
        try:
            async with contextlib.aclosing(self._graceful_close.unhurried(chunks)) as passed:
                async for chunk in passed:
                    self._is_silent = False
                    self._may_unload = True
                    yield chunk
        except BackendError:
            self._is_silent = False
            raise

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
        await self._graceful_close.close()
        await super().close()
