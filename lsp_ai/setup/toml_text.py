"""Change TOML as text, a table at a time. tomlkit alone would gather the tables of an array in one place."""

import re
from collections import Counter

from lsp_ai.text.lexer import lex

_HEADER = re.compile(r"""\[\[?\s*(?P<name>[\w"' .-]+?)\s*\]\]?[ \t]*(?:#.*)?$""", re.MULTILINE)


def comments(text: str) -> Counter[str]:
    return Counter(text[token.start : token.end].strip() for token in lex(text, "toml") if token.kind == "comment")


def appended(text: str, addition: str) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    needs_a_gap = text.strip() and not text.endswith("\n\n")
    return f"{text}\n{addition}" if needs_a_gap else text + addition


def _headers(text: str) -> list[tuple[int, str]]:
    """The start of each line that opens a table, and the table's name."""
    found = []
    depth = 0
    for token in lex(text, "toml"):
        if token.kind != "bracket":
            continue
        line_start = text.rfind("\n", 0, token.start) + 1
        if depth == 0 and not text[line_start : token.start].strip() and (header := _HEADER.match(text, token.start)):
            found.append((line_start, re.sub(r"""["' ]""", "", header["name"])))
        depth += 1 if token.opener in "[{" else -1
    return found


def sections(text: str, array: str) -> list[str]:
    """Pieces that make up the text. Each table of the array is one, with its own tables but no comment below them."""
    starts = [start for start, name in _headers(text) if not name.startswith(f"{array}.")]
    pieces = []
    for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
        lines = text[start:end].splitlines(keepends=True)
        filled = [row for row, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")]
        cut = filled[-1] + 1 if filled else 0
        pieces += ["".join(lines[:cut]), "".join(lines[cut:])]
    return pieces
