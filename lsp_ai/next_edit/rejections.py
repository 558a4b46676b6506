"""The next edits that must not come back, and the rules that have lost the user's trust. The tracker fills it in."""

import copy
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.text.buffers import Mark
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Replacement

_REMEMBERED = 100


class _Past(NamedTuple):
    key: str  # of its file
    line: Mark
    replacement: Replacement
    rules: Collection[object]
    is_final: bool  # else it may come back when the user asks, or comes to its line
    was_open: bool

    def is_same(self, document: Document, replacement: Replacement) -> bool:
        is_followed = self.line.is_intact or not self.was_open
        is_on_line = is_followed and self.key == document.key and self.line.start.line == replacement.start.line
        is_at_column = self.replacement.start.column == replacement.start.column
        return is_on_line and is_at_column and self.replacement.inserted == replacement.inserted


class Rejections:
    def __init__(self) -> None:
        self.was_last_rejected = False
        self._past: list[_Past] = []
        self._counts = Counter[object]()  # by rule, since one of its edits was last accepted
        self._finished: list[object] = []

    def copy(self) -> "Rejections":
        """For another thread. Its containers are replaced, and never changed."""
        return copy.copy(self)

    def add(self, edit: ProposedEdit, lines: Sequence[Mark], *, is_final: bool, is_rejected: bool) -> None:
        """An accepted edit is added too, so that it stays away if it is undone later."""
        past = self._past
        if edit.is_refactoring and not is_rejected:  # the user has taken it up again, so it must be finished
            past = [each for each in past if each.is_final or each.rules != edit.rules]
        was_open = not edit.document.is_from_the_index
        pairs = zip(lines, edit.suggestion.replacements, strict=True)
        added = [_Past(edit.document.key, line, each, edit.rules, is_final, was_open) for line, each in pairs]
        self._past = [*past, *added][-_REMEMBERED:]
        remembered = {rule for each in self._past for rule in each.rules}
        self._counts = Counter({rule: count for rule, count in self._counts.items() if rule in remembered})
        self.was_last_rejected = is_rejected
        for rule in edit.rules:
            self._counts[rule] = self._counts[rule] + 1 if is_rejected else 0

    def finish(self, rules: Collection[object]) -> None:
        self._finished = [*self._finished, *rules][-_REMEMBERED:]

    def is_finished(self, rule: object) -> bool:
        return rule in self._finished

    def count(self, rules: Collection[object]) -> int:
        return max((self._counts[rule] for rule in rules), default=0)

    def has(self, document: Document, replacements: Sequence[Replacement], *, is_asked_for: bool) -> bool:
        """Whether any of them has been dismissed, ignored, or accepted and undone."""
        return any(
            past.is_same(document, each) and (past.is_final or not is_asked_for)
            for past in self._past
            for each in replacements
        )
