"""One document's words as numbers, so that thousands of places can be compared at once."""

import re
from array import array
from bisect import bisect_left, insort
from collections.abc import Iterable
from typing import NamedTuple

LINE_END = 0
UNKNOWN = -1

_TOKEN = re.compile(r"(\s*)(\w+|\S)")
_PART_START = re.compile(r"(?<=_)[^\W_]|(?<=[a-z\d])[A-Z]|(?<=[A-Z])[A-Z](?=[a-z])")
_LINE_CHARS = 200  # the rest of a longer line is not read
_LONGEST_WORD_CHARS = 60
_MOST_ENTRIES = 20_000


def part_starts(word: str) -> list[int]:
    """Where the parts of a name in snake_case or camelCase begin."""
    return [0, *(match.start() for match in _PART_START.finditer(word, 1))]


def head_of(line: str) -> str:
    """Without a word that the limit has cut in two."""
    return line if len(line) <= _LINE_CHARS else re.sub(r"\w+$", "", line[:_LINE_CHARS])


class Tail(NamedTuple):
    """A word from one of its parts on."""

    folded: str
    word_id: int
    start: int


class Lexicon(dict[str, bytes]):
    """Gives each line's codes. A code is twice the id of a word or a sign, plus one if a space stands before it."""

    def __init__(self) -> None:
        self.words = ["\n"]
        self._ids = {"\n": LINE_END}
        self._tails: list[Tail] = []  # sorted

    def __missing__(self, line: str) -> bytes:
        self[line] = array("i", [*self.codes(head_of(line).strip()), LINE_END]).tobytes()
        return self[line]

    @property
    def is_full(self) -> bool:
        return len(self) + len(self.words) > _MOST_ENTRIES

    def of_lines(self, lines: Iterable[str]) -> bytes:
        return b"".join(map(self.__getitem__, lines))

    def codes(self, text: str) -> list[int]:
        return [2 * (self._ids.get(word) or self._add(word)) + bool(space) for space, word in _TOKEN.findall(text)]

    def id_of(self, word: str) -> int:
        return self._ids.get(word, UNKNOWN)

    def ids(self, text: str) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for _, word in _TOKEN.findall(text)]

    def spelling(self, code: int) -> str:
        return " " * (code % 2) + self.words[code // 2]

    def tails_starting(self, text: str) -> list[Tail]:
        """In any case."""
        folded = text.lower()
        return self._tails[bisect_left(self._tails, (folded,)) : bisect_left(self._tails, (folded + "\U0010ffff",))]

    def _add(self, word: str) -> int:
        word_id = self._ids[word] = len(self.words)
        self.words.append(word)
        if len(word) <= _LONGEST_WORD_CHARS:
            for start in part_starts(word):
                insort(self._tails, Tail(word[start:].lower(), word_id, start))
        return word_id
