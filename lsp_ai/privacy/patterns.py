"""Patterns in the syntax of `.gitignore`, for the files that git does not read for us."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from wcmatch import glob

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        self._rules: list[tuple[re.Pattern[str], bool, bool]] = []  # whether it hides, and only folders
        for line in lines:
            line = re.sub(r"(?<!\\) +$", "", line[:4096])
            hides = not line.startswith("!")
            name = line.removeprefix("!").removesuffix("/")
            if not name.strip("/") or line.startswith("#"):
                continue
            anchored = name.removeprefix("/") if "/" in name else f"**/{name}"
            with contextlib.suppress(ValueError, re.error, IndexError):  # like git, pass over what is no pattern
                (pattern,), _ = glob.translate(re.sub(r"/\*\*$", "/**/*", anchored), flags=_FLAGS)
                self._rules.append((re.compile(pattern), hides, line.endswith("/")))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last pattern that matches hides the path. The folders above it are the caller's to check."""
        matching = (
            hides for rule, hides, folders in reversed(self._rules) if (is_folder or not folders) and rule.match(path)
        )
        return next(matching, None)

    def covers(self, file: str) -> bool:
        folders = PurePosixPath(file).parents[:-1]
        return any(self.verdict(str(folder), True) for folder in folders) or bool(self.verdict(file, False))
