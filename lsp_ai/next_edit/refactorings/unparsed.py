"""Renames in code that we cannot parse. They go by indentation and signs, and leave all that is in doubt."""

import re
from collections.abc import Iterator

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings import swaps
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.next_edit.rules.likeness import is_prose
from lsp_ai.next_edit.rules.names import KEYWORDS, is_declaration, sides_of
from lsp_ai.next_edit.rules.search_window import REACH_LINES, SearchWindow
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.documents import Document
from lsp_ai.text.languages import COMMENT_SIGNS, LISPS

_MOST_USES = 1000
_DATA = ("yaml", "toml", "jsonc", "scss", "sql", "make", "dockerfile")
_MARKUP = ("svelte", "vue", "astro")
_INTERPOLATION = re.compile(r"(?:[$#]\{[^{}]*|\$|\\\([^()]*)$")
_NAMES_A_KEY = re.compile(r"\s*(?::(?!:)|=(?![=>]))")
_OPENS_AN_OBJECT = re.compile(r"(?:[(=,:]\s*|return )\{[^{}()]*$")


def unparsed_renames(context: EditContext) -> Iterator["UnparsedRename"]:
    """Only the newest."""
    for edit in reversed(context.edits):
        document = context.documents.get(edit.uri)
        if not document or document.language not in COMMENT_SIGNS or document.language in LISPS + _DATA:
            continue
        file = context.project.file(document)
        for swap in swaps.swaps_of(edit):
            parsed = file and swaps.located(swap, edit, file)
            if file and not (parsed and parsed.syntax.is_broken):
                continue
            line = edit.line + swap.row
            if line >= len(document.lines) or not swap.is_plain or not KEYWORDS.isdisjoint((swap.old, swap.new)):
                continue
            found = re.search(rf"\b{swap.new}\b", document.line(line))
            if found and _declares(found.string[: found.start()], found.string[found.end() :]):
                yield UnparsedRename(edit, document, line, swap)
                return


def _declares(head: str, tail: str) -> bool:
    is_argument = head.rstrip().endswith(("(", ",")) and tail.lstrip().startswith("=")
    return is_declaration(head, tail) and not (is_argument or head.endswith(".") or is_prose(head, head + tail))


class UnparsedRename(Refactoring):
    comes_first = True

    def __init__(self, edit: PastEdit, document: Document, line: int, swap: swaps.Swap) -> None:
        self.edit = edit
        self.rule = "rename", swap.old, swap.new, edit.number
        self.words = swap.old, swap.new
        self._window = SearchWindow(document, line, _MOST_USES)
        self._row = line - self._window.top
        scope = self._window.scope(self._row)
        self._is_a_function = bool(re.search(rf"\b{swap.new}\(", document.line(line)))
        self._scope = None if self._is_a_function else scope
        self.is_cut_short = not self._scope and len(document.lines) > REACH_LINES

    def places(self) -> Iterator[list[Place]]:
        window = self._window
        old, new = self.words
        starts = [at for at in sorted(window.find(old)) if not self._scope or window.row(at) in self._scope]
        declared = [window.row(at) for at in starts if self._is_declared_at(at)]
        if any(window.scope(row) == self._scope and (row < self._row or self._is_a_twin(row)) for row in declared):
            return
        hidden = [scope for row in declared if (scope := window.scope(row)) and scope != self._scope]
        seen = (at for at in starts if not any(window.row(at) in scope for scope in hidden))
        yield [Place(window.document, window.replacement(at, at + len(old), new), self._certainty(at)) for at in seen]

    def _is_a_twin(self, row: int) -> bool:
        """The user has duplicated a declaration, and renamed the upper one."""
        return self._window.document.line(self._window.top + row).strip() == self.edit.before.strip()

    def _is_declared_at(self, start: int) -> bool:
        head, tail = sides_of(self._window, start, start + len(self.words[0]))
        return _declares(head, tail) and not tail.startswith(('="', "={"))

    def _certainty(self, start: int) -> Certainty:
        window = self._window
        head, tail = sides_of(window, start, start + len(self.words[0]))
        if head.endswith((".", "->", "::")) and not head.endswith(".."):
            return Certainty.UNSURE if self._is_a_function else Certainty.OTHER
        is_listed = head.rstrip()[-1:] in ("(", ",", "{") or (not head.strip() and tail.rstrip().endswith(","))
        if is_listed and _NAMES_A_KEY.match(tail):
            return Certainty.OTHER
        if self._is_in_markup(start):
            if head.count("{") <= head.count("}"):
                return Certainty.UNSURE if is_prose(head, "") and window.document.language == "vue" else Certainty.OTHER
            is_an_attribute = head.endswith(" {") and tail.startswith("}") and head.rfind("<") > head.rfind(">")
            return Certainty.UNSURE if is_an_attribute else Certainty.SURE
        if is_prose(head, head + tail):
            return Certainty.SURE if _INTERPOLATION.search(head) else Certainty.OTHER
        is_alone = (is_listed or not head.strip()) and tail.lstrip()[:1] in (",", "}")
        may_be_shorthand = is_alone and (_OPENS_AN_OBJECT.search(head) or not head.strip())
        return Certainty.UNSURE if may_be_shorthand else Certainty.SURE

    def _is_in_markup(self, start: int) -> bool:
        text = self._window.text
        is_in_a_script = text.rfind("<script", 0, start) > text.rfind("</script", 0, start)
        return self._window.document.language in _MARKUP and not is_in_a_script
