"""How long the user has kept typing in one part of a file."""

from typing import NamedTuple

from lsp_ai.text.edits import Point

NEARBY_LINES = 8


class Dwell(NamedTuple):
    uri: str = ""
    point: Point = Point(0, 0)
    keys: int = 0  # since they were last spent on a full prompt

    def is_near(self, uri: str, point: Point) -> bool:
        return uri == self.uri and abs(point.line - self.point.line) <= NEARBY_LINES

    def moved_to(self, uri: str, point: Point) -> "Dwell":
        if not self.is_near(uri, point):
            return Dwell(uri, point)
        return self if point == self.point else Dwell(uri, point, self.keys + 1)

    def spent(self) -> "Dwell":
        return self._replace(keys=0)
