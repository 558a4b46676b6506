"""Greedy decoding, with token healing and a checked draft."""

import codecs
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from lsp_ai.backends.llama_cpp.cache import Cache, Row
from lsp_ai.backends.llama_cpp.vocabulary import Vocabulary
from lsp_ai.values import Chunk, Counts, Finish

_MOST_HEALED_TOKENS = 4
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
                logprob = 0.0
            if finish:
                return
            (row,) = yield from self._rows(tokens, 1, self._draft_after(written), in_prompt=not output)
            tokens, output, logprob = [*tokens, row.best], output + 1, logprob + row.logprob(row.best)
            finish = "stop" if vocabulary.ends_reply(row.best) else None
            spelling = b"" if finish else vocabulary.pieces[row.best]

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

    def _heal(self) -> Generator[None, None, tuple[list[int], bytes, float]]:
        """The prompt with its likeliest ending, the text that this adds, and its log-probability.

        The typed text may stop inside a token. Every token that starts at one of the last boundaries and
        covers the rest of the typed text is a candidate, weighed by the chance of the tokens before it.
        """
        vocabulary, prompt = self.vocabulary, self.prompt
        covers = {
            start: vocabulary.starting_with(vocabulary.spelling(prompt[start:]))
            for start in range(max(1, len(prompt) - min(self.healable, _MOST_HEALED_TOKENS)), len(prompt))
        }
        if sum(map(len, covers.values())) <= 1:
            return prompt, b"", 0.0
        first = next(start for start, tokens in covers.items() if len(tokens))
        rows = yield from self._rows(prompt[:-1], len(prompt) - first, [], in_prompt=True)
        path, total, best = 0.0, -math.inf, (-math.inf, 0, 0)
        for start, row in enumerate(rows, first):
            if len(tokens := covers[start]):
                scores = row.logits[tokens].astype(np.float64) + (path - row.log_total)
                top = int(scores.argmax())
                total = float(np.logaddexp(total, scores[top] + np.log(np.exp(scores - scores[top]).sum())))
                best = max(best, (float(scores[top]), start, int(tokens[top])))
            path += row.logprob(prompt[start])
        score, start, token = best
        added = vocabulary.pieces[token][len(vocabulary.spelling(prompt[start:])) :]
        return [*prompt[:start], token], added, min(0.0, score - total)
