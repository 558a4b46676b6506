"""Where the token that the user is typing may have begun.

Every token that starts at one of the last boundaries and covers the rest of the typed text is a candidate, weighed by
the probability of the tokens before it. The whole word may also be cut where its start is not: `=v` is one of Qwen's
tokens, but `=verify` is `=` and `verify`. Such a boundary is reached by a detour.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

MOST_HEALED_TOKENS = 4

# A detour costs a step, so its first token needs this share of the probability found so far.
_WORTH_A_DETOUR = 0.5
_MOST_DETOURS = 2


class Tokenization(NamedTuple):
    """The tokens before the next one: keep `start` of those that we have, and add `detour`."""

    start: int
    detour: tuple[int, ...] = ()

    def through(self, tokens: Sequence[int]) -> list[int]:
        return [*tokens[: self.start], *self.detour]


class Boundary(NamedTuple):
    """A place in the typed text where a token may start."""

    tokenization: Tokenization
    typed: bytes  # from there to the cursor
    logprob: float  # of the tokens that lead there from the first boundary
    own_token: int | None = None  # that the prompt has there; none after a detour


class Distribution(Protocol):
    """What the model expects at a boundary."""

    def logprob(self, token: int) -> float: ...

    def covering_logprob(self, typed: bytes) -> float | None:
        """Of all the tokens that start with the text. None if there is none."""

    def shorter(self, typed: bytes) -> Iterable[tuple[int, bytes]]:
        """The tokens that spell only a start of the text and may be followed by the rest, each with its spelling."""


D = TypeVar("D", bound=Distribution)


@dataclass(frozen=True)
class Weighed(Generic[D]):
    boundary: Boundary
    distribution: D
    shift: float  # from the distribution's log-probabilities to those given the typed text


class Healing(Generic[D]):
    """The engine answers each of `boundaries` with `add` before it takes the next, and then reads `weighed`."""

    def __init__(self, prompt: Sequence[int], pieces: Sequence[bytes], negligible: float = 0.0) -> None:
        """`pieces` spell the prompt's last tokens. Boundaries below the `negligible` share are not asked about."""
        self._prompt = prompt
        self._pieces = pieces
        self._negligible = negligible
        self._covered: list[tuple[Boundary, D]] = []
        self._detours: list[Boundary] = []
        self._own_logprob = 0.0  # of the prompt's own tokens so far
        self._total_logprob = -math.inf  # of the candidates so far

    def boundaries(self) -> Iterator[Boundary]:
        first = len(self._prompt) - len(self._pieces)
        for start in range(first, len(self._prompt)):
            if self._negligible and self._own_logprob < self._total_logprob + math.log(self._negligible):
                break
            typed = b"".join(self._pieces[start - first :])
            yield Boundary(Tokenization(start), typed, self._own_logprob, self._prompt[start])
        least = self._total_logprob + math.log(_WORTH_A_DETOUR)
        likely = [detour for detour in self._detours if detour.logprob > least]
        yield from sorted(likely, key=lambda detour: detour.logprob, reverse=True)[:_MOST_DETOURS]

    def add(self, boundary: Boundary, distribution: D) -> None:
        covering = distribution.covering_logprob(boundary.typed)
        if covering is not None:
            self._covered.append((boundary, distribution))
            self._total_logprob = _log_add(self._total_logprob, boundary.logprob + covering)
        if boundary.own_token is None:
            return
        self._own_logprob = boundary.logprob + distribution.logprob(boundary.own_token)
        for token, piece in distribution.shorter(boundary.typed):
            if token != boundary.own_token:
                tokenization = Tokenization(boundary.tokenization.start, (token,))
                logprob = boundary.logprob + distribution.logprob(token)
                self._detours.append(Boundary(tokenization, boundary.typed[len(piece) :], logprob))

    def weighed(self) -> list[Weighed[D]]:
        """The boundaries at which some token covers the typed text."""
        return [
            Weighed(boundary, distribution, boundary.logprob - self._total_logprob)
            for boundary, distribution in self._covered
        ]


def _log_add(first: float, second: float) -> float:
    high = max(first, second)
    low = min(first, second)
    return high + math.log1p(math.exp(low - high))
