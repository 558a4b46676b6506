"""Find private keys in text, however they are indented, quoted or wrapped, and wherever the text was cut."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

_BEGIN = re.compile(r"-{4,5} ?BEGIN[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}|Private-Lines: \d+")
_END = re.compile(r"-{4,5} ?END[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}|Private-MAC: \w+")
_BASE64 = r"[A-Za-z0-9+/=]"
_SIGNS = r"(?>(?:[^A-Za-z0-9]|(?<=\\)[rn])*)"  # indentation, quotes, comment signs and escaped line breaks
_MATERIAL = re.compile(rf"(?<!{_BASE64}){_BASE64}{{40}}|^{_SIGNS}{_BASE64}{{16,}}+{_SIGNS}$")
_SHORT_LINE = re.compile(rf"{_SIGNS}({_BASE64}*+){_SIGNS}")
_FULL_LINE = re.compile(rf"(?<!{_BASE64})(?={_BASE64}*?[a-z])(?={_BASE64}*?[G-Z]){_BASE64}{{60,76}}(?!{_BASE64})")
_LONG_RUN = re.compile(rf"(?<!{_BASE64}){_BASE64}{{60}}")
_HEADER = re.compile(rf"{_SIGNS}(?:$|[A-Z][\w-]+: )")
_ONLY_BASE64 = re.compile(rf"\s*\n(?:[ \t]*{_BASE64}++[ \t]*\n){{1,3}}[ \t]*")
_MOST_HEADER_LINES = 8
_MOST_TAIL_LINES = 6
_FEWEST_UNLABELLED_LINES = 3


def is_labelled_in(text: str) -> bool:
    return "PRIVATE KEY" in text or "Private-Lines" in text


def spans(text: str) -> list[tuple[int, int]]:
    """In order, and apart. A BEGIN line with no key after it is ordinary code."""
    if not (is_labelled_in(text) or _LONG_RUN.search(text)):
        return []
    merged: list[tuple[int, int]] = []
    for start, end in sorted([*_blocks(text), *_short_blocks(text)]):
        if merged and start <= merged[-1][1]:
            start = merged[-1][0]
            end = max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def _short_blocks(text: str) -> Iterator[tuple[int, int]]:
    for begin in _BEGIN.finditer(text):
        body = _ONLY_BASE64.match(text, begin.end())
        if body and (end := _END.match(text, body.end())):
            yield begin.start(), end.end()


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    is_material = [bool(_MATERIAL.search(line)) for line in lines]
    for row in range(1, len(lines) - 1):  # some copies of a key are double spaced
        is_material[row] |= not lines[row].strip() and is_material[row - 1] and is_material[row + 1]
    for material, group in groupby(range(len(lines)), is_material.__getitem__):
        if not material:
            continue
        rows = list(group)
        first = rows[0]
        last = rows[-1]
        above = _label_above(lines, first)
        below = _label_below(lines, last)
        begin = _BEGIN.search(text, starts[above], starts[last + 1])
        ends = list(_END.finditer(text, starts[first], starts[below + 1]))
        if not (begin or ends):
            full_lines = sum(bool(_FULL_LINE.search(lines[row])) for row in rows)
            if full_lines < _FEWEST_UNLABELLED_LINES or "BEGIN " in text[starts[above] : starts[first + 1]]:
                continue
        if begin and (not ends or begin.start() < ends[0].start()):
            start = begin.start()
        else:
            start = starts[first] + len(lines[first]) - len(lines[first].lstrip())
        if ends and not _BEGIN.search(text, ends[-1].end(), starts[last + 1]):
            label_end = ends[-1].end()
            yield start, label_end if label_end > starts[last] else starts[last + 1] - 1
        else:
            if _is_last_line(lines[last + 1 : last + 2]):
                last += 1
            yield start, starts[last + 1] - 1


def _label_above(lines: list[str], first: int) -> int:
    row = first - 1
    while row > max(0, first - _MOST_HEADER_LINES) and _HEADER.match(lines[row]) and not _BEGIN.search(lines[row]):
        row -= 1
    return max(0, row)


def _label_below(lines: list[str], last: int) -> int:
    rows = range(last, min(len(lines), last + 1 + _MOST_TAIL_LINES))
    return next((row for row in rows if _END.search(lines[row])), last)


def _is_last_line(lines: list[str]) -> bool:
    """Of a key that has no END line."""
    tail = match[1] if lines and (match := _SHORT_LINE.fullmatch(lines[0])) else ""
    return bool(tail) and len(tail) % 4 == 0 and (tail.endswith("=") or not (tail.islower() or tail.istitle()))
