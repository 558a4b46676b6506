"""The same change of a piece of a line: to the letter, or with other expressions in it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from lsp_ai.next_edit.rules import likeness
from lsp_ai.next_edit.rules.examples import EditLocation, Rewrite
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.tokens import Hunk, is_word

_STRING = r"""(?:"(?>(?:\\.|[^"\\\n])*)"|'(?>(?:\\.|[^'\\\n])*)')"""
_GROUP = r"[(\[{][^()\[\]{}\n]*+[)\]}]"
for _ in range(2):
    _GROUP = rf"""[(\[{{](?>(?:{_STRING}|[^()\[\]{{}}\n"']|{_GROUP})*)[)\]}}]"""
_OPERAND = rf"(?:\w*+{_STRING}|\w++|{_GROUP})(?:\.\w++|{_GROUP})*"
_ARGUMENT = rf"""(?:{_STRING}|{_GROUP}|[^()\[\]{{}}\n,"'])+"""
_IS_OPERAND = re.compile(_OPERAND)
_IS_ARGUMENT = re.compile(_ARGUMENT)
_MOST_TOKENS = 60
_MOST_HOLES = 4


def _is_done(window: SearchWindow, start: int, old: str, new: str) -> bool:
    """Whether the location already reads as the new text, which may hold the old."""
    if old not in new:
        return False
    places = [new.find(old)] if old else [0, len(new)]
    return any(window.text.startswith(new, max(0, start - place)) for place in places)


def _has_its_edges(rewrite: Rewrite, hunk: Hunk, window: SearchWindow, start: int, end: int) -> bool:
    """A change that makes or removes line breaks must start and end a line wherever the example did, and only there."""
    if "\n" not in "".join(rewrite.texts(hunk)):
        return True
    here = window.text[window.start(window.row(start)) : start], window.text[end : window.start(window.row(end) + 1)]
    return [bool(each.strip()) for each in rewrite.sides(hunk)] == [bool(each.strip()) for each in here]


def _needles(rewrite: Rewrite, hunk: Hunk) -> Iterator[tuple[str, int]]:
    """Text with a word in it to look for, and where in that the change starts."""
    tokens = rewrite.old
    old = rewrite.texts(hunk)[0]
    if any(map(is_word, tokens[hunk.start : hunk.end])):
        yield old, 0
        return
    left = next((n for n in range(hunk.start - 1, -1, -1) if is_word(tokens[n])), None)
    if left is not None:
        yield (head := "".join(tokens[left : hunk.start])) + old, len(head)
    right = next((n for n in range(hunk.end, len(tokens)) if is_word(tokens[n])), None)
    if right is not None:
        yield "".join(tokens[hunk.start : right + 1]), 0


def _of_change(old: str, new: str) -> dict[str, float]:
    return {
        "only inserts": not old,
        "only removes": not new,
        "only spaces": old.split() == new.split(),
        "only signs": not re.search(r"\w", old + new),
        "a number": old.isdigit(),
        "length removed": min(len(old), 20) / 20,
        "length inserted": min(len(new), 40) / 40,
    }


def literal(rewrite: Rewrite, hunk: Hunk, window: SearchWindow) -> Iterator[EditLocation]:
    old, new = rewrite.texts(hunk)
    for start in {at + offset for needle, offset in _needles(rewrite, hunk) for at in window.find(needle)}:
        if not _is_done(window, start, old, new) and _has_its_edges(rewrite, hunk, window, start, start + len(old)):
            evidence = likeness.around(rewrite, hunk, window, start, start + len(old))
            yield EditLocation("literal", (old, new), start, start + len(old), new, evidence | _of_change(old, new))


class _Shape(NamedTuple):
    hunk: Hunk
    anchor: str
    pattern: str  # costly to compile, and most are never used
    result: tuple[str | int, ...]  # text, and the numbers of groups


def _is_delimited(tokens: Sequence[str | int], start: int, end: int) -> bool:
    before = next((token for token in reversed(tokens[:start]) if token != " "), "")
    return before in ("(", "[", ",") and end < len(tokens) and tokens[end] in (")", "]", ",")


def _carried(old: Sequence[str | int], new: Sequence[str | int]) -> tuple[slice, list[int], bool] | None:
    """The longest expression that the change keeps: its old place, its new ones, and whether it may be any argument."""
    for size in range(min(len(old) - 1, len(new)), 0, -1):
        for start in range(len(old) - size + 1):
            run = old[start : start + size]
            places = [at for at in range(len(new) - size + 1) if new[at] == run[0] and new[at : at + size] == run]
            if not places or int in map(type, run) or (start and old[start - 1] in (".", '"', "'")):
                continue
            text = "".join(map(str, run))
            is_called = old[start + size : start + size + 1] == ["("]
            is_free = _is_delimited(old, start, start + size) and all(
                _is_delimited(new, at, at + size) for at in places
            )
            fits = (_IS_ARGUMENT if is_free else _IS_OPERAND).fullmatch(text)
            if fits and not is_called and text == text.strip() and re.search(r"\w", text) and text[0] not in "([{":
                return slice(start, start + size), places, is_free
    return None


@lru_cache(256)
def _shape(rewrite: Rewrite, hunk: Hunk) -> _Shape | None:
    start, end, new_start, new_end = hunk
    while start and new_start and (rewrite.old[start - 1] == "." or is_word(rewrite.old[start - 1])):
        start = start - 1
        new_start = new_start - 1
    old = list[str | int](rewrite.old[start:end])
    new = list[str | int](rewrite.new[new_start:new_end])
    holes: list[str] = []
    while len(old + new) <= _MOST_TOKENS and len(holes) < _MOST_HOLES and (found := _carried(old, new)):
        place, new_places, is_free = found
        holes.append(_ARGUMENT if is_free else _OPERAND)
        for at in reversed(new_places):
            new[at : at + place.stop - place.start] = [len(holes)]
        old[place] = [len(holes)]
    texts = "".join(token if isinstance(token, str) else "\0" for token in old).split("\0")
    anchor = max(texts, key=lambda text: (bool(re.search(r"\w", text)), len(text.strip())))
    if not holes or len(anchor.strip()) < 2 or "\n" in old:
        return None
    pattern = ""
    for token in old:
        pattern += re.escape(token) if isinstance(token, str) else f"(?P<h{token}>{holes[token - 1]})"
    if str(old[0])[0].isalnum():
        pattern = rf"(?<![\w.]){pattern}"
    if str(old[-1])[-1].isalnum():
        pattern = rf"{pattern}(?!\w)"
    return _Shape(Hunk(start, end, new_start, new_end), anchor, pattern, tuple(new))


def rule_of(rewrite: Rewrite, hunk: Hunk) -> object:
    shape = _shape(rewrite, hunk)
    return (shape.pattern, shape.result) if shape else None


def alike(rewrite: Rewrite, hunk: Hunk, window: SearchWindow) -> Iterator[EditLocation]:
    shape = _shape(rewrite, hunk)
    if not shape:
        return
    gone = {token for token in rewrite.old[hunk.start : hunk.end] if is_word(token)}.difference(rewrite.new)
    for row in set(map(window.row, window.find(shape.anchor))):
        for match in re.finditer(shape.pattern, window.lines[row]):
            new = "".join(each if isinstance(each, str) else match[f"h{each}"] for each in shape.result)
            start, end = (window.start(row) + offset for offset in match.span())
            if not _is_done(window, start, match[0], new) and _has_its_edges(rewrite, shape.hunk, window, start, end):
                evidence = likeness.around(rewrite, shape.hunk, window, start, end)
                evidence |= {"retires a word": bool(gone), "length of anchor": min(len(shape.anchor), 12) / 12}
                is_code = not (evidence["from prose"] or evidence["other medium"])
                evidence["plain"] = is_code and any(len(word) > 3 for word in gone) and len(match.groups()) > 1
                yield EditLocation("shape", rule_of(rewrite, hunk), start, end, new, evidence)
