"""How much of a reply to offer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lsp_ai import postprocess
from lsp_ai.completion.blending import agree, blend, carry_on, likely
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.postprocess.scope import starts_block
from lsp_ai.predictor.prediction import Word, joined
from lsp_ai.suggestions.silence import Reason
from lsp_ai.text.strings import first_line, is_word

SHORTEST_CHARS = 3  # accepting takes a key too


class Verdict(NamedTuple):
    text: str
    is_final: bool  # more of the reply would not change it
    is_predicted: bool = False  # the predictor, not the model, chose its start
    reason: Reason = Reason.EMPTY_REPLY  # why there is no text, if there is none


def predicted(prediction: Sequence[Word], context: postprocess.CursorContext, threshold: float) -> str:
    text, _ = postprocess.trim(joined(likely(prediction, threshold)), context)
    return text if len(text) >= SHORTEST_CHARS else ""


def whole(reply: StreamedReply, typed: str, context: postprocess.CursorContext) -> Verdict:
    """For an explicit request: never cut for low confidence. Until the reply ends, its whole lines."""
    raw = reply.after(typed)
    text, stopped = postprocess.trim(raw, replace(context, finish=reply.finish))
    is_final = stopped or reply.finish is not None
    return Verdict(text if is_final else text.rpartition("\n")[0].rstrip(), is_final, reason=_why_nothing_fits(raw))


def confident(
    reply: StreamedReply,
    typed: str,
    context: postprocess.CursorContext,
    prediction: Sequence[Word],
    threshold: float,
    any_lines: bool = False,
) -> Verdict:
    """For an automatic request. It ends with its line, unless that starts a block or `any_lines` is set."""
    raw = reply.after(typed)
    text, stopped = postprocess.trim(raw, replace(context, finish=reply.finish))
    ended = stopped or reply.finish is not None
    line, newline, _ = raw.partition("\n")
    if newline and not any_lines and not starts_block(context, line):
        text = postprocess.trim(line, context)[0]
        ended = True
    if not reply.has_probabilities:
        return Verdict(text if ended else "", ended, reason=_why_nothing_fits(raw))

    words = reply.words(typed, text)
    unfinished = False
    last_word_may_grow = bool(words) and not ended and is_word(raw[-1])
    if last_word_may_grow:
        words, prediction, unfinished = _before_word_ends(words, prediction, threshold)
    combined = (carry_on if reply.hints else blend)(words, prediction, ended)
    kept = likely(combined, threshold)
    from_model = sum(not word.is_predicted for word in combined)
    prediction_has_won = from_model < len(words)
    cut_is_in_reply = len(kept) < from_model
    is_final = ended or prediction_has_won or cut_is_in_reply
    if unfinished and not is_final:  # agreement on the words before it has saved it from the cut
        kept = kept[: len(words) - 1]
    offered = _presentable(joined(kept), text, context, ended=ended, whole_lines=not any_lines)
    if not text.strip():
        reason = _why_nothing_fits(raw)
    elif len(kept) < len(combined):
        reason = Reason.LOW_CONFIDENCE
    else:
        reason = Reason.TOO_SHORT
    return Verdict(offered, is_final, bool(combined) and combined[0].is_predicted, reason)


def _why_nothing_fits(raw: str) -> Reason:
    return Reason.OUT_OF_PLACE if raw.strip() else Reason.EMPTY_REPLY


def _before_word_ends(
    words: list[Word], prediction: Sequence[Word], threshold: float
) -> tuple[list[Word], Sequence[Word], bool]:
    """The model's words and the prediction to go by meanwhile, and whether those words still end in half of one."""
    *complete, half = words
    predicted_word = prediction[len(complete)].text if len(complete) < len(prediction) else ""
    prediction_finishes_it = predicted_word.startswith(half.text)
    is_worth_waiting_for = len(likely(words, threshold)) == len(words)
    if is_worth_waiting_for:
        prediction_is_refuted = not prediction_finishes_it and agree(complete, prediction)
        return complete, prediction[: len(complete)] if prediction_is_refuted else prediction, False
    if prediction_finishes_it:
        return [*complete, half._replace(text=predicted_word)], prediction, False
    return words, prediction, True


def _presentable(
    offered: str, reply: str, context: postprocess.CursorContext, *, ended: bool, whole_lines: bool
) -> str:
    """`offered` is made of whole words, from the model's `reply` or from the predictor."""
    is_all_of_reply = ended and offered == reply.rstrip()
    stops_inside_later_line = "\n" in offered.strip() and not reply[len(offered) :].startswith("\n")
    if is_all_of_reply:
        offered = reply  # with the indentation before a closer
    elif whole_lines and stops_inside_later_line:
        offered = offered[: offered.rindex("\n")].rstrip()
    elif not reply.startswith(offered):  # the predictor's words have not been cleaned up yet
        offered, _ = postprocess.trim(offered, context)
    return offered if len(first_line(offered)) >= SHORTEST_CHARS or "\n" in offered else ""
