"""A document in the form that rules search."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import accumulate, count, islice
from operator import add

from rapidfuzz import fuzz, process

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import indent_of, is_word, to_lf

LONGEST_LINE_CHARS = 400
REACH_LINES = 5000  # on each side of the focus
_LEAST_LIKENESS = 55
_MOST_ALIKE = 6
_SCOPE_LINES = 300
FUNCTION = re.compile(
    r"\b(?:def|function|fn|func|fun|sub)\b|=> ?\{\s*$|^(?!\W*(?:if|for|while|switch|catch|else)\b).*\)[^()]*\{\s*$"
)


class SearchWindow:
    """Rows count from the window's own first line. A line that is too long to be code stands as a NUL."""

    def __init__(self, document: Document, focus_line: int, most_locations: int) -> None:
        self.document = document
        self.most_locations = most_locations
        self.top = max(0, focus_line - REACH_LINES)
        lines = document.lines[self.top : focus_line + REACH_LINES]
        if max(map(len, lines)) > LONGEST_LINE_CHARS:
            lines = [line if len(line) <= LONGEST_LINE_CHARS else "\0\n" for line in lines]
        self.text = to_lf("".join(lines))
        self.lines = self.text.split("\n")
        self.focus = min(focus_line - self.top, len(self.lines) - 1)
        self._starts: list[int] = list(map(add, accumulate(map(len, self.lines), initial=0), count()))
        self._is_narrow = False
        self._scopes: dict[int, range | None] = {}

    def refocused(self, line: int) -> "SearchWindow | None":
        """None if other lines would be in reach from there."""
        if line == self.top + self.focus:
            return self
        if len(self.document.lines) > REACH_LINES:
            return None
        window = copy(self)
        window.focus = min(line, len(self.lines) - 1)
        vars(window).pop("narrowed", None)
        return window

    @cached_property
    def narrowed(self) -> "SearchWindow":
        """The same window, but its searches cover only the focus's line."""
        window = copy(self)
        window._is_narrow = True
        return window

    def is_of(self, other: "SearchWindow") -> bool:
        return self.lines is other.lines

    def start(self, row: int) -> int:
        return self._starts[min(max(0, row), len(self.lines))]

    def row(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def line(self, row: int) -> str:
        return self.lines[row] if 0 <= row < len(self.lines) else ""

    def replacement(self, start: int, end: int, text: str) -> Replacement:
        row = self.row(start)
        return Replacement(Point(self.top + row, start - self._starts[row]), self.text[start:end], text)

    @cached_property
    def lowered(self) -> str:
        """With every character in its place."""
        lowered = self.text.lower()
        return lowered if len(lowered) == len(self.text) else self.text

    @cached_property
    def stripped(self) -> list[str]:
        return list(map(str.strip, self.lines))

    def _is_whole(self, start: int, end: int) -> bool:
        text = self.text
        cuts_start = start and is_word(text[start - 1]) and is_word(text[start])
        return not (cuts_start or (is_word(text[end : end + 1]) and is_word(text[end - 1])))

    def has(self, name: str, rows: range) -> bool:
        at = self.start(rows.start) - 1
        end = self.start(rows.stop)
        while (at := self.text.find(name, at + 1, end)) >= 0:
            if self._is_whole(at, at + len(name)):
                return True
        return False

    def find(self, needle: str, *, any_case: bool = False, anywhere: bool = False) -> list[int]:
        """The offsets nearest to the focus, on each side. Unless in any case, never from or to the middle of a word."""
        text = self.lowered if any_case else self.text
        middle = self.start(self.focus)
        size = len(needle)
        is_narrow = self._is_narrow and not anywhere
        first, end = (middle, self.start(self.focus + 1) + size - 2) if is_narrow else (0, len(text))
        if text.find(needle, first, end) < 0:
            return []

        def forwards() -> Iterator[int]:
            at = middle - 1
            while (at := text.find(needle, at + 1, end)) >= 0:
                yield at

        def backwards() -> Iterator[int]:
            at = middle
            while at > first and (at := text.rfind(needle, first, at + size - 1)) >= 0:
                yield at

        sides = (islice(side, 20 * self.most_locations) for side in (forwards(), backwards()))
        wanted = ((at for at in side if any_case or self._is_whole(at, at + size)) for side in sides)
        return [at for side in wanted for at in islice(side, self.most_locations)]

    def alike(self, line: str, least: float = _LEAST_LIKENESS) -> list[int]:
        """The rows that are most like the line, and those at the focus."""
        if self._is_narrow:
            return [self.focus]
        found = process.extract(line.strip(), self.stripped, scorer=fuzz.ratio, score_cutoff=least, limit=None)
        ranks = {row: (-round(score, -1), abs(row - self.focus)) for _, score, row in found}
        best = sorted(ranks, key=ranks.__getitem__)
        near = range(max(0, self.focus - 1), min(len(self.lines), self.focus + 2))
        return list({*best[: max(_MOST_ALIKE, self.most_locations)], *near})

    def scope(self, row: int) -> range | None:
        """The rows of the function that the row is in or starts, going by indentation."""
        if row not in self._scopes:
            self._scopes[row] = self._scope(row)
        return self._scopes[row]

    def _scope(self, row: int) -> range | None:
        depth = len(indent_of(self.line(row))) + 1
        for top in range(min(row, len(self.lines) - 1), max(-1, row - _SCOPE_LINES), -1):
            line = self.lines[top]
            text = self.stripped[top]
            if text and text[0] != ")" and (indent := line.index(text[0])) < depth:
                if FUNCTION.search(line):
                    rows = range(max(top, row) + 1, min(len(self.lines), row + _SCOPE_LINES))
                    outside = (later for later in rows if self.lines[later][: indent + 1].strip())
                    ends = (later for later in outside if not self.stripped[later].startswith((")", "{")))
                    return range(top, next(ends, rows.stop))
                depth = indent
                if not depth:
                    break
        return None
