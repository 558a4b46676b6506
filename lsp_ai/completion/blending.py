"""Make one run of words from the model's and the predictor's guess."""

from collections.abc import Sequence

from lsp_ai.predictor.prediction import Word

STAND_IN_CHANCE = 0.5  # a guess that a model may overrule a moment later must be likelier than not


def likely(words: Sequence[Word], threshold: float) -> list[Word]:
    """The words up to where their joint chance falls below the threshold."""
    joint = 1.0
    for index, word in enumerate(words):
        if (joint := joint * word.chance) < threshold:
            return list(words[:index])
    return list(words)


def agree(model: Sequence[Word], guess: Sequence[Word]) -> bool:
    return all(ours.text == theirs.text for ours, theirs in zip(model, guess, strict=False))


def blend(model: Sequence[Word], guess: Sequence[Word], model_ended: bool) -> list[Word]:
    """As two independent opinions: agreement raises a chance, and where they differ at most one is right."""
    agreed: list[Word] = []
    for ours, theirs in zip(model, guess, strict=False):
        if ours.text != theirs.text:
            winner, loser = (model, theirs) if ours.chance >= theirs.chance else (guess, ours)
            word, *rest = winner[len(agreed) :]
            chance = word.chance * (1 - loser.chance) / max(1e-9, 1 - word.chance * loser.chance)
            return [*agreed, word._replace(chance=chance), *rest]
        agreed.append(ours._replace(chance=1 - (1 - ours.chance) * (1 - theirs.chance)))
    return [*agreed, *model[len(agreed) :], *(() if model_ended else guess[len(agreed) :])]


def carry_on(model: Sequence[Word], guess: Sequence[Word], model_ended: bool) -> list[Word]:
    """In place of `blend`, where the model has weighed the hints itself. The guess only adds what has yet to come."""
    stands_in = not model_ended and agree(model, guess)
    return [*model, *(likely(guess[len(model) :], STAND_IN_CHANCE) if stands_in else ())]
