"""Predict the rest of the line with no model: earlier occurrences of the text before the cursor vote, word by word."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from lsp_ai.base.model_request import Continuation
from lsp_ai.predictor.matches import Match
from lsp_ai.predictor.prediction import Prediction, Word
from lsp_ai.text.strings import WORD, is_word, trailing_word

# From `evidence` to log-odds. benchmarks/calibrate.py fits these, on the code that docs/quality.md names.
WEIGHTS = (-2.76, 0.87, 0.82, 0.79, 0.07, -1.44, 0.0, 0.76, 0.05, -0.11, -0.47, -0.32)

_LENGTH_POWER = 2.5
_NEAR_BONUS = 4.0
_NEAR_FADE_LINES = 25
_RECENT_BONUS = 1.5
_HOPELESS = 0.05


def _favour(match: Match, line: int, recent: Collection[str]) -> float:
    if match.near:
        return _RECENT_BONUS + _NEAR_BONUS / (1 + abs(match.line - line) / _NEAR_FADE_LINES)
    return _RECENT_BONUS if match.key in recent else 1.0


@dataclass(slots=True)
class _Camp:
    """The matches that go on with the same text."""

    words: list[str]
    voters: list[tuple[int, float]]  # the length of each match, and its favour


def evidence(
    matches: Sequence[Match], typed: str, line: int, recent: Collection[str]
) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Each winning word, with the evidence for it."""
    voters: dict[str, list[tuple[int, float]]] = {}
    for match in matches:
        voters.setdefault(match.continuation, []).append((match.length, _favour(match, line, recent)))
    camps = [_Camp([*WORD.findall(text), ""], same) for text, same in voters.items()]
    blank = not typed.strip()
    partial = len(trailing_word(typed))
    agreed_chars = 0
    count = len(matches)
    for index in itertools.count() if camps else ():
        word = camps[0].words[index]
        share = 1.0
        if any(camp.words[index] != word for camp in camps):
            weights: dict[str, float] = defaultdict(float)
            for camp in camps:
                for length, favour in camp.voters:
                    weights[camp.words[index]] += favour * (length + agreed_chars) ** _LENGTH_POWER
            word = max(weights, key=weights.__getitem__)
            share = weights[word] / sum(weights.values())
            camps = [camp for camp in camps if camp.words[index] == word]
        if not word:  # the line ends here
            return
        if not index or share < 1:
            backers = [voter for camp in camps for voter in camp.voters]
            longest, best_favour = map(max, zip(*backers, strict=True))
        finishing = not index and partial > 0 and is_word(word[0])
        features = (
            1.0,
            math.log((share + 0.02) / (1.02 - share)),
            math.log(longest + agreed_chars),
            math.log(len(backers)),
            math.log(best_favour),
            len(backers) / count,
            is_word(word[-1]),
            finishing,
            math.log(partial) if finishing else 0.0,
            not index,
            blank and not index,
            math.log(len(word)),
        )
        yield word, features
        agreed_chars = agreed_chars + len(word)
        count = len(backers)


def _continuations(matches: Sequence[Match], line: int, recent: Collection[str]) -> tuple[Continuation, ...]:
    found: dict[str, Continuation] = {}
    for match in matches:
        text, weight, places, matched = found.get(match.continuation) or (match.continuation, 0.0, 0, 0)
        weight += _favour(match, line, recent) * match.length**_LENGTH_POWER
        found[text] = Continuation(text, weight, places + 1, max(matched, match.length))
    return tuple(found.values())


def predict(matches: Sequence[Match], typed: str, line: int, recent: Collection[str]) -> Prediction:
    words = []
    joint = 1.0
    for text, features in evidence(matches, typed, line, recent):
        probability = 1 / (1 + math.exp(-sum(map(operator.mul, WEIGHTS, features))))
        joint = joint * probability
        if joint < _HOPELESS:
            break
        words.append(Word(text, probability, is_predicted=True))
    return Prediction(tuple(words), _continuations(matches, line, recent))
