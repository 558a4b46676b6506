"""A new parameter, field or import, wherever the one beside it is stored, passed on or listed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.names import IMPORT, STARTS_A_FIELD, names_in
from lsp_ai.next_edit.rules.search_window import FUNCTION, SearchWindow

_MEMBER = re.compile(
    rf"(?:^{STARTS_A_FIELD.pattern}(?:self\.|this\.)?|[(,{{] ?|\bimport )"
    r"""["']?([^\W\d]\w*)["']?(?=\??:| ?=(?!=)|[,)]| \}|$)"""
)
_TYPE_ARGUMENTS = re.compile(r"\[.*?\]+|<.*?>+")
_USES = {
    "stores it": re.compile(r"(?:self|this)\.[_#]?(\w+) = \1;?"),
    "passes it": re.compile(r"""["']?(\w+)["']?(?:=|: +)(?:(?:self|this)\._?)?\1,"""),
    "lists it": re.compile(r"""["']?(\w+)["']?,"""),
}
_MOST_LINES = 3
_NEAR_LINES = 4


class _Pair(NamedTuple):
    name: str
    sibling: str
    is_after: bool


def _members(line: str) -> list[str]:
    return [name for name in _MEMBER.findall(_TYPE_ARGUMENTS.sub("", line)) if names_in(name)]


def _member(line: str) -> list[str]:
    """Of a line that has one to itself."""
    members = _members(line)
    is_a_list = IMPORT.match(line) or FUNCTION.search(line)
    return members[-1:] if is_a_list else members[:1]


@lru_cache(128)
def _pairs_in(rewrite: Rewrite, above: str, below: str) -> list[_Pair]:
    lines = [line for line in rewrite.new_lines if line.strip() and not line.lstrip().startswith(("#", "//"))]
    if rewrite.before.strip():
        members = [name for line in lines for name in _members(line)]
        new = [name for name in members if name not in rewrite.old]
    else:
        new = [name for line in lines[:1] for name in _member(line)]
        members = [*_member(above), *new, *_member(below)]
    if not new or len(lines) > _MOST_LINES:
        return []
    at = members.index(new[0])
    beside = (n for n in (at - 1, at + 1) if 0 <= n < len(members) and members[n] not in new)
    return [_Pair(new[0].lstrip("_"), members[n].lstrip("_"), n < at) for n in beside if members[n].lstrip("_")]


def _pairs(example: Example) -> list[_Pair]:
    return _pairs_in(example.rewrite, example.window.line(example.row - 1), example.window.line(example.rows.stop))


def rules_of(example: Example) -> list[object]:
    return [("sibling", pair.name) for pair in _pairs(example)]


def _use(line: str) -> tuple[str, re.Match[str]] | None:
    for use, pattern in _USES.items():
        if match := pattern.fullmatch(line.strip()):
            return use, match
    return None


def locations(example: Example, window: SearchWindow) -> Iterator[EditLocation]:
    home = example.window
    written = example.rewrite.after
    for name, sibling, is_after in _pairs(example):
        for row in set(map(window.row, window.find(sibling))):
            line = window.lines[row]
            at = row + 1 if is_after else row
            if not (at and (use := _use(line)) and use[1][1] == sibling):
                continue
            text = re.sub(rf"(?<![^\W_]){sibling}\b", name, line)
            if text.strip() in window.stripped[max(0, row - _NEAR_LINES) : row + _NEAR_LINES + 1]:
                continue
            scope = home.scope(example.row) if window.is_of(home) else None
            is_inside = bool(scope and row in scope)
            evidence: dict[str, float] = {
                use[0]: True,
                "after it": is_after,
                "from an import": bool(IMPORT.match(written)),
                "in its scope": is_inside,
                "whole line": not example.rewrite.before.strip(),
                "among its like": sum(bool(_use(window.line(row + step))) for step in (-1, 1)) / 2,
                "has a type": f"{name}: " in written,
                "plain": is_inside and is_after and use[0] == "stores it" and f".{name} =" not in written,
            }
            end = window.start(at) - 1
            yield EditLocation("sibling", ("sibling", name), end, end, "\n" + text, evidence)
