"""Whether a file may be used now. Git is asked on a thread; a key only looks whether any file of rules has changed."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsp_ai.base.clock import now_s
from lsp_ai.base.files import file_of, stamp
from lsp_ai.base.tasks import Tasks
from lsp_ai.context.index import Index
from lsp_ai.privacy.judge import Privacy
from lsp_ai.text.buffers import Buffers

_TRUSTED_S = 1.0  # how long a look at the disk holds
_ASK_AGAIN_S = 10.0  # for what no stamp covers, such as a file that git has stopped tracking
_UNDECIDED = "its ignore rules are being read"


@dataclass(frozen=True)
class _Verdict:
    reason: str | None
    is_shared: bool  # it may serve as context for other files
    folders: tuple[str, ...]  # its own, and that of the file it links to
    rules: list[object]
    at_s: float


class IgnoreCache:
    def __init__(self, privacy: Privacy, index: Index, buffers: Buffers, decided: Callable[[str], None]) -> None:
        """`decided` gets the key of an open file when it becomes shared, or stops being so."""
        self._buffers = buffers
        self._privacy = privacy
        self._index = index
        self._decided = decided
        self._verdicts: dict[str, _Verdict] = {}  # of open files
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self._looked_at_s = 0.0
        self._rules: dict[str, object] = {}  # by folder, from this look
        self._on_disk: dict[str, bool] = {}  # by key, from this look

    def look_again(self) -> None:
        self._looked_at_s = now_s()
        self._rules = {}
        self._on_disk = {}

    def rules_in(self, folder: str) -> object:
        if now_s() - self._looked_at_s >= _TRUSTED_S:
            self.look_again()
        if folder not in self._rules:
            self._rules[folder] = self._privacy.rules_stamp(Path(folder))
        return self._rules[folder]

    def _verdict(self, key: str) -> _Verdict | None:
        """None while git is being asked."""
        verdict = self._verdicts.get(key)
        holds = verdict and verdict.rules == [*map(self.rules_in, verdict.folders)]
        if not (verdict and holds and now_s() - verdict.at_s < _ASK_AGAIN_S) and key not in self._asking:
            self._asking[key] = self._tasks.start(self._ask(key))
        return verdict if holds else None

    async def _ask(self, key: str) -> None:
        def ask() -> _Verdict:
            path = file_of(key)
            folders = tuple({str(path.parent), os.path.dirname(os.path.realpath(path))} if path.is_absolute() else ())
            for folder in folders:
                self._privacy.learn_sources(Path(folder))
            rules: list[object] = [self._privacy.rules_stamp(Path(folder)) for folder in folders]
            reason = self._privacy.reason(path, "\n".join(each.text for each in documents))
            return _Verdict(reason, not (reason or self._privacy.leads_outside(path)), folders, rules, began_s)

        documents = [each for each in self._buffers.documents.values() if each.key == key]
        began_s = now_s()
        old = self._verdicts.get(key)
        try:
            self._verdicts[key] = new = await asyncio.to_thread(ask)
        finally:
            if self._asking.get(key) is asyncio.current_task():
                del self._asking[key]
        self.look_again()
        if not old or old.is_shared != new.is_shared:
            self._decided(key)

    async def checked(self, key: str) -> None:
        """Returns at once, unless the file has just been opened or its rules have just changed."""
        if not self._verdict(key):
            await asyncio.wait([self._asking[key]])

    async def settled(self) -> None:
        if self._asking:
            await asyncio.wait(self._asking.values())

    @property
    def is_busy(self) -> bool:
        return bool(self._asking)

    def why_private(self, key: str) -> str | None:
        verdict = self._verdict(key)
        return verdict.reason if verdict else _UNDECIDED

    def is_private(self, key: str) -> bool | None:
        verdict = self._verdict(key)
        return bool(verdict.reason) if verdict else None

    def is_shared(self, key: str) -> bool:
        """For any file in the index, open or not. One that has changed on disk unannounced is looked at again."""
        if key in self._verdicts or key in self._asking:
            verdict = self._verdict(key)
            return bool(verdict and verdict.is_shared)
        rules = self.rules_in(os.path.dirname(key))
        is_current = self._on_disk.get(key)
        if not is_current and (origin := self._index.origins.get(key)):
            is_current = origin.file == stamp(key) and origin.rules == rules
            if not is_current and key not in self._on_disk:
                self._index.touched([Path(key)] if os.path.exists(key) and origin.rules == rules else None)
            self._on_disk[key] = is_current
        return bool(is_current)

    def may_be_shared(self, key: str) -> bool:
        """By the last verdict on an open file, which is enough to index it."""
        return key in self._verdicts and self._verdicts[key].is_shared

    def opened(self, key: str) -> None:
        self._verdict(key)

    def check_again(self, key: str) -> None:
        """Until then, nothing of it is used."""
        self.closed(key)
        self.opened(key)

    def closed(self, key: str) -> None:
        self._verdicts.pop(key, None)
        if task := self._asking.pop(key, None):
            task.cancel()

    async def close(self) -> None:
        await self._tasks.stop()
