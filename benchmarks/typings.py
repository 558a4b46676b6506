"""The keys that weights are fitted on: recordings, and typing made from commits."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import recordings, typed_commits
from benchmarks.recordings import Burst, Patch, Typing, cursor_after
from lsp_ai.predictor import matches
from lsp_ai.predictor.evidence import Evidence
from lsp_ai.predictor.predictor import Predictor, near_lines
from lsp_ai.predictor.shard import Shard, flatten
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

COMMITS = "commits"

_REINDEX_BURSTS = 50


def add_arguments(parser: argparse.ArgumentParser, commits: int) -> None:
    parser.add_argument("--recordings", type=Path, nargs="+", required=True, help="editing traces, as .json.gz")
    parser.add_argument("--repositories", type=Path, nargs="*", default=[], help="whose commits are typed")
    parser.add_argument("--commits", type=int, default=commits, help="of each repository")


def by_origin(args: argparse.Namespace, windows: int | None = None, seed: int = 0) -> dict[str, list[Typing]]:
    """Under the name of each recording, its stretches. The rest is under `COMMITS`."""
    found = {}
    for path in args.recordings:
        bursts = recordings.bursts(path)
        parts = (bursts[each.start : each.stop] for each in recordings.stretches(bursts, windows))
        found[path.name.partition(".")[0]] = [Typing(*recordings.file_of(path), part, {}) for part in parts]
    typed = [each for path in args.repositories for each in typed_commits.typings(path, args.commits, seed)]
    return found | ({COMMITS: typed} if typed else {})


def point_of(text: str, offset: int) -> Point:
    return Point(text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1)


class Moment(NamedTuple):
    """When the editor would ask."""

    burst: Burst
    key_number: int  # of the last key in the burst; -1 while the cursor rests before the first
    document: Document
    point: Point
    meant: str  # what the person goes on to type here, and keeps


class Replay:
    """The predictor's part of the server, with an index that is built at once."""

    def __init__(self, typing: Typing) -> None:
        self._typing = typing
        self._predictor = Predictor()
        self.document = Document.of(Path("/", typing.name).as_uri(), typing.bursts[0].before, typing.language)
        others = {name: flatten(text.split("\n")) for name, text in typing.workspace.items() if name != typing.name}
        self._others = [Shard(others)] if others else []
        self._shards: Sequence[Shard] = ()

    def moments(self) -> Iterator[Moment]:
        for number, burst in enumerate(self._typing.bursts):
            if number % _REINDEX_BURSTS == 0:
                self._shards = [*self._others, Shard({self.document.key: flatten(self.document.lines)})]
            meant = burst.meant()
            first = burst.keys[0][0]
            if burst.typed:
                is_kept = not first.deleted and burst.after.startswith(first.inserted, first.offset)
                at = point_of(burst.before, first.offset + first.deleted)
                yield Moment(burst, -1, self.document, at, first.inserted + meant[0] if is_kept else "")
            for key_number, key in enumerate(burst.keys):
                for patch in key:
                    self._apply(patch)
                if burst.typed:
                    at = point_of(burst.texts[key_number], cursor_after(key))
                    yield Moment(burst, key_number, self.document, at, meant[key_number])

    def evidence(self, moment: Moment) -> Evidence:
        """For the moment that was given last."""
        found = matches.find(moment.document, moment.point, self._shards, near_lines(moment.point))
        return self._predictor.evidence(moment.document, moment.point, found, [moment.document.key])

    def _apply(self, patch: Patch) -> None:
        before = self.document
        start, end = (point_of(before.text, offset) for offset in (patch.offset, patch.offset + patch.deleted))
        self.document, change = before.edited(start, end, patch.inserted)
        if not change.changes_nothing:
            self._predictor.keys.edited(change, before, self.document)
