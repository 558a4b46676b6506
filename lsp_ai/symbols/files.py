"""One version of a file, parsed when it is first asked about."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from lsp_ai.symbols import half_typed
from lsp_ai.symbols.languages import Language
from lsp_ai.symbols.occurrences import MODULE, Match, Role, Scope, Span, Syntax, syntax_of
from lsp_ai.symbols.trees import Trees
from lsp_ai.text import parsing
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import to_lf

if TYPE_CHECKING:
    from tree_sitter import Tree

_WORD_BYTE = re.compile(rb"[\w\x80-\xff]")
_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_MARK = "\ufeff"
_MOST_MENDED = 3
_MOST_QUERIES = 1000  # for one name: each walks past all that stands before it in its blocks
_CALL_SIGNS = (b"(", b"<", b"::<")


@dataclass(frozen=True, eq=False, slots=True)
class Occurrence:
    file: "SourceFile"
    span: Span
    syntax: Syntax

    @property
    def text(self) -> str:
        return self.file.text(self.span)

    @property
    def point(self) -> Point:
        return self.file.point(self.span.start)

    @property
    def role(self) -> Role:
        return self.syntax.role

    @property
    def is_called(self) -> bool:
        """Or declared as a function."""
        return self.file.source.startswith(_CALL_SIGNS, self.span.end)

    @property
    def declares_a_member(self) -> bool:
        syntax = self.syntax
        is_in_a_class = syntax.home is not None and syntax.home.kind == "class"
        return syntax.declares == "field" or (is_in_a_class and syntax.declares not in ("parameter", "import"))

    @property
    def enclosing_class(self) -> Scope | None:
        return next((each for each in self.syntax.scopes if each.kind == "class" and each.name != self.span), None)

    def has(self, capture: str) -> bool:
        return capture in self.syntax.captures

    def related_text(self, capture: str) -> str:
        span = self.syntax.related.get(capture)
        return self.file.text(span) if span else ""


class SourceFile:
    def __init__(self, document: Document, language: Language, trees: Trees) -> None:
        self.document = document
        self.language = language
        self.key = document.key
        self.source = to_lf(document.text).encode()
        self._trees = trees
        self._by_span: dict[Span, Occurrence] = {}
        self._by_name: dict[str, list[Span]] = {}

    @property
    def tree(self) -> "Tree":
        return self._trees.of(self.key, self.language, self._mended[0])

    @cached_property
    def _mended(self) -> tuple[bytes, list[Span]]:
        """The text that is parsed, with every name in its place, and the regions whose scopes are in doubt."""
        source = self.source
        doubtful = half_typed.doubtful(self._trees.of(self.key, self.language, source), source)
        for region in doubtful[:_MOST_MENDED]:
            source = half_typed.without_open_brackets(source, region, self.document.language)
        if source != self.source:
            left = half_typed.doubtful(self._trees.of(self.key, self.language, source), source)
            if sum(each.size for each in left) < sum(each.size for each in doubtful):
                return source, left
        return self.source, doubtful

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.source.split(b"\n"))]

    def point(self, offset: int) -> Point:
        line = bisect_right(self._line_starts, offset) - 1
        return Point(line, len(self.source[self._line_starts[line] : offset].decode()))

    def offset(self, point: Point) -> int:
        return self._line_starts[point.line] + len(self.document.lines[point.line][: point.column].encode())

    def lines(self, first: int, last: int) -> Span:
        count = len(self.document.lines)
        return Span(self._line_starts[min(first, count)], self._line_starts[min(last + 1, count)] - 1)

    def text(self, span: Span) -> str:
        return self.source[span.start : span.end].decode(errors="ignore")

    def replacement(self, span: Span, text: str) -> Replacement:
        return Replacement(self.point(span.start), self.text(span), text)

    def matches(self, span: Span, *, most_depth: int | None = None, tree: "Tree | None" = None) -> list[Match]:
        from tree_sitter import QueryCursor

        cursor = QueryCursor(self.language.query)
        cursor.set_byte_range(*span)
        if most_depth is not None:
            cursor.set_max_start_depth(most_depth)
        return [
            {capture: [Span(*node.byte_range) for node in nodes] for capture, nodes in match.items()}
            for _, match in cursor.matches((tree or self.tree).root_node)
        ]

    def at(self, span: Span) -> Occurrence:
        if span not in self._by_span:
            self._learn(span, self.matches(span))
        return self._by_span[span]

    def _learn(self, span: Span, matches: list[Match]) -> None:
        is_broken = any(region.holds(span) for region in self._mended[1])
        self._by_span[span] = Occurrence(self, span, syntax_of(span, matches, self.source, is_broken))

    def _learn_all(self, spans: list[Span]) -> None:
        """With one query. The spans are in order."""
        starts = [span.start for span in spans]
        touching: list[list[Match]] = [[] for _ in spans]
        for match in self.matches(Span(spans[0].start, spans[-1].end)):
            captured = (each for nodes in match.values() for each in nodes)
            ranges = (range(bisect_left(starts, each.start), bisect_left(starts, each.end)) for each in captured)
            for index in set[int]().union(*ranges):
                touching[index].append(match)
        for span, matches in zip(spans, touching, strict=True):
            self._learn(span, matches)

    def name_around(self, word: Span) -> Occurrence:
        """With any sign that is part of the name, as in `$el`, `@count` or `empty?`."""
        for match in self.matches(word):
            for capture in ("name", "member", "field"):
                if capture in match and match[capture][0].holds(word):
                    return self.at(match[capture][0])
        return self.at(word)

    def words(self, span: Span) -> list[Span]:
        return [Span(*match.span()) for match in _WORD.finditer(self.source, span.start, span.end)]

    def spans_of(self, name: str) -> list[Span]:
        """Wherever it is a whole word. That needs no tree."""
        if name not in self._by_name:
            self._by_name[name] = self._spans_of(name)
        return self._by_name[name]

    def _spans_of(self, name: str) -> list[Span]:
        pattern = re.compile(re.escape(name.encode()) + rb"(?![\w\x80-\xff])")
        found = (Span(*match.span()) for match in pattern.finditer(self.source))
        return [span for span in found if not self._follows_a_word(span.start)]

    def _follows_a_word(self, offset: int) -> bool:
        is_first = self.source[:offset] == _MARK.encode() if offset == len(_MARK.encode()) else not offset
        return not is_first and bool(_WORD_BYTE.match(self.source, offset - 1))

    def occurrences(self, name: str, within: Span = MODULE.span) -> list[Occurrence]:
        spans = [span for span in self.spans_of(name) if within.holds(span)]
        unknown = [span for span in spans if span not in self._by_span]
        if len(unknown) > _MOST_QUERIES:
            self._learn_all(unknown)
        return list(map(self.at, spans))

    def tried(self, span: Span, text: str) -> "Tree":
        """The tree that the file would have with this text in that place."""
        source = self.source[: span.start] + text.encode() + self.source[span.end :]
        return self._trees.of(self.key, self.language, source, keep=False)

    def is_broken_by(self, replacement: Replacement) -> bool:
        errors = parsing.count_errors(self._trees.of(self.key, self.language, self.source).root_node)
        span = Span(self.offset(replacement.start), self.offset(replacement.old_end))
        return parsing.count_errors(self.tried(span, replacement.inserted).root_node) > errors
