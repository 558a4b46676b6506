"""What llama.cpp's server adds to a request on any of its routes: its tokenizer, and prompts as token ids."""

from collections.abc import MutableMapping, Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from lsp_ai.backends.adapters.base import Json, present
from lsp_ai.backends.http import Http, shown
from lsp_ai.backends.shapes import at
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import RawPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.decoding.spelling import MOST_OPTIONS, typed_parts
from lsp_ai.text.strings import common_prefix_length

# The server closes the socket after a stream, although it advertises keep-alive.
CLOSE = {"Connection": "close"}

_REMEMBERED_TEXTS = 256


class Token(NamedTuple):
    id: int
    piece: str  # empty if it is part of a character, or the server is too old to say


def _token(entry: Any) -> Token:
    piece = at(entry, "piece")
    return Token(at(entry, "id") if isinstance(entry, dict) else entry, piece if isinstance(piece, str) else "")


class Dialect:
    def __init__(self, http: Http, root: str, model: str | None) -> None:
        self._http = http
        self._root = root
        self._model = present(model=model)
        self._tokens: MutableMapping[tuple[str, bool], list[Token]] = LRUCache(_REMEMBERED_TEXTS)
        self._start: list[Token] = []
        self._line_break: list[Token] = []  # set if the vocabulary puts a space before any text

    async def describe(self, properties: Any, markers: Sequence[str]) -> ModelInfo:
        self._start = await self._tokenize("", add_special=True)
        line_break = await self._tokenize("\n")
        self._line_break = line_break if line_break[:1] and line_break[0].piece != "\n" else []
        found = await self._tokenize("x".join(marker.replace(" ", "▁") for marker in markers))
        pieces = {token.piece.replace("▁", " ") for token in found}
        context = at(properties, "default_generation_settings", "n_ctx")
        name = str(at(properties, "model_alias") or at(properties, "model_path") or "")
        return ModelInfo(
            name.replace("\\", "/").rpartition("/")[2],
            raw=True,
            markers=frozenset(marker for marker in markers if marker.replace("▁", " ") in pieces),
            context_tokens=context if isinstance(context, int) and context > 0 else None,
        )

    async def _tokenize(self, text: str, **options: bool) -> list[Token]:
        body = {"content": text, "with_pieces": True, **self._model, **options}
        tokens = at(await self._http.json(f"{self._root}/tokenize", body), "tokens")
        if not isinstance(tokens, list):
            raise BackendError(f"{shown(self._root)} is not a llama.cpp server; use the type `open_ai`")
        return list(map(_token, tokens))

    async def encode(self, text: str, marker: bool = False) -> list[Token]:
        """Marker text in the source stays text. The frozen parts of a prompt are remembered."""
        if not text:
            return []
        tokens = self._tokens.get((text, marker))
        if tokens is None:
            if marker:
                tokens = await self._tokenize(text.replace(" ", "▁") if self._line_break else text, parse_special=True)
            else:
                tokens = await self._tokenize("\n" + text if self._line_break else text, parse_special=False)
                tokens = tokens[common_prefix_length(tokens, self._line_break) :]
            self._tokens[text, marker] = tokens
        return tokens

    async def prompt(self, prompt: RawPrompt) -> tuple[list[int], list[Token]]:
        """The ids, and the tokens at their end that the user may still be typing."""
        parts, texts = typed_parts(prompt.parts)
        head = [token for text, marker in parts for token in await self.encode(text, marker)]
        typed = [token for text in texts for token in await self.encode(text)]
        return [token.id for token in self._start + (head + typed or await self.encode("\n"))], typed

    @staticmethod
    def fields(request: Request, tokens: list[int]) -> Json:
        assert isinstance(request.prompt, RawPrompt)
        return {"prompt": tokens, "cache_prompt": True, "timings_per_token": True, "n_probs": MOST_OPTIONS} | present(
            stop=request.stops,
            preserved_tokens=list(request.prompt.stops),  # a control token matches as a stop only if listed here
        )
