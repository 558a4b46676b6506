"""Google's Gemini API. The key goes in a header, never in the URL."""

import re
from dataclasses import replace

from lsp_ai.backends.adapters.base import HttpBackend, Json, present, split_system
from lsp_ai.backends.http import Call
from lsp_ai.base.model_io import ChatPrompt
from lsp_ai.base.model_request import Request
from lsp_ai.config import models

_MOST_STOPS = 5
_STREAMED = ":streamGenerateContent?alt=sse"
_WHOLE = ":generateContent"
_LEAST_PRO_BUDGET = 128
_FROM_GEMINI_3 = re.compile(r"gemini-(?![012]\.)")


class Gemini(HttpBackend):
    settings: models.Gemini
    optional_fields = ("generationConfig.temperature", "generationConfig.topP")

    def headers(self, key: str) -> dict[str, str]:
        return present(**{"x-goog-api-key": key})

    def least_thinking(self) -> list[Json]:
        name = self.settings.model
        ways = list[Json]()
        if "gemini-2.5" in name:
            ways = [{"thinkingBudget": _LEAST_PRO_BUDGET if "pro" in name else 0}]
        elif _FROM_GEMINI_3.search(name):
            levels = ["LOW"] if "pro" in name else ["MINIMAL", "LOW"]
            ways = [{"thinkingLevel": level} for level in levels]
        return [{"generationConfig": {"thinkingConfig": way}} for way in ways]

    def unstreamed(self, call: Call) -> Call:
        body = {name: value for name, value in call.body.items() if name != "stream"}
        return replace(call, url=call.url.removesuffix(_STREAMED) + _WHOLE, body=body)

    async def call(self, request: Request) -> Call:
        assert isinstance(request.prompt, ChatPrompt)
        system, turns = split_system(request.prompt)
        parameters = request.parameters
        temperature = parameters.temperature
        if temperature is None and not _FROM_GEMINI_3.search(self.settings.model):  # later ones loop at a low one
            temperature = 0
        config = {"maxOutputTokens": request.max_tokens}
        config |= present(temperature=temperature, topP=parameters.top_p, stopSequences=request.stops[:_MOST_STOPS])
        body = {
            "contents": [
                {"role": "model" if role == "assistant" else "user", "parts": [{"text": text}]}
                for role, text in turns.messages
            ],
            "generationConfig": config | parameters.generationConfig,
        } | present(systemInstruction=system and {"parts": [{"text": system}]})
        base = self.settings.chat_endpoint.rstrip("/")
        return Call(f"{base}/{self.settings.model.removeprefix('models/')}{_STREAMED}", body)
