"""How much the text around a location is like that around the example."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from lsp_ai.next_edit.rules.examples import Rewrite
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.tokens import TOKEN, Hunk, is_word

_CONTEXT_TOKENS = 3
_CONTEXT_CHARS = 60
_STRING = re.compile(r"""(["'`])(?>(?:\\.|(?!\1).)*)\1""")
_PROSE_STARTS = re.compile(r"""["'`#]|//|/\*|^\s*(?:\*\s|--\s)""")
_SENTENCE = re.compile(r"(?:\b[a-z]+ ){4}")


def of_lines(one: str, other: str) -> float:
    return fuzz.ratio(one.strip(), other.strip()) / 100


def is_prose(head: str, line: str) -> bool:
    """Whether the place after this start of a line is in a string or a comment."""
    return bool(_PROSE_STARTS.search(_STRING.sub("", head)) or _SENTENCE.search(_STRING.sub("", line)))


def _shared(one: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """The tokens with which both start, up to a few, and the words among them. A line's end counts as one."""
    one = [token for token in one if not token.isspace()] + ["\n"]
    other = [token for token in other if not token.isspace()] + ["\n"]
    pairs = list(zip(one, other, strict=False))[:_CONTEXT_TOKENS]
    count = next((n for n, (a, b) in enumerate(pairs) if a != b), _CONTEXT_TOKENS)
    return count, sum(map(is_word, one[:count]))


def _sign(char: str) -> str:
    return "a" if is_word(char) else char


def around(rewrite: Rewrite, hunk: Hunk, window: SearchWindow, start: int, end: int) -> dict[str, float]:
    head = window.text[max(0, start - 4 * _CONTEXT_CHARS) : start].rpartition("\n")[2]
    tail = window.text[end : end + 4 * _CONTEXT_CHARS].partition("\n")[0]
    return _between(rewrite, hunk, head, head + window.text[start:end] + tail, tail).copy()


@lru_cache(1024)
def _between(rewrite: Rewrite, hunk: Hunk, head: str, line: str, tail: str) -> dict[str, float]:
    own_head, own_tail = rewrite.sides(hunk)
    own_before = rewrite.old[: hunk.start][-8:]
    before = TOKEN.findall(head[-_CONTEXT_CHARS:])[-8:]
    left, left_words = _shared(own_before[::-1], before[::-1])
    right, right_words = _shared(rewrite.old[hunk.end :][:8], TOKEN.findall(tail[:_CONTEXT_CHARS])[:8])
    was_prose = is_prose(own_head, rewrite.before)
    prose = is_prose(head, line)
    likeness = of_lines(rewrite.before, line)
    return {
        "left": left / _CONTEXT_TOKENS,
        "right": right / _CONTEXT_TOKENS,
        "both sides": bool(left and right),
        "word beside": bool(left_words or right_words),
        "likeness": likeness,
        "same line": likeness == 1,
        "from prose": was_prose,
        "other medium": was_prose != prose,
        "other sign before": _sign(own_head.rstrip()[-1:]) != _sign(head.rstrip()[-1:]),
        "other sign after": _sign(own_tail.lstrip()[:1]) != _sign(tail.lstrip()[:1]),
        "other use": own_tail.startswith((".", "(")) != tail.startswith((".", "(")),
        "other owner": own_head.endswith(".") != head.endswith("."),
    }
