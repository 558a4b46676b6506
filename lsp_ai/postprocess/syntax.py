"""Whether a suggestion breaks the parse.

Code that is being typed seldom parses, so the line is judged alone, under the headers of the blocks around it.
"""

import re
from typing import TYPE_CHECKING

from lsp_ai.postprocess.cursor_context import CursorContext
from lsp_ai.text import parsing
from lsp_ai.text.lexer import CLOSER_OF, lex, open_at_end, unmatched
from lsp_ai.text.strings import indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

# In these, a block is made by brackets or a colon, and no macro makes up its own syntax.
_GRAMMARS = {
    "go": ("go",),
    "java": ("java",),
    "javascript": ("javascript", "tsx"),
    "python": ("python",),
    "rust": ("rust",),
    "typescript": ("typescript", "tsx"),
}
_LEANS_ON_THE_LINE_ABOVE = re.compile(
    r"\s*+(?:\W|(?:else|elif|except|catch|finally|and|or|not|is|if|for|in|as|where)\b)"
)
_STATEMENT_END = re.compile(r"""[\w)\]}"'`]$""")
_WITHOUT_SEMICOLONS = ("go", "python")


def breaks_parse(text: str, context: CursorContext, finishes_line: bool) -> bool:
    """An unfinished line can only have a closer of the wrong kind."""
    if context.language not in _GRAMMARS:
        return False
    is_broken = _has_wrong_closer(text, context) or (finishes_line and _is_no_statement(text, context))
    return is_broken and not open_at_end(context.before, context.language)


def _has_wrong_closer(text: str, context: CursorContext) -> bool:
    owed = []
    for token in lex(context.line + text, context.language):
        if token.opener in CLOSER_OF:
            owed.append(CLOSER_OF[token.opener])
        elif token.kind == "bracket" and owed and owed.pop() != token.opener:
            return token.start >= len(context.line)
    return False


def _is_no_statement(text: str, context: CursorContext) -> bool:
    if context.rest_of_line.strip(")]}; \t"):  # the user may be about to change that
        return False
    line = (context.line + text + context.rest_of_line).rstrip()
    is_whole = _STATEMENT_END.search(line) if context.language in _WITHOUT_SEMICOLONS else line.endswith(";")
    if "\n" in line or _LEANS_ON_THE_LINE_ABOVE.match(line) or not is_whole:
        return False
    if unmatched(line, context.language) != ([], []) or open_at_end(line, context.language):
        return False
    headers = _headers(context)
    closers = "".join(unmatched(headers, context.language)[1])
    if (indent_of(line) and not headers) or closers.strip("}"):  # it need not be a statement
        return False
    grammars = _GRAMMARS[context.language]
    start_byte = len((headers + context.line).encode())
    with_line = (parsing.parse_with(each, f"{headers}{line}\n{closers}\n") for each in grammars)
    if not all(_has_stray_text(tree.root_node, start_byte) for tree in with_line):
        return False
    without_line = (parsing.parse_with(each, f"{headers}{closers}\n") for each in grammars)
    return not any(tree.root_node.has_error for tree in without_line)


def _has_stray_text(root: "Node", start_byte: int) -> bool:
    """Whether some from there on fits nowhere. A sign that is only missing, such as a semicolon, does not count."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error:
            return True
        pending += [child for child in node.children if child.has_error and child.end_byte > start_byte]
    return False


def _headers(context: CursorContext) -> str:
    depth = len(indent_of(context.line))
    found = []
    for line in reversed(context.before.split("\n")[1:-1]):
        if line.strip() and len(indent_of(line)) < depth:
            if line.lstrip()[0] in ")]}":  # the end of a header, or a branch, which cannot stand alone
                return ""
            depth = len(indent_of(line))
            found.append(line + "\n")
    return "".join(reversed(found))
