"""Mistral's FIM route, which answers any field that it does not know with 422."""

from collections.abc import Sequence

from lsp_ai.backends.adapters.base import HttpBackend, as_json, defused, present
from lsp_ai.backends.http import Call
from lsp_ai.base.model_io import ChatPrompt, InfillPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config import models


class Mistral(HttpBackend):
    settings: models.MistralFim
    optional_fields = ("prompt_cache_key", "min_tokens", "top_p")

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        return ModelInfo(self.settings.model, infill=True, chat="/fim/" in self.settings.fim_endpoint)

    async def call(self, request: Request) -> Call:
        prompt = request.prompt
        parameters = request.parameters
        url = self.settings.fim_endpoint
        body = {"model": self.settings.model, "stream": True, "max_tokens": request.max_tokens} | present(
            temperature=parameters.temperature if parameters.top_p else parameters.temperature or 0,
            top_p=parameters.top_p,
            stop=request.stops,
            random_seed=parameters.random_seed,
            prompt_cache_key=request.cache_key,
        )
        if isinstance(prompt, ChatPrompt):
            return Call(url.replace("/fim/", "/chat/"), body | {"messages": as_json(prompt)})
        assert isinstance(prompt, InfillPrompt)
        body |= {"prompt": defused(prompt.prefix), "suffix": defused(prompt.suffix)}
        return Call(url, body | present(min_tokens=parameters.min_tokens))
