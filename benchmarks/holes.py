"""Cut lines out of a real project, so that a benchmark can have them written again."""

import random
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.lspclient import LANGUAGES

SOURCE_ENDINGS = frozenset(LANGUAGES)
NOT_CODE = re.compile(r"""\s*(#|//|--|/?\*|import |from |$)|.*(\"\"\"|''')""")
LOOKS_LIKE_CODE = re.compile(r"[(=\[]|\breturn\b")


@dataclass(frozen=True)
class Hole:
    path: Path
    before: str  # ends with a newline
    lines: list[str]
    after: str  # starts with a newline

    @property
    def text(self) -> str:
        return self.before + self.after


def is_code(line: str) -> bool:
    fits = len(line.strip()) >= 12 and len(line) <= 90 and line.isascii() and line == line.rstrip()
    return fits and not NOT_CODE.match(line) and bool(LOOKS_LIKE_CODE.search(line))


def cut(project: Path, workspace: Path, *, count: int, lines: int, seed: int) -> list[Hole]:
    """Copy the project to the workspace with one hole in each of `count` files. The answers are nowhere on disk."""
    shutil.copytree(
        project, workspace, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__", ".git", "*.map")
    )
    rng = random.Random(seed)
    paths = sorted(path for path in workspace.rglob("*") if path.suffix in SOURCE_ENDINGS and path.is_file())
    rng.shuffle(paths)
    holes: list[Hole] = []
    for path in paths:
        rows = path.read_text(encoding="utf-8").split("\n")
        starts = [n for n in range(20, len(rows) - lines - 5) if all(map(is_code, rows[n : n + lines]))]
        if starts and len(holes) < count:
            n = rng.choice(starts)
            holes.append(
                Hole(path, "\n".join(rows[:n]) + "\n", rows[n : n + lines], "\n" + "\n".join(rows[n + lines :]))
            )
            path.write_text(holes[-1].text, encoding="utf-8")
    return holes
