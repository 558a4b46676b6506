"""Choose the code from elsewhere that is most likely to help at the cursor. Runs off the event loop."""

import math
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from lsp_ai.base.masking import LABEL_REACH_LINES, blot, blot_private_keys
from lsp_ai.base.model_io import Snippet
from lsp_ai.context.crawl import is_source
from lsp_ai.context.history import PastEdit
from lsp_ai.context.lexical import CHUNK_LINES, NAME, terms_of
from lsp_ai.context.store import Store
from lsp_ai.predictor import matches
from lsp_ai.text import definitions
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.file_syntax import syntax_of
from lsp_ai.text.strings import to_lf

_QUERY_LINES_ABOVE = 8
_QUERY_LINES_BELOW = 3
_QUERY_TERMS = 24
_FADE = 0.7  # of a term's weight, for each line away from the cursor
_WINDOW_LINES = 7
_CHUNKS = 30
_SHORTEST_MATCH_BYTES = 6
_LONGEST_LINE_CHARS = 240
_LONGEST_SNIPPET_CHARS = 900
_OPEN_FILES = 8
_OPEN_FILE_LINES = 3000
_LARGEST_LIVE_CHARS = 1_000_000  # a larger open file is quoted only as it was indexed
_MOST_NAMESAKES = 3  # a name that is defined more often than this, like `get`, says nothing
_DEFINITION_LINES = 1  # above the cursor; the call being written starts there
_EDITED_PLACES = 6
_SAME_PLACE_LINES = 5
_OPEN_FAVOUR = 1.3
_EDITED_FAVOUR = 4.0


class _Region(NamedTuple):
    """Lines to look for a window in."""

    key: str
    rows: range
    favour: float


@dataclass
class Search:
    store: Store
    document: Document
    point: Point
    shown: range  # lines of the document that the prompt holds anyway
    others: Sequence[Document]  # open, most recently used first
    edits: Sequence[PastEdit]
    label: Callable[[str], str]  # a file's name in the prompt
    _lines: dict[str, list[str]] = field(default_factory=dict)
    _taken: dict[str, set[int]] = field(default_factory=dict)
    _weights: dict[str, float] = field(default_factory=dict)

    def snippets(self, sources: Collection[str], most: int) -> list[Snippet]:
        """Best first. Places with the same text, places with the same words, and definitions take turns."""
        small = (each for each in self.others if each.size <= _LARGEST_LIVE_CHARS)
        self.others = [each for each in small if is_source(Path(each.key).name, each.text)]
        self._taken[self.document.key] = set(self.shown)
        self._weights = self._query()
        regions = {"matches": self._chunks, "recent_edits": self._recent_edits, "open_files": self._open_files}
        streams = [
            self._same_text() if "matches" in sources else (),
            self._ranked([region for source, find in regions.items() if source in sources for region in find()]),
            self._definitions() if "definitions" in sources else (),
        ]
        found: dict[str, Snippet] = {}
        for turn in islice(zip_longest(*(filter(None, stream) for stream in streams)), most):
            for snippet in filter(None, turn):
                found.setdefault(" ".join(snippet.text.split()), snippet)
            if len(found) >= most:
                break
        return list(found.values())[:most]

    def _near(self) -> Iterator[tuple[int, str]]:
        """Lines around the cursor with their distance, nearest first."""
        document = self.document
        row = self.point.line
        yield 0, document.before(self.point, _LONGEST_LINE_CHARS).rpartition("\n")[2]
        for distance in range(1, _QUERY_LINES_ABOVE + 1):
            if row - distance >= 0:
                yield distance, document.lines[row - distance][:_LONGEST_LINE_CHARS]
            if distance <= _QUERY_LINES_BELOW and row + distance < len(document.lines):
                yield distance + 1, document.lines[row + distance][:_LONGEST_LINE_CHARS]

    def _query(self) -> dict[str, float]:
        nearness: dict[str, float] = {}
        for distance, line in self._near():
            for term in terms_of(line).split():
                nearness.setdefault(term, _FADE**distance)
        lexical = self.store.lexical
        weights = Counter(
            {t: w * math.log(1 + lexical.chunks / (1 + lexical.frequency(t))) for t, w in nearness.items()}
        )
        return dict(weights.most_common(_QUERY_TERMS))

    def lines_of(self, key: str) -> list[str]:
        if key not in self._lines:
            live = next((each for each in (self.document, *self.others) if each.key == key), None)
            text = to_lf(live.text) if live else self.store.lexical.text(key)
            self._lines[key] = blot_private_keys(text or "").split("\n")
        return self._lines[key]

    def quote(self, key: str, rows: range) -> Snippet | None:
        lines = self.lines_of(key)
        taken = self._taken.setdefault(key, set())
        rows = range(max(0, rows.start), min(len(lines), rows.stop))
        if taken.intersection(rows):
            return None
        taken.update(rows)
        return self._snippet(key, "\n".join(self._blotted(key, rows)))

    def quote_whole(self, key: str, rows: range) -> Iterator[Snippet | None]:
        """In as many snippets as it takes, each with its indentation."""
        lines = self._blotted(key, rows)
        self._taken.setdefault(key, set()).update(rows)
        for text in definitions.split("\n".join(lines), True, _LONGEST_SNIPPET_CHARS, 0):
            yield Snippet(self.label(key), text.strip("\n") + "\n", key)

    def _blotted(self, key: str, rows: range) -> list[str]:
        """With the lines above, where a secret's name may stand. A line that no snippet could hold is cut short."""
        top = max(0, rows.start - LABEL_REACH_LINES)
        lines = [line[: 2 * _LONGEST_SNIPPET_CHARS] for line in self.lines_of(key)[top : rows.stop]]
        return blot("\n".join(lines), syntax_of(key)).split("\n")[rows.start - top :]

    def _best_window(self, key: str, rows: range) -> tuple[float, range]:
        lines = self.lines_of(key)
        taken = self._taken.get(key, set())
        rows = range(max(0, rows.start), min(len(lines), rows.stop))
        terms = [self._weights.keys() & terms_of(lines[row][:_LONGEST_LINE_CHARS]).split() for row in rows]
        best = 0.0, range(0)
        for offset, row in enumerate(rows):
            # The window runs on past what matched, since what follows the likeness is what helps.
            window = range(row, row + _WINDOW_LINES)
            if terms[offset] and not taken.intersection(window):
                shared = set().union(*terms[offset : offset + _WINDOW_LINES - 2])
                best = max(best, (sum(self._weights[term] for term in shared), window), key=lambda each: each[0])
        return best

    def _ranked(self, regions: Sequence[_Region]) -> Iterator[Snippet | None]:
        """The best window of each region that shares a word with the lines near the cursor."""
        windows = [(*self._best_window(region.key, region.rows), region) for region in regions]
        for score, rows, region in sorted(windows, key=lambda window: -window[0] * window[2].favour):
            if score:
                yield self.quote(region.key, rows)

    def _same_text(self) -> Iterator[Snippet | None]:
        """Places where the very text before the cursor was written before, one for each way that it went on."""
        found = matches.find(self.document, self.point, self.store.shards, self.shown)
        seen = set()
        for match in sorted(found, key=lambda match: -match.length):
            if match.length >= _SHORTEST_MATCH_BYTES and match.continuation not in seen:
                seen.add(match.continuation)
                yield self.quote(match.key, range(match.line - 1, match.line + 3))

    def _chunks(self) -> list[_Region]:
        chunks = self.store.lexical.search(self._weights, _CHUNKS)
        return [_Region(key, range(row - 2, row + CHUNK_LINES + 2), 1.0) for key, row in chunks]

    def _open_files(self) -> list[_Region]:
        alike = [each for each in self.others if each.language == self.document.language][:_OPEN_FILES]
        return [_Region(each.key, range(_OPEN_FILE_LINES), _OPEN_FAVOUR) for each in alike]

    def _recent_edits(self) -> list[_Region]:
        keys = {each.uri: each.key for each in (self.document, *self.others)}
        places: list[tuple[str, int]] = []
        for edit in reversed(self.edits):
            if edit.uri in keys and all(
                uri != edit.uri or abs(line - edit.last_line) > _SAME_PLACE_LINES for uri, line in places
            ):
                places.append((edit.uri, edit.last_line))
        return [_Region(keys[uri], range(line - 3, line + 4), _EDITED_FAVOUR) for uri, line in places[:_EDITED_PLACES]]

    def _definitions(self) -> Iterator[Snippet | None]:
        here = self.document.key
        nearest = (line for distance, line in self._near() if distance <= _DEFINITION_LINES)
        for name in dict.fromkeys(name for line in nearest for name in reversed(NAME.findall(line))):
            places = self.store.lexical.definitions(name, _MOST_NAMESAKES + 1)
            if not 0 < len(places) <= _MOST_NAMESAKES:
                continue
            key, row = min(places, key=lambda place: place[0] != here)
            lines = self.lines_of(key)
            taken = self._taken.setdefault(key, set())
            if row not in taken and row < len(lines) and name in lines[row]:
                taken.add(row)
                yield self._snippet(key, blot(definitions.definition(lines, row), syntax_of(key)))

    def _snippet(self, key: str, text: str) -> Snippet | None:
        text = textwrap.dedent(text).strip("\n") if len(text) <= _LONGEST_SNIPPET_CHARS else ""
        return Snippet(self.label(key), text + "\n", key) if text.strip() else None
