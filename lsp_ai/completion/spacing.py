"""A suggestion that stops before an unsure word may still be sure of the space that leads to it, as after `let`."""

from collections.abc import Sequence

from lsp_ai.completion import learnt_filter
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.postprocess import CursorContext
from lsp_ai.predictor.prediction import LINE_END, SPACE, Prediction, Word, likely

_SURE = 0.8  # it cannot be seen before it is accepted, so the user cannot judge it


def may_follow(text: str, context: CursorContext) -> bool:
    return bool(text) and LINE_END not in text and not context.rest_of_line[:1].isspace()


def probability(reply: StreamedReply, typed: str, text: str, prediction: Prediction | None) -> float:
    """Of a space after `text`. Where that is not the model's own text, only the predictor can tell."""
    written = reply.after(typed)
    if not written.startswith(text):
        return prediction.space_after(text) if prediction else 0
    if not written.startswith(text + SPACE):
        return 0
    own = reply.probability_after(typed, text)
    if not prediction:
        return own
    return learnt_filter.network().probabilities(learnt_filter.space_case(prediction, text, own))[0]


def with_space(words: Sequence[Word], space_probability: float, bar: Bar) -> list[Word]:
    """`words` have passed the bar."""
    space = bar.adapted(Word(SPACE, space_probability))
    return likely([*words, space], bar.threshold) if space.probability >= _SURE else list(words)
