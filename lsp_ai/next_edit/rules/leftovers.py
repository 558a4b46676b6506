"""What is left of a name whose declaration has gone: where it is stored, passed on, listed or imported."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lsp_ai.next_edit.rules import likeness
from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.names import IMPORT, NAME, STARTS_A_FIELD, is_declaration, names_in, sides_of
from lsp_ai.next_edit.rules.search_window import FUNCTION, SearchWindow
from lsp_ai.text.lexer import unmatched
from lsp_ai.text.strings import indent_of
from lsp_ai.text.tokens import TOKEN, balance

_MOST_NAMES = 4
_MOST_LINES = 12
_STARTS_A_STATEMENT = re.compile(r"\s*(?:if \(?|const |let |var |:param )?(?:self\.|this\.)?")
_GOES_ON = re.compile(r"\s*(?:else|elif|except|finally|catch)\b")
_BEFORE_AN_ITEM = re.compile(r"[,(\[{]|\bimport ")
_ITEM_S_REST = re.compile(r"[^,()\[\]{}]*+(?=[,)\]}]|$)")


@lru_cache(128)
def _gone(rewrite: Rewrite) -> list[str]:
    """The names that lost their declaration, with no other put in their place."""
    if not names_in(rewrite.after) <= names_in(rewrite.before):
        return []
    found = []
    for line in rewrite.old_lines:
        for match in NAME.finditer(line):
            name = match[0]
            head = line[: match.start()]
            tail = line[match.end() :]
            if names_in(name) and name not in rewrite.new and not likeness.is_prose(head, line):
                is_field = STARTS_A_FIELD.fullmatch(head) and tail.startswith((":", "?:"))
                found += [name] if is_field or is_declaration(head, tail) else []
    return list(dict.fromkeys(found))[:_MOST_NAMES]


def rules_of(rewrite: Rewrite) -> list[object]:
    return [("leftover", name) for name in _gone(rewrite)]


def _item(head: str, name: str, tail: str) -> tuple[int, int] | None:
    """The columns of a list's item and its comma, if the line holds other items."""
    rest = _ITEM_S_REST.match(tail)
    if not rest:
        return None
    line = head + name + tail
    start = len(head) - len(_BEFORE_AN_ITEM.split(head)[-1].lstrip())
    end = len(head + name + rest[0].rstrip())
    if following := re.match(r", *(?=[^\s)\]}])", line[end:]):
        return start, end + following.end()
    preceding = re.search(r", *$", line[:start])
    return (preceding.start(), end) if preceding else None


def _statement(window: SearchWindow, row: int) -> range | None:
    """The rows of the one that starts there, with its body."""
    depth = len(indent_of(window.lines[row]))
    for end in range(row + 1, min(row + _MOST_LINES + 1, len(window.lines))):
        following = next((line for line in window.lines[end : end + 3] if line.strip()), "")
        if len(indent_of(following)) <= depth:
            extra, owed = unmatched("\n".join(window.lines[row:end]), window.document.language)
            is_all_of_a_body = window.line(row - 1).endswith(":") and len(indent_of(following)) < depth
            if extra or is_all_of_a_body or _GOES_ON.match(following):
                return None
            if not owed:
                return range(row, end)
    return None


def _with_its_gap(window: SearchWindow, rows: range) -> tuple[int, int]:
    """Blank lines that would be left doubled, or at the start of a block, go too."""
    above = window.line(rows.start - 1).strip()
    stop = rows.stop
    while (not above or above.endswith((":", "{"))) and stop < len(window.lines) - 1 and not window.stripped[stop]:
        stop += 1
    return window.start(rows.start), window.start(stop)


def _span(window: SearchWindow, at: int, name: str) -> tuple[int, int] | None:
    """The item or statement that is there for the name's sake."""
    row = window.row(at)
    (head, tail) = sides_of(window, at, at + len(name))
    line = window.lines[row]
    is_import = IMPORT.match(line)
    if is_import and (tail.startswith(".") or re.search(r"\b(?:import|require)\b", tail)):
        return None
    if columns := _item(head, name, tail):
        is_meant = (
            is_import or tail.startswith("=") or head.endswith("=") or re.search(r"(?:^|[=:] )[(\[{][^(\[{]*$", head)
        )
        return (window.start(row) + columns[0], window.start(row) + columns[1]) if is_meant else None
    is_its_own = is_import or _STARTS_A_STATEMENT.fullmatch(head) or all(name in each for each in names_in(line))
    rows = _statement(window, row) if is_its_own and not line.lstrip().startswith(("@", "return")) else None
    return _with_its_gap(window, rows) if rows else None


def locations(example: Example, window: SearchWindow) -> Iterator[EditLocation]:
    is_home = window.is_of(example.window)
    for name in _gone(example.rewrite):
        found = window.find(name)
        if not found:
            continue
        uses = window.find(name, anywhere=True)
        scope = example.window.scope(example.row)
        was_a_parameter = bool(scope) and (FUNCTION.search(before := example.rewrite.before) or before.endswith(","))
        declared = {window.row(at) for at in uses if is_declaration(*sides_of(window, at, at + len(name)))}
        for at in found:
            span = _span(window, at, name)
            if not span:
                continue
            row = window.row(at)
            (head, tail) = sides_of(window, at, at + len(name))
            text = window.text[span[0] : span[1]]
            others = names_in(text) - {name}
            is_inside = bool(scope and is_home and row in scope)
            if balance(TOKEN.findall(text)):
                continue
            evidence = {
                "was imported": bool(IMPORT.match(example.rewrite.before)),
                "still declared": bool(declared - {row}),
                "last of it": len(uses) == 1,
                "declared here": row in declared,
                "an import": bool(IMPORT.match(window.lines[row])),
                "an item": "\n" not in text,
                "an item's line": text.rstrip().endswith(",") and "\n" in text,
                "nothing else": all(name in other for other in others),
                "other names": min(len(others), 6) / 6,
                "all gone": others <= set(example.rewrite.old),
                "a block": "\n" in text.strip(),
                "in its scope": is_inside,
                "out of its scope": bool(scope) and not is_inside,
                "other medium": likeness.is_prose(head, window.lines[row]),
                "is called": tail.startswith(("(", ".")),
                "length of name": min(len(name), 16) / 16,
            }
            only_holds_it = all(other.lstrip("_") == name for other in others) and declared <= {row}
            evidence["plain"] = bool(was_a_parameter) and is_inside and only_holds_it
            yield EditLocation("leftover", ("leftover", name), *span, "", evidence)
