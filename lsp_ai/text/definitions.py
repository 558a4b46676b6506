"""Definitions and chunks, found by pattern and indentation in any language."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from lsp_ai.text.strings import indent_of

_MOST_LINES = 14
_KEYWORDS = "def|class|fn|func|function|struct|enum|trait|interface|type|record|module"
_DEFINITION = re.compile(
    rf"^(?:[ \t]*(?:(?:pub(?:\(\w+\))?|export|default|async|local|public|private|protected|abstract|final) )*"
    rf"(?:{_KEYWORDS}) (?:\([^)\n]*\) )?(?:\w+[.:])?(\w+)"
    r"|(?:export |pub )?(?:const|static|let|var) (\w+) ?[:=]"
    r"|([A-Z][A-Z0-9_]+)(?:: [^=\n]+)? = "  # a constant
    r"|[ \t]*(?:[\w<>\[\]*&:]+ ){0,4}\*?"  # a function in a C-like language
    r"(?!(?:if|for|while|switch|catch)\b)(\w+)\([^;\n]{0,200}\)[^;\n(]{0,60}\{$)",
    re.MULTILINE,
)
_CONTAINER = re.compile(r"[^(=]*\b(?:class|struct|enum|trait|interface|type) ")
_MEMBER = re.compile(r"\s*(?:\w+ ){0,3}\w+\??(?:: |\(|,$)")


def defined_names(text: str) -> Iterator[tuple[str, int]]:
    """Names and their lines."""
    line = 0
    counted = 0
    for match in _DEFINITION.finditer(text):
        line = line + text.count("\n", counted, match.start())
        counted = match.start()
        yield match[match.lastindex or 0], line


def _header(lines: Sequence[str], row: int) -> Iterator[str]:
    """Up to the line on which its brackets close."""
    unclosed = 0
    for line in lines[row : row + _MOST_LINES]:
        yield line
        unclosed = unclosed + sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        if unclosed <= 0:
            return


def definition(lines: Sequence[str], row: int) -> str:
    """A function's signature, or a type's header with its fields and the signatures of its methods."""
    outline = list(_header(lines, row))
    member_indent = None
    for below in range(row + len(outline), len(lines)) if _CONTAINER.match(lines[row]) else ():
        line = lines[below]
        if line.strip() and (len(indent_of(line)) <= len(indent_of(lines[row])) or len(outline) >= _MOST_LINES):
            break
        member_indent = member_indent or (indent_of(line) if line.strip() else None)
        if indent_of(line) == member_indent and _MEMBER.match(line[:200]):
            outline += _header(lines, below)
    return "\n".join(outline[:_MOST_LINES]) + "\n"


def split(text: str, by_indentation: bool, size: int, overlap: int) -> list[str]:
    """Chunks of at most `size` characters, each cut before the line in reach that best starts something new."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines[:-1])]

    def strength(row: int) -> tuple[float, bool, int]:
        begins_statement = lines[row].lstrip()[:1] not in ")]}" and not lines[row - 1].lstrip().startswith("@")
        depth = len(indent_of(lines[row])) if begins_statement else float("inf")
        return -depth if by_indentation else 0, not lines[row - 1].strip(), row

    chunks = []
    start = 0
    while start < len(text):
        head = max(0, start - overlap)
        rows = range(bisect_right(starts, start), bisect_right(starts, head + size))
        start = starts[max(rows, key=strength)] if rows and head + size < len(text) else head + size
        chunks.append(text[head:start])
    return [chunk for chunk in chunks if chunk.strip()]
