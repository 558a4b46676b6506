"""Each place in the lines around the cursor votes for the word that stands there.

A place is known by its zone, which tells how near or how recent it is, and by which of the words before it are those
before the cursor. Votes are counted in several ways, and the network makes a probability of the counts.
"""

import itertools
from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsp_ai.predictor.lexicon import LINE_END, UNKNOWN, Lexicon, head_of, part_starts
from lsp_ai.predictor.recent import RecentKeys
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import trailing_word

NEAR_LINES = 600  # on each side of the cursor, read as they are now and not as they were indexed

_NEAR_TOKENS = 6000
_CONTEXT_TOKENS = 10
_TOLD_APART = 6  # of those, the nearest
_TYPED_CHARS = 400
_MOST_WORDS = 5
_MOST_BY_PART = 3
_BACK = np.arange(1, _CONTEXT_TOKENS + 1)[:, None]
_BITS = 1 << np.arange(_CONTEXT_TOKENS)
_ALL_SAME = 1 << _TOLD_APART
_FITS_AFTER = 2 * _ALL_SAME  # the place goes on as the cursor's line does
_PATTERNS = 2 * _FITS_AFTER
_PATTERN_OF_BITS = np.arange(1 << _CONTEXT_TOKENS) % _ALL_SAME
_PATTERN_OF_BITS[-1] += _ALL_SAME

Counts = NDArray[np.float32]
Places = NDArray[np.intp]


class _Zone(NamedTuple):
    above: float = 0
    below: float = 0
    written: float = 0
    removed: float = 0


# In the order of the text that is searched.
_REMOVED_LINES = (slice(None, -4), slice(-4, -1), slice(-1, None))
_WRITTEN_LINES = (slice(None, -8), slice(-8, -2), slice(-2, None))
_RECENCY = (0.1, 0.4, 1.0)
_EDGES_TOKENS = (-800, -250, -80, -25, 0, 25, 80, 250, 800)  # from the cursor
_NEARNESS = (0.01, 0.05, 0.2, 0.5, 1.0)
_ZONES = [
    *(_Zone(removed=each) for each in _RECENCY),
    *(_Zone(written=each) for each in _RECENCY),
    *(_Zone(above=each) for each in _NEARNESS),
    *(_Zone(below=each) for each in reversed(_NEARNESS)),
]
_CLOSE_TOKENS = 80  # a place this near votes even if no word before it is the same


def _votes(zone: _Zone) -> dict[str, NDArray[Any] | float]:
    """For each way of counting, the vote of a place in the zone, by its pattern."""
    patterns = np.arange(_PATTERNS)
    same = patterns[:, None] & _BITS[:_TOLD_APART] > 0
    run = same.cumprod(axis=1).sum(axis=1)
    count = same.sum(axis=1)
    fits_after = patterns & _FITS_AFTER > 0
    in_file = bool(zone.above or zone.below)
    closeness = zone.above + 0.6 * zone.below + zone.written + 0.5 * zone.removed
    return {
        "overall": (0.05 + closeness) * 2.5**run * 1.6**count * (1 + 2 * fits_after),
        "anywhere": in_file,
        "after 1": in_file * (run >= 1),
        "after 2": in_file * (run >= 2),
        "after 3": in_file * (run >= 3),
        "after 5": in_file * (run >= 5),
        "after 10": in_file * (patterns & _ALL_SAME > 0),
        "alike": closeness * 3.0 ** (count - 3),
        "above": zone.above,
        "below": zone.below,
        "near, after 1": (zone.above + zone.below) * (run >= 1),
        "near, after 2": (zone.above + zone.below) * (run >= 2),
        "written": zone.written,
        "written, after 1": zone.written * (run >= 1),
        "removed": zone.removed,
        "removed, after 2": zone.removed * (run >= 2),
        "fits after": fits_after,
    }


WAYS = list(_votes(_Zone()))
_VOTES = np.vstack([np.column_stack(np.broadcast_arrays(*_votes(zone).values())) for zone in _ZONES], dtype=np.float32)
_OVERALL = _VOTES[:, 0].copy()
NO_VOTES: Counts = np.zeros(len(WAYS), np.float32)


class Tally(NamedTuple):
    by_word: dict[str, Counts]  # the leading ones only
    total: Counts


NO_TALLY = Tally({}, NO_VOTES)


class Nearby:
    def __init__(self, lexicon: Lexicon, document: Document, point: Point, recent: RecentKeys) -> None:
        self._lexicon = lexicon
        row, column = point
        lines = document.lines
        self.typed = lines[row][max(0, column - _TYPED_CHARS) : column].lstrip()
        rest = head_of(lines[row][column : column + _TYPED_CHARS]).rstrip()
        finished = self.typed.removesuffix(trailing_word(self.typed))
        size = array("i").itemsize
        above = lexicon.of_lines(lines[max(0, row - NEAR_LINES) : row])[-_NEAR_TOKENS * size :]
        rest_codes = lexicon.codes(rest)
        texts = [
            bytes(size * _CONTEXT_TOKENS),
            *(lexicon.of_lines(list(recent.removed)[part]) for part in _REMOVED_LINES),
            *(lexicon.of_lines(list(recent.written)[part]) for part in _WRITTEN_LINES),
            above,
            array("i", lexicon.codes(finished)).tobytes(),
            array("i", [LINE_END, *rest_codes, LINE_END]).tobytes(),
            lexicon.of_lines(lines[row + 1 : row + 1 + NEAR_LINES])[: _NEAR_TOKENS * size],
            bytes(size * 2),
        ]
        ends = list(itertools.accumulate(len(text) // size for text in texts))
        *recent_ends, line_start, self._cursor = ends[1:-3]
        self._codes = np.frombuffer(b"".join(texts), np.intc)
        self._ids = self._codes >> 1
        self._edges = np.array([*recent_ends, *(max(recent_ends[-1], self._cursor + each) for each in _EDGES_TOKENS)])
        self._before_line = (
            self._ids[line_start - _CONTEXT_TOKENS : line_start] if above else np.zeros(_CONTEXT_TOKENS, int)
        ).tolist()
        self._id_after = rest_codes[0] // 2 if rest_codes else UNKNOWN

    def tally(self, text: str) -> Tally:
        """For what follows once `text` has been typed too: the rest of a word, or the next one."""
        line = self.typed + text
        begun = trailing_word(line)
        context = self._context(line.removesuffix(begun))
        ids = self._ids
        words = self._lexicon.words
        if begun:
            tails = self._lexicon.tails_starting(begun)
            places = self._places_of([each.word_id for each in tails if words[each.word_id].startswith(begun)])
            is_whole = ids[places] == self._lexicon.id_of(begun)
            codes = self._codes[places + is_whole]
            keys = np.where(is_whole, 2 * codes, 2 * ids[places] * 2 + 1)
            kinds = self._kinds(places, context, places + is_whole + 1)
        else:
            places = self._places_after(context)
            if line[-1:].isspace():
                places = places[self._codes[places] & 1 == 1]
            keys = 2 * (self._codes[places] if line[-1:].strip() else 2 * ids[places])
            kinds = self._kinds(places, context, places + 1)
        leading, counts, total = _counted(keys, kinds, _MOST_WORDS)
        spellings = (self._lexicon.spelling(key // 2)[len(begun) * (key % 2) :] for key in leading)
        return Tally(dict(zip(spellings, counts, strict=True)), total)

    def tally_parts(self, text: str) -> Tally:
        """For a new name: how its last part goes on in other names, in any case."""
        begun = trailing_word(self.typed + text)
        part = begun[part_starts(begun)[-1] :]
        if not part.strip("_"):
            return NO_TALLY
        words = self._lexicon.words
        starts = {
            word_id: start
            for _, word_id, start in self._lexicon.tails_starting(part)
            if not words[word_id].startswith(begun)
        }
        if not starts:
            return NO_TALLY
        places = self._places_of(list(starts))
        kinds = self._edges.searchsorted(places, "right") * _PATTERNS
        leading, counts, total = _counted(self._ids[places], kinds, _MOST_BY_PART)
        by_word: dict[str, Counts] = {}
        for word_id, votes in zip(leading, counts, strict=True):
            tail = words[word_id][starts[word_id] :]
            first_part = tail[: [*part_starts(tail), len(tail)][1]].rstrip("_")
            for rest in {tail[len(part) :], first_part[len(part) :]} - {""}:
                rest = _in_case_of(part, rest, tail)
                by_word[rest] = by_word.get(rest, NO_VOTES) + votes
        return Tally(by_word, total)

    def _context(self, line: str) -> list[int]:
        """The last words, from the cursor back."""
        return [*self._before_line, *self._lexicon.ids(line[-_TYPED_CHARS // 4 :])][: -_CONTEXT_TOKENS - 1 : -1]

    def _places_of(self, word_ids: list[int]) -> Places:
        is_wanted = np.zeros(len(self._lexicon.words), bool)
        is_wanted[word_ids] = True
        return is_wanted.take(self._ids).nonzero()[0]

    def _places_after(self, context: list[int]) -> Places:
        ids = self._ids
        may_vote = np.zeros(len(ids), bool)
        may_vote[2:] = (ids[1:-1] == context[0]) | (ids[:-2] == context[1])
        may_vote[max(0, self._cursor - _CLOSE_TOKENS) : self._cursor + _CLOSE_TOKENS] = True
        may_vote[:_CONTEXT_TOKENS] = may_vote[-2:] = may_vote[self._cursor : self._cursor + 2] = False
        return may_vote.nonzero()[0]

    def _kinds(self, places: Places, context: list[int], following: Places) -> Places:
        """The row of `_VOTES` for each place."""
        same = self._ids.take(places - _BACK) == np.array(context, np.intc)[:, None]
        patterns = _PATTERN_OF_BITS.take(_BITS @ same)
        patterns += (self._ids.take(following) == self._id_after) * _FITS_AFTER
        kinds: Places = self._edges.searchsorted(places, "right") * _PATTERNS + patterns
        return kinds


def _counted(keys: NDArray[np.integer], kinds: Places, most: int) -> tuple[list[int], Counts, Counts]:
    """The leading keys, their votes, and all votes."""
    overall = np.bincount(keys, _OVERALL.take(kinds))
    present = overall.nonzero()[0]
    leading = present[(-overall[present]).argsort(kind="stable")[:most]]
    votes = _VOTES.take(kinds, axis=0)
    is_for = np.ones((len(leading) + 1, len(keys)), np.float32)
    is_for[:-1] = leading[:, None] == keys
    counts = is_for @ votes
    return leading.tolist(), counts[:-1], counts[-1]


def _in_case_of(typed: str, rest: str, source: str) -> str:
    if len(typed) > 1 and typed.isupper():
        return rest.upper()
    return rest.lower() if source.isupper() and not typed.isupper() else rest
