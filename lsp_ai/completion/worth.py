"""Whether a run of words is worth the key that accepts it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lsp_ai.predictor.prediction import LINE_END, Word, joined

SHORTEST_CHARS = 3  # accepting takes a key too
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
    """`words` are all likely enough."""
    finishes_line = bool(words) and words[-1].text == LINE_END
    text = unless_scrap(joined(words[:-1] if finishes_line else words))
    if not text:
        return Offer()
    unread_chars = len(least_part(text))
    probability = 1.0
    for word in words:
        if unread_chars > 0:
            probability *= word.probability
        unread_chars -= len(word.text)
    return Offer(text, probability, finishes_line)
