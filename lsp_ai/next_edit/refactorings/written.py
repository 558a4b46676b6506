"""The names that the user has just written, and which of them mean nothing there."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lsp_ai.base.files import file_of
from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings.base import EditContext
from lsp_ai.symbols.files import Occurrence
from lsp_ai.symbols.names import Unknown, wildcards
from lsp_ai.symbols.occurrences import Role

_RECENT_EDITS = 4
_MOST_NAMES = 40  # of one edit
_WORD = re.compile(r"\w+")


class Stranger(NamedTuple):
    edit: PastEdit
    uses: list[Occurrence]


def strangers(context: EditContext) -> Iterator[Stranger]:
    """The newest first. A file that imports all of some module has none that we can be sure of."""
    is_a_cell = file_of(context.document.key) != Path(context.document.key)
    if is_a_cell:  # its names may come from any other
        return
    seen = set[tuple[str, str]]()
    for edit in reversed(context.edits[-_RECENT_EDITS:]):
        file = context.file_of(edit)
        if not file or edit.uri != context.document.uri:
            continue
        written = set(_WORD.findall(edit.after)).difference(_WORD.findall(edit.before))
        written -= file.language.builtins | file.language.keywords
        by_name: dict[str, list[Occurrence]] = {}
        for word in file.words(file.lines(edit.line, edit.last_line)):
            text = file.text(word)
            if text in written and (text in by_name or len(by_name) < _MOST_NAMES):
                by_name.setdefault(text, []).append(file.at(word))
        for text, occurrences in by_name.items():
            uses = [each for each in occurrences if _is_unknown(context, each)]
            if uses and (file.key, text) not in seen and not wildcards(file):
                seen.add((file.key, text))
                yield Stranger(edit, uses)


def _is_unknown(context: EditContext, use: Occurrence) -> bool:
    if use.role is not Role.VARIABLE or use.syntax.declares or use.syntax.is_broken or use.has("comment"):
        return False
    if _is_declared_around(use):
        return False
    name = context.owners.name(use.text, use.file)
    return not name.bindings(use.file).declaration_of(use) and name.definition(use) is Unknown.UNDECLARED


def _is_declared_around(use: Occurrence) -> bool:
    """A quick test that spares most names a look at all of their uses. It starts in the use's own function."""
    scopes = use.syntax.scopes
    function = next(each for each in scopes if each.kind != "block")
    spans = sorted(use.file.spans_of(use.text), key=lambda span: not function.span.holds(span))
    found = map(use.file.at, spans)
    return any(each.syntax.home in scopes and not each.declares_a_member for each in found)


def is_being_typed(context: EditContext, use: Occurrence) -> bool:
    line, column = use.point
    return context.cursor.line == line and column < context.cursor.column <= column + len(use.text)
