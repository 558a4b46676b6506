"""The syntax trees of the files that were parsed last. A new text reuses its file's old tree."""

from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from lsp_ai.base import limits
from lsp_ai.symbols.languages import Language
from lsp_ai.text import parsing
from lsp_ai.text.strings import common_prefix_length

if TYPE_CHECKING:
    from tree_sitter import Tree

_READ_BYTES = 4096  # between reads, another thread may have the interpreter


class _Parsed(NamedTuple):
    source: bytes
    tree: "Tree"


def _point(source: bytes, offset: int) -> tuple[int, int]:
    return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1


def _edited(old: _Parsed, source: bytes) -> "Tree":
    start = common_prefix_length(old.source, source)
    kept = common_prefix_length(old.source[start:][::-1], source[start:][::-1])
    old_end = len(old.source) - kept
    new_end = len(source) - kept
    tree = old.tree.copy()
    tree.edit(start, old_end, new_end, _point(source, start), _point(old.source, old_end), _point(source, new_end))
    return tree


class Trees:
    def __init__(self) -> None:
        self._parsed: LRUCache[tuple[str, Language], _Parsed] = LRUCache(
            limits.PARSED_BYTES, lambda each: len(each.source)
        )

    def of(self, key: str, language: Language, source: bytes, *, keep: bool = True) -> "Tree":
        """`keep` is false for a text that is only tried."""
        from tree_sitter import Parser

        def read(offset: int, _: object) -> bytes:
            return source[offset : offset + _READ_BYTES]

        old = self._parsed.get((key, language))
        if old and old.source == source:
            return old.tree
        parser = Parser(parsing.grammar(language.name))
        tree = parser.parse(read, _edited(old, source)) if old else parser.parse(read)
        if keep:
            self._parsed[key, language] = _Parsed(source, tree)
        return tree
