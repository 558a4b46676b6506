"""The next edits that must not come back, and the rules that have lost the user's trust. The tracker fills it in."""

from collections import Counter, deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.text.buffers import Mark
from lsp_ai.text.edits import Replacement

_REMEMBERED = 100


class _Past(NamedTuple):
    line: Mark
    replacement: Replacement
    rules: Collection[object]
    is_final: bool  # else it may come back when the cursor is on its line

    def is_same(self, uri: str, replacement: Replacement) -> bool:
        is_on_line = self.line.is_intact and self.line.uri == uri and self.line.start.line == replacement.start.line
        is_at_column = self.replacement.start.column == replacement.start.column
        return is_on_line and is_at_column and self.replacement.inserted == replacement.inserted


class Rejections:
    def __init__(self) -> None:
        self.was_last_rejected = False
        self._past: deque[_Past] = deque(maxlen=_REMEMBERED)
        self._counts = Counter[object]()  # by rule, since one of its edits was last accepted

    def add(self, edit: ProposedEdit, lines: Sequence[Mark], *, is_final: bool, is_rejected: bool) -> None:
        """An accepted edit is added too, so that it stays away if it is undone later."""
        for line, replacement in zip(lines, edit.suggestion.replacements, strict=True):
            self._past.append(_Past(line, replacement, edit.rules, is_final))
        remembered = {rule for past in self._past for rule in past.rules}
        self._counts = Counter({rule: count for rule, count in self._counts.items() if rule in remembered})
        self.was_last_rejected = is_rejected
        for rule in edit.rules:
            self._counts[rule] = self._counts[rule] + 1 if is_rejected else 0

    def count(self, rules: Collection[object]) -> int:
        return max((self._counts[rule] for rule in rules), default=0)

    def has(self, uri: str, replacements: Sequence[Replacement], cursor_line: int | None) -> bool:
        """Whether any of them has been dismissed, ignored, or accepted and undone."""
        return any(
            past.is_same(uri, each) and (past.is_final or cursor_line != each.start.line)
            for past in self._past
            for each in replacements
        )
