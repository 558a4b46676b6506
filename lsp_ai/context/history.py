"""The user's recent edits, as whole lines before and after. What a formatter or a reload does is none of them."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from lsp_ai.base import limits
from lsp_ai.context import reformatting
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.rebase import rebase
from lsp_ai.text.tokens import by_words

_FORMATTED_WITHIN_S = 0.1  # of each other, which no hand can
_SAVED_WITHIN_S = 1.0
_REOPENED_WITHIN_S = 2.0
_WORD = re.compile(r"\w")


@dataclass(frozen=True)
class PastEdit:
    uri: str
    line: int  # where it starts now
    before: str
    after: str
    number: int = 0  # it stays while the user goes on with the edit
    at_s: float = 0
    is_paste: bool = False

    @property
    def last_line(self) -> int:
        return self.line + self.after.count("\n")

    @property
    def lines(self) -> range:
        return range(self.line, self.last_line + 1)

    @property
    def is_new_code(self) -> bool:
        return self.after.count("\n") > self.before.count("\n") or not self.before.strip()

    @property
    def written_lines(self) -> range:
        """Without the line at either end that was there before."""
        old = self.before.split("\n")
        new = self.after.split("\n")
        if new[0] == old[0] and (new[-1] != old[-1] or not old[-1].strip()):
            return self.lines[1:]
        return self.lines[:-1] if new[-1] == old[-1] and new[0] != old[0] else self.lines

    def has_written(self, line: str) -> bool:
        """Whether it added a line with this text, at any indentation."""
        before, after = ([each.strip() for each in text.split("\n")] for text in (self.before, self.after))
        return self.is_new_code and after.count(line) > before.count(line)

    @cached_property
    def is_layout(self) -> bool:
        return reformatting.is_layout(self.before, self.after)


class History:
    """Changes to the same lines, one after another, are one edit. A change inside new code is one of its own."""

    def __init__(self, is_private: Callable[[str], bool | None]) -> None:
        """`is_private` gives None for a file that has not been judged yet."""
        self._is_private = is_private
        self._edits: list[PastEdit] = []
        self._numbers = itertools.count(1)
        self._typing_line = 0
        self._is_last_finished = False
        self._seen_number = 0  # edits up to it were there when the user last paused
        self._last_closed: tuple[Document, list[PastEdit], float] | None = None
        self.closed_after: dict[str, int] = {}  # by a file's key: the last edit that went with it

    @property
    def edits(self) -> list[PastEdit]:
        """Oldest first. A file may have become private since its edits."""
        is_private = {uri: self._is_private(uri) for uri in self.uris}
        self._edits = [edit for edit in self._edits if not is_private[edit.uri]]
        return [edit for edit in self._edits if is_private[edit.uri] is not None]

    @property
    def uris(self) -> set[str]:
        return {edit.uri for edit in self._edits}

    def add(self, change: Replacement, before: Document, after: Document, at_s: float = 0) -> None:
        if reformatting.is_wholesale(change):
            self._carry_over(before, after)
            return
        merged = self._merged(change, before, after)
        if merged:
            self._edits.pop()
        if "\n" in change.removed + change.inserted:
            self._edits = [_moved(edit, change, before) if edit.uri == after.uri else edit for edit in self._edits]
        is_paste = "\n" in change.inserted and bool(_WORD.search(change.inserted))
        self._typing_line = change.start.line
        self._is_last_finished = is_paste
        new = merged or _lines_changed(change, before, after, None)
        if new and new.before != new.after and not self._is_private(after.uri):
            self._edits.append(replace(new, number=new.number or next(self._numbers), at_s=at_s, is_paste=is_paste))
            self._trim()

    def _merged(self, change: Replacement, before: Document, after: Document) -> PastEdit | None:
        """The last edit with this change, if that goes on with it or takes it back."""
        last = self._edits[-1] if self._edits else None
        if not (last and last.uri == after.uri):
            return None
        if change.old_end.line < last.line or last.last_line < change.start.line:
            return None
        merged = _lines_changed(change, before, after, last)
        has_gone_back = last.is_new_code and change.old_end.line < self._typing_line
        if merged and merged.before != merged.after and (has_gone_back or self._is_last_finished):
            return None
        return merged

    def _trim(self) -> None:
        """The first of a long run of one change stays, since it is the one that says what the others mean."""
        if len(self._edits) > limits.HISTORY_EDITS:
            is_repeated = _words_of(self._edits[0]) == _words_of(self._edits[-1]) and not self._edits[0].is_new_code
            del self._edits[1 if is_repeated else 0]

    def _carry_over(self, before: Document, after: Document) -> None:
        own = [edit for edit in self._edits if edit.uri == after.uri]
        lines = reformatting.lines_now([(edit.line, edit.before, edit.after) for edit in own], before, after)
        moved = {edit: replace(edit, line=line) for edit, line in zip(own, lines, strict=True) if line is not None}
        self._edits = [moved.get(edit, edit) for edit in self._edits if edit in moved or edit.uri != after.uri]
        self._is_last_finished = True

    def paused(self, reloaded_uri: str | None = None) -> None:
        """Drop what a tool has done since the last pause. `reloaded_uri` has just been read from disk again."""
        fresh = [edit for edit in self._edits if edit.number > self._seen_number]
        unwanted = {edit for edit in fresh if edit.uri == reloaded_uri}
        for one, other in itertools.pairwise(edit for edit in fresh if edit.is_layout):
            if other.at_s - one.at_s < _FORMATTED_WITHIN_S:
                unwanted |= {one, other}
        self._edits = [edit for edit in self._edits if edit not in unwanted]
        self._seen_number = max([self._seen_number, *(edit.number for edit in fresh)])

    def saved(self, uri: str, at_s: float) -> None:
        def is_a_formatters(edit: PastEdit) -> bool:
            is_fresh = edit.number > self._seen_number and at_s - edit.at_s < _SAVED_WITHIN_S
            return edit.uri == uri and is_fresh and edit.is_layout

        self._edits = [edit for edit in self._edits if not is_a_formatters(edit)]
        self._is_last_finished |= bool(self._edits) and self._edits[-1].is_new_code

    def closed(self, document: Document, at_s: float) -> None:
        own = [edit for edit in self._edits if edit.uri == document.uri]
        self._edits = [edit for edit in self._edits if edit.uri != document.uri]
        self._last_closed = document, own, at_s
        if own:
            self.closed_after[document.key] = own[-1].number

    def opened(self, document: Document, at_s: float) -> None:
        """Neovim closes and opens a file to read it again."""
        if not self._last_closed:
            return
        old, own, closed_at_s = self._last_closed
        self._last_closed = None
        if old.uri == document.uri and at_s - closed_at_s < _REOPENED_WITHIN_S:
            self._edits = sorted([*self._edits, *own], key=lambda edit: edit.number)
            self._carry_over(old, document)
            self.closed_after.pop(document.key, None)


def _words_of(edit: PastEdit) -> tuple[str, str]:
    change = by_words(Replacement(Point(0, 0), edit.before, edit.after))
    return change.removed, change.inserted


def _moved(edit: PastEdit, change: Replacement, before: Document) -> PastEdit:
    if edit.line < change.start.line:
        return edit
    if edit.line > change.old_end.line + change.inserted.count("\n"):
        return replace(edit, line=edit.line + change.new_end.line - change.old_end.line)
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
    return PastEdit(after.uri, first, "\n".join(old), "\n".join(new), earlier.number if earlier else 0)
