"""How many of a commit's changes does a tool foresee, once the first has been typed?

  python -m benchmarks.edits GIT_REPOSITORY [--options options.json] [--large FOLDER] [--other 'ty server']

Real commits are redone in their parent's tree, a change at a time and a key at a time. A change is one
rewritten line, or one block of added or removed lines. After each, `textDocument/copilotInlineEdit` is asked
where the cursor is. If that does not help, the cursor moves to the next change and asks again; then it is typed.
A suggestion is right if every token that it adds or removes is on a shortest way to the commit's text.
"""

import argparse
import difflib
import io
import json
import random
import re
import shlex
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlparse

from rapidfuzz.distance import Indel

from benchmarks import scale
from benchmarks.lspclient import LANGUAGES, Client, offset_of, position
from benchmarks.relay import RelayingClient

TOKEN = re.compile(r"\w+|[ \t]+|\W")
MOST_FILES = 5
MOST_FILE_CHARS = 120_000
CHANGES = range(3, 31)
MOST_BLOCK_LINES = 12
ARRIVE_S = 1.0
_OPEN_PADDING = 30  # files


@dataclass(frozen=True)
class Change:
    offset: int
    old: str
    new: str


def changes(text: str, target: str) -> list[Change]:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", each) for each in (text, target))
    found = []
    for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        spans = [(a + n, a + n + 1, c + n, c + n + 1) for n in range(b - a)] if b - a == d - c else [(a, b, c, d)]
        if kind != "equal":
            found += [Change(sum(map(len, old[:i])), "".join(old[i:j]), "".join(new[k:m])) for i, j, k, m in spans]
    return [change for change in found if change.old != change.new]


def distance(one: str, other: str) -> int:
    return Indel.distance(TOKEN.findall(one), TOKEN.findall(other))


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], check=True, capture_output=True).stdout


def commits(repository: Path, seed: int) -> Iterator[tuple[str, dict[str, tuple[str, ...]]]]:
    """Commits of a size that people type, each with the text of its source files before and after."""
    names = git(repository, "rev-list", "--min-parents=1", "--max-parents=1", "HEAD").decode().split()
    for commit in sorted(names, key=lambda name: random.Random(f"{seed}{name}").random()):
        paths = (
            git(repository, "diff", "--name-only", "-z", "--diff-filter=M", f"{commit}^", commit).decode().split("\0")
        )
        paths = [path for path in paths if Path(path).suffix in LANGUAGES and not path.startswith("dist/")]
        if not 0 < len(paths) <= MOST_FILES:
            continue
        files = {
            path: tuple(
                git(repository, "show", f"{each}:{path}").decode(errors="replace") for each in (f"{commit}^", commit)
            )
            for path in paths
        }
        if any(len(text) > MOST_FILE_CHARS or "\r" in text for pair in files.values() for text in pair):
            continue
        found = [change for pair in files.values() for change in changes(*pair)]
        typed = all(max(change.old.count("\n"), change.new.count("\n")) <= MOST_BLOCK_LINES for change in found)
        reformatted = sum(change.old.split() == change.new.split() for change in found)
        if len(found) in CHANGES and typed and 2 * reformatted < len(found):
            yield commit, files


class Session:
    def __init__(self, client: Client, targets: dict[Path, str], score: Counter[str], times: list[float]) -> None:
        self.client = client
        self.targets = targets
        self.score = score
        self.times = times
        self.refused: set[tuple[str, str, str]] = set()

    def uri(self, path: Path) -> str:
        return (
            path.as_uri()
            if path.as_uri() in self.client.texts
            else self.client.open(path, path.read_text(errors="replace"))
        )

    def remaining(self, path: Path) -> list[Change]:
        return changes(self.client.texts[self.uri(path)], self.targets[path])

    def type(self, uri: str, change: Change) -> int:
        """Delete and type only the tokens that differ. Returns the cursor."""
        old = TOKEN.findall(change.old)
        new = TOKEN.findall(change.new)
        cursor = change.offset
        steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(old), 0, len(new))]
        matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
        if matcher.ratio() > 0.5:
            steps = matcher.get_opcodes()
        for kind, a, b, c, d in steps:
            if kind != "equal":
                cursor = change.offset + len("".join(new[:c]))
                if b > a:
                    self.client.edit(uri, cursor, "", len("".join(old[a:b])))
                typed = "".join(new[c:d])
                if not old and cursor and typed.endswith("\n"):  # new lines begin with Enter on the line above
                    cursor = cursor - 1
                    typed = "\n" + typed[:-1]
                for char in typed:
                    self.client.edit(uri, cursor, char)
                    cursor += 1
        return cursor

    def suggestion(self, path: Path, cursor: int) -> tuple[Path, int] | None:
        """Ask, and accept what is right. Returns where the cursor then is."""
        uri = self.uri(path)
        began = time.monotonic()
        params = {
            "textDocument": {"uri": uri, "version": self.client.versions[uri]},
            "position": position(self.client.texts[uri], cursor),
        }
        result = self.client.call("textDocument/copilotInlineEdit", params | {"context": {"triggerKind": 2}})
        self.times.append(time.monotonic() - began)
        edit = next(iter((result or {}).get("edits") or ()), None)
        if not edit:
            return None
        path = Path(unquote(urlparse(edit["textDocument"]["uri"]).path))
        text = self.client.texts.get(path.as_uri()) or path.read_text(errors="replace")
        start, end = (offset_of(text, edit["range"][side]) for side in ("start", "end"))
        changed = text[:start] + edit["text"] + text[end:]
        target = self.targets.get(path, text)
        step = distance(text, changed)
        if step and step + distance(changed, target) == distance(text, target):
            self.client.edit(self.uri(path), start, edit["text"], end - start)
            self.score["right"] += 1
            return path, start + len(edit["text"])
        identity = (str(path), text[max(0, start - 80) : end], edit["text"])
        self.score["wrong"] += identity not in self.refused
        self.refused.add(identity)
        return None

    def redo(self) -> None:
        path = next(iter(self.targets))
        cursor = 0
        typed = 0
        arrived = 0
        total = sum(len(changes(each.read_text(errors="replace"), target)) for each, target in self.targets.items())
        while True:
            if typed and (place := self.suggestion(path, cursor)):
                path, cursor = place
                continue
            unfinished = next((each for each in (path, *self.targets) if self.remaining(each)), None)
            if not unfinished:
                break
            path = unfinished
            change = self.remaining(path)[0]
            arrived = arrived + 1
            cursor = (
                change.offset + len(change.old) - len(change.old.lstrip(" \t"))
                if change.old
                else max(0, change.offset - 1)
            )
            if typed and (place := self.suggestion(path, cursor)):
                path, cursor = place
            else:
                cursor = self.type(self.uri(path), change)
                typed = typed + 1
        self.score.update(later=total - 1, untyped=max(0, total - typed), unsought=max(0, total - arrived))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--server", default="lsp-ai")
    parser.add_argument("--options", type=Path, help="JSON file of initializationOptions; without it, no model is used")
    parser.add_argument("--large", type=Path, help="a folder of Python, a million lines of which join the workspace")
    parser.add_argument("--other", help="the command of another language server, to relay questions to")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    score = Counter[str]()
    times = list[float]()
    options = json.loads(args.options.read_text()) if args.options else {"completion": {"predictor": "only"}}
    for _, (commit, files) in zip(range(args.count), commits(args.repository, args.seed), strict=False):
        with tempfile.TemporaryDirectory() as folder:
            workspace = Path(folder).resolve() / "project"
            with tarfile.open(
                fileobj=io.BytesIO(
                    git(args.repository, "archive", f"{commit}^", *{f"*{Path(path).suffix}" for path in files})
                )
            ) as archive:
                archive.extractall(workspace, filter="data")
            if not all((workspace / path).is_file() for path in files):  # left out of archives
                continue
            padding = scale.fill(workspace, args.large)[0] if args.large else []
            started = shlex.split(args.server), workspace, options
            client = RelayingClient(*started, shlex.split(args.other)) if args.other else Client(*started)
            try:
                for path in padding[-_OPEN_PADDING:]:
                    client.open(path, path.read_text(encoding="utf-8"))
                session = Session(client, {workspace / path: new for path, (_, new) in files.items()}, score, times)
                session.uri(next(iter(session.targets)))
                time.sleep(ARRIVE_S)
                if padding:
                    client.wait_for_index()
                session.redo()
            finally:
                client.stop()
    print(
        json.dumps(
            {
                "later_changes": score["later"],
                "not_typed_percent": round(100 * score["untyped"] / score["later"], 1),
                "not_sought_percent": round(
                    100 * score["unsought"] / score["later"], 1
                ),  # the tool found the place too
                "right": score["right"],
                "wrong": score["wrong"],
                "precision_percent": round(100 * score["right"] / max(1, score["right"] + score["wrong"]), 1),
                "p50_ms": round(1000 * statistics.median(times), 1),
                "p95_ms": round(1000 * statistics.quantiles(times, n=20)[-1], 1),
            }
        )
    )


if __name__ == "__main__":
    main()
