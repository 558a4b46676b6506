"""A parameter's entry in its function's docstring or comment."""

import re

from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.occurrences import Role, Scope, Span
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import indent_of

_TAGGED = re.compile(r"(?P<lead>[\s*/#-]*[:@\\](?:param|type|arg) +)(?P<type>\{.*\} +|[\w\[\]|.]+ +)?(?P<sigil>[$\[]?)")
_LISTED = re.compile(r"\s+|[\s/*]*[*-] `")
_AFTER_A_LISTED = re.compile(r"(?P<type> \(.*?\))?(?::(?= |$)|` -| :(?= ))")
_REACH_BYTES = 20_000
_ABOVE = re.compile(r"\s*(?:/?\*|//|#|--|@)")


def entries(parameter: Occurrence, name: str) -> list[Occurrence]:
    if parameter.syntax.declares != "parameter":
        return []
    return entries_of(parameter.file, parameter.syntax.scopes[0], name)


def entries_of(file: SourceFile, function: Scope, name: str) -> list[Occurrence]:
    """Where an entry starts with the name."""
    document = file.document
    top = file.point(function.span.start).line
    first = top
    while first and _ABOVE.match(document.lines[first - 1]):
        first -= 1

    def is_in_its_documentation(each: Occurrence) -> bool:
        line = each.point.line
        is_inside = each.syntax.scopes[0] == function and document.line(line).lstrip()[:1] not in "#/"
        return each.role is Role.COMMENT and (is_inside or first <= line < top)

    reach = Span(file.lines(first, first).start, min(function.span.end, function.span.start + _REACH_BYTES))
    spans = (span for span in file.spans_of(name) if reach.holds(span) and _starts_an_entry(file, span))
    return [each for each in map(file.at, spans) if is_in_its_documentation(each)]


def _starts_an_entry(file: SourceFile, name: Span) -> bool:
    line, column = file.point(name.start)
    head = file.document.line(line)[:column]
    tail = file.document.line(line)[column + len(file.text(name)) :]
    return bool(_TAGGED.fullmatch(head) or (_LISTED.fullmatch(head) and _AFTER_A_LISTED.match(tail)))


def _last_line(entry: Occurrence) -> int:
    """Its description may go on below, further in."""
    document = entry.file.document
    line = entry.point.line
    depth = len(indent_of(document.line(line)))
    while line + 1 < len(document.lines) and document.line(line + 1).strip():
        if len(indent_of(document.line(line + 1))) <= depth:
            break
        line += 1
    return line


def _closes_the_docstring(entry: Occurrence) -> bool:
    return entry.file.document.line(_last_line(entry)).rstrip().endswith(('"""', "'''", "*/"))


def removal(entry: Occurrence) -> Replacement | None:
    if _closes_the_docstring(entry):
        return None
    start = Point(entry.point.line, 0)
    return Replacement(start, entry.file.document.between(start, Point(_last_line(entry) + 1, 0)), "")


def addition(beside: Occurrence, name: str, annotation: str, *, is_after: bool) -> Replacement | None:
    """An entry in the form of its neighbour's, with no description."""
    document = beside.file.document
    line, column = beside.point
    head = document.line(line)[:column]
    tail = document.line(line)[column + len(beside.text) :]
    if tagged := _TAGGED.fullmatch(head):
        kind = f"{{{annotation or '*'}}} " if (tagged["type"] or "").startswith("{") else ""
        text = tagged["lead"] + kind + tagged["sigil"].strip("[") + name + (":" if tail.startswith(":") else "")
    elif (listed := _AFTER_A_LISTED.match(tail)) and listed["type"]:
        text = f"{head}{name} ({annotation}):" if annotation else f"{head}{name}:"
    else:
        text = head + name + (listed[0] if listed else "")
    if not is_after:
        return Replacement(Point(line, 0), "", text + "\n")
    last = _last_line(beside)
    return (
        None if _closes_the_docstring(beside) else Replacement(Point(last, len(document.line(last))), "", "\n" + text)
    )
