"""The places that the user changed last."""

from collections import deque
from typing import NamedTuple

from lsp_ai.text.edits import Replacement

_PLACES = 6
_SAME_PLACE_LINES = 5


class Place(NamedTuple):
    uri: str
    line: int


class RecentEdits:
    def __init__(self) -> None:
        self.places: deque[Place] = deque(maxlen=_PLACES)  # oldest first

    def add(self, uri: str, edit: Replacement) -> None:
        line, shift = edit.start.line, edit.new_end.line - edit.old_end.line
        kept = [
            Place(uri, max(line, place.line + shift)) if place.uri == uri and place.line > line else place
            for place in self.places
            if place.uri != uri or abs(place.line - line) > _SAME_PLACE_LINES
        ]
        self.places = deque([*kept, Place(uri, line)], _PLACES)
