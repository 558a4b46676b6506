"""Where the token that the user is typing may have begun.

Every token that starts at one of the last boundaries and covers the rest of the typed text is a candidate, weighed by
the probability of the tokens before it. The whole word may also be cut where its start is not: `=v` is one of Qwen's
tokens, but `=verify` is `=` and `verify`. Such a boundary is reached by a detour.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.cache import Row, leading, log_sum
from lsp_ai.backends.llama_cpp.worker.next_tokens import Branch, Candidates, Tokenization
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.backends.spelling import MOST_DETOURS, MOST_HEALED_TOKENS, WORTH_A_DETOUR


class Opening(NamedTuple):
    tokenization: Tokenization
    typed: bytes  # from there to the cursor
    covers: NDArray[np.intp]


def openings(vocabulary: Vocabulary, prompt: Sequence[int], healable: int) -> list[Opening]:
    """By their start, so the prompt's own last token is in the last. Empty if that is the only candidate."""
    starts = range(max(1, len(prompt) - min(healable, MOST_HEALED_TOKENS)), len(prompt))
    found = [each for start in starts for each in _from(vocabulary, prompt, start) if len(each.covers)]
    return found if sum(len(each.covers) for each in found) > 1 else []


def _from(vocabulary: Vocabulary, prompt: Sequence[int], start: int) -> Iterator[Opening]:
    typed = vocabulary.spelling(prompt[start:])
    for token in vocabulary.starts_of(typed[:-1], 1):
        rest = typed[len(vocabulary.pieces[token]) :]
        if token != prompt[start] and vocabulary.cuts_after(token, rest):
            yield Opening(Tokenization(start, (token,)), rest, vocabulary.starting_with(rest))
    yield Opening(Tokenization(start), typed, vocabulary.starting_with(typed))


class Healing:
    def __init__(self, prompt: Sequence[int], found: Sequence[Opening], rows: Sequence[Row]) -> None:
        """`rows` are those at each of the prompt's boundaries, from the first opening's on."""
        self._prompt = prompt
        self._found = found
        self._rows = {Tokenization(start): row for start, row in enumerate(rows, len(prompt) - len(rows))}
        self._paths: dict[Tokenization, float] = {}  # the log-probability of each tokenization
        path = 0.0
        for tokenization, row in self._rows.items():
            self._paths[tokenization] = path
            path = path + row.logprob(prompt[tokenization.start])
        for tokenization in (opening.tokenization for opening in found if opening.tokenization.detour):
            candidates = Tokenization(tokenization.start)
            self._paths[tokenization] = self._paths[candidates] + self._rows[candidates].logprob(*tokenization.detour)

    def detours(self) -> list[Tokenization]:
        """Those that are likely enough to be worth a row."""
        least = _total(self._branches(self._rows)) + math.log(WORTH_A_DETOUR)
        likely = [tokenization for tokenization, path in self._paths.items() if tokenization.detour and path > least]
        return sorted(likely, key=self._paths.__getitem__, reverse=True)[:MOST_DETOURS]

    def candidates(self, detours: Mapping[Tokenization, Row]) -> Candidates:
        found = self._branches({**self._rows, **detours})
        total = _total(found)
        branches = [branch._replace(shift=branch.shift - total) for branch, _ in found]
        moves = [
            branch.move(token)
            for branch, (_, covers) in zip(branches, found, strict=True)
            for token in covers[leading(branch.row.logits[covers])].tolist()
        ]
        return Candidates(branches, moves, branches[-1].move(self._prompt[-1]))

    def _branches(self, rows: Mapping[Tokenization, Row]) -> list[tuple[Branch, NDArray[np.intp]]]:
        return [
            (
                Branch(
                    tokenization, typed, rows[tokenization], self._paths[tokenization] - rows[tokenization].log_total
                ),
                covers,
            )
            for tokenization, typed, covers in self._found
            if tokenization in rows
        ]


def _total(found: Sequence[tuple[Branch, NDArray[np.intp]]]) -> float:
    return float(np.logaddexp.reduce([log_sum(each.row.logits[covers]) + each.shift for each, covers in found]))
