"""llama.cpp's server, on its own route, with its cache kept warm."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

from lsp_ai.backends.adapters.base import HttpBackend, Json, as_json, present
from lsp_ai.backends.adapters.llama_decoding import LlamaDecoding
from lsp_ai.backends.adapters.llama_dialect import CLOSE, Dialect
from lsp_ai.backends.base import Host
from lsp_ai.backends.http import Call
from lsp_ai.backends.replies import Reply
from lsp_ai.base.model_io import ChatPrompt, Chunk, RawPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config import models
from lsp_ai.text.strings import common_prefix_length

_REMEMBERED_PROMPTS = 4
# A prefill cannot be interrupted inside the server's batch, so it is sent in steps of about this long.
_STEP_S = 0.1
_FEWEST_STEP_TOKENS = 32
_WARM_UP_TOKENS = 32


class LlamaServer(HttpBackend):
    settings: models.LlamaServer
    idle_after_s = 0.3

    def __init__(self, settings: models.LlamaServer, host: Host) -> None:
        super().__init__(settings, host)
        self.root = settings.url.rstrip("/")
        for route in ("/infill", "/completion", "/completions", "/chat", "/v1"):
            self.root = self.root.removesuffix(route)
        self._decoder = self._new_decoder()
        self._sent: list[list[int]] = []  # recent prompts, which the server has in its slots or its prompt cache

    def _new_decoder(self) -> LlamaDecoding:
        return LlamaDecoding(Dialect(self.http, self.root, self.settings.model), self.send)

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        self._decoder = self._new_decoder()
        self._sent = []  # the server may have another model by now
        dialect = self._decoder.dialect
        info = await dialect.describe(await self.http.json(f"{self.root}/props"), markers)
        if not self.remote and not self.prefill_tokens_per_s:
            await self._evaluate([(await dialect.encode("\n"))[-1].id] * _WARM_UP_TOKENS, cache_prompt=False)
        return replace(info, chat=True, prefills=not self.remote)  # idle work on a shared server is at others' cost

    def least_thinking(self) -> list[Json]:
        return [{"chat_template_kwargs": {"enable_thinking": False}}]

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [len(await self._decoder.dialect.encode(text)) for text in texts]

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        return self._decoder.stream(request) if isinstance(request.prompt, RawPrompt) else super().stream(request)

    def send(self, request: Request, fields: Json, reply: Reply) -> AsyncGenerator[Chunk, None]:
        if "prompt" in fields:
            self._note(fields["prompt"])
        return super().send(request, fields, reply)

    async def call(self, request: Request) -> Call:
        parameters = request.parameters
        body: Json = {"stream": True, "temperature": parameters.temperature or 0} | present(
            model=self.settings.model,
            top_p=parameters.top_p,
            presence_penalty=parameters.presence_penalty,
            frequency_penalty=parameters.frequency_penalty,
        )
        if isinstance(request.prompt, ChatPrompt):
            body |= {
                "messages": as_json(request.prompt),
                "max_tokens": request.max_tokens,
                "stream_options": {"include_usage": True},
                "timings_per_token": True,
            }
            return Call(f"{self.root}/v1/chat/completions", body | present(stop=request.stops), CLOSE)
        # `send` adds the prompt.
        return Call(f"{self.root}/completion", body | {"n_predict": request.max_tokens}, CLOSE)

    async def prefill(self, request: Request) -> None:
        assert isinstance(request.prompt, RawPrompt)
        tokens, _ = await self._decoder.dialect.prompt(request.prompt)
        while (done := max((common_prefix_length(sent, tokens) for sent in self._sent), default=0)) < len(tokens):
            await self.before_idle_work()
            step = max(_FEWEST_STEP_TOKENS, int((self.prefill_tokens_per_s or 0) * _STEP_S))
            await self._evaluate(tokens[: done + step])

    async def before_idle_work(self) -> None:
        """Waits until the next step of a prefill may be taken."""

    def _note(self, tokens: list[int]) -> None:
        others = [sent for sent in self._sent if 2 * common_prefix_length(sent, tokens) < len(sent)]
        self._sent = [*others[1 - _REMEMBERED_PROMPTS :], tokens]

    async def _evaluate(self, tokens: list[int], cache_prompt: bool = True) -> None:
        body = {"prompt": tokens, "n_predict": 0, "cache_prompt": cache_prompt, "temperature": 0}
        call = Call(f"{self.root}/completion", body | present(model=self.settings.model))
        began = time.perf_counter()
        self._note(tokens)
        async with aclosing(self.http.stream(call, Reply())) as chunks:
            counts = [chunk.reported async for chunk in chunks if chunk.reported]
        fresh = len(tokens) - ((counts[-1].cached or 0) if counts else 0)
        if fresh >= _FEWEST_STEP_TOKENS:
            speed = fresh / (time.perf_counter() - began)
            self.prefill_tokens_per_s = 0.8 * (self.prefill_tokens_per_s or speed) + 0.2 * speed
