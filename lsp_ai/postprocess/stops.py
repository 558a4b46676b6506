"""Stop where the reply itself has gone wrong."""

import re

from lsp_ai.postprocess.cursor_context import CursorContext
from lsp_ai.text.lexer import lex

_MARKER = re.compile(
    r"<[|｜][\w▁]{2,30}[|｜]>|<fim[_-]\w+>|<\[fim-\w+\]>|<(?:file_sep|EOT|MID|SUF|end_of_turn|CURSOR)>"
)
_REPEAT_IN_LINE = re.compile(r"(.{2,60}?)\1{7,}")
_RUNAWAY_CHARS = 120
_RUNAWAY_LINES = 6  # a table may hold a few equal rows
_LONGEST_CYCLE_LINES = 5


def at_marker(text: str, context: CursorContext, own: str = "") -> int | None:
    """One inside a string that the reply itself closes is the user's data, and so is one that their `own` text has."""
    found = [(match.start(), match[0]) for match in _MARKER.finditer(text)]
    found += [(start, stop) for stop in context.stops if (start := text.find(stop)) >= 0]
    strings = (token for token in lex(context.line + text, context.language) if token.kind == "string")
    around = next(strings, None) if found else None
    for start in sorted(start for start, marker in found if marker not in own):
        offset = len(context.line) + start
        while around and around.end <= offset:
            around = next(strings, None)
        if not (around and around.start < offset) or (around.is_open and context.finish):
            return start
    return None


def at_runaway(text: str, context: CursorContext) -> int | None:
    """Keep one turn of a loop."""
    offset = 0
    filled = []
    for line in text.split("\n"):
        for match in _REPEAT_IN_LINE.finditer(line, 0, 1000) if len(line) > _RUNAWAY_CHARS else ():
            rest = line[match.end() + len(match[1]) :]
            if len(match[0]) > _RUNAWAY_CHARS and not rest.strip():
                return offset + match.end(1)
        offset += len(line) + 1
        if line.strip():
            filled.append((line.strip(), offset - 1))
    lines = [line for line, _ in filled]
    cuts = []
    for size in range(1, _LONGEST_CYCLE_LINES + 1):
        for end in (len(lines), len(lines) - 1):  # the last line may be half written
            first = max(0, end - size)
            while first > 0 and lines[first - 1] == lines[first - 1 + size]:
                first -= 1
            needed = 3 * size if context.finish == "length" else max(_RUNAWAY_LINES, 4 * size)
            if end - first >= needed and any(char.isalnum() for char in "".join(lines[first : first + size])):
                cuts.append((first, size))
    return filled[sum(min(cuts)) - 1][1] if cuts else None


def at_unfinished_line(text: str, context: CursorContext) -> int | None:
    """Half a line is of no use after whole ones."""
    end = text.rfind("\n")
    return end if context.finish == "length" and text[: max(0, end)].strip() else None
