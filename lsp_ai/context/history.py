"""The user's recent edits, as whole lines before and after."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lsp_ai.base import limits
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.rebase import rebase


@dataclass(frozen=True)
class PastEdit:
    uri: str
    line: int  # where it starts now
    before: str
    after: str

    @property
    def last_line(self) -> int:
        return self.line + self.after.count("\n")


class History:
    """Changes to the same lines, one after another, are one edit."""

    def __init__(self, is_private: Callable[[str], bool | None]) -> None:
        """`is_private` gives None for a file that has not been judged yet."""
        self._is_private = is_private
        self._edits: list[PastEdit] = []

    @property
    def edits(self) -> list[PastEdit]:
        """Oldest first. A file may have become private since its edits."""
        is_private = {uri: self._is_private(uri) for uri in self.uris}
        self._edits = [edit for edit in self._edits if not is_private[edit.uri]]
        return [edit for edit in self._edits if is_private[edit.uri] is not None]

    @property
    def uris(self) -> set[str]:
        return {edit.uri for edit in self._edits}

    def forget(self, uri: str) -> None:
        self._edits = [edit for edit in self._edits if edit.uri != uri]

    def add(self, change: Replacement, before: Document, after: Document) -> None:
        last = self._edits[-1] if self._edits and self._edits[-1].uri == after.uri else None
        goes_on = last and last.line <= change.old_end.line and change.start.line <= last.last_line
        if merged := _lines_changed(change, before, after, last) if goes_on else None:
            self._edits.pop()
        if "\n" in change.removed + change.inserted:
            self._edits = [_moved(edit, change, before) if edit.uri == after.uri else edit for edit in self._edits]
        new = merged or _lines_changed(change, before, after, None)
        if new and new.before != new.after and not self._is_private(after.uri):
            self._edits = [*self._edits, new][-limits.HISTORY_EDITS :]


def _moved(edit: PastEdit, change: Replacement, before: Document) -> PastEdit:
    if edit.line < change.start.line:
        return edit
    if edit.line > change.old_end.line + change.inserted.count("\n"):
        return PastEdit(edit.uri, edit.line + change.new_end.line - change.old_end.line, edit.before, edit.after)
    start = Point(edit.line, 0)
    first_character = before.after(start, 1)
    moved = rebase([Replacement(start, first_character, first_character)], change, before)
    return replace(edit, line=(moved[0] if moved else change).start.line)


def _lines_changed(change: Replacement, before: Document, after: Document, earlier: PastEdit | None) -> PastEdit | None:
    """Together with an earlier edit of some of those lines. None if that is too much text."""
    first = min(change.start.line, earlier.line if earlier else change.start.line)
    last = max(change.old_end.line, earlier.last_line if earlier else 0)
    old = before.lines[first : last + 1]
    new = after.lines[first : last + 1 + len(after.lines) - len(before.lines)]
    if sum(map(len, old + new)) + len(earlier.before if earlier else "") > limits.HISTORY_EDIT_CHARS:
        return None
    old, new = ([line.rstrip("\r\n") for line in lines] for lines in (old, new))
    if earlier:
        old[earlier.line - first : earlier.last_line + 1 - first] = [earlier.before]
    return PastEdit(after.uri, first, "\n".join(old), "\n".join(new))
