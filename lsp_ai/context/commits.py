"""The context of a commit message: the staged diff and the recent subjects, read on a thread."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from lsp_ai import git
from lsp_ai.base.files import Stamp, file_of, stamp
from lsp_ai.base.masking import blot
from lsp_ai.base.model_io import Snippet
from lsp_ai.base.tasks import Tasks
from lsp_ai.git import commit_messages
from lsp_ai.privacy.judge import Privacy
from lsp_ai.text import diffs
from lsp_ai.text.documents import Document
from lsp_ai.text.file_syntax import syntax_of
from lsp_ai.text.strings import one_line, to_lf, without_surrogates

KEY = "commit:"  # of its snippets, which come from no file

_SUBJECTS = 8
_JUDGED_FILES = 200
_QUOTED_FILES = 20
_BLOB_BYTES = 512 * 1024
_FILE_CHARS = 8000
_LINE_CHARS = 200
_AROUND_LINES = 2
_STATUSES = {"A": "new file", "D": "deleted", "R": "renamed", "C": "copied"}


@dataclass
class _Reading:
    snippets: list[Snippet] = field(default_factory=list)
    repository: tuple[Path, Path] | None = None
    index: tuple[Path, Stamp] | None = None
    rules: dict[str, object] = field(default_factory=dict)  # by folder
    number: int = 0


def _index(repository: tuple[Path, Path]) -> tuple[Path, Stamp]:
    path = commit_messages.index_of(*repository)
    return path, stamp(path)


def _text(blob: bytes) -> str:
    return to_lf(blob.decode(errors="replace"))


def _diff(name: str, old: bytes, new: bytes) -> str:
    """Made here, since git's own would cut a secret off from the line that says what it is."""
    lines = diffs.compared(*(blot(_text(side), syntax_of(name)) for side in (old, new)))
    rows = (row for hunk in diffs.hunks(lines) for row in range(hunk.start - _AROUND_LINES, hunk.stop + _AROUND_LINES))
    text = ""
    last = -2
    end = len(lines) - 1 if lines[-1:] == [" "] else len(lines)
    for row in rows:
        if len(text) < _FILE_CHARS and max(last, -1) < row < end:
            if row > last + 1:
                text += "@@\n"
            text += lines[row][: 1 + _LINE_CHARS] + "\n"
            last = row
    return text


def _snippet(change: git.Change, blobs: dict[str, bytes]) -> Snippet:
    old, new = (blobs.get(blob, b"\0") if blob else b"" for blob in (change.old_blob, change.new_blob))
    old_name, new_name = (one_line(blot(without_surrogates(name))) for name in (change.old_name, change.new_name))
    head = _STATUSES.get(change.status, "changed")
    if old_name != new_name:
        head += f" from {old_name}"
    is_binary = b"\0" in old or b"\0" in new
    diff = "" if is_binary else _diff(new_name, old, new)
    return Snippet(f"{new_name}.diff", f"{head}\n{diff}", KEY)


def _read(privacy: Privacy, message: Path | None) -> _Reading:
    reading = _Reading(repository=commit_messages.repository_of(message, privacy.roots))
    if not reading.repository:
        return reading
    top = reading.repository[0]
    reading.index = _index(reading.repository)
    with contextlib.suppress(git.Unreadable):
        changes = git.staged(top, reading.index[0])[:_JUDGED_FILES]
        names = [name for change in changes for name in (change.old_name, change.new_name)]
        privacy.learn_sources(top)
        folders = {top, *((top / name).parent for name in names)}
        reading.rules = {str(folder): privacy.rules_stamp(folder) for folder in folders}
        if privacy.reason(top / commit_messages.NAMES[0]):  # the whole repository is private
            return reading
        private = privacy.private_in(top, names)
        changes = [each for each in changes if private.isdisjoint((each.old_name, each.new_name))][:_QUOTED_FILES]
        ids = [blob for change in changes for blob in (change.old_blob, change.new_blob) if blob]
        blobs = git.blobs(top, ids, _BLOB_BYTES)
        for change in changes:
            text = "\n".join(_text(blobs.get(blob or "", b"")) for blob in (change.old_blob, change.new_blob))
            if not privacy.for_quoting(top / change.new_name, text):
                reading.snippets.append(_snippet(change, blobs))
        if subjects := git.subjects(top, _SUBJECTS):
            text = "".join(one_line(blot(without_surrogates(each)), _LINE_CHARS) + "\n" for each in subjects)
            reading.snippets.insert(0, Snippet("recent commit subjects", text, KEY))
    return reading


class Commits:
    def __init__(self, privacy: Privacy, rules_in: Callable[[str], object]) -> None:
        self._privacy = privacy
        self._rules_in = rules_in
        self._tasks = Tasks()
        self._numbers = itertools.count(1)
        self._readings: dict[str, asyncio.Task[_Reading]] = {}  # by URI

    @property
    def is_busy(self) -> bool:
        return not all(task.done() for task in self._readings.values())

    def _current(self, document: Document) -> _Reading | None:
        """None while git is being asked, as it is again when the index or an ignore rule has changed."""

        async def read() -> _Reading:
            path = file_of(document.key)
            message = path if path.is_absolute() else None
            return replace(await asyncio.to_thread(_read, self._privacy, message), number=next(self._numbers))

        task = self._readings.get(document.uri)
        if task and not task.done():
            return None
        if task and (task.cancelled() or task.exception()):
            return _Reading()
        if task and self._holds(reading := task.result()):
            return reading
        self._readings[document.uri] = self._tasks.start(read())
        return None

    def _holds(self, reading: _Reading) -> bool:
        is_same_index = not reading.repository or _index(reading.repository) == reading.index
        return is_same_index and all(self._rules_in(folder) == then for folder, then in reading.rules.items())

    def opened(self, document: Document) -> None:
        self._current(document)

    def closed(self, uri: str) -> None:
        if task := self._readings.pop(uri, None):
            task.cancel()

    async def snippets(self, document: Document, wait_s: float) -> list[Snippet]:
        """The subjects come first. An empty snippet stands for a reading that is late, and goes stale when it comes."""
        if not self._current(document):
            await asyncio.wait([self._readings[document.uri]], timeout=wait_s)
        reading = self._current(document)
        if not reading:
            return [Snippet("staged.diff", "", KEY)]
        return [replace(each, read_at=reading.number) for each in reading.snippets]

    def still_has(self, snippet: Snippet, document: Document) -> bool:
        if document.uri not in self._readings:  # the prompt is for another document, which checks for itself
            return True
        reading = self._current(document)
        return snippet.read_at == (reading.number if reading else 0)

    async def close(self) -> None:
        await self._tasks.stop()
