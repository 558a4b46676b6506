"""The words that may come next, and all that speaks for each."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lsp_ai.predictor.lexicon import part_starts
from lsp_ai.predictor.matches import Match
from lsp_ai.predictor.nearby import NO_TALLY, NO_VOTES, WAYS, Nearby, Tally
from lsp_ai.predictor.network import Table
from lsp_ai.predictor.place import Place
from lsp_ai.text.strings import is_word, trailing_word

_NEXT_WORD = re.compile(r"\n|[^\S\n]*(?:\w+|\S)")
_LENGTH_POWER = 4
_MOST_INDEXED = 3
_PART_WAYS = [WAYS.index(each) for each in ("anywhere", "above", "below", "written", "removed")]
_FEW_VOTES = 0.05


class Shape(NamedTuple):
    """Of a word, where it would stand."""

    is_first: float
    chars_before: float
    length: float
    is_name: float
    ends_line: float
    has_space: float
    finishes_word: float
    begun_chars: float
    starts_part: float
    is_closer: float
    is_next_in_line: float
    is_later_in_line: float
    retypes_deleted: float


class Indexed(NamedTuple):
    """The votes of the matches in the index."""

    indexed_share: float = 0
    indexed_places: float = 0
    indexed_length: float = 0
    indexed_lead: float = 0  # of its longest match over that of any other word
    indexed_share_of_longest: float = 0
    indexed_is_recent: float = 0
    indexed_all_places: float = 0
    indexed_best_length: float = 0


FEATURES = [
    *(f"{kind} {way}" for kind in ("votes", "all votes", "share") for way in WAYS),
    *(f"{kind} by part, {WAYS[way]}" for kind in ("votes", "all votes", "share") for way in _PART_WAYS),
    *Indexed._fields,
    *Shape._fields,
    *Place._fields,
]


class Evidence:
    def __init__(
        self,
        nearby: Nearby,
        matches: Sequence[Match],
        edited_files: Collection[str],
        place: Place,
        *,
        rest_of_line: str,
        deleted: str,
    ) -> None:
        """`deleted` is the text that the last keys have taken away at the cursor."""
        self.place = place
        self.typed = nearby.typed
        self._nearby = nearby
        self._matches = matches
        self._edited_files = edited_files
        self._rest = rest_of_line.strip()
        self._deleted = deleted

    def after(self, text: str) -> tuple[list[str], Table]:
        """The words that may follow once `text` is typed, and a row of `FEATURES` for each."""
        whole = self._nearby.tally(text)
        parts = self._nearby.tally_parts("") if not text else NO_TALLY
        indexed, unbacked = self._indexed(text)
        words = list(dict.fromkeys([*whole.by_word, *parts.by_word, *list(indexed)[:_MOST_INDEXED]]))
        if not words:
            return [], np.zeros((0, len(FEATURES)), np.float32)
        others = [(*indexed.get(word, unbacked), *self.shape(text, word), *self.place) for word in words]
        columns = [*_columns(whole, words, slice(None)), *_columns(parts, words, _PART_WAYS), np.array(others)]
        return words, np.concatenate(columns, axis=1, dtype=np.float32)

    def shape(self, text: str, word: str) -> Shape:
        begun = trailing_word(self.typed + text)
        finishes_word = bool(begun) and is_word(word[0])
        bare = word.strip()
        return Shape(
            is_first=not text,
            chars_before=math.log1p(len(text)),
            length=math.log(len(word)),
            is_name=is_word(word[-1]),
            ends_line=word == "\n",
            has_space=word[0] == " ",
            finishes_word=finishes_word,
            begun_chars=math.log1p(len(begun)),
            starts_part=finishes_word and (word[0] == "_" or len(begun) in part_starts(begun + word[:2])),
            is_closer=bare in (")", "]", "}", ">", '"', "'"),
            is_next_in_line=bool(bare) and self._rest.startswith(bare),
            is_later_in_line=bool(bare) and bare in self._rest,
            retypes_deleted=bool(self._deleted) and self._deleted[len(text) :].startswith(word[0]),
        )

    def _indexed(self, text: str) -> tuple[dict[str, Indexed], Indexed]:
        """By word, best first; and for any other word."""
        backers: dict[str, list[Match]] = defaultdict(list)
        for match in self._matches:
            if match.continuation.startswith(text) and (word := _NEXT_WORD.match(match.continuation, len(text))):
                backers[word[0]].append(match)
        if not backers:
            return {}, Indexed()
        lengths = {word: [match.length + len(text) for match in same] for word, same in backers.items()}
        weights = {word: sum(length**_LENGTH_POWER for length in each) for word, each in lengths.items()}
        total = sum(weights.values())
        all_places = math.log1p(sum(map(len, backers.values())))
        longest = {word: max(each) for word, each in lengths.items()}
        best, second, *_ = *sorted(longest.values(), reverse=True), 0
        best_length = math.log1p(best)
        all_longest = sum(each.count(best) for each in lengths.values())
        by_word = {
            word: Indexed(
                weights[word] / total,
                math.log1p(len(backers[word])),
                math.log1p(longest[word]),
                math.log1p(longest[word] - second) if longest[word] == best else 0,
                lengths[word].count(best) / all_longest,
                any(match.key in self._edited_files for match in backers[word]),
                all_places,
                best_length,
            )
            for word in sorted(weights, key=weights.__getitem__, reverse=True)
        }
        return by_word, Indexed(indexed_all_places=all_places, indexed_best_length=best_length)


def _columns(tally: Tally, words: list[str], ways: slice | list[int]) -> list[Table]:
    votes = np.array([tally.by_word.get(word, NO_VOTES) for word in words])[:, ways]
    total = tally.total[ways]
    all_votes = np.log1p(total / _FEW_VOTES)[None].repeat(len(words), axis=0)
    return [np.log1p(votes / _FEW_VOTES), all_votes, votes / (total + _FEW_VOTES)]
