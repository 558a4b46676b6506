"""Write an action's result into a document that the user may be changing meanwhile."""

import asyncio
import contextlib
from typing import Protocol

from lsp_ai.base.errors import LspAiError
from lsp_ai.text.buffers import Buffers, Mark
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

_ECHO_WAIT_S = 1.0  # for the editor to report our own edit back
_ECHO_LAG_S = 0.3  # behind an edit of the user's that came first
_ATTEMPTS = 20


class Editor(Protocol):
    async def apply(self, document: Document, replacement: Replacement) -> bool:
        """False if the editor refused, as it does when it has a newer version than `document`."""


class Refused(LspAiError):
    """The result was not put into the document."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class Target(Mark):
    def __init__(self, buffers: Buffers, document: Document, start: Point, end: Point) -> None:
        super().__init__(buffers, document, start, end)
        self._buffers = buffers
        self._edited = asyncio.Event()
        self._unreported: list[str] = []  # our own texts, until the editor reports them

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        self._edited.set()
        if not (change.start >= self.start and self._pass_over_ours(after)):
            super().follow(change, before, after)

    def _pass_over_ours(self, document: Document) -> bool:
        count = len(self._unreported)
        while self._unreported and document.after(self.start, len(self._unreported[0])) == self._unreported[0]:
            self.start = self.end = self.start.after(self._unreported.pop(0))
            self.text = ""
            self.is_intact = True
        return len(self._unreported) < count

    def replacement(self, text: str) -> tuple[Document, Replacement]:
        if not self.is_intact:
            raise Refused("the text changed while the model was working, so its reply is only in the log", text)
        return self._buffers.documents[self.uri], Replacement(self.start, self.text, text)

    def rest_of(self, text: str, written: str) -> str:
        """What to write after `written`. If that turns out to have been reasoning, the range goes back over it."""
        if text.startswith(written):
            return text[len(written) :]
        document = self._buffers.documents[self.uri] if self.is_intact and not self._unreported else None
        if document and document.before(self.start, len(written)) == written:
            self.start = document.start_of(written, self.start)
            self.text = written
        return text

    async def write(self, text: str, editor: Editor) -> bool:
        """Replace the range, which then stands after the text. False if the editor never reported the change."""
        for _ in range(_ATTEMPTS):
            document, replacement = self.replacement(text)
            if replacement.changes_nothing:
                return True
            theirs = document
            change = replacement
            if earlier := "".join(self._unreported):
                theirs, _ = document.edited(self.start, self.end, earlier)
                change = Replacement(self.start.after(earlier), "", text)
            self._unreported.append(text)
            self._edited.clear()
            accepted = await editor.apply(theirs, change)
            await self._wait_for_report(_ECHO_LAG_S if accepted else 0)
            # Neovim says that it applied an edit even when it skipped it as stale, so only the text can tell.
            user_came_first = not self._buffers.is_current(document)
            if not self._unreported or (accepted and not user_came_first):
                return not self._unreported
            self._unreported.pop()
            if not user_came_first:
                break
        raise Refused("the editor did not apply the edit, so the reply is only in the log", text)

    async def _wait_for_report(self, lag_s: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._edited.wait(), _ECHO_WAIT_S)
            async with asyncio.timeout(lag_s):
                while self._unreported:
                    self._edited.clear()
                    await self._edited.wait()
