"""Stop where the reply itself has gone wrong."""

import re

from lsp_ai.cleanup.site import Site, is_open_string, lex

_MARKER = re.compile(
    r"<[|｜][\w▁]{2,30}[|｜]>|<fim[_-]\w+>|<\[fim-\w+\]>|<(?:file_sep|EOT|MID|SUF|end_of_turn|CURSOR)>"
)
_REPEAT_IN_LINE = re.compile(r"(.{2,60}?)\1{7,}")
_RUNAWAY_CHARS = 120
_RUNAWAY_LINES = 6  # a table may hold a few equal rows
_LONGEST_CYCLE_LINES = 5


def at_marker(text: str, site: Site) -> int | None:
    """A marker inside a string that the reply itself closes is the user's data."""
    starts = [match.start() for match in _MARKER.finditer(text)]
    starts += [start for stop in site.stops if (start := text.find(stop)) >= 0]
    for start in sorted(starts):
        offset = len(site.line) + start
        around = next((t[0] for t in lex(site.line + text, site.language) if t.start() < offset < t.end()), " ")
        if around[0] not in "\"'`" or (is_open_string(around) and site.finish):
            return start
    return None


def at_runaway(text: str, site: Site) -> int | None:
    """Keep one turn of a loop."""
    offset, filled = 0, []
    for line in text.split("\n"):
        for match in _REPEAT_IN_LINE.finditer(line, 0, 1000) if len(line) > _RUNAWAY_CHARS else ():
            if len(match[0]) > _RUNAWAY_CHARS and not line[match.end() + len(match[1]) :].strip():
                return offset + match.end(1)
        offset += len(line) + 1
        if line.strip():
            filled.append((line.strip(), offset - 1))
    lines = [line for line, _ in filled]
    for first in range(len(lines) - 2):
        for size in range(1, _LONGEST_CYCLE_LINES + 1):
            cycle, end = lines[first : first + size], first + size
            while end < len(lines) and lines[end] == cycle[(end - first) % size]:
                end += 1
            to_the_limit = site.finish == "length" and end >= len(lines) - 1
            needed = 3 * size if to_the_limit else max(_RUNAWAY_LINES, 4 * size)
            if end - first >= needed and end >= len(lines) - 1 and any(char.isalnum() for char in "".join(cycle)):
                return filled[first + size - 1][1]
    return None


def at_unfinished_line(text: str, site: Site) -> int | None:
    """Half a line is of no use after whole ones."""
    end = text.rfind("\n")
    return end if site.finish == "length" and text[: max(0, end)].strip() else None
