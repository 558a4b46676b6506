"""What the user's last keys did to one document."""

from collections import deque

from lsp_ai.predictor.lexicon import head_of
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

_LINES = 40
_LINES_OF_A_CHANGE = 10
_DELETED_CHARS = 100
_KEYS = 8


class RecentKeys:
    def __init__(self) -> None:
        self.written = deque[str](maxlen=_LINES)  # the lines that they edited and then left, oldest first
        self.removed = deque[str](maxlen=_LINES)  # lines as they were before a deletion
        self.cursor: Point | None = None
        self.deleted = ""  # here, by the last keys that deleted
        self.deletions = 0  # in a row, up to the last key
        self.typed_chars = 0  # since the cursor last jumped
        self.were_deletions = deque[bool](maxlen=_KEYS)  # since then too
        self.has_replaced = False  # the first of those keys took the place of a selection
        self._line = ""  # the cursor's

    def edited(self, change: Replacement, before: Document, after: Document) -> None:
        is_deletion = not change.inserted
        goes_on = self.is_at(change.old_end)
        if self.cursor and (change.start.line != self.cursor.line or "\n" in change.inserted):
            _note(self.written, [self._line])
        if not goes_on:
            self.deleted = ""
            self.deletions = 0
            self.typed_chars = 0
            self.were_deletions.clear()
            self.has_replaced = len(change.removed) > 1
        if change.removed and not self.deletions:
            _note(self.removed, before.lines[change.start.line : change.old_end.line + 1][:_LINES_OF_A_CHANGE])
        if change.removed:
            self.deleted = (change.removed + (self.deleted if self.deletions else ""))[:_DELETED_CHARS]
        _note(self.written, after.lines[change.start.line + 1 : change.new_end.line][-_LINES_OF_A_CHANGE:])
        self.deletions = self.deletions + 1 if is_deletion else 0
        self.typed_chars += len(change.inserted)
        self.were_deletions.append(is_deletion)
        self.cursor = change.new_end
        self._line = after.lines[change.new_end.line]

    def is_at(self, point: Point) -> bool:
        """A step of one is into or over a closer."""
        return bool(self.cursor and self.cursor.line == point.line and abs(self.cursor.column - point.column) <= 1)

    def deleted_at(self, point: Point) -> str:
        """What the last keys took away at the cursor, if nothing has been typed since."""
        return self.deleted if self.deletions and self.cursor == point else ""


def _note(lines: deque[str], new: list[str]) -> None:
    for line in new:
        if line := head_of(line).strip():
            if line in lines:
                lines.remove(line)
            lines.append(line)
