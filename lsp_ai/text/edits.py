"""Places in a document, and changes to it."""

from dataclasses import dataclass
from typing import NamedTuple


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
class Edit:
    """One change, cut down to the text that differs."""

    start: Point
    removed: str
    inserted: str

    @property
    def old_end(self) -> Point:
        return self.start.after(self.removed)

    @property
    def new_end(self) -> Point:
        return self.start.after(self.inserted)

    def moved(self, point: Point) -> Point:
        """Where a point at or past the end of the removed text is afterwards."""
        old, new = self.old_end, self.new_end
        if point.line == old.line:
            return Point(new.line, new.column + point.column - old.column)
        return Point(point.line + new.line - old.line, point.column)
