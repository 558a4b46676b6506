"""The next edit on offer, and what the user has made of earlier ones."""

from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsp_ai.accounting.stats import Stats
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.buffers import Buffers, Mark
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

_REMEMBERED = 100


@dataclass
class Offer:
    document: Document  # as it was when the offer was made
    suggestion: Suggestion
    rules: Collection[object] = ()

    @property
    def result(self) -> list[str]:
        document = self.document
        for each in reversed(self.suggestion.replacements):
            document = document.edited(each.start, each.old_end, each.inserted.replace("\n", document.newline))[0]
        return document.lines


class _Past(NamedTuple):
    line: Mark
    replacement: Replacement
    rules: Collection[object]
    is_final: bool  # else it may come back when the cursor is on its line


class Offers:
    """Few editors report an acceptance, and fewer a refusal, so both are read from the changes."""

    def __init__(self, buffers: Buffers, stats: Stats) -> None:
        self.current: Offer | None = None
        self.was_last_refused = False
        self._buffers = buffers
        self._stats = stats
        self._past: deque[_Past] = deque(maxlen=_REMEMBERED)
        self._strikes = Counter[object]()  # by rule, since one of its offers was last taken
        self._rest: Suggestion | None = None  # the current one, rebased
        self._marks: list[Mark] = []
        self._result: list[str] = []
        self._is_taken = self._has_changes = False
        self._last_edit: object = None

    def make(self, offer: Offer, last_edit: object) -> Offer:
        """`last_edit` stays the same while the user is still making that edit."""
        old = self.current
        if (
            old
            and old.document.uri == offer.document.uri
            and old.suggestion.replacements == offer.suggestion.replacements
        ):
            old.document = offer.document
            return old
        self.current = offer
        self._rest = offer.suggestion
        self._result = offer.result
        self._last_edit = last_edit
        starts = (Point(each.start.line, 0) for each in offer.suggestion.replacements)
        self._marks = [Mark(self._buffers, offer.document, start, start) for start in starts]
        self._is_taken = self._has_changes = False
        self._stats.add(offer.suggestion.source, "shown")
        return offer

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        self._has_changes = True
        if self.current and self.current.document.uri == after.uri:
            self._rest = self._rest and self._rest.rebased(change, before, after.version)
            if after.lines == self._result or (
                self._rest and all(each.changes_nothing for each in self._rest.replacements)
            ):
                self.take(self.current.suggestion.id)

    def take(self, number: int) -> None:
        if self.current and self.current.suggestion.id == number and not self._is_taken:
            self._is_taken = True
            suggestion = self.current.suggestion
            self._stats.add(suggestion.source, "accepted")
            typed = sum(len(each.trimmed().inserted) for each in suggestion.replacements)
            self._stats.add(suggestion.source, "characters_saved", max(0, typed - 1))

    def dismiss(self) -> None:
        self._close(is_final=True, is_strike=True)

    def settle(self, last_edit: object) -> Offer | None:
        """Judge the offer by what has happened since. Returns what is left of one that was taken in part."""
        offer = self.current
        if not (offer and self._has_changes):
            return None
        now = self._buffers.documents.get(offer.document.uri)
        rest = tuple(each for each in self._rest.replacements if not each.changes_nothing) if self._rest else ()
        if self._is_taken:
            self._close(is_final=True, is_strike=bool(now and now.lines == offer.document.lines))
        elif last_edit == self._last_edit:
            self.current = None
        elif not (now and 0 < len(rest) < len(offer.suggestion.replacements)):
            self._close(is_final=False, is_strike=True)
        self.current = None
        is_partly_taken = now and 0 < len(rest) < len(offer.suggestion.replacements)
        return Offer(now, Suggestion(rest, now.version, offer.suggestion.source)) if now and is_partly_taken else None

    def _close(self, is_final: bool, is_strike: bool) -> None:
        if offer := self.current:
            pairs = zip(self._marks, offer.suggestion.replacements, strict=True)
            self._past.extend(_Past(mark, each, offer.rules, is_final) for mark, each in pairs)
            live = {rule for past in self._past for rule in past.rules}
            self._strikes = Counter({rule: count for rule, count in self._strikes.items() if rule in live})
            self.was_last_refused = is_strike
            for rule in offer.rules:
                self._strikes[rule] = self._strikes[rule] + 1 if is_strike else 0
        self.current = None

    def strikes(self, rules: Collection[object]) -> int:
        return max((self._strikes[rule] for rule in rules), default=0)

    def is_spent(self, uri: str, replacements: Sequence[Replacement], cursor_line: int | None) -> bool:
        """Whether any of them has been dismissed, ignored, or taken and undone."""
        return any(
            past.line.is_intact
            and past.line.uri == uri
            and past.line.start.line == each.start.line
            and (past.replacement.start.column, past.replacement.inserted) == (each.start.column, each.inserted)
            and (past.is_final or cursor_line != each.start.line)
            for past in self._past
            for each in replacements
        )
