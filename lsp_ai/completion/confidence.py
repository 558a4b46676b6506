"""How much of a reply, or of a prediction, to offer."""

from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from lsp_ai import postprocess
from lsp_ai.completion import learnt_filter, spacing, worth
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.blending import Written, blend
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.postprocess.overlap import at_rest_when_cut
from lsp_ai.postprocess.scope import starts_block
from lsp_ai.postprocess.syntax import breaks_parse
from lsp_ai.predictor.odds import shifted
from lsp_ai.predictor.prediction import SPACE, Prediction, joined, likely
from lsp_ai.suggestions.silence import Reason
from lsp_ai.text.strings import is_word

_GUESS_PROBABILITY = 0.1
_HOPELESS = 0.005  # for a whole line; a line that only repeats itself ends by this


class Verdict(NamedTuple):
    text: str
    is_final: bool  # more of the reply would not change it
    is_predicted: bool = False  # the predictor, not the model, chose its start
    reason: Reason = Reason.EMPTY_REPLY  # why there is no text, if there is none
    probability: float | None = None  # that some of the text is worth a key


def predicted(prediction: Prediction | None, context: postprocess.CursorContext, bar: Bar) -> Verdict:
    """The predictor's words alone. A model may yet have others."""
    if not (prediction and prediction.after("")):
        return Verdict("", is_final=False, reason=Reason.NO_PREDICTION)
    words = bar.passing(prediction.words())
    if spacing.may_follow(joined(words), context):
        words = spacing.with_space(words, prediction.space_after(joined(words)), bar)
    offer = worth.offer(words)
    text = _presentable(offer.text, "", context, ended=False, whole_lines=False) if offer.text else ""
    is_scrap = offer.text or 0 < len(joined(words)) < worth.SHORTEST_CHARS
    reason = Reason.TOO_SHORT if is_scrap else Reason.LOW_CONFIDENCE
    return _sound(Verdict(text, False, True, reason, offer.probability), context, offer.finishes_line)


def foreseen(prediction: Prediction | None, context: postprocess.CursorContext) -> Verdict:
    """For an explicit request: the predictor's line, up to a word that is a mere guess."""
    start = predicted(prediction, context, Bar(_GUESS_PROBABILITY))
    if not (prediction and start.text):
        return start
    words = takewhile(lambda word: word.probability >= _GUESS_PROBABILITY, likely(prediction.words(), _HOPELESS))
    text, _ = postprocess.trim(joined(words).removesuffix("\n"), context)
    return Verdict(max(start.text.removesuffix(SPACE), text, key=len), is_final=False, is_predicted=True)


def is_hopeless(prediction: Prediction | None, context: postprocess.CursorContext, bar: Bar) -> bool:
    """The filter would hold back what a model is likely to write. It has no say in the lines of a block."""
    if not prediction or starts_block(context, ""):
        return False
    return shifted(learnt_filter.best_case(prediction), bar.leniency) < bar.threshold


def whole(reply: StreamedReply, typed: str, context: postprocess.CursorContext) -> Verdict:
    """For an explicit request: never cut for low confidence. Until the reply ends, its whole lines."""
    raw = reply.after(typed)
    text, stopped = postprocess.trim(raw, replace(context, finish=reply.finish))
    is_final = stopped or reply.finish is not None
    return Verdict(text if is_final else text.rpartition("\n")[0].rstrip(), is_final, reason=_why_nothing_fits(raw))


def usable(
    reply: StreamedReply, typed: str, context: postprocess.CursorContext, any_lines: bool = False
) -> tuple[str, Written]:
    """For an automatic request. It ends with its line, unless that starts a block or `any_lines` is set."""
    raw = reply.after(typed)
    text, stopped = postprocess.trim(raw, replace(context, finish=reply.finish))
    has_ended = stopped or reply.finish is not None
    line, newline, _ = raw.partition("\n")
    if newline and not any_lines and not starts_block(context, line):
        text = postprocess.trim(line + newline, context)[0].removesuffix(newline)
        has_ended = True
    words = reply.words(typed, text)
    return text, Written(words, has_ended, last_may_grow=bool(words) and not has_ended and is_word(raw[-1]))


def confident(
    reply: StreamedReply,
    typed: str,
    context: postprocess.CursorContext,
    prediction: Prediction | None,
    bar: Bar,
    any_lines: bool = False,
) -> Verdict:
    text, written = usable(reply, typed, context, any_lines)
    why_empty = _why_nothing_fits(reply.after(typed))
    has_ended = written.has_ended
    if not reply.has_probabilities and (text or not reply.gives_probabilities):
        reason = Reason.TOO_SHORT if text else why_empty
        return _sound(
            Verdict(worth.unless_scrap(text) if has_ended else "", has_ended, reason=reason), context, has_ended
        )

    words, is_cut, is_final = blend(written, prediction, bar)
    if is_cut and spacing.may_follow(joined(words), context):
        words = spacing.with_space(words, spacing.probability(reply, typed, joined(words), prediction), bar)
    offer = worth.offer(words)
    offered = _presentable(offer.text, text, context, ended=has_ended, whole_lines=not any_lines)
    if not text.strip():
        reason = why_empty
    elif is_cut:
        reason = Reason.LOW_CONFIDENCE
    else:
        reason = Reason.TOO_SHORT
    is_predicted = bool(words) and words[0].is_predicted
    finishes_line = offer.finishes_line or (has_ended and offered == text)
    return _sound(Verdict(offered, is_final, is_predicted, reason, offer.probability), context, finishes_line)


def _sound(verdict: Verdict, context: postprocess.CursorContext, finishes_line: bool) -> Verdict:
    if verdict.text and breaks_parse(verdict.text, context, finishes_line):
        return verdict._replace(text="", reason=Reason.BREAKS_PARSE)
    return verdict


def _why_nothing_fits(raw: str) -> Reason:
    return Reason.OUT_OF_PLACE if raw.strip() else Reason.EMPTY_REPLY


def _presentable(
    offered: str, reply: str, context: postprocess.CursorContext, *, ended: bool, whole_lines: bool
) -> str:
    """`offered` is made of whole words, from the model's `reply` or from the predictor, and perhaps a space."""
    words = offered.removesuffix(SPACE)
    cleaned = _cleaned(words, reply, context, ended=ended, whole_lines=whole_lines)
    return worth.unless_scrap(offered if cleaned == words else cleaned)


def _cleaned(offered: str, reply: str, context: postprocess.CursorContext, *, ended: bool, whole_lines: bool) -> str:
    is_all_of_reply = ended and offered == reply.rstrip()
    stops_inside_later_line = "\n" in offered.strip() and not reply[len(offered) :].startswith("\n")
    if is_all_of_reply:
        offered = reply  # with the indentation before a closer
    elif whole_lines and stops_inside_later_line:
        offered = offered[: offered.rindex("\n")].rstrip()
    elif not reply.startswith(offered):  # the predictor's words have not been cleaned up yet
        offered, _ = postprocess.trim(offered, context)
    return offered if is_all_of_reply else offered[: at_rest_when_cut(offered, context)]
