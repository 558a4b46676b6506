"""One of an element's two tags has a new name: give it to the other."""

import re
from collections.abc import Iterator

from lsp_ai.base import limits
from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.symbols import languages
from lsp_ai.symbols.files import SourceFile
from lsp_ai.symbols.occurrences import Span
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

TAG = re.compile(r"</?([^\W\d][\w.:-]*)")
_RECENT_EDITS = 3
_LIKE_HTML = ("svelte", "vue", "astro", "markdown", "htmldjango", "php")


def tags(context: EditContext) -> Iterator["Tag"]:
    for edit in reversed(context.edits[-_RECENT_EDITS:]):
        document = context.documents.get(edit.uri)
        if not document or edit.line >= len(document.lines) or "\n" in edit.before + edit.after:
            continue
        olds = TAG.findall(edit.before)
        news = list(TAG.finditer(document.line(edit.line)))
        changed = [(old, new) for old, new in zip(olds, news, strict=False) if old != new[1]]
        if len(olds) == len(news) and len(changed) == 1 and (file := _markup(context, document)):
            old, new = changed[0]
            start = file.offset(Point(edit.line, new.start(1)))
            yield Tag(edit, file, Span(start, start + len(new[1].encode())), old)


def _markup(context: EditContext, document: Document) -> SourceFile | None:
    if document.language not in _LIKE_HTML:
        return context.project.file(document)
    fits = document.size <= limits.PARSED_BYTES // 4
    return SourceFile(document, languages.named("html"), context.project.trees) if fits else None


class Tag(Refactoring):
    comes_first = True

    def __init__(self, edit: PastEdit, file: SourceFile, span: Span, old: str) -> None:
        self.edit = edit
        self.rule = "tag", edit.number
        self._file = file
        self._span = span
        self._old = old

    def places(self) -> Iterator[list[Place]]:
        """Its partner is found in the text as it was, where the two still match."""
        file = self._file
        start = self._span.start
        own = Span(start, start + len(self._old.encode()))
        if self._is_paired():
            return
        for match in file.matches(own, tree=file.tried(self._span, self._old)):
            pair = [*match.get("tag.open", ()), *match.get("tag.close", ())]
            if len(pair) == 2 and own in pair:
                other = pair[1] if pair[0] == own else pair[0]
                shift = self._span.size - own.size if other.start > start else 0
                other = Span(other.start + shift, other.end + shift)
                if file.text(other) == self._old:
                    yield [Place(file.document, file.replacement(other, file.text(self._span)), Certainty.SURE)]

    def _is_paired(self) -> bool:
        """Whether both tags have the new name. With one of the old name put back, it would find another's."""
        file = self._file
        new = re.escape(file.source[self._span.start : self._span.end])
        closers = len(re.findall(b"</" + new + rb"\s*>", file.source))
        openers = len(re.findall(b"<" + new + rb"(?![\w.:-])(?![^<>]*/>)", file.source))
        return openers == closers
