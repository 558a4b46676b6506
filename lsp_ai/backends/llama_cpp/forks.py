"""The tokens that may come next, and the model's probabilities for them.

The typed text may stop inside a token. Every token that starts at one of the last boundaries and covers the rest of
the typed text is then a candidate, weighed by the chance of the tokens before it.
"""

import math
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.cache import Row
from lsp_ai.backends.llama_cpp.vocabulary import Vocabulary

_MOST_HEALED_TOKENS = 4


class Move(NamedTuple):
    """Keep `start` tokens, and add this one."""

    logprob: float
    start: int
    token: int


class Branch(NamedTuple):
    """A place for the next token to start, and the typed text that it must cover."""

    start: int
    typed: bytes
    row: Row
    shift: float  # from the row's logits to log-probabilities among all the branches

    def move(self, token: int) -> Move:
        return Move(float(self.row.logits[token]) + self.shift, self.start, token)


class Fork(NamedTuple):
    branches: list[Branch]
    likeliest: Move
    as_typed: Move | None = None  # leaves the prompt as it is


def after(tokens: Sequence[int], row: Row) -> Fork:
    branch = Branch(len(tokens), b"", row, -row.log_total)
    return Fork([branch], branch.move(row.best))


def covers(vocabulary: Vocabulary, prompt: Sequence[int], healable: int) -> list[NDArray[np.intp]]:
    """The candidates at each of the last boundaries. Empty if the prompt's own last token is the only one."""
    starts = range(max(1, len(prompt) - min(healable, _MOST_HEALED_TOKENS)), len(prompt))
    found = [vocabulary.starting_with(vocabulary.spelling(prompt[start:])) for start in starts]
    return list(dropwhile(lambda tokens: not len(tokens), found)) if sum(map(len, found)) > 1 else []


def healing(
    vocabulary: Vocabulary, prompt: Sequence[int], candidates: Sequence[NDArray[np.intp]], rows: Sequence[Row]
) -> Fork:
    """`candidates` are from `covers`, and each row is the one at their boundary."""
    path, total, branches, tops = 0.0, -math.inf, [], []
    for start, (tokens, row) in enumerate(zip(candidates, rows, strict=True), len(prompt) - len(rows)):
        if len(tokens):
            scores = row.logits[tokens].astype(np.float64) + (path - row.log_total)
            top = int(scores.argmax())
            total = float(np.logaddexp(total, scores[top] + np.log(np.exp(scores - scores[top]).sum())))
            branches.append(Branch(start, vocabulary.spelling(prompt[start:]), row, path - row.log_total))
            tops.append(int(tokens[top]))
        path += row.logprob(prompt[start])
    branches = [branch._replace(shift=branch.shift - total) for branch in branches]
    return Fork(branches, max(map(Branch.move, branches, tops)), branches[-1].move(prompt[-1]))
