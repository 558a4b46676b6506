"""Follow a stretch of text through the edits that the user makes while a model works."""

import asyncio
from dataclasses import dataclass, field

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.rebase import rebase


@dataclass(eq=False)
class Span:
    uri: str
    start: Point
    end: Point
    intact: bool = True  # nothing inside it has been changed
    expected: str | None = None  # our own replacement, until the editor reports it
    edited: asyncio.Event = field(default_factory=asyncio.Event)  # set on each edit of the document

    def follow(self, before: Document, document: Document, edit: Replacement) -> None:
        self.edited.set()
        text = self.expected
        if text is not None and edit.start >= self.start and document.after(self.start, len(text)) == text:
            self.pass_over(text)
        elif not self.intact:
            return
        elif moved := rebase(
            [Replacement(self.start, text := before.between(self.start, self.end), text)], edit, before
        ):
            self.start, self.end = moved[0].start, moved[0].old_end
        else:
            self.intact = False

    def pass_over(self, text: str) -> None:
        self.start = self.end = self.start.after(text)
        self.intact, self.expected = True, None

    def lose(self) -> None:
        self.intact = False
        self.edited.set()
