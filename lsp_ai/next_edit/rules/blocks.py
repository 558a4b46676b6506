"""The same lines added beside similar ones, or similar lines removed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_ai.next_edit.rules import likeness
from lsp_ai.next_edit.rules.examples import EditLocation, Example
from lsp_ai.next_edit.rules.lines import LEAST_LIKENESS, aligned
from lsp_ai.next_edit.rules.names import IMPORT
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.spellings import substituted
from lsp_ai.text.strings import indent_of
from lsp_ai.text.tokens import TOKEN

_CLOSE_PERCENT = 75
_SHORTEST_ANCHOR_CHARS = 4
_MOST_GAP_LINES = 4


def _neighbours(example: Example, window: SearchWindow, row: int, count: int) -> dict[str, float]:
    """How much the lines around `count` lines at the row are like those around the example."""
    home = example.window
    above = likeness.of_lines(home.line(example.row - 1), window.line(row - 1))
    below = likeness.of_lines(home.line(example.rows.stop), window.line(row + count))
    return {
        "above": above,
        "below": below,
        "same above": above == 1,
        "same below": below == 1,
        "both sides": min(above, below),
    }


def _anchor(window: SearchWindow, row: int, step: int) -> int:
    """The nearest row from there on that says enough to be recognised."""
    rows = range(row, row + _MOST_GAP_LINES * step, step)
    return next((at for at in rows if len(window.line(at).strip()) >= _SHORTEST_ANCHOR_CHARS), row)


class _Place(NamedTuple):
    row: int
    anchor: str  # a line beside the example
    counterpart: str
    is_anchored: bool  # else it is only where the cursor is


def _places(example: Example, window: SearchWindow) -> Iterator[_Place]:
    home = example.window
    for edge, step in ((example.row - 1, -1), (example.rows.stop, 1)):
        own = _anchor(home, edge, step)
        anchor = home.line(own)
        gap = range(-step, edge - own - step, -step)
        for at in window.alike(anchor, _CLOSE_PERCENT) if len(anchor.strip()) >= _SHORTEST_ANCHOR_CHARS else ():
            if all(home.line(own + n).strip() == window.line(at + n).strip() for n in gap):
                row = at + edge - own
                yield _Place(row + 1 if step < 0 else row, anchor, window.lines[at], True)
    own = _anchor(home, example.row - 1, -1)
    at = _anchor(window, window.focus, -1)
    yield _Place(window.focus + 1, home.line(own), window.line(at), False)


def _indented(lines: Sequence[str], place: _Place, window: SearchWindow) -> str:
    """As deep under the counterpart as they were under the anchor, unless only one of those opens a block."""
    old = indent_of(place.anchor)
    new = indent_of(place.counterpart)
    opened, opens = (line.rstrip().endswith((":", "{", "(", "[")) for line in (place.anchor, place.counterpart))
    if not place.is_anchored and opened != opens:
        old = indent_of(next(line for line in lines if line.strip()))
        new = indent_of(window.line(_anchor(window, place.row, 1))) if opens else new
    moved = (new + line.removeprefix(old) if line.strip() and line.startswith(old) else line for line in lines)
    return "\n".join(moved)


def added(example: Example, window: SearchWindow) -> Iterator[EditLocation]:
    lines = example.rewrite.new_lines
    seen = set[int]()
    for place in _places(example, window):
        row, anchor, counterpart, is_anchored = place
        alike = likeness.of_lines(anchor, counterpart)
        _, names, share = aligned(tuple(TOKEN.findall(anchor)), counterpart) if alike >= LEAST_LIKENESS else ({}, {}, 0)
        if row in seen or (is_anchored and share < LEAST_LIKENESS) or not 0 < row <= len(window.lines):
            continue
        seen.add(row)
        moved = _indented(lines, place, window)
        text = substituted(moved, names if share >= LEAST_LIKENESS else {})
        first = next(line for line in text.split("\n") if line.strip())
        near = window.stripped[max(0, row - len(lines) - 1) : row + len(lines) + 1]
        is_import = bool(IMPORT.match(first))
        if first.strip() in (window.stripped if is_import and not indent_of(first) else near):
            continue
        evidence = _neighbours(example, window, row, 0) | {
            "same skeleton": share == 1,
            "carries names": text != moved,
            "length of line": min(len(anchor.strip()), 40) / 40,
            "length inserted": min(len(text.strip()), 120) / 120,
            "like one nearby": max(likeness.of_lines(first, line) for line in near),
            "same depth": indent_of(anchor) == indent_of(counterpart),
            "no anchor": not is_anchored,
            "anchor": alike,
            "an import": is_import,
            "among imports": is_import and any(map(IMPORT.match, (counterpart, window.line(row)))),
        }
        end = window.start(row) - 1
        yield EditLocation("addition", ("", example.rewrite.after.strip()), end, end, "\n" + text, evidence)


def removed(example: Example, window: SearchWindow) -> Iterator[EditLocation]:
    rewrite = example.rewrite
    count = len(example.rewrite.old_lines)
    lead = next(n for n, line in enumerate(rewrite.old_lines) if line.strip())
    for row in (at - lead for at in window.alike(rewrite.old_lines[lead], _CLOSE_PERCENT)):
        if not 0 <= row < len(window.lines) - count:
            continue
        text = "\n".join(window.lines[row : row + count])
        share = aligned(rewrite.old, text)[2]
        alike = likeness.of_lines(*(" ".join(each.split()) for each in (rewrite.before, text)))
        if share == 1 or alike == 1:
            evidence = _neighbours(example, window, row, count) | {
                "likeness": alike,
                "same line": alike == 1,
                "length of line": min(len(text.strip()), 40) / 40,
            }
            yield EditLocation(
                "removal", (rewrite.before.strip(), ""), window.start(row), window.start(row + count), "", evidence
            )
