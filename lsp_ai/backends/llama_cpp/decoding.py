"""Greedy decoding, with token healing, a checked draft, and the predictor's hints."""

import codecs
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from lsp_ai.backends.llama_cpp import forks
from lsp_ai.backends.llama_cpp.cache import Cache, Row
from lsp_ai.backends.llama_cpp.forks import Fork, Move
from lsp_ai.backends.llama_cpp.steering import evidence, steered
from lsp_ai.backends.llama_cpp.vocabulary import Vocabulary
from lsp_ai.values import Chunk, Counts, Finish, Hint, hints_after

# On a CPU, a batch of 4 tokens costs as much as 3 single steps, and one of 8 little more.
_FEWEST_DRAFT_TOKENS, _MOST_DRAFT_TOKENS = 3, 7


@dataclass
class Decoding:
    cache: Cache
    vocabulary: Vocabulary
    prompt: list[int]
    healable: int  # this many tokens at the end of the prompt are text that the user is still typing
    max_tokens: int
    draft: bytes = b""
    hints: tuple[Hint, ...] = ()  # for the text still to come
    _reused: int | None = None

    def run(self) -> Iterator[Chunk | None]:
        """Yields None where other work may run."""
        vocabulary, decoder = self.vocabulary, codecs.getincrementaldecoder("utf-8")("ignore")
        tokens, spelling, logprob = yield from self._heal()
        output = int(tokens != self.prompt)
        written = b""
        finish: Finish | None = None
        while True:
            written += spelling
            if not finish and (output >= self.max_tokens or len(tokens) >= self.cache.native.context_tokens):
                finish = "length"
            if (text := decoder.decode(spelling)) or finish:
                cached = len(self.prompt) if self._reused is None else self._reused
                yield Chunk(text, logprob, counted=Counts(len(self.prompt), cached, output), finish=finish)
                logprob, self.hints = 0.0, hints_after(self.hints, text)
            if finish:
                return
            (row,) = yield from self._rows(tokens, 1, self._draft_after(written), in_prompt=not output)
            if decoder.getstate()[0]:  # inside a character, where the hints are not
                move = forks.after(tokens, row).likeliest
            else:
                move = self._choose(forks.after(tokens, row))
            tokens, output, logprob = [*tokens, move.token], output + 1, logprob + move.logprob
            finish = "stop" if vocabulary.ends_reply(move.token) else None
            spelling = b"" if finish else vocabulary.pieces[move.token]

    def _rows(
        self, tokens: list[int], count: int, draft: list[int], in_prompt: bool
    ) -> Generator[None, None, list[Row]]:
        """The rows after each of the last `count` tokens. Those after the draft's come at little extra cost."""
        lengths = range(len(tokens) - count + 1, len(tokens) + 1)
        while True:
            rows = [self.cache.row(tokens[:length]) for length in lengths]
            if None not in rows:
                return [row for row in rows if row]
            missing = count - rows.index(None)
            if in_prompt and self._reused is None:
                self._reused = self.cache.held(tokens[:-missing])
            draft = draft[: self.cache.native.context_tokens - len(tokens)]
            yield from self.cache.evaluate(tokens + draft, missing + len(draft))

    def _draft_after(self, written: bytes) -> list[int]:
        if not self.draft.startswith(written) or not self.cache.native.rewinds:
            return []
        tokens = self.vocabulary.encode(self.draft[len(written) :].decode(errors="ignore"))[:_MOST_DRAFT_TOKENS]
        return tokens if len(tokens) >= _FEWEST_DRAFT_TOKENS else []

    def _choose(self, fork: Fork) -> Move:
        return steered(fork.likeliest, evidence(self.vocabulary, fork, self.hints)) if self.hints else fork.likeliest

    def _heal(self) -> Generator[None, None, tuple[list[int], bytes, float]]:
        """The prompt with its likeliest ending, the text that this adds, and its log-probability."""
        vocabulary, prompt = self.vocabulary, self.prompt
        if not (covers := forks.covers(vocabulary, prompt, self.healable)):
            return prompt, b"", 0.0
        rows = yield from self._rows(prompt[:-1], len(covers), [], in_prompt=True)
        logprob, start, token = self._choose(forks.healing(vocabulary, prompt, covers, rows))
        added = vocabulary.pieces[token][len(vocabulary.spelling(prompt[start:])) :]
        return [*prompt[:start], token], added, min(0.0, logprob)
