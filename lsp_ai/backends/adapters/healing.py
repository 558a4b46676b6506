"""Healing on a server that cannot be told how to begin: ask from an earlier boundary, and check the reply."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from lsp_ai.backends.logprobs import Position
from lsp_ai.base.model_io import Chunk, Part, RawPrompt
from lsp_ai.decoding.spelling import END, Option, Speller

# A tokenizer first splits text by a pattern, and no token crosses those splits. Each of these finds the last piece.
Split = re.Pattern[str]
_LETTERS = r"[^\W\d_]+"
_SIGNS = r"(?:[^\w\s]|_)+"
# Qwen and Llama 3: a word takes one sign before it, and signs take the line breaks after them.
JOINED = re.compile(rf"(?:[^\w\n]|_)?{_LETTERS}|\d+| ?{_SIGNS}\n*|\n+|\s")
# StarCoder, DeepSeek-Coder and SentencePiece: words and signs stay apart, except in `it's`.
APART = re.compile(rf"'(?:[stmd]|re|ve|ll)$|[ \t]?{_LETTERS}| ?\d+| ?{_SIGNS}|\n+|\s")
# Each miss costs a request, so with an unknown tokenizer we go back only over a word.
UNKNOWN = re.compile(r"[ \t]?\w+|[ \t]")

_JOINED_NAMES = re.compile(r"qwen|granite-?4|codegeex|glm|llama-?3", re.IGNORECASE)
_APART_NAMES = re.compile(r"starcoder|santacoder|stable-?code|granite|mellum|deepseek|llama|gemma|stral", re.IGNORECASE)
_REACH_CHARS = 200


def split_of(name: str, vocabulary: Collection[str] = ()) -> Split:
    if vocabulary:
        return JOINED if "(self" in vocabulary else APART
    return JOINED if _JOINED_NAMES.search(name) else APART if _APART_NAMES.search(name) else UNKNOWN


def backed_up(prompt: RawPrompt, split: Split) -> tuple[RawPrompt, str]:
    """The prompt without the piece that the next token may be part of, and that piece."""
    if not prompt.parts or prompt.parts[-1].marker:
        return prompt, ""
    text = prompt.parts[-1].text
    pieces = split.finditer(text, max(0, len(text) - _REACH_CHARS))
    start = next((piece.start() for piece in pieces if piece.end() == len(text)), len(text))
    if not start and len(prompt.parts) == 1:
        return prompt, ""
    parts = (*prompt.parts[:-1], Part(text[:start]))
    return replace(prompt, parts=parts), text[start:]


class Healer:
    """Takes the typed text off the start of a reply, and gives the rest its probabilities, given that text."""

    def __init__(self, typed: str) -> None:
        self.seen = ""
        self._owed = typed
        self._lone_space = typed in (" ", "\t")
        self._speller = Speller()
        self._spelt = ""
        self._logprobs = list[float]()  # text may lag behind its tokens

    def take(self, chunk: Chunk, positions: Sequence[Position]) -> Chunk | None:
        """None if the reply does not start with the typed text."""
        owed = self._owed
        text = chunk.text
        chunk = self._spread(chunk, positions)
        if not owed or not (text or chunk.finish):
            return chunk
        if not self.seen and owed.strip() and text and not text[0].isspace():
            owed = owed.removeprefix(" ")  # mlx_lm drops the space that starts a reply
        self.seen += text
        if text.startswith(owed) or (owed.startswith(text) and not chunk.finish):
            self._owed = owed[len(text) :]
            rest = chunk.character_logprobs[len(owed) :]
            logprob = sum(rest) if chunk.character_logprobs else chunk.logprob
            return replace(chunk, text=text[len(owed) :], logprob=logprob, character_logprobs=rest)
        if self._lone_space:  # the model would have left it out; its text still fits
            self._owed = ""
            return chunk
        return None

    def _spread(self, chunk: Chunk, positions: Sequence[Position]) -> Chunk:
        if not (positions or self._spelt):
            return chunk
        for position in positions:
            listed = position.options
            owed = self._owed[len(self._spelt) :].encode(errors="replace")
            if owed and position.written.text.startswith(owed):  # one rival stands for all that were not listed
                listed = [*listed, Option(owed + END, min(position.least_probability, position.written.probability))]
            options = self._speller.options(listed)
            spelt = self._speller.take(options[listed.index(position.written)], options)
            self._spelt += spelt.text
            self._logprobs += spelt.character_logprobs
        agrees = self._spelt.startswith(chunk.text)
        size = len(chunk.text) if agrees else len(self._spelt)
        logprobs = self._logprobs[:size]
        self._spelt = self._spelt[size:]
        self._logprobs = self._logprobs[size:]
        return replace(chunk, logprob=sum(logprobs), character_logprobs=tuple(logprobs) if agrees else ())
