"""Let the predictor's hints help to choose the model's next token.

Each hint backs the token that begins it, which gains in log-probability. So the model picks among the workspace's
continuations, and can overrule them all.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_ai.backends.llama_cpp.worker.next_tokens import Branch, Candidates, Move
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.model_request import Continuation


class Evidence(NamedTuple):
    """For one token. A model is slow to expect a project's own names, so some of its surprise is forgiven."""

    certainty: float  # of the predictor
    surprise: float
    surprise_by_probability: float
    surprise_by_size: float


# From evidence to a gain in log-probability. benchmarks/calibrate_steering.py fits these.
WEIGHTS = Evidence(0.59, 0.16, 0.48, 0.13)
_MOST_FORGIVEN = 0.9  # so that a model which is sure enough always wins
_MOST_SURPRISE = 14.0
_SUREST = 0.98


def _moves(vocabulary: Vocabulary, branch: Branch, text: bytes) -> Iterator[tuple[Move, int]]:
    """The tokens that begin to spell the text, and how many bytes of it each adds."""
    typed = branch.typed
    line = text.removesuffix(b"\n")
    for token in vocabulary.starts_of(typed + line, len(typed) + 1):
        yield branch.move(token), len(vocabulary.pieces[token]) - len(typed)
    # Many tokens end a line, each with other space after it.
    if line != text and len(endings := vocabulary.ending_line(typed + line)):
        yield branch.any_of(endings), len(text)


def _claim(spelling: tuple[Move, int]) -> float:
    """A short token is likely for the sake of other words too, so each byte doubles a token's claim."""
    move, size = spelling
    return move.logprob + size * math.log(2)


def evidence(vocabulary: Vocabulary, candidates: Candidates, hints: Sequence[Continuation]) -> dict[Move, Evidence]:
    """A hint that would lengthen no typed token backs leaving them as they are."""
    backed: dict[tuple[Move, int], float] = {}
    as_typed = (candidates.as_typed, 1) if candidates.as_typed else None
    for hint in hints:
        text = hint.text.encode(errors="replace")
        moves = [move for branch in candidates.branches for move in _moves(vocabulary, branch, text)]
        if best := max(moves, key=_claim, default=as_typed):
            backed[best] = max(backed.get(best, 0.0), min(_SUREST, hint.probability))
    found = {}
    for (move, size), probability in backed.items():
        surprise = min(_MOST_SURPRISE, -move.logprob)
        by_probability = math.sqrt(probability) * surprise
        found[move] = Evidence(-math.log1p(-probability), surprise, by_probability, math.log(size) * surprise)
    return found


def bonus(move: Move, facts: Evidence) -> float:
    """What is added to the move's probability when a token is chosen."""
    certainty, *forgiven = (weight * fact for weight, fact in zip(WEIGHTS, facts, strict=True))
    gain = certainty + min(sum(forgiven), _MOST_FORGIVEN * -move.logprob)
    return math.exp(move.logprob) * math.expm1(gain)
