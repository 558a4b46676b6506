"""A file of the user's, to which we add lines, and from which we take them again. Every other byte stays."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lsp_ai.base import encoding
from lsp_ai.base.errors import InputError
from lsp_ai.text.strings import to_lf

_MARK = "\ufeff"
_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n|\Z)")


def read_bytes(path: Path) -> bytes:
    """Empty if it is missing."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _extends(new: str, old: str) -> bool:
    """Whether characters were only put into the line."""
    rest = iter(new)
    return new == old or (bool(old.strip()) and all(char in rest for char in old))


def only_adds(old: str, new: str) -> bool:
    """Whether each old line is still there and in its order, as it was or extended."""
    return _origins(old, new) is not None


def _origins(old: str, new: str) -> list[int | None] | None:
    """For each new line, the row that it had."""
    old_lines = old.split("\n")
    if not old_lines[-1]:
        old_lines.pop()
    origins: list[int | None] = []
    row = 0
    for line in new.split("\n"):
        if row < len(old_lines) and _extends(line, old_lines[row]):
            origins.append(row)
            row += 1
        else:
            origins.append(None)
    return origins if row == len(old_lines) else None


@dataclass(frozen=True)
class UserFile:
    raw: str  # with its byte order mark and its line ends
    encoding: str

    @classmethod
    def read(cls, path: Path) -> Self:
        data = read_bytes(path)
        try:
            return cls(encoding.checked(encoding.decode(data, keep_mark=True), path), encoding.encoding_of(data))
        except encoding.NotText as error:
            raise InputError(f"{error}; it was left as it is") from None

    @property
    def text(self) -> str:
        """With LF line ends."""
        return to_lf(self.raw.removeprefix(_MARK))

    def extended_to(self, text: str) -> bytes:
        """For text that `only_adds`. A new line ends as the first one does."""
        ends = [end for _, end in _LINE.findall(self.raw)]
        usual = ends[0] or "\n"
        origins = _origins(self.text, text)
        assert origins is not None
        *lines, last = text.split("\n")
        pieces = [
            line + (usual if row is None else ends[row] or usual) for line, row in zip(lines, origins, strict=False)
        ]
        mark = _MARK if self.raw.startswith(_MARK) else ""
        return "".join([mark, *pieces, last]).encode(self.encoding)

    def reduced_to(self, text: str) -> bytes:
        """For text that has only lost characters. Each line that is left keeps its end."""
        ends = [end for _, end in _LINE.findall(self.raw)]
        *lines, last = text.split("\n")
        rows = [row for row, origin in enumerate(_origins(text, self.text) or ()) if origin is not None]
        if len(rows) < len(lines):
            rows = [0] * len(lines)
        pieces = [line + (ends[row] or ends[0] or "\n") for line, row in zip(lines, rows, strict=False)]
        mark = _MARK if self.raw.startswith(_MARK) else ""
        return "".join([mark, *pieces, last]).encode(self.encoding)
