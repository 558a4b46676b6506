"""A rewrite or a chat that is held in a file of its own, which the user saves to send."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lsp_ai.actions import chat, code_blocks
from lsp_ai.actions.assistant import Assistant, Selection
from lsp_ai.actions.review import Review
from lsp_ai.actions.review_page import PROMPT, ReviewPage, instruction_in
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
APPLY_CODE = "Review the last reply's code in the file…"


@dataclass(frozen=True)
class Host:
    buffers: Buffers
    editor: Editor
    assistant: Callable[[], Assistant]  # for the settings of the moment
    say: Callable[[str], None]
    start: Callable[[str, Coroutine[Any, Any, str | None]], asyncio.Task[Any]]  # which says what the work returns
    review: Callable[[Selection, str], object]  # opens another conversation, about a reply that is at hand


class Conversation:
    def __init__(self, host: Host, path: Path, subject: Target, review_page: ReviewPage | None) -> None:
        """Without a review page, it is a chat."""
        self._host = host
        self._path = path
        self._subject = subject
        self._review_page = review_page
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
        if self._review_page and not subject.is_intact:
            raise Refused("the selected text has changed, so it was left as it is; select it again")
        start, end = (document.point_at(*point, "utf-32") for point in (subject.start, subject.end))
        return Selection(document, start, end if subject.is_intact else start)

    def _start(self, work: Callable[[], Coroutine[Any, Any, str | None]]) -> None:
        if self._work and not self._work.done():
            self._host.say("the model is still working; wait, or stop it in the code actions")
        else:
            self._work = self._host.start("Rewrite" if self._review_page else "Chat", work())

    def saved(self) -> None:
        if instruction := instruction_in(self._text()):
            self._start(partial(self._rewrite, self._review_page, instruction) if self._review_page else self._answer)

    def stop(self) -> None:
        if self._work:
            self._work.cancel()

    async def _answer(self) -> None:
        host = self._host
        if page := self.page:
            generation = host.assistant().conversation(self._selection(), chat.turns(self._text(), PROMPT))
            end = page.end if page.end.column else page.start_of("\n", page.end)
            await host.assistant().runner.converse(generation, Target(host.buffers, page, end, end), host.editor)

    def _apply_code(self) -> None:
        reply = code_blocks.last_reply(chat.turns(self._text(), PROMPT))
        self._host.review(code_blocks.placed(reply, self._selection()), reply)

    async def _rewrite(self, page: ReviewPage, instruction: str) -> str | None:
        review = page.review
        if shown := page.diff_in(self._text()):  # the user may have undone a rejection
            review.show(shown.lines)
        has_changed = await review.ask(self._host.assistant(), self._selection(), instruction, whole_lines=False)
        await self._show(page, review.lines if has_changed else [], instruction)
        return None if has_changed else "the model changed nothing; try another instruction"

    async def _show(self, page: ReviewPage, lines: list[str], answered: str = "") -> None:
        if lines:
            page.shown.append(lines)
        if document := self.page:
            new = page.text(instruction_in(self._text()).removeprefix(answered).strip())
            change = Replacement(Point(0, 0), self._text(), new).trimmed()
            target = Target(self._host.buffers, document, change.start, change.old_end)
            await target.write(change.inserted, self._host.editor)

    async def _accept(self, page: ReviewPage) -> str:
        shown = page.diff_in(self._text())
        if not shown:
            raise Refused("the diff was edited by hand; undo that, or give an instruction")
        start = self._selection().start
        page.review.show(shown.lines)
        text = page.review.text
        buffers = self._host.buffers
        await self._subject.write(text, self._host.editor)
        document = buffers.documents.get(self._subject.uri)
        if document and document.holds(start) and document.after(start, len(text)) == text:
            self._subject = Target(buffers, document, start, start.after(text))  # for another instruction
        page.review = Review()
        page.shown = []
        await self._show(page, [])
        return "the rewrite is in place"

    async def _reject(self, page: ReviewPage, lines: list[str], hunk: int) -> None:
        review = page.review
        review.show(lines)
        review.decide("rejected", hunk)
        await self._show(page, diffs.compared(review.old_text, review.text))

    def choices(self, row: int) -> Choices:
        page = self._review_page
        if not page:
            return {APPLY_CODE: self._apply_code} if code_blocks.last_reply(chat.turns(self._text(), PROMPT)) else {}
        if not page.shown:
            return {}
        found: Choices = {ACCEPT: partial(self._start, partial(self._accept, page))}
        if shown := page.diff_in(self._text()):
            for number, hunk in enumerate(diffs.hunks(shown.lines)):
                if row - shown.top in hunk:
                    found[REJECT_ONE] = partial(self._start, partial(self._reject, page, shown.lines, number))
        return found
