"""Compare texts word by word."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from lsp_ai.text.edits import Replacement

TOKEN = re.compile(r"\w+|[ \t]+|\W")
_WORD = re.compile(r"\w")
_BRACKETS = {"(": ("(", 1), ")": ("(", -1), "[": ("[", 1), "]": ("[", -1), "{": ("{", 1), "}": ("{", -1)}
_LONGEST_BRIDGE_TOKENS = 2


class Hunk(NamedTuple):
    """Places among the old tokens, and among the new."""

    start: int
    end: int
    new_start: int
    new_end: int

    def through(self, later: "Hunk") -> "Hunk":
        return Hunk(self.start, later.end, self.new_start, later.new_end)


def is_word(token: str) -> bool:
    return bool(_WORD.match(token))


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """Differences with only a sign or a space between them are one."""
    found: list[Hunk] = []
    for each in Indel.opcodes(old, new):
        if each.tag != "equal":
            hunk = Hunk(each.src_start, each.src_end, each.dest_start, each.dest_end)
            between = old[found[-1].end : hunk.start] if found else None
            if between is not None and len(between) <= _LONGEST_BRIDGE_TOKENS and not any(map(is_word, between)):
                hunk = found.pop().through(hunk)
            found.append(hunk)
    return found


def balance(tokens: Sequence[str]) -> dict[str, int]:
    depths = Counter[str]()
    for token in tokens:
        if token in _BRACKETS:
            depths[_BRACKETS[token][0]] += _BRACKETS[token][1]
        elif token in "\"'`":
            depths[token] ^= 1
    return {sign: depth for sign, depth in depths.items() if depth}


def whole_changes(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """Hunks that make sense only together are one: both halves of a pair of brackets, or both ends of a move."""
    found: list[Hunk] = []
    rest = hunks(old, new)
    for index, hunk in enumerate(rest):
        if found:
            last = found[-1]
            removed = old[last.start : last.end]
            inserted = new[last.new_start : last.new_end]
            gone, come = (
                set(filter(is_word, one)) - set(other) for one, other in ((removed, inserted), (inserted, removed))
            )
            moves = any(
                gone.intersection(new[each.new_start : each.new_end]) or come.intersection(old[each.start : each.end])
                for each in rest[index:]
            )
            if moves or balance(removed) != balance(inserted):
                hunk = found.pop().through(hunk)
        found.append(hunk)
    return found


def by_words(replacement: Replacement) -> Replacement:
    """Cut down to the words that differ."""
    old = TOKEN.findall(replacement.removed)
    new = TOKEN.findall(replacement.inserted)
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    removed, inserted = ("".join(each[head : len(each) - tail]) for each in (old, new))
    return Replacement(replacement.start.after("".join(old[:head])), removed, inserted)
