"""A next edit, with the document that it was made for."""

from collections.abc import Collection
from dataclasses import dataclass

from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document


@dataclass
class ProposedEdit:
    document: Document
    suggestion: Suggestion
    rules: Collection[object] = ()  # that gave it
    is_refactoring: bool = False  # the code is broken without it

    @property
    def result(self) -> list[str]:
        """The document's lines with it."""
        document = self.document
        for each in reversed(self.suggestion.replacements):
            document, _ = document.edited(each.start, each.old_end, each.inserted.replace("\n", document.newline))
        return document.lines
