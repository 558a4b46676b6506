"""How much of a reply to offer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lsp_ai import postprocess
from lsp_ai.completion.blending import agree, blend, carry_on, likely
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.postprocess.scope import starts_block
from lsp_ai.predictor.prediction import Word, joined
from lsp_ai.text.strings import first_line, is_word

SHORTEST_CHARS = 3  # accepting takes a key too


class Verdict(NamedTuple):
    text: str
    settled: bool  # more of the reply would not change it
    guessed: bool = False  # the predictor, not the model, chose its start


def predicted(guess: Sequence[Word], site: postprocess.Site, threshold: float) -> str:
    text, _ = postprocess.trim(joined(likely(guess, threshold)), site)
    return text if len(text) >= SHORTEST_CHARS else ""


def whole(reply: StreamedReply, typed: str, site: postprocess.Site) -> Verdict:
    """For an explicit request: never cut for low confidence. Until the reply ends, its whole lines."""
    text, stopped = postprocess.trim(reply.after(typed), replace(site, finish=reply.finish))
    settled = stopped or reply.finish is not None
    return Verdict(text if settled else text.rpartition("\n")[0].rstrip(), settled)


def confident(
    reply: StreamedReply,
    typed: str,
    site: postprocess.Site,
    guess: Sequence[Word],
    threshold: float,
    any_lines: bool = False,
) -> Verdict:
    """For an automatic request. It ends with its line, unless that starts a block or `any_lines` is set."""
    raw = reply.after(typed)
    text, stopped = postprocess.trim(raw, replace(site, finish=reply.finish))
    ended = stopped or reply.finish is not None
    line, newline, _ = raw.partition("\n")
    if newline and not any_lines and not starts_block(site, line):
        text, ended = postprocess.trim(line, site)[0], True
    if not reply.has_chances:
        return Verdict(text if ended else "", ended)

    words, unfinished = reply.words(typed, text), False
    last_word_may_grow = bool(words) and not ended and is_word(raw[-1])
    if last_word_may_grow:
        words, guess, unfinished = _before_word_ends(words, guess, threshold)
    combined = (carry_on if reply.hints else blend)(words, guess, ended)
    kept = likely(combined, threshold)
    from_model = sum(not word.guessed for word in combined)
    guess_has_won, cut_is_in_reply = from_model < len(words), len(kept) < from_model
    settled = ended or guess_has_won or cut_is_in_reply
    if unfinished and not settled:  # agreement on the words before it has saved it from the cut
        kept = kept[: len(words) - 1]
    offered = _presentable(joined(kept), text, site, ended=ended, whole_lines=not any_lines)
    return Verdict(offered, settled, guessed=bool(combined) and combined[0].guessed)


def _before_word_ends(
    words: list[Word], guess: Sequence[Word], threshold: float
) -> tuple[list[Word], Sequence[Word], bool]:
    """The model's words and the guess to go by meanwhile, and whether those words still end in half of one."""
    *complete, half = words
    guessed = guess[len(complete)].text if len(complete) < len(guess) else ""
    guess_finishes_it = guessed.startswith(half.text)
    is_worth_waiting_for = len(likely(words, threshold)) == len(words)
    if is_worth_waiting_for:
        guess_is_refuted = not guess_finishes_it and agree(complete, guess)
        return complete, guess[: len(complete)] if guess_is_refuted else guess, False
    if guess_finishes_it:
        return [*complete, half._replace(text=guessed)], guess, False
    return words, guess, True


def _presentable(offered: str, reply: str, site: postprocess.Site, *, ended: bool, whole_lines: bool) -> str:
    """`offered` is made of whole words, from the model's `reply` or from the predictor."""
    is_all_of_reply = ended and offered == reply.rstrip()
    stops_inside_later_line = "\n" in offered.strip() and not reply[len(offered) :].startswith("\n")
    if is_all_of_reply:
        offered = reply  # with the indentation before a closer
    elif whole_lines and stops_inside_later_line:
        offered = offered[: offered.rindex("\n")].rstrip()
    elif not reply.startswith(offered):  # the predictor's words have not been cleaned up yet
        offered, _ = postprocess.trim(offered, site)
    return offered if len(first_line(offered)) >= SHORTEST_CHARS or "\n" in offered else ""
