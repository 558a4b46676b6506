"""Two texts as one list of lines, each marked as in a unified diff: with a space, `-` or `+`."""

from collections import defaultdict
from itertools import groupby

from rapidfuzz.distance import Indel

from lsp_ai.text.tokens import TOKEN

_MOST_PAIRS = 400_000_000  # of lines to compare, at one bit each


def compared(old: str, new: str) -> list[str]:
    before = old.split("\n")
    after = new.split("\n")
    is_small = len(before) * len(after) <= _MOST_PAIRS
    lines = list[str]()
    old_done = 0
    new_done = 0
    same = Indel.editops(before, after).as_matching_blocks() if is_small else []
    blocks = [(each.a, each.b, each.size) for each in same]
    for old_at, new_at, size in [*blocks, (len(before), len(after), 0)]:
        lines += ["-" + line for line in before[old_done:old_at]]
        lines += ["+" + line for line in after[new_done:new_at]]
        lines += [" " + line for line in before[old_at : old_at + size]]
        old_done = old_at + size
        new_done = new_at + size
    return lines


def hunks(lines: list[str]) -> list[range]:
    """Each run of changed lines."""
    found = []
    start = 0
    for is_same, run in groupby(line.startswith(" ") for line in lines):
        end = start + len(list(run))
        if not is_same:
            found.append(range(start, end))
        start = end
    return found


def changed_words(lines: list[str]) -> dict[int, list[tuple[int, int]]]:
    """By row, in hunks that both remove and add. The columns do not count a line's mark."""
    found = defaultdict[int, list[tuple[int, int]]](list)
    for hunk in hunks(lines):
        old, new = (_words(lines, hunk, mark) for mark in "-+")
        if not old or not new or len(old) * len(new) > _MOST_PAIRS:
            continue
        for edit in Indel.editops([text for text, _, _ in old], [text for text, _, _ in new]):
            text, row, start = old[edit.src_pos] if edit.tag == "delete" else new[edit.dest_pos]
            end = start + len(text)
            if found[row] and found[row][-1][1] == start:
                start, _ = found[row].pop()
            found[row].append((start, end))
    return found


def _words(lines: list[str], hunk: range, mark: str) -> list[tuple[str, int, int]]:
    """Each with its row and column."""
    rows = (row for row in hunk if lines[row].startswith(mark))
    return [(match[0], row, match.start()) for row in rows for match in TOKEN.finditer(lines[row][1:])]


def fence_for(text: str) -> str:
    """One that nothing in the text closes."""
    longest = max((len(list(run)) for char, run in groupby(text) if char == "`"), default=0)
    return "`" * max(3, longest + 1)
