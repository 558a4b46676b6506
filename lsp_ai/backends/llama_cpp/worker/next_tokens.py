"""The tokens that may come next, and the model's probabilities for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.cache import Row, leading, log_sum
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.decoding.healing import MOST_HEALED_TOKENS, Healing, Tokenization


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


@dataclass(frozen=True)
class RowDistribution:
    """A `Distribution` over the whole vocabulary."""

    row: Row
    vocabulary: Vocabulary

    def logprob(self, token: int) -> float:
        return self.row.logprob(token)

    def covering_logprob(self, typed: bytes) -> float | None:
        covers = self.vocabulary.starting_with(typed)
        return log_sum(self.row.logits[covers]) - self.row.log_total if len(covers) else None

    def shorter(self, typed: bytes) -> Iterator[tuple[int, bytes]]:
        return _shorter(self.vocabulary, typed)


def _shorter(vocabulary: Vocabulary, typed: bytes) -> Iterator[tuple[int, bytes]]:
    for token in vocabulary.starts_of(typed[:-1], 1):
        piece = vocabulary.pieces[token]
        if vocabulary.cuts_after(token, typed[len(piece) :]):
            yield token, piece


def healed_pieces(vocabulary: Vocabulary, prompt: Sequence[int], healable: int) -> list[bytes]:
    """The prompt's last tokens, from the first at which a candidate starts. Empty if its own is the only one."""
    first = len(prompt)
    count = 0
    for start in reversed(range(max(1, len(prompt) - min(healable, MOST_HEALED_TOKENS)), len(prompt))):
        typed = vocabulary.spelling(prompt[start:])
        rests = [typed[len(piece) :] for token, piece in _shorter(vocabulary, typed) if token != prompt[start]]
        covers = sum(len(vocabulary.starting_with(text)) for text in (typed, *rests))
        if covers:
            first = start
            count += covers
    return [vocabulary.pieces[token] for token in prompt[first:]] if count > 1 else []


def healed(healing: Healing[RowDistribution], prompt: Sequence[int]) -> Candidates:
    branches = []
    moves: list[Move] = []
    as_typed = None
    for each in healing.weighed():
        row = each.distribution.row
        boundary = each.boundary
        branch = Branch(boundary.tokenization, boundary.typed, row, each.shift - row.log_total)
        branches.append(branch)
        covers = each.distribution.vocabulary.starting_with(boundary.typed)
        moves += map(branch.move, covers[leading(row.logits[covers])].tolist())
        if boundary.tokenization == Tokenization(len(prompt) - 1):
            as_typed = branch.move(prompt[-1])
    return Candidates(branches, moves, as_typed)
