"""Places to complete, taken from a git history: each commit is redone as edits, all but its last line of code."""

import difflib
import io
import random
import subprocess
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.holes import SOURCE_ENDINGS, Hole, is_code

_MOST_FILES = 6
_MOST_HUNKS = 20  # a larger commit is seldom typed


@dataclass(frozen=True)
class Hunk:
    path: Path
    row: int  # once the hunks above it are made
    removed: int  # lines
    added: list[str]


@dataclass(frozen=True)
class Commit:
    workspace: Path  # holds the commit's parent
    hunks: list[Hunk]  # in order; the last stops short of the hole's line
    hole: Hole


def _git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], check=True, capture_output=True).stdout


def _changed(repository: Path, commit: str) -> list[str]:
    names = _git(repository, "diff", "--name-only", "-z", "--diff-filter=M", f"{commit}^", commit).decode().split("\0")
    return [name for name in names if Path(name).suffix in SOURCE_ENDINGS]


def _redone(repository: Path, commit: str, workspace: Path, rng: random.Random) -> Commit | None:
    hunks: list[Hunk] = []
    found = None
    names = _changed(repository, commit)
    for name in rng.sample(names, len(names)) if len(names) <= _MOST_FILES else ():
        old, new = (_git(repository, "show", f"{each}:{name}").decode().split("\n") for each in (f"{commit}^", commit))
        for kind, old_start, old_end, start, end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if kind == "equal":
                continue
            rows = [row for row in range(start, end) if is_code(new[row])]
            if rows and hunks:
                row = rng.choice(rows)
                path = workspace / name
                hole = Hole(path, "\n".join([*new[:row], ""]), [new[row]], "\n".join(["", *old[old_end:]]))
                last = Hunk(path, start, old_end - old_start, [*new[start:row], ""])
                found = Commit(workspace, [*hunks, last], hole)
            hunks.append(Hunk(workspace / name, start, old_end - old_start, new[start:end]))
    return found if len(hunks) <= _MOST_HUNKS else None


def sample(repository: Path, folder: Path, count: int, seed: int) -> Iterator[Commit]:
    """Commits that change code in several places."""
    rng = random.Random(seed)
    commits = _git(repository, "rev-list", "--min-parents=1", "--max-parents=1", "HEAD").decode().split()
    for commit in rng.sample(commits, len(commits)):
        if not count:
            return
        if found := _redone(repository, commit, folder / commit / repository.name, rng):
            endings = {f"*{hunk.path.suffix}" for hunk in found.hunks}
            with tarfile.open(fileobj=io.BytesIO(_git(repository, "archive", f"{commit}^", *endings))) as archive:
                archive.extractall(found.workspace, filter="data")
            count -= 1
            yield found
