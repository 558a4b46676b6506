"""Two texts as one list of lines, each marked as in a unified diff: with a space, `-` or `+`."""

from itertools import groupby

from rapidfuzz.distance import Indel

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


def fence_for(text: str) -> str:
    """One that nothing in the text closes."""
    longest = max((len(list(run)) for char, run in groupby(text) if char == "`"), default=0)
    return "`" * max(3, longest + 1)
