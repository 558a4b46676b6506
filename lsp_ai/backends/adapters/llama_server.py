"""llama.cpp's server, on its own route: token arrays, a grammar for healing, probabilities and warm-up."""

import json
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from lsp_ai.backends.adapters.base import HttpBackend, Json, as_json, backed_up, present
from lsp_ai.backends.base import Host, ModelInfo, Request
from lsp_ai.backends.http import Call, Http, shown
from lsp_ai.backends.replies import Reply, at
from lsp_ai.config import models
from lsp_ai.errors import BackendError
from lsp_ai.text import common_prefix_length
from lsp_ai.values import ChatPrompt, RawPrompt

# The server closes the socket after a stream, although it advertises keep-alive.
CLOSE = {"Connection": "close"}

_REMEMBERED_TEXTS, _REMEMBERED_PROMPTS = 256, 4
_ALTERNATIVES = 16
# A prefill cannot be interrupted inside the server's batch, so it is sent in steps of about this long.
_STEP_S, _FEWEST_STEP_TOKENS = 0.1, 32
_WARM_UP_TOKENS = 32


class Dialect:
    """What llama.cpp's server adds to a request on any of its routes."""

    def __init__(self, http: Http, root: str, model: str | None) -> None:
        self._http, self._root, self._model = http, root, present(model=model)
        self._tokens: OrderedDict[tuple[str, bool], list[int]] = OrderedDict()
        self._start: list[int] = []
        self._line_break: list[int] = []  # set if the vocabulary puts a space before any text

    async def describe(self, properties: Any, markers: Sequence[str]) -> ModelInfo:
        self._tokens.clear()  # the server may have another model by now
        self._start = await self._tokenize("", add_special=True)
        line_break = await self._tokenize("\n", with_pieces=True)
        self._line_break = [at(token, "id") for token in line_break] if at(line_break, 0, "piece") != "\n" else []
        found = await self._tokenize("x".join(marker.replace(" ", "▁") for marker in markers), with_pieces=True)
        pieces = {piece.replace("▁", " ") for token in found if isinstance(piece := at(token, "piece"), str)}
        context = at(properties, "default_generation_settings", "n_ctx")
        name = str(at(properties, "model_alias") or at(properties, "model_path") or "")
        return ModelInfo(
            name.replace("\\", "/").rpartition("/")[2],
            raw=True,
            markers=frozenset(marker for marker in markers if marker.replace("▁", " ") in pieces),
            context_tokens=context if isinstance(context, int) and context > 0 else None,
        )

    async def _tokenize(self, text: str, **options: bool) -> list[Any]:
        tokens = at(
            await self._http.json(f"{self._root}/tokenize", {"content": text, **self._model, **options}), "tokens"
        )
        if not isinstance(tokens, list):
            raise BackendError(f"{shown(self._root)} is not a llama.cpp server; use the type `open_ai`")
        return tokens

    async def encode(self, text: str, marker: bool = False) -> list[int]:
        """Marker text in the source stays text. The frozen parts of a prompt are remembered."""
        if not text:
            return []
        if (tokens := self._tokens.pop((text, marker), None)) is None:
            if marker:
                tokens = await self._tokenize(text.replace(" ", "▁") if self._line_break else text, parse_special=True)
            else:
                tokens = await self._tokenize("\n" + text if self._line_break else text, parse_special=False)
                tokens = tokens[common_prefix_length(tokens, self._line_break) :]
        self._tokens[text, marker] = tokens
        if len(self._tokens) > _REMEMBERED_TEXTS:
            self._tokens.popitem(last=False)
        return tokens

    async def prompt(self, prompt: RawPrompt) -> list[int]:
        tokens = [token for text, marker in prompt.parts for token in await self.encode(text, marker)]
        return self._start + (tokens or await self.encode("\n"))

    async def fields(self, request: Request, start: str) -> Json:
        assert isinstance(request.prompt, RawPrompt)
        return {"prompt": await self.prompt(request.prompt), "cache_prompt": True, "timings_per_token": True} | present(
            stop=request.stops,
            preserved_tokens=list(request.prompt.stops),  # a control token matches as a stop only if listed here
            grammar=start and f"root ::= {json.dumps(start, ensure_ascii=False)} .*",
            n_probs=(_ALTERNATIVES if start else 1) if request.probabilities else None,
        )


class LlamaServer(HttpBackend):
    settings: models.LlamaServer
    constrains = True
    idle_after_s = 0.3

    def __init__(self, settings: models.LlamaServer, host: Host) -> None:
        super().__init__(settings, host, settings.url)
        self._root = settings.url.rstrip("/")
        for route in ("/infill", "/completion", "/completions", "/chat", "/v1"):
            self._root = self._root.removesuffix(route)
        self._dialect = Dialect(self.http, self._root, settings.model)
        self._sent: list[list[int]] = []  # recent prompts, which the server has in its slots or its prompt cache

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        info = await self._dialect.describe(await self.http.json(f"{self._root}/props"), markers)
        if not self.remote and not self.prefill_tokens_per_s:
            await self._evaluate((await self._dialect.encode("\n"))[-1:] * _WARM_UP_TOKENS, cache_prompt=False)
        return replace(info, chat=True, prefills=not self.remote)  # idle work on a shared server is at others' cost

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [len(await self._dialect.encode(text)) for text in texts]

    async def call(self, request: Request, start: str) -> Call:
        parameters = request.parameters
        body: Json = {"stream": True, "temperature": parameters.temperature or 0} | present(
            model=self.settings.model,
            top_p=parameters.top_p,
            presence_penalty=parameters.presence_penalty,
            frequency_penalty=parameters.frequency_penalty,
        )
        if isinstance(request.prompt, ChatPrompt):
            body |= {
                "messages": as_json(request.prompt.messages),
                "max_tokens": request.max_tokens,
                "stream_options": {"include_usage": True},
                "timings_per_token": True,
            }
            return Call(f"{self._root}/v1/chat/completions", body | present(stop=request.stops), CLOSE)
        body |= await self._dialect.fields(request, start) | {"n_predict": request.max_tokens}
        self._note(body["prompt"])
        return Call(f"{self._root}/completion", body, CLOSE)

    async def prefill(self, request: Request) -> None:
        assert isinstance(request.prompt, RawPrompt)
        tokens = await self._dialect.prompt(backed_up(request.prompt)[0])
        while (done := max((common_prefix_length(sent, tokens) for sent in self._sent), default=0)) < len(tokens):
            step = max(_FEWEST_STEP_TOKENS, int((self.prefill_tokens_per_s or 0) * _STEP_S))
            await self._evaluate(tokens[: done + step])

    def _note(self, tokens: list[int]) -> None:
        others = [sent for sent in self._sent if 2 * common_prefix_length(sent, tokens) < len(sent)]
        self._sent = [*others[1 - _REMEMBERED_PROMPTS :], tokens]

    async def _evaluate(self, tokens: list[int], cache_prompt: bool = True) -> None:
        body = {"prompt": tokens, "n_predict": 0, "cache_prompt": cache_prompt, "temperature": 0}
        call, began = Call(f"{self._root}/completion", body | present(model=self.settings.model)), time.perf_counter()
        self._note(tokens)
        async with aclosing(self.http.stream(call, Reply())) as chunks:
            counts = [chunk.reported async for chunk in chunks if chunk.reported]
        fresh = len(tokens) - ((counts[-1].cached or 0) if counts else 0)
        if fresh >= _FEWEST_STEP_TOKENS:
            speed = fresh / (time.perf_counter() - began)
            self.prefill_tokens_per_s = 0.8 * (self.prefill_tokens_per_s or speed) + 0.2 * speed
