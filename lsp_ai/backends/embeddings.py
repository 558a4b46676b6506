"""Embeddings from Ollama."""

import asyncio

from lsp_ai.accounting.trace import Trace
from lsp_ai.backends.http import Http
from lsp_ai.backends.shapes import at
from lsp_ai.base.errors import BackendError, ContextOverflow, Unavailable
from lsp_ai.base.masking import is_loopback
from lsp_ai.base.secrets.labels import Syntax
from lsp_ai.config.settings import EmbeddingModel
from lsp_ai.text.redactor import Redactor, is_cloud_model

_TIMEOUT_S = 120
_SHORTEST_CHARS = 50


class Embedder:
    def __init__(self, settings: EmbeddingModel, trace: Trace) -> None:
        self._settings = settings
        self._http = Http(trace, {})
        self.redactor = Redactor(lambda: is_cloud_model(settings.model) or not is_loopback(settings.endpoint))

    def uncut(self, text: str, syntax: Syntax) -> str:
        return self.redactor.uncut(text, syntax)

    async def embed(self, text: str) -> list[float]:
        url = self._settings.endpoint
        field = "input" if url.rstrip("/").endswith("/embed") else "prompt"
        body = {"model": self._settings.model, field: self.redactor.text(text)}
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                reply = await self._http.json(url, body)
        except TimeoutError:
            raise Unavailable(f"no embedding came within {_TIMEOUT_S} s") from None
        except ContextOverflow:
            if len(text) < _SHORTEST_CHARS:
                raise
            return await self.embed(text[: len(text) // 2])
        vector = at(reply, "embedding") or at(reply, "embeddings", 0)
        if not (vector and isinstance(vector, list) and all(type(value) in (int, float) for value in vector)):
            raise BackendError("the reply holds no embedding; check that `model` is an embedding model")
        return vector

    async def close(self) -> None:
        await self._http.close()
