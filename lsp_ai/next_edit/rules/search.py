"""Try the examples on the pages, and gather what their rules agree on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite, examples
from lsp_ai.next_edit.rules.learning import LearntRules
from lsp_ai.next_edit.rules.reasons import weighed
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

_CHANGES_IN_THE_FILE = 2
_MOST_EXAMPLES = 60
_SITES = 4  # for each rule, on each side of the cursor
_OTHER_FILES = 20
_OTHER_CHARS = 1_000_000


@dataclass
class Candidate:
    document: Document
    replacement: Replacement
    rules: set[object] = field(default_factory=set)
    reasons: list[tuple[str, dict[str, float]]] = field(default_factory=list)  # each rule's kind and evidence
    examples: list[Example] = field(default_factory=list)  # that gave them


def _trials(
    lessons: Sequence[LearntRules], pages: Sequence[SearchWindow]
) -> Iterator[tuple[LearntRules, SearchWindow, bool]]:
    """The newest change goes to every page, the one before to the first, and the rest only to its focus (True)."""
    by_change: dict[object, list[LearntRules]] = {}
    for lesson in lessons:
        by_change.setdefault(lesson.example.rewrite.pairs, []).append(lesson)
    for rank, times in enumerate(by_change.values()):
        if rank >= _CHANGES_IN_THE_FILE:
            yield times[0], pages[0], True
        else:
            for n in {0, len(times) - 1}:  # the last time that it was made, and the first
                yield from ((times[n], page, False) for page in (pages[:1] if rank else pages))


class Search:
    """It keeps the pages of the documents that have not changed, and what each example found there."""

    def __init__(self, most_sites: int = _SITES) -> None:
        self._most_sites = most_sites
        self._pages: dict[str, SearchWindow] = {}
        self._found: dict[tuple[Rewrite, SearchWindow, bool], list[EditLocation]] = {}
        self._lessons: dict[Rewrite, LearntRules] = {}

    def _page(self, document: Document, line: int | None, edits: Sequence[PastEdit]) -> SearchWindow:
        old = self._pages.get(document.uri)
        if old and old.document.lines is document.lines and (page := old if line is None else old.refocused(line)):
            page.document = document
            return page
        if line is None:
            line = next((edit.line for edit in reversed(edits) if edit.uri == document.uri), 0)
        return SearchWindow(document, min(line, len(document.lines) - 1), self._most_sites)

    def _lesson(self, example: Example) -> LearntRules:
        known = self._lessons.get(example.rewrite)
        return LearntRules(example, known.call, known.rules) if known else LearntRules.of(example)

    def candidates(
        self, document: Document, cursor: Point, others: Sequence[Document], edits: Sequence[PastEdit]
    ) -> list[Candidate]:
        """`others` are the open documents, most recently used first."""
        here = self._page(document, cursor.line, edits)
        room = _OTHER_CHARS
        pages = {document.uri: here}
        for each in others[:_OTHER_FILES]:
            if each.size <= room:
                room = room - each.size
                pages[each.uri] = self._page(each, None, edits)
        lessons = [self._lesson(each) for each in islice(examples(edits, pages), _MOST_EXAMPLES)]
        self._pages = pages
        self._lessons = {each.example.rewrite: each for each in lessons}
        earlier = self._found
        self._found = {}
        gathered = dict[object, Candidate]()
        for lesson, page, is_narrow in _trials(lessons, list(pages.values())):
            key = (lesson.example.rewrite, page, is_narrow)
            if key not in earlier:
                earlier[key] = list(lesson.sites(page.narrowed if is_narrow else page))
            found = self._found[key] = earlier[key]
            row = here.focus if page is here else None
            for site, replacement, evidence in weighed(found, page, row, lesson.example, lessons) if found else ():
                candidate = gathered.setdefault((page, replacement), Candidate(page.document, replacement))
                candidate.rules.add(site.rule)
                candidate.examples.append(lesson.example)
                candidate.reasons.append((site.kind, evidence | {"recalled": is_narrow}))
        return [each for each in gathered.values() if not any(why["another variable"] for _, why in each.reasons)]
