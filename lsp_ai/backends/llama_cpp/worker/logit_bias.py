"""Weigh the model's probabilities and the predictor's hints together.

Each hint backs the token that begins it. That token gains in log-probability, and all are normalised again. So the
model picks among the workspace's continuations, and can overrule them all.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsp_ai.backends.llama_cpp.worker.next_tokens import Branch, Candidates, Move
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.model_request import Continuation
from lsp_ai.decoding.healing import Tokenization


class Evidence(NamedTuple):
    """For one token. A model is slow to expect a project's own names, so some of its surprise is forgiven."""

    backed: float
    votes: float
    surprise_by_match: float
    surprise_by_size: float


# From evidence to a gain in log-probability. benchmarks/calibrate_steering.py fits these.
WEIGHTS = Evidence(0.4, 0.49, 0.19, 0.16)
_MOST_FORGIVEN = 0.9  # so that a model which is sure enough always wins
_MOST_SURPRISE = 14.0


def _moves(vocabulary: Vocabulary, branch: Branch, text: bytes) -> Iterator[tuple[Move, int]]:
    """The tokens that begin to spell the rest of a line, and how many bytes of it each adds."""
    typed = branch.typed
    for token in vocabulary.starts_of(typed + text, len(typed) + 1):
        yield branch.move(token), len(vocabulary.pieces[token]) - len(typed)
    # Many tokens end a line, each with other space after it.
    endings = vocabulary.ending_line(typed + text)
    if len(endings):
        yield branch.any_of(endings), len(text) + 1


def _claim(spelling: tuple[Move, int]) -> float:
    """A short token is likely for the sake of other words too, so each byte doubles a token's claim."""
    move, size = spelling
    return move.logprob + size * math.log(2)


def evidence(vocabulary: Vocabulary, candidates: Candidates, hints: Sequence[Continuation]) -> dict[Move, Evidence]:
    """A hint that would lengthen no typed token backs leaving them as they are."""
    backers: dict[tuple[Move, int], list[Continuation]] = {}
    for hint in hints:
        text = hint.text.encode(errors="replace")
        moves = [move for branch in candidates.branches for move in _moves(vocabulary, branch, text)]
        if moves:
            backers.setdefault(max(moves, key=_claim), []).append(hint)
        elif candidates.as_typed:
            backers.setdefault((candidates.as_typed, 1), []).append(hint)
    total = sum(hint.weight for hint in hints)
    found = {}
    for (move, size), same in backers.items():
        share = sum(hint.weight for hint in same) / total
        surprise = min(_MOST_SURPRISE, -move.logprob)
        places = sum(hint.places for hint in same)
        matched = max(hint.matched for hint in same)
        found[move] = Evidence(
            1.0, share * math.log(places), share * math.log(matched) * surprise, math.log(size) * surprise
        )
    return found


def _gained(move: Move, facts: Evidence) -> float:
    forgiven = WEIGHTS.surprise_by_match * facts.surprise_by_match + WEIGHTS.surprise_by_size * facts.surprise_by_size
    return move.logprob + WEIGHTS.backed + WEIGHTS.votes * facts.votes + min(forgiven, _MOST_FORGIVEN * -move.logprob)


def biased(leading: Sequence[Move], backed: Mapping[Move, Evidence]) -> dict[tuple[Tokenization, int], float]:
    """The probabilities, by tokenization and token, once the backed moves have gained."""
    probabilities = {(tokenization, token): math.exp(logprob) for logprob, tokenization, token in leading}
    total = 1.0
    for move, facts in backed.items():
        gain = math.exp(_gained(move, facts)) - math.exp(move.logprob)
        probabilities[move.tokenization, move.token] = (
            probabilities.get((move.tokenization, move.token), math.exp(move.logprob)) + gain
        )
        total += gain
    return {key: probability / total for key, probability in probabilities.items()}
