"""Try the examples on the windows, and gather what their rules agree on."""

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
_LOCATIONS = 4  # for each rule, on each side of the cursor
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
    learnt_rules: Sequence[LearntRules], windows: Sequence[SearchWindow]
) -> Iterator[tuple[LearntRules, SearchWindow, bool]]:
    """The newest change goes to every window, the one before to the first, and the rest only to its focus (True)."""
    by_change: dict[object, list[LearntRules]] = {}
    for learnt in learnt_rules:
        by_change.setdefault(learnt.example.rewrite.pairs, []).append(learnt)
    for rank, times in enumerate(by_change.values()):
        if rank >= _CHANGES_IN_THE_FILE:
            yield times[0], windows[0], True
        else:
            for n in {0, len(times) - 1}:  # the last time that it was made, and the first
                yield from ((times[n], window, False) for window in (windows[:1] if rank else windows))


class Search:
    """It keeps the windows of the documents that have not changed, and what each example found there."""

    def __init__(self, most_locations: int = _LOCATIONS) -> None:
        self._most_locations = most_locations
        self._windows: dict[str, SearchWindow] = {}
        self._found: dict[tuple[Rewrite, SearchWindow, bool], list[EditLocation]] = {}
        self._learnt_rules: dict[Rewrite, LearntRules] = {}

    def _window(self, document: Document, line: int | None, edits: Sequence[PastEdit]) -> SearchWindow:
        old = self._windows.get(document.uri)
        if old and old.document.lines is document.lines and (window := old if line is None else old.refocused(line)):
            window.document = document
            return window
        if line is None:
            line = next((edit.line for edit in reversed(edits) if edit.uri == document.uri), 0)
        return SearchWindow(document, min(line, len(document.lines) - 1), self._most_locations)

    def _learnt(self, example: Example) -> LearntRules:
        known = self._learnt_rules.get(example.rewrite)
        return LearntRules(example, known.call, known.rules) if known else LearntRules.of(example)

    def candidates(
        self, document: Document, cursor: Point, others: Sequence[Document], edits: Sequence[PastEdit]
    ) -> list[Candidate]:
        """`others` are the open documents, most recently used first."""
        here = self._window(document, cursor.line, edits)
        room = _OTHER_CHARS
        windows = {document.uri: here}
        for each in others[:_OTHER_FILES]:
            if each.size <= room:
                room = room - each.size
                windows[each.uri] = self._window(each, None, edits)
        learnt_rules = [self._learnt(each) for each in islice(examples(edits, windows), _MOST_EXAMPLES)]
        self._windows = windows
        self._learnt_rules = {each.example.rewrite: each for each in learnt_rules}
        earlier = self._found
        self._found = {}
        gathered = dict[object, Candidate]()
        for learnt, window, is_narrow in _trials(learnt_rules, list(windows.values())):
            key = (learnt.example.rewrite, window, is_narrow)
            if key not in earlier:
                earlier[key] = list(learnt.locations(window.narrowed if is_narrow else window))
            found = self._found[key] = earlier[key]
            row = here.focus if window is here else None
            for location, replacement, evidence in (
                weighed(found, window, row, learnt.example, learnt_rules) if found else ()
            ):
                candidate = gathered.setdefault((window, replacement), Candidate(window.document, replacement))
                candidate.rules.add(location.rule)
                candidate.examples.append(learnt.example)
                candidate.reasons.append((location.kind, evidence | {"recalled": is_narrow}))
        return [each for each in gathered.values() if not any(why["another variable"] for _, why in each.reasons)]
