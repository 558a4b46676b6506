"""Where to cut a run of words, by the keys that the suggestion is expected to save."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lsp_ai.predictor.prediction import LINE_END, Word
from lsp_ai.text.strings import WORD

SHORTEST_CHARS = 3  # accepting takes a key too
_ACCEPT_KEYS = 0.9  # just under one, so that a likely word alone still beats a doubtful pair
_FIRST_WORD = re.compile(r"\W*\w*")  # what an editor's key for one word accepts


class Offer(NamedTuple):
    text: str = ""
    probability: float = 0  # that some of it is worth a key
    finishes_line: bool = False


def unless_scrap(text: str) -> str:
    return text if len(text) >= SHORTEST_CHARS or LINE_END in text else ""


def least_part(text: str) -> str:
    """The least of a suggestion that is worth a key: its first word, or if that is a scrap, all of it."""
    return unless_scrap(_FIRST_WORD.findall(text)[0]) or text


def offer(words: Sequence[Word]) -> Offer:
    """`words` are all likely enough. A doubtful last one is left out if it would spoil more than it saves."""
    finishes_line = bool(words) and words[-1].text == LINE_END
    starts = _starts(words[:-1] if finishes_line else words)
    if not starts:
        return Offer()
    *_, whole = starts
    best = whole if LINE_END in whole else best_cut(starts)
    least = least_part(best)
    probability = next(joint for start, joint in starts.items() if start.startswith(least))
    return Offer(best, probability, finishes_line and best == whole)


def best_cut(starts: dict[str, float]) -> str:
    """If all of it is right, one key does what would otherwise take a key for each word."""
    *_, whole = starts
    cuts = [start for start in starts if start.startswith(_FIRST_WORD.findall(whole)[0])]
    return max(cuts, key=lambda cut: starts[cut] * (len(WORD.findall(cut)) - _ACCEPT_KEYS))


def _starts(words: Sequence[Word]) -> dict[str, float]:
    """Each start that is long enough to show, and its probability."""
    starts = {}
    text = ""
    joint = 1.0
    for word in words:
        text += word.text
        joint *= word.probability
        if unless_scrap(text):
            starts[text] = joint
    return starts
