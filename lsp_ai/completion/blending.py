"""Make one run of words from the model's and the predictor's prediction."""

from collections.abc import Sequence

from lsp_ai.predictor.prediction import Word

STAND_IN_PROBABILITY = 0.5  # a prediction that a model may overrule a moment later must be likelier than not


def likely(words: Sequence[Word], threshold: float) -> list[Word]:
    """The words up to where their joint probability falls below the threshold."""
    joint = 1.0
    for index, word in enumerate(words):
        joint = joint * word.probability
        if joint < threshold:
            return list(words[:index])
    return list(words)


def agree(model: Sequence[Word], prediction: Sequence[Word]) -> bool:
    return all(ours.text == theirs.text for ours, theirs in zip(model, prediction, strict=False))


def blend(model: Sequence[Word], prediction: Sequence[Word], model_ended: bool) -> list[Word]:
    """As two independent opinions: agreement raises a probability, and where they differ at most one is right."""
    agreed: list[Word] = []
    for ours, theirs in zip(model, prediction, strict=False):
        if ours.text != theirs.text:
            winner, loser = (model, theirs) if ours.probability >= theirs.probability else (prediction, ours)
            word, *rest = winner[len(agreed) :]
            probability = (
                word.probability * (1 - loser.probability) / max(1e-9, 1 - word.probability * loser.probability)
            )
            return [*agreed, word._replace(probability=probability), *rest]
        agreed.append(ours._replace(probability=1 - (1 - ours.probability) * (1 - theirs.probability)))
    words = [*agreed, *model[len(agreed) :]]
    return words if model_ended else [*words, *prediction[len(agreed) :]]


def carry_on(model: Sequence[Word], prediction: Sequence[Word], model_ended: bool) -> list[Word]:
    """In place of `blend`, where the model has weighed the hints itself. The predictor only adds what is to come."""
    stands_in = not model_ended and agree(model, prediction)
    return [*model, *(likely(prediction[len(model) :], STAND_IN_PROBABILITY) if stands_in else ())]
