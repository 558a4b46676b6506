"""The files that `completion.disabled_paths` lists."""

import os
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from lsp_ai.privacy.patterns import Patterns


def _comparable(text: str) -> str:
    """macOS may store `é` as two characters. It ignores case, as Windows does."""
    text = unicodedata.normalize("NFC", text)
    return text.lower() if sys.platform in ("darwin", "win32") else text


def _absolute(pattern: str) -> str | None:
    """From the top of the file system, for one that could be meant as a full path."""
    negation = "!" if pattern.startswith("!") else ""
    text = os.path.expanduser(pattern.removeprefix("!"))
    path = Path(text)
    if not path.is_absolute():
        return None
    return f"{negation}/{path.relative_to(path.anchor).as_posix()}"


class DisabledPaths:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._is_empty = not patterns
        self._relative = Patterns(map(_comparable, patterns))
        self._absolute = Patterns(map(_comparable, filter(None, map(_absolute, patterns))))

    def covers(self, file: Path, roots: Sequence[Path]) -> bool:
        """A pattern starts at a workspace folder. Outside any, it may start at each folder above the file."""
        if self._is_empty:
            return False
        starts = [root for root in roots if file.is_relative_to(root)] or file.parents
        if any(self._relative.covers(_comparable(file.relative_to(start).as_posix())) for start in starts):
            return True
        return self._absolute.covers(_comparable(file.relative_to(file.anchor).as_posix()))
