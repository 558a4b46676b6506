"""Where the token that the user is typing may have begun.

Every token that starts at one of the last boundaries and covers the rest of the typed text is a candidate, weighed by
the chance of the tokens before it. The whole word may also be cut where its start is not: `=v` is one of Qwen's
tokens, but `=verify` is `=` and `verify`. Such a boundary is reached by a detour.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.cache import Row, leading, log_sum
from lsp_ai.backends.llama_cpp.worker.forks import Branch, Fork, Route
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.backends.spelling import MOST_DETOURS, MOST_HEALED_TOKENS, WORTH_A_DETOUR


class Opening(NamedTuple):
    route: Route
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
            yield Opening(Route(start, (token,)), rest, vocabulary.starting_with(rest))
    yield Opening(Route(start), typed, vocabulary.starting_with(typed))


class Healing:
    def __init__(self, prompt: Sequence[int], found: Sequence[Opening], rows: Sequence[Row]) -> None:
        """`rows` are those at each of the prompt's boundaries, from the first opening's on."""
        self._prompt, self._found = prompt, found
        self._rows = {Route(start): row for start, row in enumerate(rows, len(prompt) - len(rows))}
        self._paths: dict[Route, float] = {}  # the log-probability of each route
        path = 0.0
        for route, row in self._rows.items():
            self._paths[route], path = path, path + row.logprob(prompt[route.start])
        for route in (opening.route for opening in found if opening.route.detour):
            fork = Route(route.start)
            self._paths[route] = self._paths[fork] + self._rows[fork].logprob(*route.detour)

    def detours(self) -> list[Route]:
        """Those that are likely enough to be worth a row."""
        least = _total(self._branches(self._rows)) + math.log(WORTH_A_DETOUR)
        likely = [route for route, path in self._paths.items() if route.detour and path > least]
        return sorted(likely, key=self._paths.__getitem__, reverse=True)[:MOST_DETOURS]

    def fork(self, detours: Mapping[Route, Row]) -> Fork:
        found = self._branches({**self._rows, **detours})
        total = _total(found)
        branches = [branch._replace(shift=branch.shift - total) for branch, _ in found]
        moves = [
            branch.move(token)
            for branch, (_, covers) in zip(branches, found, strict=True)
            for token in covers[leading(branch.row.logits[covers])].tolist()
        ]
        return Fork(branches, moves, branches[-1].move(self._prompt[-1]))

    def _branches(self, rows: Mapping[Route, Row]) -> list[tuple[Branch, NDArray[np.intp]]]:
        return [
            (Branch(route, typed, rows[route], self._paths[route] - rows[route].log_total), covers)
            for route, typed, covers in self._found
            if route in rows
        ]


def _total(found: Sequence[tuple[Branch, NDArray[np.intp]]]) -> float:
    return float(np.logaddexp.reduce([log_sum(each.row.logits[covers]) + each.shift for each, covers in found]))
