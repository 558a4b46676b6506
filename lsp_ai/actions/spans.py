"""Follow a stretch of text through the edits that the user makes while a model works."""

import asyncio
from dataclasses import dataclass, field

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Edit, Point


@dataclass(eq=False)
class Span:
    uri: str
    start: Point
    end: Point
    intact: bool = True  # nothing inside it has been changed
    expected: str | None = None  # our own replacement, until the editor reports it
    edited: asyncio.Event = field(default_factory=asyncio.Event)  # set on each edit of the document

    def follow(self, document: Document, edit: Edit) -> None:
        self.edited.set()
        text = self.expected
        if text is not None and edit.start >= self.start and document.after(self.start, len(text)) == text:
            self.pass_over(text)
        elif edit.start >= self.end:
            return
        elif edit.old_end <= self.start:
            self.start, self.end = edit.moved(self.start), edit.moved(self.end)
        else:
            self.intact = False

    def pass_over(self, text: str) -> None:
        self.start = self.end = self.start.after(text)
        self.intact, self.expected = True, None

    def lose(self) -> None:
        self.intact = False
        self.edited.set()
