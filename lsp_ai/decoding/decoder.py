"""One reply, token by token. The engine supplies the options; this chooses among them and spells the choice."""

from collections.abc import Sequence
from dataclasses import replace

from lsp_ai.base.model_io import Chunk
from lsp_ai.decoding.spelling import END, Option, Speller, likeliest


class Decoder:
    def __init__(self, prompt: list[int], max_tokens: int, avoid: tuple[bytes, ...] = ()) -> None:
        """`avoid` are starts that the reply must not have."""
        self.tokens = prompt  # with the reply so far
        self.written = b""
        self.written_tokens = 0
        self.is_finished = False
        self._max_tokens = max_tokens
        self._avoid = avoid
        self._speller = Speller()

    @property
    def tokens_left(self) -> int:
        return self._max_tokens - self.written_tokens

    @property
    def is_inside_character(self) -> bool:
        return self._speller.inside_character

    @property
    def is_near_avoided(self) -> bool:
        """If so, the likeliest tokens may all be ruled out."""
        return any(start.startswith(self.written) for start in self._avoid)

    def options(self, following: Sequence[Option]) -> list[Option]:
        """Those that follow the last token, and then longer ones from before that still agree with the text."""
        options = self._speller.options(following)
        if not self.is_near_avoided:
            return options
        return [option for option in options if not (self.written + option.text).startswith(self._avoid)]

    def choose(self, options: Sequence[Option]) -> Option:
        return likeliest(options) if options else Option(END, 1.0, self.tokens, 0)

    def take(self, chosen: Option, options: Sequence[Option]) -> Chunk:
        chunk = self._speller.take(chosen, options)
        self.tokens = chosen.tokens
        self.written += chosen.text
        if chosen.text:
            self.written_tokens += 1
        if not chunk.finish and self.tokens_left <= 0:
            chunk = replace(chunk, finish="length")
        self.is_finished = bool(chunk.finish)
        return chunk
