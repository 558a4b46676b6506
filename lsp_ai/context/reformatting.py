"""Tell a formatter's work from the user's, and find the user's edits again after it."""

import re
from collections.abc import Sequence

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Replacement

_LAYOUT = re.compile(r"""[\s"'`,;()]+""")
_REACH_LINES = 200
WRAPPED_LINES = 12  # that a formatter may make of one line
_COMPARED_LINES = 2000


def _essence(text: str) -> str:
    return _LAYOUT.sub("", text)


def is_layout(before: str, after: str) -> bool:
    return _essence(before) == _essence(after)


def is_wholesale(change: Replacement) -> bool:
    """One change that spans several places, with lines between them that it keeps."""
    if "\n" not in change.removed or "\n" not in change.inserted:
        return False
    old = change.removed.split("\n", _COMPARED_LINES)
    new = change.inserted.split("\n", _COMPARED_LINES)
    kept = set(map(_essence, old[1:-1])).intersection(map(_essence, new[1:-1]))
    return 2 * len(kept) >= len(set(old[1:-1])) > 0 or is_layout(change.removed, change.inserted)


def lines_now(edits: Sequence[tuple[int, str, str]], before: Document, after: Document) -> list[int | None]:
    """Where each edit starts after the change, given its line and its two texts. None if it no longer stands."""
    growth = len(after.lines) - len(before.lines)
    essences: dict[int, str] = {}

    def text_from(line: int, count: int) -> str:
        rows = range(line, min(line + count, len(after.lines)))
        essences.update((row, _essence(after.lines[row])) for row in rows if row not in essences)
        return "".join(essences[row] for row in rows)

    def line_now(line: int, old: str, new: str) -> int | None:
        wanted = _essence(new)
        undone = _essence(old)
        expected = line + growth * line // len(before.lines)
        rows = range(max(0, expected - _REACH_LINES), min(len(after.lines), expected + _REACH_LINES))
        for row in sorted(rows, key=lambda row: abs(row - expected)) if wanted else ():
            first = text_from(row, 1)
            if first and wanted.startswith(first):
                text = text_from(row, new.count("\n") + WRAPPED_LINES)
                if text.startswith(wanted):
                    return None if len(undone) > len(wanted) and text.startswith(undone) else row
        return None

    return [line_now(*edit) for edit in edits]
