"""Reduce new text for whole lines to the few words that differ."""

from collections.abc import Iterator

from rapidfuzz.distance import Indel

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import common_prefix_length
from lsp_ai.text.tokens import TOKEN, by_words, whole_changes


def smallest_edits(start: Point, old: str, new: str) -> Iterator[Replacement]:
    """In order, and with unchanged text between any two."""
    was = old.split("\n")
    now = new.split("\n")
    tail = common_prefix_length(was[:0:-1], now[:0:-1])
    blocks = Indel.opcodes(was[: len(was) - tail], now[: len(now) - tail]).as_matching_blocks()
    done = 0
    new_done = 0
    for block in blocks:
        removed = was[done : block.a]
        added = now[new_done : block.b]
        row = start.line + done
        if len(removed) == len(added):
            for offset, pair in enumerate(zip(removed, added, strict=True)):
                yield from _within_line(row + offset, *pair)
        elif block.size or tail:
            old_lines = "".join(f"{line}\n" for line in removed)
            new_lines = "".join(f"{line}\n" for line in added)
            yield by_words(Replacement(Point(row, 0), old_lines, new_lines))
        else:  # the document may have no line break after the last line
            place = Point(row - 1, len(was[done - 1])) if done else start
            lead = [""] if done else []
            yield by_words(Replacement(place, "\n".join(lead + removed), "\n".join(lead + added)))
        done = block.a + block.size
        new_done = block.b + block.size


def _within_line(row: int, old: str, new: str) -> Iterator[Replacement]:
    was = TOKEN.findall(old)
    now = TOKEN.findall(new)
    for hunk in whole_changes(was, now):
        texts = "".join(was[hunk.start : hunk.end]), "".join(now[hunk.new_start : hunk.new_end])
        yield Replacement(Point(row, len("".join(was[: hunk.start]))), *texts)


def within_lines(document: Document, change: Replacement) -> list[Replacement]:
    """The same change, in parts that touch no line break that stays."""
    head = document.line(change.start.line)[: change.start.column]
    tail = document.line(change.old_end.line)[change.old_end.column :]
    return list(
        smallest_edits(Point(change.start.line, 0), head + change.removed + tail, head + change.inserted + tail)
    )
