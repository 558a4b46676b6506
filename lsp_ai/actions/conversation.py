"""A rewrite or a chat that is held in a file of its own, which the user saves to send."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lsp_ai.actions import chat
from lsp_ai.actions.assistant import Assistant, Round, Selection
from lsp_ai.actions.review import PROMPT, Review, instruction_in
from lsp_ai.actions.target import Editor, Refused, Target
from lsp_ai.base.errors import InputError
from lsp_ai.text import diffs
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import to_lf

Choices = dict[str, Callable[[], object]]  # by title

ACCEPT = "Accept the rewrite"
REJECT_ONE = "Reject this change"


@dataclass(frozen=True)
class Host:
    buffers: Buffers
    editor: Editor
    assistant: Callable[[], Assistant]  # for the settings of the moment
    say: Callable[[str], None]
    start: Callable[[str, Coroutine[Any, Any, str | None]], asyncio.Task[Any]]  # which says what the work returns


class Conversation:
    def __init__(self, host: Host, path: Path, subject: Target, review: Review | None) -> None:
        """Without a review, it is a chat."""
        self._host = host
        self._path = path
        self._subject = subject
        self._review = review
        self._work: asyncio.Task[Any] | None = None
        self.is_closed = asyncio.Event()

    @property
    def page(self) -> Document | None:
        return next((each for each in self._host.buffers.documents.values() if each.path == self._path), None)

    def _text(self) -> str:
        page = self.page
        return to_lf(page.text) if page else ""

    def _selection(self) -> Selection:
        subject = self._subject
        document = self._host.buffers.documents.get(subject.uri)
        if not document:
            raise InputError("the code's buffer has been closed; start again from there")
        if self._review and not subject.is_intact:
            raise Refused("the selected text has changed, so it was left as it is; select it again")
        start, end = (document.point_at(*point, "utf-32") for point in (subject.start, subject.end))
        return Selection(document, start, end if subject.is_intact else start)

    def _start(self, work: Callable[[], Coroutine[Any, Any, str | None]]) -> None:
        if self._work and not self._work.done():
            self._host.say("the model is still working; wait, or stop it in the code actions")
        else:
            self._work = self._host.start("Rewrite" if self._review else "Chat", work())

    def saved(self) -> None:
        if instruction := instruction_in(self._text()):
            self._start(partial(self._rewrite, self._review, instruction) if self._review else self._answer)

    def stop(self) -> None:
        if self._work:
            self._work.cancel()

    async def _answer(self) -> None:
        host = self._host
        if page := self.page:
            generation = host.assistant().conversation(self._selection(), chat.turns(self._text(), PROMPT))
            end = page.end if page.end.column else page.start_of("\n", page.end)
            await host.assistant().runner.converse(generation, Target(host.buffers, page, end, end), host.editor)

    async def _rewrite(self, review: Review, instruction: str) -> str | None:
        selection = self._selection()
        earlier = list(review.rounds)
        if shown := review.diff_in(self._text()):  # without the changes that were rejected
            earlier[-1] = earlier[-1]._replace(text=diffs.new_text(shown[0]))
        text = await self._host.assistant().rewrite(selection, instruction, earlier)
        review.rounds.append(Round(instruction, text))
        await self._show(review, diffs.compared(selection.text, text), instruction)
        return "the model changed nothing; try another instruction" if text == selection.text else None

    async def _show(self, review: Review, lines: list[str], answered: str = "") -> None:
        review.shown += [lines] if lines else []
        if page := self.page:
            new = review.page(instruction_in(self._text()).removeprefix(answered).strip())
            change = Replacement(Point(0, 0), self._text(), new).trimmed()
            target = Target(self._host.buffers, page, change.start, change.old_end)
            await target.write(change.inserted, self._host.editor)

    async def _accept(self, review: Review) -> str:
        shown = review.diff_in(self._text())
        if not shown:
            raise Refused("the diff was edited by hand; undo that, or give an instruction")
        start = self._selection().start
        text = diffs.new_text(shown[0])
        buffers = self._host.buffers
        await self._subject.write(text, self._host.editor)
        document = buffers.documents.get(self._subject.uri)
        if document and document.holds(start) and document.after(start, len(text)) == text:
            self._subject = Target(buffers, document, start, start.after(text))  # for another instruction
        review.rounds = []
        review.shown = []
        await self._show(review, [])
        return "the rewrite is in place"

    def choices(self, row: int) -> Choices:
        review = self._review
        if not (review and review.shown):
            return {}
        found: Choices = {ACCEPT: partial(self._start, partial(self._accept, review))}
        lines, top = review.diff_in(self._text()) or ([], 0)
        if hunk := next((each for each in diffs.hunks(lines) if row - top in each), None):
            rest = diffs.compared(self._subject.text, diffs.new_text(lines, without=hunk))
            found[REJECT_ONE] = partial(self._start, partial(self._show, review, rest))
        return found
