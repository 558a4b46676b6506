"""How likely the user is to type a word, given what the model and the predictor say of it."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lsp_ai.predictor.evidence import Shape
from lsp_ai.predictor.network import Network, Table
from lsp_ai.predictor.odds import log_odds
from lsp_ai.predictor.prediction import SPACE, Prediction, Word

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_ANY_WORD = "word"
_FAIRLY_SURE = 0.8


class Opinions(NamedTuple):
    """All but the first three are log-odds."""

    is_models: float  # and not the predictor's rival to it
    model_has_nothing: float
    words_overlap: float  # one begins the other
    model: float  # for its own word, whichever of the two this is
    predictor: float
    predictor_for_start: float  # of this word, or for a longer one
    predictor_for_other: float


FEATURES = [*Opinions._fields, *Shape._fields]


@cache
def network() -> Network:
    return Network.load(WEIGHTS_FILE, FEATURES)


def _overlap(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _best_other(predicted: Mapping[str, float], word: str, *, overlapping: bool) -> float:
    """The log-odds of the predictor's likeliest other word, among those that overlap this one or those that do not."""
    others = (p for other, p in predicted.items() if other != word and _overlap(word, other) == overlapping)
    return log_odds(max(others, default=0))


def cases(prediction: Prediction, text: str, written: Word | None) -> tuple[list[str], Table]:
    """After `text`: the word that the model has written, and the predictor's best other one, with their features."""
    predicted = prediction.after(text)
    own = [written.text] if written else []
    words = own + [word for word in predicted if word not in own][:1]
    rows = []
    for word in words:
        opinions = Opinions(
            is_models=word in own,
            model_has_nothing=not written,
            words_overlap=len(words) > 1 and _overlap(*words),
            model=log_odds(written.probability if written else 0),
            predictor=log_odds(predicted.get(word, 0)),
            predictor_for_start=_best_other(predicted, word, overlapping=True),
            predictor_for_other=_best_other(predicted, word, overlapping=False),
        )
        rows.append((*opinions, *prediction.evidence.shape(text, word)))
    return words, np.array(rows, np.float32).reshape(len(words), len(FEATURES))


def weighed(prediction: Prediction, text: str, written: Word | None) -> Sequence[Word]:
    """The model's word and the predictor's rival, the better one first."""
    words, table = cases(prediction, text, written)
    found = []
    for word, probability in zip(words, network().probabilities(table), strict=True):
        is_models = written is not None and word == written.text
        found.append(prediction.checked(text, Word(word, probability)) if is_models else Word(word, probability, True))
    return sorted(found, key=lambda word: -word.probability)


def space_case(prediction: Prediction, text: str, written_probability: float) -> Table:
    """The features of the space that the model has written after `text`, without the word that it leads to."""
    predicted = prediction.after(text)
    opinions = Opinions(
        is_models=True,
        model_has_nothing=False,
        words_overlap=False,
        model=log_odds(written_probability),
        predictor=log_odds(prediction.space_after(text)),
        predictor_for_start=_best_other(predicted, SPACE, overlapping=True),
        predictor_for_other=_best_other(predicted, SPACE, overlapping=False),
    )
    return np.array([(*opinions, *prediction.evidence.shape(text, SPACE))], np.float32)


def best_case(prediction: Prediction) -> float:
    """What a reply's first word could expect here, if the model were fairly sure of it."""
    words = [*list(prediction.after(""))[:1], _ANY_WORD]
    tables = [cases(prediction, "", Word(word, _FAIRLY_SURE))[1] for word in words]
    return max(network().probabilities(np.concatenate(tables)))
