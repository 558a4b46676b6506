"""Places in a document, and the one kind of edit. Text in these values has LF line ends."""

from dataclasses import dataclass
from typing import NamedTuple

from lsp_ai.text.strings import common_prefix_length


class Point(NamedTuple):
    """A place in a document, counted from zero. The column counts code points."""

    line: int
    column: int

    def after(self, text: str) -> "Point":
        """Where `text` ends if it starts here."""
        if breaks := text.count("\n"):
            return Point(self.line + breaks, len(text) - text.rfind("\n") - 1)
        return Point(self.line, self.column + len(text))


@dataclass(frozen=True, slots=True)
class Replacement:
    """A change that the user has made, or one that we suggest. One that changes nothing only marks its range."""

    start: Point
    removed: str
    inserted: str

    @property
    def old_end(self) -> Point:
        return self.start.after(self.removed)

    @property
    def new_end(self) -> Point:
        return self.start.after(self.inserted)

    @property
    def changes_nothing(self) -> bool:
        return self.removed == self.inserted

    def trimmed(self) -> "Replacement":
        """Cut down to the text that differs."""
        head = common_prefix_length(self.removed, self.inserted)
        start = self.start.after(self.removed[:head])
        removed = self.removed[head:]
        inserted = self.inserted[head:]
        tail = common_prefix_length(removed[::-1], inserted[::-1])
        return Replacement(start, removed[: len(removed) - tail], inserted[: len(inserted) - tail])
