"""What the predictor says about the rest of a line."""

from collections.abc import Iterable
from typing import NamedTuple

from lsp_ai.base.model_request import Continuation


class Word(NamedTuple):
    """A word or punctuation mark with the space before it, and its probability given the words before it."""

    text: str
    probability: float
    is_predicted: bool = False  # by the predictor, with no model's say


def joined(words: Iterable[Word]) -> str:
    return "".join(word.text for word in words)


class Prediction(NamedTuple):
    words: tuple[Word, ...] = ()  # the likeliest way for the line to go on
    continuations: tuple[Continuation, ...] = ()  # all the ways, as hints for a model to choose among


def continuations_after(hints: Iterable[Continuation], text: str) -> tuple[Continuation, ...]:
    """What is left of the hints that agree with the text."""
    return tuple(
        hint._replace(text=hint.text[len(text) :], matched=hint.matched + len(text))
        for hint in hints
        if hint.text.startswith(text)
    )
