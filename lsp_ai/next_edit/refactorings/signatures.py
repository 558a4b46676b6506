"""A function's parameters have changed: bring its docstring, its callers and its overrides along."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings import docstrings
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring, Subject
from lsp_ai.next_edit.refactorings.functions import callers_of
from lsp_ai.next_edit.rules import calls
from lsp_ai.next_edit.rules.examples import rewrites
from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.occurrences import Role, Scope, Span
from lsp_ai.symbols.references import Certainty, References
from lsp_ai.text.edits import Replacement
from lsp_ai.text.tokens import by_words

_MOST_SIGNATURES = 2


def signatures(context: EditContext) -> list["Signature"]:
    """Of each function, only the last change counts."""
    found: dict[Occurrence, Signature] = {}
    for each in islice(_changes(context), _MOST_SIGNATURES + 2):
        found.setdefault(each.callers.declaration, each)
    originals = [each for each in found.values() if not any(each.follows(other) for other in found.values())]
    return originals[:_MOST_SIGNATURES]


def _changes(context: EditContext) -> Iterator["Signature"]:
    for edit in reversed(context.edits):
        document = context.documents.get(edit.uri)
        for row, rewrite in rewrites(edit.before, edit.after) if document else ():
            change = document and calls.change_at(document, edit.line + row, rewrite)
            file = context.file_of(edit) if change and change.is_definition else None
            if not (change and file):
                continue
            start = file.offset(change.bracket)
            function = file.at(Span(start, start + 1)).syntax.scopes[0]
            if callers := callers_of(context, file, function):
                yield Signature(context, edit, change, file, function, callers)


class Signature(Refactoring):
    def __init__(
        self,
        context: EditContext,
        edit: PastEdit,
        change: calls.Change,
        file: SourceFile,
        function: Scope,
        callers: References,
    ) -> None:
        self.edit = edit
        self.rule = "signature", change.name, edit.number
        self.subject = Subject(callers.declaration, callers.name.text)
        self.callers = callers
        self.change = change
        self._context = context
        self._file = file
        self._function = function

    def follows(self, other: "Signature") -> bool:
        """Whether it is an override, changed to match."""
        declaration = self.callers.declaration
        is_later = self.edit.number > other.edit.number and declaration.text == other.callers.name.text
        return is_later and other.callers.certainty(declaration) is Certainty.SURE

    def places(self) -> Iterator[list[Place]]:
        yield [Place(self._file.document, each, Certainty.SURE) for each in self._docstring() if each]
        if not self.change.concerns_callers():
            return
        for file in self.callers.files():
            if self._context.closed_after.get(file.key, 0) < self.edit.number:
                found = map(self._place, file.occurrences(self.callers.name.text))
                yield [each for each in found if each]

    def _docstring(self) -> Iterator[Replacement | None]:
        language = self._file.document.language
        olds = [calls.parameter_name(each, language) for each in self.change.old]
        news = [
            olds[each] if isinstance(each, int) else calls.parameter_name(each, language) for each in self.change.new
        ]
        if set(olds) == set(news):
            return
        entries = {name: docstrings.entries_of(self._file, self._function, name) for name in {*olds, *news} if name}
        for name in olds:
            if name not in news:
                yield from map(docstrings.removal, entries.get(name, ()))
        for index, (name, written) in enumerate(zip(news, self.change.new, strict=True)):
            if isinstance(written, int) or not name or entries[name]:
                continue
            annotation = written.partition("=")[0].partition(":")[2].strip()
            before = [entries[each][0] for each in news[:index] if entries.get(each)]
            after = [entries[each][0] for each in news[index:] if entries.get(each)]
            if before or after:
                yield docstrings.addition(before[-1] if before else after[0], name, annotation, is_after=bool(before))

    @cached_property
    def _is_overloaded(self) -> bool:
        declaration = self.callers.declaration
        if not self._file.language.has_overloads:
            return False
        own = self._function.name
        return any(
            each.is_called and each.span != own and each.enclosing_class == self._file.at(own).enclosing_class
            for each in self._file.occurrences(declaration.text)
            if own and (each.syntax.declares or each.has("function")) and not each.has("prototype")
        )

    def _place(self, use: Occurrence) -> Place | None:
        file = use.file
        is_code = use.role in (Role.VARIABLE, Role.MEMBER)
        is_its_own = file is self._file and use.span == self._function.name
        if not is_code or is_its_own or use.has("class") or not file.source.startswith(b"(", use.span.end):
            return None
        is_definition = bool(use.syntax.declares) or use.has("function")
        replacement = calls.carried_to(
            self.change, file.document, use.point.after(use.text), is_definition=is_definition
        )
        if not replacement:
            return None
        lines = range(use.point.line, replacement.old_end.line + 1)
        if self._was_done(use, lines):
            return None
        certainty = self.callers.certainty(use)
        owner = self.callers.owner
        passes_its_receiver = self.change.has_receiver and owner and use.related_text("owner") in (owner.text, "Self")
        if self._is_overloaded or passes_its_receiver:
            certainty = min(certainty, Certainty.UNSURE)
            return Place(file.document, by_words(replacement), certainty)
        return Place(file.document, by_words(replacement), certainty, use.point)

    def _was_done(self, use: Occurrence, lines: range) -> bool:
        """A call does not show whether its arguments have been moved already, but the history does."""
        document = use.file.document
        if self._context.was_edited(document, lines, since=self.edit):
            return True
        earlier = (each for each in self._context.edits if each.uri == document.uri and not each.is_new_code)
        return any(each.line in lines and each.before.count(",") != each.after.count(",") for each in earlier)
