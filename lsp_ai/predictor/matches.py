"""Find the text before the cursor in the index: in other files, and far away in its own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_ai.predictor.shard import DEPTH, Shard, flatten
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_CONTEXT_BYTES = 96
_CONTEXT_LINES = 8
_CONTINUATION_BYTES = 120
_ENOUGH = 12
_MOST_OF_A_LENGTH = 16
_START = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")


class Match(NamedTuple):
    length: int  # in bytes
    continuation: str  # to the end of the line, which it includes
    key: str
    line: int


def _shared_end(context: bytes, text: bytes, end: int) -> int:
    other = text[max(0, end - len(context)) : end]
    differing = int.from_bytes(context[-len(other) :], "little") ^ int.from_bytes(other, "little")
    return len(other) - (differing.bit_length() + 7) // 8


def _continuation(text: bytes, end: int) -> str:
    line, newline, _ = text[end : end + _CONTINUATION_BYTES].partition(b"\n")
    rest = line.decode(errors="ignore")
    return rest + "\n" if newline else rest.rpartition(" ")[0]


def _sample(ranges: list[tuple[Shard, memoryview]]) -> Iterator[tuple[Shard, int]]:
    """Evenly spaced, so that each continuation is met about as often as it occurs."""
    step = max(1.0, sum(len(offsets) for _, offsets in ranges) / _MOST_OF_A_LENGTH)
    place = (step - 1) / 2
    for shard, offsets in ranges:
        while place < len(offsets):
            yield shard, offsets[int(place)]
            place += step
        place -= len(offsets)


def find(document: Document, point: Point, shards: Sequence[Shard], skipped: range) -> list[Match]:
    """The longest matches, but for those in the `skipped` lines of the document itself."""
    lines = document.lines
    key = document.key
    row = point.line
    typed = lines[row][max(0, point.column - _CONTEXT_BYTES) : point.column].lstrip().encode()
    above = flatten(line[-2 * _CONTEXT_BYTES :] for line in lines[max(0, row - _CONTEXT_LINES) : row])
    context = (above + b"\n" + typed)[-_CONTEXT_BYTES:]
    queries = [context[m.start() :] for m in _START.finditer(context) if len(context) - m.start() <= DEPTH]

    levels: list[tuple[bytes, list[tuple[Shard, memoryview]]]] = []
    for query in reversed(queries):
        ranges = [(shard, offsets) for shard in shards if len(offsets := shard.find(query))]
        shards = [shard for shard, _ in ranges]  # a text without a short query cannot hold a longer one
        if not shards:
            break
        levels.append((query, ranges))

    seen: set[tuple[int, int]] = set()
    found = []
    for query, ranges in reversed(levels):
        for shard, start in _sample(ranges):
            end = start + len(query)
            if (id(shard), end) in seen:
                continue
            seen.add((id(shard), end))
            owner, line = shard.locate(end)
            if owner in shard.live and not (owner == key and line in skipped):
                length = _shared_end(context, shard.text, end)
                found.append(Match(length, _continuation(shard.text, end), owner, line))
        if len(found) >= _ENOUGH:
            break
    return found
