"""Renames in the Lisps, whose brackets show their scopes with no grammar."""

import re
from collections.abc import Iterator

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import LISPS

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|;.*|\\.|(?P<symbol>[^\s()\[\]{}",;`~@^\\]+)""")
_DEFINES = re.compile(r"\(def\S* +\(?$")
_BINDS = re.compile(
    r"(?:\((?:def\S* +\S+|fn|lambda)(?:\s+\"[^\"]*\")?\s+[\[(]|\(define +\(\S+ )[^\[\]()]*\Z"  # a parameter
    r"|\((?:\w+-)?(?:let\*?|loop|for|doseq) +[\[(][\[(]?\Z"  # the first of a `let`
)
_REACH_LINES = 2000


def lisp_renames(context: EditContext) -> Iterator["LispRename"]:
    """Only the newest."""
    for edit in reversed(context.edits):
        document = context.documents.get(edit.uri)
        if not document or document.language not in LISPS or edit.line >= len(document.lines) or "\n" in edit.after:
            continue
        olds = _symbols(edit.before)
        news = _symbols(document.line(edit.line))
        changed = [(old[0], new) for old, new in zip(olds, news, strict=False) if old[0] != new[0]]
        if len(olds) == len(news) and changed:
            old, new = changed[0]
            rename = LispRename(edit, document, Point(edit.line, new.start()), old, new[0])
            if rename.is_global or rename.is_local:
                yield rename
                return


def _symbols(text: str) -> list[re.Match[str]]:
    return [match for match in _TOKEN.finditer(text) if match["symbol"]]


class LispRename(Refactoring):
    comes_first = True

    def __init__(self, edit: PastEdit, document: Document, point: Point, old: str, new: str) -> None:
        self.edit = edit
        self.rule = "rename", old, new, edit.number
        self._document = document
        self._old = old
        self._new = new
        rows = range(max(0, point.line - _REACH_LINES), min(len(document.lines), point.line + _REACH_LINES))
        self._starts = [*(row for row in rows if document.lines[row].startswith("(")), rows.stop]
        self._top = max((row for row in self._starts if row <= point.line), default=point.line)
        head = document.between(Point(self._top, 0), point)
        self.is_global = bool(_DEFINES.fullmatch(head))
        self.is_local = bool(_BINDS.search(head))

    def places(self) -> Iterator[list[Place]]:
        forms = zip(self._starts, self._starts[1:], strict=False)
        yield [place for form in forms if self.is_global or form[0] == self._top for place in self._in_form(*form)]

    def _in_form(self, first: int, stop: int) -> list[Place]:
        """A top-level form that may bind the name itself is left alone."""
        start = Point(first, 0)
        text = "\n".join(map(self._document.line, range(first, stop)))
        uses = [match.start() for match in _symbols(text) if match[0] == self._old]
        may_bind_it = any(_BINDS.search(text, 0, at) or _is_in_a_vector(text[:at]) for at in uses)
        certainty = Certainty.UNSURE if may_bind_it else Certainty.SURE
        places = (start.after(text[:at]) for at in uses)
        return [Place(self._document, Replacement(each, self._old, self._new), certainty) for each in places]


def _is_in_a_vector(head: str) -> bool:
    """At the start of a line of one, as the later names of a `let` are."""
    starts_a_line = not head.rpartition("\n")[2].strip(" ([")
    is_directly_inside = head.count("[") > head.count("]") or head.rstrip().endswith("(")
    return starts_a_line and is_directly_inside and bool(re.search(r"\((?:\w+-)?(?:let\*?|loop) ", head))
