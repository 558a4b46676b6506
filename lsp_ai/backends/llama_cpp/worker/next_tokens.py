"""The tokens that may come next, and the model's probabilities for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.cache import Row, log_sum


class Tokenization(NamedTuple):
    """The tokens before the next one: keep `start` of those that we have, and add `detour`."""

    start: int
    detour: tuple[int, ...] = ()

    def through(self, tokens: Sequence[int]) -> list[int]:
        return [*tokens[: self.start], *self.detour]


class Move(NamedTuple):
    logprob: float
    tokenization: Tokenization
    token: int


class Branch(NamedTuple):
    """A place for the next token to start, and the typed text that it must cover."""

    tokenization: Tokenization
    typed: bytes
    row: Row
    shift: float  # from the row's logits to log-probabilities among all the branches

    def move(self, token: int) -> Move:
        return Move(float(self.row.logits[token]) + self.shift, self.tokenization, token)

    def any_of(self, tokens: NDArray[np.intp]) -> Move:
        """The likeliest of the tokens, with the probability of them all."""
        logits = self.row.logits[tokens]
        return Move(log_sum(logits) + self.shift, self.tokenization, int(tokens[logits.argmax()]))


class Candidates(NamedTuple):
    branches: list[Branch]
    leading: list[Move]  # the likeliest ones, which between them have nearly all of the probability
    as_typed: Move | None = None  # leaves the prompt as it is


def after(tokens: Sequence[int], row: Row) -> Candidates:
    branch = Branch(Tokenization(len(tokens)), b"", row, -row.log_total)
    return Candidates([branch], [branch.move(token) for token in row.leading])
