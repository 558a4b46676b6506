"""A declaration has a new name: give it to every use, and to nothing else."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings import docstrings, swaps
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring, Subject
from lsp_ai.next_edit.refactorings.functions import callers_of
from lsp_ai.next_edit.rules.examples import rewrites
from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.names import Name
from lsp_ai.symbols.occurrences import Role, Span
from lsp_ai.symbols.references import Certainty, References
from lsp_ai.text.edits import Replacement

_MOST_SWAPS = 4  # different ones, the newest first


class _Done(NamedTuple):
    occurrence: Occurrence
    edit: PastEdit
    is_plain: bool


class Respelling:
    """Every place where the user has put one word for another. It may hold several renames, or none."""

    def __init__(self, context: EditContext, words: tuple[str, str], done: list[_Done]) -> None:
        """`done` is the newest first."""
        self.words = words
        self.done = done
        self.context = context
        newest = done[0].occurrence
        self.new = newest.text
        self.old = self.new.replace(words[1], words[0], 1)
        self.name = Name(context.project, self.old, newest.file, [each.occurrence for each in done])
        self.new_name = context.owners.name(self.new, newest.file)

    @cached_property
    def declarations(self) -> list[References]:
        """One for each thing whose declaration was changed, the first to be changed first."""
        found: list[References] = []
        for each in reversed(self.done):
            occurrence = each.occurrence
            if not occurrence.syntax.declares or occurrence.syntax.is_broken:
                continue
            if any(other.certainty(occurrence) is Certainty.SURE for other in found if not _is_of_an_import(other)):
                continue
            found.append(References(self.name, self.context.owners, occurrence))
        return found

    @cached_property
    def renames(self) -> list["Rename"]:
        found = (Rename(self, each) for each in reversed(self.declarations))
        return [each for each in found if each.is_plain]


def _is_of_an_import(references: References) -> bool:
    return references.declaration.syntax.declares == "import"


def respellings(context: EditContext) -> list[Respelling]:
    by_words: dict[tuple[str, str], list[_Done]] = {}
    for edit in reversed(context.edits):
        for swap in swaps.swaps_of(edit):
            words = swap.old, swap.new
            if words not in by_words and len(by_words) == _MOST_SWAPS:
                continue
            done = by_words.setdefault(words, [])
            file = context.file_of(edit)
            occurrence = file and swaps.located(swap, edit, file)
            if occurrence and all(each.occurrence is not occurrence for each in done):
                done.append(_Done(occurrence, edit, swap.is_plain))
    return [Respelling(context, words, done) for words, done in by_words.items() if done]


class Rename(Refactoring):
    comes_first = True

    def __init__(self, respelling: Respelling, references: References) -> None:
        self._respelling = respelling
        self._references = references
        self._declaration = references.declaration
        self._name = references.name
        self._new_name = respelling.new_name.around(self._declaration)
        self._first = next(each for each in respelling.done if each.occurrence is self._declaration)
        self.rule = "rename", respelling.old, respelling.new, self._first.edit.number
        self.edit = respelling.done[0].edit
        self.subject = Subject(self._declaration, respelling.old)

    @cached_property
    def _namesakes(self) -> list[Occurrence]:
        """The declarations of its scope that still have the old name."""
        declaration = self._declaration
        olds = [
            each for each in declaration.file.occurrences(self._name.text, self._name.within) if each.syntax.declares
        ]
        if declaration.file.language.has_separate_methods:
            olds = [each for each in olds if each.is_called == declaration.is_called]
        if declaration.declares_a_member:
            owners = self._respelling.context.owners
            olds = [each for each in olds if declaration.has("prototype") or not each.has("prototype")]
            return [each for each in olds if each.declares_a_member and owners.of(each) is self._references.owner]
        beside = self._name.bindings(declaration.file).beside(declaration)
        return [each for each in olds if each in beside and not each.has("prototype")]

    @cached_property
    def _copy(self) -> range | None:
        """The lines of new code that hold the declaration, if the code that it was copied from has it too."""
        context = self._respelling.context
        declaration = self._declaration
        for edit in reversed(context.edits):
            is_earlier = edit.number < self._first.edit.number and edit.uri == declaration.file.document.uri
            if is_earlier and edit.is_new_code:
                lines = edit.written_lines
                if declaration.point.line in lines and any(each.point.line not in lines for each in self._namesakes):
                    return lines
        return None

    @property
    def is_plain(self) -> bool:
        """Rather than a second variable split off the first, or one that is put for another."""
        declaration = self._declaration
        if declaration.declares_a_member and not self._references.owner:
            return False
        if not self._first.is_plain or any(map(self._is_written_since, self._namesakes)):
            return False
        existing = self._new_name.bindings(declaration.file).declaration_of(declaration)
        if existing and existing not in self._respelling.name.renamed and existing.span < declaration.span:
            return False
        if self._copy:
            return True
        if declaration.is_called:
            is_one_function = len(self._namesakes) <= int(declaration.has("prototype"))
            return is_one_function or declaration.file.language.repeats_definitions
        if declaration.syntax.declares in ("outer", "parameter"):  # a second one is a copy that is getting its own name
            return not any(each.syntax.declares == declaration.syntax.declares for each in self._namesakes)
        is_its_own = declaration.file.language.redeclares
        return is_its_own or all(each.span > declaration.span and not each.is_called for each in self._namesakes)

    def _is_written_since(self, occurrence: Occurrence) -> bool:
        """Whoever writes the old name after the rename has a new use for it."""
        edit = self._lines_written_since.get((occurrence.file.document.uri, occurrence.point.line))
        return edit is not None and (bool(occurrence.syntax.declares) or not edit.is_paste)

    @cached_property
    def _lines_written_since(self) -> dict[tuple[str, int], PastEdit]:
        word = re.compile(rf"\b{self._respelling.words[0]}\b")
        later = (each for each in self._respelling.context.edits if each.number > self._first.edit.number)
        return {
            (edit.uri, edit.line + row + offset): edit
            for edit in later
            for row, rewrite in rewrites(edit.before, edit.after)
            if len(word.findall(rewrite.after)) > len(word.findall(rewrite.before))
            for offset in range(len(rewrite.new_lines))
        }

    def places(self) -> Iterator[list[Place]]:
        if self._copy:
            yield [
                each for each in self._places_in(self._declaration.file) if each.replacement.start.line in self._copy
            ]
            return
        for file in self._references.files():
            yield self._places_in(file)
        if self._declaration.syntax.declares == "parameter" and self._declaration.file.language.has_named_arguments:
            yield from self._named_arguments()

    def _places_in(self, file: SourceFile) -> list[Place]:
        documented = docstrings.entries(self._declaration, self._name.text) if file is self._declaration.file else []
        found = []
        for each in dict.fromkeys([*documented, *file.occurrences(self._name.text, self._name.within)]):
            certainty = Certainty.SURE if each in documented else self._references.certainty(each)
            if certainty > Certainty.UNSURE and (self._is_written_since(each) or self._would_mean_another(each)):
                certainty = Certainty.UNSURE
            if certainty or each.role in (Role.VARIABLE, Role.MEMBER):
                found.append(Place(file.document, self._replacement(each), certainty, each.point))
        return found

    def _would_mean_another(self, use: Occurrence) -> bool:
        """Whether something there has the new name already."""
        if use.role is not Role.VARIABLE or (use.has("shorthand") and self._declaration.declares_a_member):
            return False
        there = self._new_name.bindings(use.file).visible_at(use)
        if there is None or there in self._respelling.name.renamed:
            return False
        scopes = use.syntax.scopes
        own = self._declaration.syntax.home if use.file is self._declaration.file else scopes[-1]
        if own not in scopes or there.syntax.home not in scopes:
            return False
        if there.syntax.home == own and use.file is self._declaration.file:
            return use.file.language.redeclares and there.span > self._declaration.span
        return scopes.index(there.syntax.home) <= scopes.index(own) and not there.has("import")

    def _replacement(self, use: Occurrence) -> Replacement:
        old = self._respelling.old
        new = self._respelling.new
        if not use.has("shorthand"):
            return use.file.replacement(use.span, new)
        start, end = use.span
        if use.file.source.startswith(b":", end):  # it is written `title:`
            return use.file.replacement(Span(start, end + 1), f"{old}: {new}")
        return use.file.replacement(
            use.span, f"{new}: {old}" if self._declaration.declares_a_member else f"{old}: {new}"
        )

    def _named_arguments(self) -> Iterator[list[Place]]:
        declaration = self._declaration
        callers = callers_of(self._respelling.context, declaration.file, declaration.syntax.scopes[0])
        if not callers:
            return
        for file in callers.files():
            found = []
            for each in file.occurrences(self._respelling.old):
                callee = file.words(each.syntax.related["callee"])[-1:] if each.role is Role.KEYWORD else []
                if callee and file.text(callee[0]) == callers.name.text:
                    certainty = callers.certainty(file.at(callee[0]))
                    found.append(Place(file.document, self._replacement(each), certainty))
            yield found
