from lsp_ai.completion.blending import blend, carry_on, likely
from lsp_ai.predictor.prediction import Word, joined


def test_agreement_lengthens_and_disagreement_shortens():
    model = [Word("a", 0.6), Word(".", 0.6), Word("b", 0.6)]
    offered = [joined(likely(blend(model, prediction, True), 0.35)) for prediction in (model, [], [Word("z", 0.5)])]
    assert offered == ["a.b", "a.", "a"]


def test_a_steered_reply_is_not_blended_again():
    model = [Word("a", 0.6), Word(".", 0.6)]
    assert carry_on(model, model, False) == carry_on(model, [Word("z", 0.99)], False) == model
    assert carry_on(model, [*model, Word("b", 0.9), Word("(", 0.4)], False) == [*model, Word("b", 0.9)]
    assert carry_on(model, [*model, Word("b", 0.9)], True) == model
