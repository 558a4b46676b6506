"""How long the user has kept typing in one part of a file."""

from typing import NamedTuple

from lsp_ai.text.edits import Point

NEARBY_LINES = 8


class Dwell(NamedTuple):
    uri: str = ""
    point: Point = Point(0, 0)
    keys: int = 0

    def moved_to(self, uri: str, point: Point) -> "Dwell":
        is_same_part = uri == self.uri and abs(point.line - self.point.line) <= NEARBY_LINES
        return Dwell(uri, point, self.keys + (point != self.point) if is_same_part else 0)
