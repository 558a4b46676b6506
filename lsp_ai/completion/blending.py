"""Make one run of words from the model's and the predictor's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_ai.completion import learnt_filter
from lsp_ai.completion.bar import Bar
from lsp_ai.predictor.prediction import LINE_END, Prediction, Word, joined, likely

STAND_IN_PROBABILITY = 0.5  # a prediction that a model may overrule a moment later must be likelier than not


class Written(NamedTuple):
    """A model's reply so far, with its own probabilities."""

    words: Sequence[Word]
    has_ended: bool
    last_may_grow: bool


class Blend(NamedTuple):
    words: list[Word]  # as far as they are likely
    is_cut: bool  # a less likely one follows
    is_final: bool  # more of the reply would not change them


def blend(written: Written, prediction: Prediction | None, bar: Bar) -> Blend:
    words = list(written.words)
    is_half = written.last_may_grow
    if prediction:
        whole = _finished(words, prediction) if is_half else None
        words = [*words[:-1], whole] if whole else words
        is_half = is_half and not whole
    weighed: list[Word] = []
    joint = 1.0
    for word in map(bar.adapted, _weighed(words, prediction, written.has_ended) if prediction else words):
        joint *= word.probability
        if joint < bar.threshold:
            return Blend(weighed, is_cut=True, is_final=True)
        weighed.append(word)
    if written.has_ended or any(word.is_predicted for word in weighed):
        return Blend(weighed, is_cut=False, is_final=True)
    if is_half:
        return Blend(weighed[:-1], is_cut=False, is_final=False)
    text = joined(weighed)
    predicted = prediction.words(text) if prediction and LINE_END not in text else ()
    stand_in = bar.at_least(STAND_IN_PROBABILITY).passing(predicted)
    return Blend(likely([*weighed, *stand_in], bar.threshold), is_cut=False, is_final=False)


def _finished(words: Sequence[Word], prediction: Prediction) -> Word | None:
    """The last word as the predictor would finish it."""
    *complete, half = words
    text = joined(complete)
    following = prediction.after(text) if LINE_END not in text else ()
    return next((half._replace(text=word) for word in following if word.startswith(half.text)), None)


def _weighed(words: Sequence[Word], prediction: Prediction, has_ended: bool) -> Iterator[Word]:
    """Once the predictor's word wins, the rest is the predictor's. It has no say in later lines."""
    text = ""
    for index, word in enumerate(words):
        if LINE_END in word.text:
            yield from words[index:]
            return
        best, *_ = learnt_filter.weighed(prediction, text, word)
        yield best
        text += best.text
        if best.is_predicted:
            yield from prediction.words(text)
            return
    if has_ended and not words:
        for best in learnt_filter.weighed(prediction, "", None):
            yield best
            yield from prediction.words(best.text)
