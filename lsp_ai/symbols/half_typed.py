"""Code that is still being written. One open bracket can hide every function below it from the parser."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lsp_ai.symbols.occurrences import Span
from lsp_ai.text.lexer import lex

if TYPE_CHECKING:
    from tree_sitter import Tree

_STARTS_A_SCOPE = re.compile(rb"\b(?:def|function|fn|func|lambda|class)\b|=>|\)\s*\{")
_TOP_LEVEL_LINE = re.compile(rb"\n[^\s)\]}]")
_REACH_BYTES = 8000


def _errors(tree: "Tree") -> Iterator[Span]:
    pending = [tree.root_node]
    while pending:
        node = pending.pop()
        if node.is_error:
            yield Span(*node.byte_range)
        else:
            pending += [child for child in node.children if child.has_error]


def doubtful(tree: "Tree", source: bytes) -> list[Span]:
    """From each error that may have swallowed a scope, to the end of the top-level statement that it ends in."""
    found = []
    for error in _errors(tree):
        if _STARTS_A_SCOPE.search(source, *error):
            following = _TOP_LEVEL_LINE.search(source, error.end)
            found.append(Span(error.start, following.start() if following else len(source)))
    return found


def without_open_brackets(source: bytes, region: Span, language: str) -> bytes:
    """With a space for each round or square bracket of the region that is never closed."""
    end = min(region.end, region.start + _REACH_BYTES)
    text = source[region.start : end].decode("latin-1")  # so that characters count bytes
    open_at: list[int] = []
    unclosed = []
    for token in lex(text, language):
        if token.kind == "bracket" and token.opener in "([{":
            open_at.append(token.start)
        elif token.kind == "bracket":
            while token.opener == "}" and open_at and text[open_at[-1]] != "{":
                unclosed.append(open_at.pop())
            del open_at[-1:]
    mended = bytearray(source)
    for at in unclosed + [each for each in open_at if text[each] != "{"][:1]:
        mended[region.start + at] = ord(" ")
    return bytes(mended)
