"""The open documents, and ranges in them that follow the user's edits."""

from dataclasses import replace
from weakref import WeakSet

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.rebase import rebase
from lsp_ai.text.strings import PAIRS

_NEAR_CHARS = 200


class Buffers:
    def __init__(self) -> None:
        self.documents: dict[str, Document] = {}  # by URI, least recently used first
        self.marks: WeakSet[Mark] = WeakSet()

    def is_current(self, document: Document) -> bool:
        return document.uri in self.documents and self.documents[document.uri].lines is document.lines

    def edit(self, after: Document, change: Replacement) -> Document:
        """Returns the document as it was."""
        before = self.documents[after.uri]
        if change.changes_nothing:  # as when micro's cursor moves; a waiting request stays good
            self.documents[after.uri] = replace(after, lines=before.lines) if before.lines == after.lines else after
            return before
        del self.documents[after.uri]
        self.documents[after.uri] = after
        for mark in self.marks:
            if mark.uri == after.uri:
                mark.follow(change, before, after)
        return before

    def focus(self, uri: str) -> None:
        self.documents[uri] = self.documents.pop(uri)

    def close(self, uri: str) -> Document | None:
        for mark in self.marks:
            mark.is_intact &= mark.uri != uri
        return self.documents.pop(uri, None)


class Mark:
    """It is kept up to date for as long as anyone holds it."""

    def __init__(self, buffers: Buffers, document: Document, start: Point, end: Point) -> None:
        self.uri = document.uri
        self.start = start
        self.end = end
        self.text = document.between(start, end)
        self.is_intact = buffers.is_current(document)  # nothing inside it has changed
        buffers.marks.add(self)

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        moved = self.is_intact and rebase([Replacement(self.start, self.text, self.text)], change, before)
        self.is_intact = bool(moved)
        if moved:
            self.start = moved[0].start
            self.end = moved[0].old_end


class Typing:
    """What the user types at a cursor, between the marked start and rest of its line."""

    def __init__(self, buffers: Buffers, document: Document, point: Point) -> None:
        self._buffers = buffers
        self.start = point
        head = document.before(point, _NEAR_CHARS).rpartition("\n")[2]
        rest = document.after(point, _NEAR_CHARS)
        self._head = Mark(buffers, document, document.start_of(head, point), point)
        self._rest = Mark(buffers, document, point, point.after("".join(rest.partition("\n")[:2])))

    @property
    def document(self) -> Document:
        return self._buffers.documents[self._head.uri]

    @property
    def text(self) -> str | None:
        """None if the line has moved, or has changed in any other way."""
        if not (self._head.is_intact and self._rest.is_intact and self._head.end == self.start):
            return None
        typed = self.document.between(self.start, self._rest.start if self._rest.text else self.document.end)
        # With a pair that the editor has closed, we cannot tell where the cursor is.
        return None if "\n" in typed or any(pair in typed for pair in PAIRS) else typed
