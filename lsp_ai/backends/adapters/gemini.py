"""Google's Gemini API. The key goes in a header, never in the URL."""

from lsp_ai.backends.adapters.base import HttpBackend, present, split_system
from lsp_ai.backends.base import Request
from lsp_ai.backends.http import Call
from lsp_ai.base.model_io import ChatPrompt
from lsp_ai.config import models

_MOST_STOPS = 5


class Gemini(HttpBackend):
    settings: models.Gemini

    def headers(self, key: str) -> dict[str, str]:
        return present(**{"x-goog-api-key": key})

    async def call(self, request: Request) -> Call:
        assert isinstance(request.prompt, ChatPrompt)
        system, turns = split_system(request.prompt)
        parameters = request.parameters
        config = {"maxOutputTokens": request.max_tokens, "temperature": parameters.temperature or 0}
        config |= present(topP=parameters.top_p, stopSequences=request.stops[:_MOST_STOPS])
        body = {
            "contents": [
                {"role": "model" if role == "assistant" else "user", "parts": [{"text": text}]} for role, text in turns
            ],
            "generationConfig": config | parameters.generationConfig,
        } | present(systemInstruction=system and {"parts": [{"text": system}]})
        base = self.settings.chat_endpoint.rstrip("/")
        return Call(f"{base}/{self.settings.model.removeprefix('models/')}:streamGenerateContent?alt=sse", body)
