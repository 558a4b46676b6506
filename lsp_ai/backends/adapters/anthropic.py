"""Anthropic's Messages API."""

import re

from lsp_ai.backends.adapters.base import HttpBackend, Json, as_json, defused, present, split_system
from lsp_ai.backends.http import Call
from lsp_ai.base.model_io import ChatPrompt
from lsp_ai.base.model_request import Request
from lsp_ai.config import models

_THINKS_ONLY_IF_ASKED = re.compile(r"claude-(?:[a-z]+-)?[34](?!\d)")


class Anthropic(HttpBackend):
    settings: models.Anthropic
    optional_fields = ("temperature", "top_p")

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | present(**{"x-api-key": key})

    def least_thinking(self) -> list[Json]:
        name = self.settings.model
        if "claude-" not in name or _THINKS_ONLY_IF_ASKED.search(name):
            return []
        # Some models refuse `disabled`. Low effort comes last, as it may spend a whole short reply on thinking.
        ways: list[Json] = [{"thinking": {"type": kind}} for kind in ("disabled", "between_tools")]
        return [*ways, {"output_config": {"effort": "low"}}]

    async def call(self, request: Request) -> Call:
        assert isinstance(request.prompt, ChatPrompt)
        system, turns = split_system(request.prompt)
        parameters = request.parameters
        body = {"model": self.settings.model, "stream": True, "max_tokens": request.max_tokens}
        if parameters.temperature is not None and parameters.top_p is not None:
            self.host.reporter.say("`top_p` is not sent: Anthropic refuses it beside `temperature`; remove one of them")
        body |= {"messages": as_json(turns)} | present(
            system=defused(system),
            temperature=parameters.temperature,
            top_p=parameters.top_p if parameters.temperature is None else None,
            stop_sequences=[stop for stop in request.stops if stop.strip()],
        )
        return Call(self.settings.chat_endpoint, body)
