"""Read files of ignore rules: whole, or only the lines that are the user's own."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from lsp_ai import git
from lsp_ai.base import encoding, limits
from lsp_ai.base.files import Stamp, stamp
from lsp_ai.git import Unreadable
from lsp_ai.privacy.patterns import Patterns

OWN_IGNORE_FILE = ".lspaiignore"
IGNORE_FILES = (".gitignore", ".ignore", OWN_IGNORE_FILE)


def git_can_read(file: Path) -> bool:
    """It reads bytes, and PowerShell writes UTF-16."""
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return b"\0" not in stream.read(4)
    return True


def _split(data: bytes) -> list[str]:
    return re.split(r"\r\n?|\n", encoding.decode(data))


def _lines(file: Path, *, by_bytes: bool) -> list[str]:
    """A stray byte in a comment does no harm. In a pattern it could stand for any letter, except to git."""
    try:
        if not file.is_file() or file.stat().st_size > limits.SETTINGS_BYTES:
            raise OSError
        lines = _split(file.read_bytes())
    except OSError:
        raise Unreadable(f"{file} may list it, and cannot be read; make that a text file that you can read") from None
    for number, line in enumerate(lines, 1):
        is_harmless = by_bytes or line.startswith("#")
        if "\0" in line or not (is_harmless or encoding.is_clean(line)):
            raise Unreadable(f"a rule may list it, but {encoding.NotText(file, number)}")
    return lines


class RuleFiles:
    """Each is read again when it changes. All methods raise Unreadable, and give None for a missing file."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, str], tuple[Stamp, Patterns]] = {}

    def whole(self, file: Path) -> Patterns | None:
        return self._read(file, "whole", lambda: _lines(file, by_bytes=False))

    def as_git_reads(self, file: Path) -> Patterns | None:
        return self._read(file, "git", lambda: _lines(file, by_bytes=True))

    def uncommitted(self, file: Path, repository: Path) -> Patterns | None:
        """Those of its lines that did not come with the repository."""

        def lines() -> list[str]:
            committed = set(_split(git.committed(repository, file)))
            own = _lines(file, by_bytes=file.name == ".gitignore")
            return [line for line in own if line not in committed]

        return self._read(file, "uncommitted", lines)

    def _read(self, file: Path, way: str, lines: Callable[[], list[str]]) -> Patterns | None:
        if not os.path.lexists(file):
            return None
        now = stamp(file)
        known = self._known.get((file, way))
        if not known or known[0] != now:
            known = self._known[file, way] = now, Patterns(lines())
        return known[1]
