"""Text to tokens and back."""

import ctypes
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.bindings import Token
from lsp_ai.backends.llama_cpp.worker.native import Native
from lsp_ai.base.model_io import Part
from lsp_ai.decoding.spelling import typed_parts

_TRIED_TOKENS = 16


class Vocabulary:
    def __init__(self, native: Native) -> None:
        self.llama = native.llama
        vocab = self._vocab = native.vocab
        buffer = ctypes.create_string_buffer(1024)
        self.pieces: list[bytes] = []  # empty for control tokens
        for token in range(native.vocabulary_size):
            size = self.llama.token_to_piece(vocab, token, buffer, len(buffer), 0, False)
            self.pieces.append(buffer[: max(0, size)])  # type: ignore[arg-type]
        order = sorted(range(len(self.pieces)), key=self.pieces.__getitem__)
        self._sorted_ids = np.array(order)
        self._sorted_pieces = [self.pieces[token] for token in order]
        self._silent = np.flatnonzero([not piece for piece in self.pieces])
        self.ends_reply = cache(self._ends_reply)
        self.cuts_after = lru_cache(4096)(self._cuts_after)
        self.start: list[int] = [self.llama.vocab_bos(vocab)] if self.llama.vocab_get_add_bos(vocab) else []
        self.bos_text = self._text_of(self.llama.vocab_bos(vocab))
        self.eos_text = self._text_of(self.llama.vocab_eos(vocab))
        self._newline = self._encode("\n")
        self._adds_space = self.spelling(self._newline) != b"\n"
        self.encode = lru_cache(64)(self._encode_exactly)  # the frozen parts of a prompt come again on each key
        self.marker = lru_cache(256)(self._encode_marker)

    def _text_of(self, token: int) -> str:
        return self.llama.vocab_get_text(self._vocab, token).decode(errors="replace") if token >= 0 else ""

    def _encode(self, text: str, special: bool = False) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (Token * (len(data) + 4))()
        count = self.llama.tokenize(self._vocab, data, len(data), tokens, len(tokens), False, special)
        return list(tokens[: max(0, count)])

    def _encode_exactly(self, text: str) -> list[int]:
        """SentencePiece puts a space before any text; a line break in front takes it instead."""
        if self._adds_space and (tokens := self._encode("\n" + text))[: len(self._newline)] == self._newline:
            return tokens[len(self._newline) :]
        return self._encode(text)

    def _encode_marker(self, text: str) -> list[int]:
        for spelling in (text, text.replace(" ", "▁")):
            tokens = self._encode(spelling, special=True)
            if len(tokens) == 1:
                return tokens
        if not text.startswith(" ") and self._adds_space:  # CodeLlama's "<PRE>" is a token only with its space
            return self.marker(" " + text) if len(self.marker(" " + text)) == 1 else self._encode(text, special=True)
        return self._encode(text, special=True)

    def encode_parts(self, parts: Sequence[Part]) -> list[int]:
        tokens = [token for text, marker in parts for token in (self.marker if marker else self.encode)(text)]
        return tokens if tokens[: len(self.start)] == self.start else self.start + tokens

    def encode_typed(self, parts: Sequence[Part]) -> tuple[list[int], int]:
        """A prompt's tokens, and how many at its end are text that the user may still be typing."""
        head, typed = typed_parts(parts)
        tokens = self.encode_parts([*head, *map(Part, typed)])
        typed_tokens = sum(len(self.encode(text)) for text in typed)
        return tokens, typed_tokens

    def spelling(self, tokens: Sequence[int]) -> bytes:
        return b"".join(self.pieces[token] for token in tokens)

    def _ends_reply(self, token: int) -> bool:
        return not self.pieces[token] or bool(self.llama.vocab_is_eog(self._vocab, token))

    def starting_with(self, text: bytes) -> NDArray[np.intp]:
        pieces = self._sorted_pieces
        return self._sorted_ids[bisect_left(pieces, text) : bisect_left(pieces, text + b"\xff")]

    def starts_of(self, text: bytes, fewest_bytes: int) -> Iterator[int]:
        """The tokens that the text starts with."""
        pieces = self._sorted_pieces
        index = 0
        for size in range(fewest_bytes, len(text) + 1):
            index = bisect_left(pieces, text[:size], index)
            if index == len(pieces) or not pieces[index].startswith(text[:size]):
                return
            if len(pieces[index]) == size:
                yield int(self._sorted_ids[index])

    def _cuts_after(self, token: int, text: bytes) -> bool:
        """Whether the tokenizer may put this token before one that starts with the text. Low ids are common tokens."""
        for following in np.sort(self.starting_with(text))[:_TRIED_TOKENS].tolist():
            if self._encode_exactly(self.spelling([token, following]).decode(errors="replace")) == [token, following]:
                return True
        return False

    def ending_line(self, text: bytes) -> NDArray[np.intp]:
        """The tokens that spell the text and then end its line, or the whole reply."""
        endings = self.starting_with(text + b"\n")
        return endings if text else np.concatenate([endings, self._silent])
