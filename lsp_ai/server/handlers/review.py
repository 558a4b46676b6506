"""Review a rewrite hunk by hunk, for a plugin that draws the diff and forwards its keys."""

from collections.abc import Coroutine
from typing import Any

from lsp_ai.actions.review import Review
from lsp_ai.actions.target import Refused
from lsp_ai.base.errors import InputError
from lsp_ai.server.handlers.assistant import assistant, selection_in
from lsp_ai.server.params import optional, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text import diffs


def _view(review: Review) -> Json:
    """Hunks count from 1."""
    hunk_of_row = {row: number for number, hunk in enumerate(review.hunks, 1) for row in hunk}
    words = diffs.changed_words(review.lines)
    lines = enumerate(review.lines)
    view = {
        "lines": [{"text": line, "hunk": hunk_of_row.get(row, 0), "words": words.get(row, [])} for row, line in lines],
        "verdicts": [review.verdicts.get(number, "undecided") for number in range(len(review.hunks))],
        "current": review.current + 1,
    }
    if not review.is_decided:
        return view
    changes = [change._asdict() for change in review.changes]
    return view | {"result": {"oldText": review.old_text, "text": review.text, "changes": changes}}


def ask(session: Session, params: Any) -> Coroutine[Any, Any, Json]:
    async def answer() -> Json:
        if not await review.ask(assistant(session), selection, instruction, whole_lines=whole_lines, code=code):
            raise Refused("the model changed nothing")
        return _view(review)

    selection = selection_in(session, params, needs_range=True)
    instruction = required(params, "instruction", str)
    code = optional(params, "code", str)
    whole_lines = bool(optional(params, "wholeLines", bool))
    review = session.reviews.setdefault(required(params, "id", str), Review())
    return answer()


def step(session: Session, params: Any) -> Json:
    review = session.reviews.get(required(params, "id", str))
    if not (review and review.hunks):
        raise InputError("the server no longer has this rewrite; ask for it again")
    hunk = (optional(params, "hunk", int) or review.current + 1) - 1
    if hunk not in range(len(review.hunks)):
        raise InputError(f"`hunk` must be from 1 to {len(review.hunks)}")
    match required(params, "step", str):
        case "accept":
            review.decide("accepted", hunk)
        case "reject":
            review.decide("rejected", hunk)
        case "acceptRest":
            review.decide_the_rest("accepted")
        case "rejectRest":
            review.decide_the_rest("rejected")
        case "undo":
            review.undo()
        case _:
            raise InputError("`step` must be `accept`, `reject`, `acceptRest`, `rejectRest` or `undo`")
    return _view(review)
