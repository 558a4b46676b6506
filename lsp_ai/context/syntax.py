"""Definitions and chunks, from tree-sitter where we ship a grammar and from indentation elsewhere."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from lsp_ai.text.strings import indent_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_GRAMMARS = dict.fromkeys(("python", "javascript", "rust", "go"), "language") | {"typescript": "language_typescript"}
_LARGEST_PARSED_CHARS = 1_000_000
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
_CONTAINERS = ("class", "struct", "enum", "trait", "interface", "type")


def defined_names(text: str) -> Iterator[tuple[str, int]]:
    """Names and their lines. A pattern is enough to find them; a parser is used only to quote one."""
    line, counted = 0, 0
    for match in _DEFINITION.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        yield match[match.lastindex or 0], line


@cache
def _language(name: str) -> "Language":
    from tree_sitter import Language

    return Language(getattr(import_module(f"tree_sitter_{name}"), _GRAMMARS[name])())


def _parse(text: str, language: str) -> "Node | None":
    if language not in _GRAMMARS or len(text) > _LARGEST_PARSED_CHARS:
        return None
    from tree_sitter import Parser

    return Parser(_language(language)).parse(text.encode(errors="replace")).root_node


def _rows(node: "Node") -> range:
    return range(node.start_point[0], node.end_point[0] + 1)


def _header_rows(node: "Node") -> range:
    body = node.child_by_field_name("body")
    last = (body.prev_sibling or body).end_point[0] if body else node.end_point[0]
    return range(node.start_point[0], last + 1)


def _outline_rows(root: "Node", row: int, column: int) -> list[int]:
    """A function's signature, or a type's header with its fields and the signatures of its methods."""
    node = root.named_descendant_for_point_range((row, column), (row, column + 1))
    node = node.parent if node else None
    if node is None or node.start_point[0] != row:
        return []
    rows = list(_header_rows(node))
    if node.type.startswith(_CONTAINERS) and (body := node.child_by_field_name("body")):
        for member in body.named_children:
            member = member.child_by_field_name("definition") or member
            is_prose = member.type.endswith("comment") or (member.children and member.children[0].type == "string")
            rows += [] if is_prose else _header_rows(member)
    return sorted(set(rows))


def definition(text: str, language: str, name: str, row: int) -> str:
    lines = text.split("\n")
    root = _parse(text, language)
    rows = _outline_rows(root, row, lines[row].encode().find(name.encode())) if root else []
    if not rows:  # the line, and the start of what is indented under it
        depth = len(indent_of(lines[row]))
        below = range(row + 1, min(len(lines), row + _MOST_LINES // 2))
        end = next((n for n in below if lines[n].strip() and len(indent_of(lines[n])) <= depth), below.stop)
        rows = list(range(row, end))
    return "\n".join(lines[n] for n in rows[:_MOST_LINES]).rstrip() + "\n"


def split(text: str, language: str | None, size: int, overlap: int) -> list[str]:
    """Chunks of at most `size` characters, cut at the strongest boundary in reach. No language means plain text."""
    lines = text.split("\n")
    # How good a place the start of each line is for a cut: higher is better.
    strength = [float(n > 0 and not lines[n - 1].strip()) for n in range(len(lines))]
    if root := language and _parse(text, language):
        pending = [(node, 100.0) for node in root.children]
        while pending:
            node, value = pending.pop()
            if len(rows := _rows(node)) > 1:
                pending += [(child, value - 1) for child in node.children]
            if rows.start < len(lines):
                strength[rows.start] = max(strength[rows.start], value)
    cuts, offset = [], 0
    for line, value in zip(lines, strength, strict=True):
        cuts.append((offset, value))
        offset += len(line) + 1
    chunks, start, index = [], 0, 0
    while start < len(text):
        head = max(0, start - overlap)
        end = head + size
        while index < len(cuts) and cuts[index][0] <= start:
            index += 1
        reach = [(value, cut) for cut, value in cuts[index : index + size] if cut <= end]
        if end < len(text) and reach:
            end = max(reach)[1]
        chunks.append(text[head:end])
        start = end
    return [chunk for chunk in chunks if chunk.strip()]
