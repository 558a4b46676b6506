"""Immutable document snapshots, and conversion between an editor's columns and ours.

A `Point` counts code points. An editor's column counts the units of its `Encoding`; "micro" is code points
without combining marks. Lines end at LF, CRLF or CR, and nowhere else: not at a form feed or U+2028.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lsp_ai.base import limits
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import path_of
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import language_of
from lsp_ai.text.strings import common_prefix_length, to_lf, without_surrogates

Encoding = Literal["utf-8", "utf-16", "utf-32", "micro"]

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BLOCK_LINES = 48
_LONG_LINE_CHARS = 1000


def _split(text: str) -> list[str]:
    """Lines with their ends. The last one has no end, and may be empty."""
    lines = _LINE.findall(text)
    if not lines or lines[-1][-1] in "\r\n":
        lines.append("")
    return lines


def _length(line: str) -> int:
    return len(line) - (2 if line.endswith("\r\n") else line.endswith(("\n", "\r")))


def _is_long(lines: list[str]) -> bool:
    """Too long to copy whole on each key."""
    return max(map(len, lines)) > _LONG_LINE_CHARS


def _is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("M")


def _check_size(chars: int, lines: int) -> None:
    if chars > limits.DOCUMENT_CHARS or lines > limits.DOCUMENT_LINES:
        raise InputError(
            f"no suggestions in this file: it is over the limit of {limits.DOCUMENT_CHARS:,} characters "
            f"or {limits.DOCUMENT_LINES:,} lines"
        )


def _change(start: Point, removed: str, inserted: str) -> Replacement:
    return Replacement(start, to_lf(removed), to_lf(inserted)).trimmed()


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    uri: str
    path: Path | None
    language: str
    version: int | None
    lines: list[str]  # never changed in place
    size: int
    is_from_the_index: bool = False  # and so not open

    @classmethod
    def of(cls, uri: str, text: str, language: str = "", version: int | None = None) -> "Document":
        _check_size(len(text), max(text.count("\n"), text.count("\r")))
        path = path_of(uri)
        return cls(uri, path, language_of(language, path), version, _split(without_surrogates(text)), len(text))

    @property
    def key(self) -> str:
        """What the index knows it by."""
        return str(self.path or self.uri)

    @property
    def text(self) -> str:
        return "".join(self.lines)

    @property
    def newline(self) -> str:
        return self.lines[0][_length(self.lines[0]) :] or "\n"

    @property
    def has_mixed_line_ends(self) -> bool:
        return len({line[_length(line) :] for line in self.lines[:-1]}) > 1

    @property
    def end(self) -> Point:
        return Point(len(self.lines) - 1, len(self.lines[-1]))

    def line(self, number: int) -> str:
        return self.lines[number].rstrip("\r\n")

    def holds(self, point: Point) -> bool:
        return point.line < len(self.lines) and point.column <= _length(self.lines[point.line])

    def point_at(self, line: int, column: int, encoding: Encoding) -> Point:
        """Clamped to the line and the document. A column inside a character means its start."""
        if line >= len(self.lines):
            return self.end
        text = self.lines[line]
        if encoding == "utf-32" or text.isascii():
            index = column
        elif encoding == "micro":
            starts = (i for i, char in enumerate(text) if i == 0 or not _is_mark(char))
            index = next((i for count, i in enumerate(starts) if count == column), len(text))
        elif encoding == "utf-8":
            index = len(text[:column].encode()[:column].decode(errors="ignore"))
        else:
            index = len(text[:column].encode("utf-16-le")[: 2 * column].decode("utf-16-le", "ignore"))
        return Point(line, min(index, _length(text)))

    def column_at(self, point: Point, encoding: Encoding) -> int:
        line = self.lines[point.line]
        if encoding == "utf-32" or line.isascii():
            return point.column
        text = line[: point.column]
        if encoding == "micro":
            return len(text) - sum(map(_is_mark, text[1:]))
        return len(text.encode()) if encoding == "utf-8" else len(text.encode("utf-16-le")) // 2

    def _raw(self, start: Point, end: Point) -> str:
        if start.line == end.line:
            return self.lines[start.line][start.column : end.column]
        middle = "".join(self.lines[start.line + 1 : end.line])
        return self.lines[start.line][start.column :] + middle + self.lines[end.line][: end.column]

    def between(self, start: Point, end: Point) -> str:
        return to_lf(self._raw(start, end))

    def before(self, point: Point, chars: int) -> str:
        """Up to `chars` characters before the point, without a byte order mark."""
        text = self.lines[point.line][max(0, point.column - chars) : point.column]
        line = point.line
        while len(text) < chars and line:
            block = self.lines[max(0, line - _BLOCK_LINES) : line]
            line = max(0, line - _BLOCK_LINES)
            if _is_long(block):
                block = [line[-chars - 1 :] for line in block]
            text = to_lf("".join(block)) + text
        return text[max(0, len(text) - chars) :].removeprefix("\ufeff")

    def start_of(self, text: str, end: Point) -> Point:
        """Where text that ends at this point starts."""
        line = end.line - text.count("\n")
        return Point(
            line, (end.column if line == end.line else _length(self.lines[line])) - len(text.partition("\n")[0])
        )

    def after(self, point: Point, chars: int) -> str:
        text = to_lf(self.lines[point.line][point.column : point.column + chars])
        line = point.line + 1
        while len(text) < chars and line < len(self.lines):
            block = self.lines[line : line + _BLOCK_LINES]
            line = line + _BLOCK_LINES
            text += to_lf("".join([each[:chars] for each in block] if _is_long(block) else block))
        return text[:chars]

    def edited(self, start: Point, end: Point, text: str) -> tuple["Document", Replacement]:
        start, end = min(start, end), max(start, end)
        text = without_surrogates(text)
        removed = self._raw(start, end)
        size = self.size + len(text) - len(removed)
        _check_size(size, len(self.lines) - (end.line - start.line) + max(text.count("\n"), text.count("\r")))
        first = start.line
        joined = self.lines[start.line][: start.column] + text + self.lines[end.line][end.column :]
        if first and joined.startswith("\n") and self.lines[first - 1].endswith("\r"):
            joined = self.lines[first - 1] + joined
            first = first - 1
        if start.line == end.line == first and "\n" not in text and "\r" not in text:
            fresh = [joined]  # spares a minified file a scan on each key
        else:
            fresh = _split(joined)[: -1 if end.line < len(self.lines) - 1 else None]
        lines = self.lines.copy()
        lines[first : end.line + 1] = fresh
        change = _change(start, removed, text)
        if len(lines) - len(self.lines) != change.new_end.line - change.old_end.line:  # a CR and an LF have met
            change = _change(Point(first, 0), "".join(self.lines[first : end.line + 1]), "".join(fresh))
        return replace(self, lines=lines, size=size), change

    def replaced(self, text: str) -> tuple["Document", Replacement]:
        """For editors that send the whole text on each change."""
        new = Document.of(self.uri, text, self.language, self.version)
        head = min(common_prefix_length(self.lines, new.lines), len(self.lines) - 1, len(new.lines) - 1)
        return new, _change(Point(head, 0), "".join(self.lines[head:]), "".join(new.lines[head:]))
