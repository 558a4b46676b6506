"""Small string functions that several layers need."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

WORD = re.compile(r"\s*(?:\w+|[^\w\s])")
PAIRS = ("()", "[]", "{}", '""', "''", "``")  # what one key inserts in an editor that closes brackets
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_WORD = 200


def to_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_surrogates(text: str) -> str:
    """U+FFFD takes as many columns as a lone surrogate in every encoding, and can be encoded."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def common_prefix_length(a: Sequence[Any], b: Sequence[Any]) -> int:
    """Bisects with slice comparisons, which run in C."""
    low = 0
    high = min(len(a), len(b))
    if a[:high] == b[:high]:
        return high
    while high - low > 1:
        middle = (low + high) // 2
        if a[low:middle] == b[low:middle]:
            low = middle
        else:
            high = middle
    return low


def is_word(char: str) -> bool:
    return char.isalnum() or char == "_"


def trailing_word(text: str) -> str:
    start = len(text)
    while start > max(0, len(text) - _LONGEST_WORD) and is_word(text[start - 1]):
        start -= 1
    return text[start:]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def first_line(text: str) -> str:
    """Up to the end of the first line that holds anything."""
    end = text.find("\n", len(text) - len(text.lstrip()))
    return text if end < 0 else text[:end]


def one_line(text: str, most: int = 300) -> str:
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else line[: most - 1] + "…"


def before_any(text: str, stops: Iterable[str]) -> str:
    """Up to the first stop sequence."""
    starts = [text.find(stop) for stop in stops if stop and stop in text]
    return text[: min(starts, default=len(text))]


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
