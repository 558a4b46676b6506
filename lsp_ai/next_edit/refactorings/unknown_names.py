"""Mend a name that means nothing where it stands: a slip, a missing `self`, or a variable that came with a paste."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from lsp_ai.next_edit.refactorings import swaps
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.next_edit.refactorings.written import Stranger, is_being_typed
from lsp_ai.symbols.files import Occurrence
from lsp_ai.symbols.occurrences import MODULE, Role, Span
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.spellings import parts_of

_SHORTEST_TYPO = 4
_SHORTEST_MISCOUNT = 6  # in a shorter word, a letter more or less is often meant
_NEAR_LINES = 200
_LEAST_LIKENESS = 0.5
_CLEAR_LEAD = 0.15
_RECEIVERS = ("self", "cls", "this")


class UnknownName(Refactoring):
    def __init__(self, context: EditContext, stranger: Stranger) -> None:
        self.edit = stranger.edit
        self._context = context
        self._uses = stranger.uses
        self._use = stranger.uses[0]
        self.rule = "unknown name", self._use.text, stranger.edit.number

    def places(self) -> Iterator[list[Place]]:
        file = self._use.file
        meant = self._counterpart() if self.edit.is_paste else self._own_member() or self._correction()
        if meant:
            text = f"{self._use.text}: {meant}"
            replacements = (file.replacement(use.span, text if use.has("shorthand") else meant) for use in self._uses)
            yield [Place(file.document, each, Certainty.SURE) for each in replacements]

    def _is_known(self, word: str) -> bool:
        name = self._context.owners.name(word, self._use.file)
        return name.bindings(self._use.file).visible_at(self._use) is not None

    def _own_member(self) -> str | None:
        """A member of the method's own type, written without its receiver."""
        use = self._use
        file = use.file
        function = next((each for each in use.syntax.scopes if each.kind == "function"), None)
        if not (function and use.enclosing_class and file.language.receiver) or is_being_typed(self._context, use):
            return None
        owners = self._context.owners
        own_type = owners.of(use)
        members = (each for each in file.occurrences(use.text) if each.declares_a_member)
        if not isinstance(own_type, Occurrence) or not any(
            each.is_called == use.is_called and owners.of(each) is own_type for each in members
        ):
            return None
        has_receiver = any(map(function.span.holds, file.spans_of(file.language.receiver)))
        return f"{file.language.receiver}.{use.text}" if has_receiver else None

    def _correction(self) -> str | None:
        use = self._use
        file = use.file
        typed = use.text
        if len(typed) < _SHORTEST_TYPO or len(file.spans_of(typed)) > 1 or is_being_typed(self._context, use):
            return None
        line = use.point.line
        near = set(map(file.text, file.words(file.lines(max(0, line - _NEAR_LINES), line + _NEAR_LINES))))
        given = file.language.keywords | file.language.builtins
        alike = process.extract(typed, [*(near | given)], scorer=OSA.distance, score_cutoff=1, limit=None)
        meant = [word for word, _, _ in alike if _is_a_slip(typed, word) and (word in given or self._is_known(word))]
        is_used_elsewhere = (
            any(each is not file for each in self._context.owners.name(typed, file).files) if meant else True
        )
        return meant[0] if len(meant) == 1 and not is_used_elsewhere else None

    def _counterpart(self) -> str | None:
        """The variable here that it most likely stands for."""
        use = self._use
        if use.is_called or use.text[0].isupper() or not self._was_a_variable():
            return None
        for edit in reversed(self._context.edits):
            for swap in swaps.swaps_of(edit) if edit.number > self.edit.number else ():
                if swap.old == use.text and self._is_known(swap.new):
                    return swap.new
        choices = [word for word in self._variables() if word not in _words(self.edit.after) or word in self._kept]
        if len(self._variables()) == 1:
            return next(iter(choices), None)
        likenesses = [(_likeness(use.text, word), word) for word in choices]
        (best, word), (second, _) = sorted([*likenesses, (0.0, ""), (0.0, "")], reverse=True)[:2]
        return word if best >= _LEAST_LIKENESS and best - second >= _CLEAR_LEAD else None

    @property
    def _kept(self) -> set[str]:
        """The words of the lines that the paste has only joined."""
        return _words(self.edit.before)

    def _was_a_variable(self) -> bool:
        """Where it was copied from. If that is not open, only a language of imports shows that it is no library's."""
        use = self._use
        project = self._context.project
        files = filter(None, map(project.file, project.open_like(use.file.document)))
        found = (each for file in files for each in file.occurrences(use.text))
        if any(each.role is Role.VARIABLE and each.syntax.home not in (None, MODULE) for each in found):
            return True
        is_an_owner = use.file.source.startswith((b".", b"::"), use.span.end)
        return use.file.language.reach == "imports" and use.text.islower() and not is_an_owner

    def _variables(self) -> list[str]:
        """Those of its function that it could mean."""
        use = self._use
        function = next((each for each in use.syntax.scopes if each.kind in ("function", "closed")), None)
        found = map(use.file.at, use.file.words(Span(function.span.start, use.span.start))) if function else ()
        declared = (each.text for each in found if _declares_a_variable(each) and each.text not in _RECEIVERS)
        return list(filter(self._is_known, dict.fromkeys(declared)))


def _declares_a_variable(occurrence: Occurrence) -> bool:
    return occurrence.role is Role.VARIABLE and occurrence.syntax.declares not in (None, "outer", "import")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_a_slip(typed: str, word: str) -> bool:
    """Two letters that have changed places, or one too many or too few inside a long word."""
    if typed == word or not all(char.isalpha() for char in set(typed) ^ set(word)):
        return False
    if len(typed) == len(word):
        return sorted(typed) == sorted(word)
    return min(len(typed), len(word)) >= _SHORTEST_MISCOUNT - 1 and typed[0] == word[0] and typed[-1] == word[-1]


def _likeness(one: str, other: str) -> float:
    ones = set(parts_of(one))
    others = set(parts_of(other))
    shared = len(ones & others) / max(1, min(len(ones), len(others)))
    return max(shared * 0.9, fuzz.ratio(one.lower(), other.lower()) / 100)
