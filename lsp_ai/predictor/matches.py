"""Find the longest earlier occurrences of the text before the cursor."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_ai.predictor.shard import DEPTH, Shard, flatten
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

NEAR_LINES = 200  # on each side of the cursor, searched as they are now and not as they were indexed

_NEAR_BYTES = 16_000
_CONTEXT_BYTES = 96
_CONTINUATION_BYTES = 120
_ENOUGH = 12
_MOST_NEAR = 4
_MOST_INDEXED = 16  # for each length of query; near ones on each side
_START = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")
_WORD_BYTE = re.compile(rb"[\w\x80-\xff]")


class Match(NamedTuple):
    length: int  # in bytes
    continuation: str  # to the end of the line
    key: str
    line: int
    near: bool


def _shared_end(context: bytes, text: bytes, end: int) -> int:
    other = text[max(0, end - len(context)) : end]
    differing = int.from_bytes(context[-len(other) :], "little") ^ int.from_bytes(other, "little")
    return len(other) - (differing.bit_length() + 7) // 8


def _continuation(text: bytes, end: int) -> str:
    line, found, _ = text[end : end + _CONTINUATION_BYTES].partition(b"\n")
    rest = line.decode(errors="ignore")
    return rest if found or len(line) < _CONTINUATION_BYTES else rest.rpartition(" ")[0]


def _occurrences(text: bytes, query: bytes, backwards: bool) -> Iterator[int]:
    """Nearest to the cursor first."""
    start = text.rfind(query) if backwards else text.find(query)
    whole_word = _WORD_BYTE.match(query)
    for _ in range(_MOST_NEAR * 2):
        if start < 0:
            return
        if not (whole_word and start and _WORD_BYTE.match(text, start - 1)):
            yield start + len(query)
        start = text.rfind(query, 0, start) if backwards else text.find(query, start + 1)


def _sample(ranges: list[tuple[Shard, memoryview]]) -> Iterator[tuple[Shard, int]]:
    """Evenly spaced, so that each continuation is met about as often as it occurs."""
    step = max(1.0, sum(len(offsets) for _, offsets in ranges) / _MOST_INDEXED)
    place = (step - 1) / 2
    for shard, offsets in ranges:
        while place < len(offsets):
            yield shard, offsets[int(place)]
            place += step
        place -= len(offsets)


def find(document: Document, key: str, point: Point, shards: Sequence[Shard]) -> list[Match]:
    lines = document.lines
    row = point.line
    typed = lines[row][max(0, point.column - _NEAR_BYTES) : point.column].lstrip().encode()
    above = flatten(lines[max(0, row - NEAR_LINES) : row])[-_NEAR_BYTES:] + b"\n" + typed
    below = flatten(lines[row + 1 : row + 1 + NEAR_LINES])[:_NEAR_BYTES]
    earlier = above[:-1]
    context = above[-_CONTEXT_BYTES:]
    queries = [context[m.start() :] for m in _START.finditer(context) if len(context) - m.start() <= DEPTH]

    # A text without a short query cannot hold a longer one.
    near = [(earlier, True), (below, False)]
    levels: list[tuple[bytes, list[tuple[bytes, bool]], list[tuple[Shard, memoryview]]]] = []
    for query in reversed(queries):
        near = [(text, backwards) for text, backwards in near if query in text]
        ranges = [(shard, offsets) for shard in shards if len(offsets := shard.find(query))]
        shards = [shard for shard, _ in ranges]
        if not shards and not near:
            break
        levels.append((query, near, ranges))

    found: dict[tuple[int, int], Match] = {}
    for query, near, ranges in reversed(levels):
        for text, backwards in near:
            for end, _ in zip(_occurrences(text, query, backwards), range(_MOST_NEAR), strict=False):
                if (backwards, end) not in found:
                    line = row - above.count(b"\n", end) if backwards else row + 1 + below.count(b"\n", 0, end)
                    rest = _continuation(above if backwards else below, end)
                    found[backwards, end] = Match(_shared_end(context, text, end), rest, key, line, True)
        for shard, start in _sample(ranges):
            if (id(shard), end := start + len(query)) not in found:
                owner, line = shard.locate(end)
                if owner in shard.live and not (owner == key and abs(line - row) <= NEAR_LINES):
                    length = _shared_end(context, shard.text, end)
                    rest = _continuation(shard.text, end)
                    found[id(shard), end] = Match(length, rest, owner, line, False)
        if len(found) >= _ENOUGH:
            break
    return list(found.values())
