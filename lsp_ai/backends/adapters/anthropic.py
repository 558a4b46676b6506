"""Anthropic's Messages API."""

from lsp_ai.backends.adapters.base import HttpBackend, as_json, defused, present, split_system
from lsp_ai.backends.base import Request
from lsp_ai.backends.http import Call
from lsp_ai.base.model_io import ChatPrompt
from lsp_ai.config import models


class Anthropic(HttpBackend):
    settings: models.Anthropic
    optional_fields = ("temperature", "top_p")

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | present(**{"x-api-key": key})

    async def call(self, request: Request) -> Call:
        assert isinstance(request.prompt, ChatPrompt)
        system, turns = split_system(request.prompt)
        parameters = request.parameters
        body = {"model": self.settings.model, "stream": True, "max_tokens": request.max_tokens}
        # Recent models refuse both sampling fields together, and the newest refuse either.
        body |= {"messages": as_json(turns)} | present(
            system=defused(system),
            temperature=parameters.temperature,
            top_p=parameters.top_p if parameters.temperature is None else None,
            stop_sequences=[stop for stop in request.stops if stop.strip()],
        )
        return Call(self.settings.chat_endpoint, body)
