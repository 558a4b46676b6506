"""The tokens that may come next, and the model's probabilities for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.cache import Row, log_sum


class Route(NamedTuple):
    """The tokens before the next one: keep `start` of those that we have, and add `detour`."""

    start: int
    detour: tuple[int, ...] = ()

    def through(self, tokens: Sequence[int]) -> list[int]:
        return [*tokens[: self.start], *self.detour]


class Move(NamedTuple):
    logprob: float
    route: Route
    token: int


class Branch(NamedTuple):
    """A place for the next token to start, and the typed text that it must cover."""

    route: Route
    typed: bytes
    row: Row
    shift: float  # from the row's logits to log-probabilities among all the branches

    def move(self, token: int) -> Move:
        return Move(float(self.row.logits[token]) + self.shift, self.route, token)

    def any_of(self, tokens: NDArray[np.intp]) -> Move:
        """The likeliest of the tokens, with the chance of them all."""
        logits = self.row.logits[tokens]
        return Move(log_sum(logits) + self.shift, self.route, int(tokens[logits.argmax()]))


class Fork(NamedTuple):
    branches: list[Branch]
    leading: list[Move]  # the likeliest ones, which between them have nearly all of the chance
    as_typed: Move | None = None  # leaves the prompt as it is


def after(tokens: Sequence[int], row: Row) -> Fork:
    branch = Branch(Route(len(tokens)), b"", row, -row.log_total)
    return Fork([branch], [branch.move(token) for token in row.leading])
