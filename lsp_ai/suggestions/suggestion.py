"""What is offered to the user."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.rebase import rebase

PREDICTOR = "(predictor)"


@dataclass(frozen=True, slots=True)
class Suggestion:
    uri: str
    replacements: tuple[Replacement, ...]  # in the document's order
    version: int | None  # of the document that they fit
    source: str  # a model's name, or PREDICTOR
    alternatives: tuple["Suggestion", ...] = ()  # best first
    probability: float | None = None  # that a completion is worth a key, if its source can tell
    id: int = field(default_factory=itertools.count(1).__next__)

    @classmethod
    def of(cls, document: Document, replacements: Iterable[Replacement], source: str) -> "Suggestion":
        return cls(document.uri, tuple(replacements), document.version, source)

    @classmethod
    def at_cursor(cls, document: Document, point: Point, text: str, source: str) -> "Suggestion | None":
        return cls.of(document, [Replacement(point, "", text)], source) if text else None

    @classmethod
    def first_of(cls, candidates: list["Suggestion"]) -> "Suggestion | None":
        return replace(candidates[0], alternatives=tuple(candidates[1:])) if candidates else None

    @property
    def candidates(self) -> tuple["Suggestion", ...]:
        return (replace(self, alternatives=()), *self.alternatives)

    def text_at(self, point: Point) -> str:
        """What is left to insert at the cursor. Empty if that is not all that the suggestion does."""
        first, *others = self.replacements
        is_insertion = not others and first.old_end == point and first.inserted.startswith(first.removed)
        return first.inserted[len(first.removed) :] if is_insertion else ""

    def rebased(self, change: Replacement, before: Document, version: int | None) -> "Suggestion | None":
        """The best of the candidates that still apply takes the lead."""
        moved = ((each, rebase(each.replacements, change, before)) for each in self.candidates)
        return self.first_of([replace(each, replacements=new, version=version) for each, new in moved if new])
