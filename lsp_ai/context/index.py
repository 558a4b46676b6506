"""Keep the store in step with the workspace. One background thread does it, and gives way to keys."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lsp_ai.base import limits
from lsp_ai.base.encoding import Flaw
from lsp_ai.base.files import Stamp, stamp
from lsp_ai.config.settings import Crawl
from lsp_ai.context import crawl
from lsp_ai.context.store import Store
from lsp_ai.privacy.judge import Privacy
from lsp_ai.privacy.rule_files import IGNORE_FILES
from lsp_ai.text.documents import Document
from lsp_ai.text.languages import endings_like
from lsp_ai.text.strings import to_lf, without_surrogates

REST_S_PER_CHAR = 2e-6  # a file is read again only once it has rested, and a larger one must rest longer
_SHORTEST_REST_S = 0.5
_GATHER_S = 0.1  # for the other events of a burst
_SCAN_SHARE = 0.1  # of the time, at most, while events keep coming
_KEY_S = 0.01
_LONGEST_YIELD_S = 0.1
log = logging.getLogger(__name__)


class Origin(NamedTuple):
    """The state of a file on disk, and of the ignore rules above it, when it was read."""

    file: Stamp
    rules: object
    flaw: Flaw | None


class Index:
    def __init__(
        self, privacy: Privacy, settings: Crawl, say: Callable[[str], None], changed: Callable[[str], None]
    ) -> None:
        """Both callbacks run on the index's thread."""
        self.store = Store(changed)
        self.origins: dict[str, Origin] = {}  # of the files that are not open
        self.rewritten_at: dict[str, int] = {}  # when each file last lost text, on `clock`
        self.clock = count(1)
        self.idle = threading.Event()
        self.ready = threading.Event()  # ready: only news from the disk may be waiting
        self._privacy = privacy
        self._settings = settings
        self._say = say
        self._open: set[str] = set()
        self._endings: set[str] = set()
        self._buffers: dict[str, Document | None] = {}  # by key, so that the newest replaces any that waits
        self._touched: set[Path] = set()
        self._resting: dict[Path, float] = {}  # until when
        self._scan: Iterator[None] | None = None
        self._wants_scan = self._has_new_ground = self._closed = False
        self._due_at = self._key_at = 0.0
        self._holders = 0
        self._wake = threading.Condition()
        self.idle.set()
        self.ready.set()
        threading.Thread(target=self._work, name="index", daemon=True).start()

    def update(self, key: str, document: Document | None) -> None:
        """The text of an open file, or None if it may not be shared."""
        with self._wake:
            self._open.add(key)
            self._buffers[key] = document
            self._rouse(urgently=True)

    def closed(self, key: str, path: Path | None) -> None:
        """Go back to what is on disk, if that belongs in the index."""
        with self._wake:
            self._open.discard(key)
            self._buffers[key] = None
            self._touched.update([path] if path else ())
            self._rouse(urgently=True)

    def touched(self, paths: Collection[Path] | None) -> None:
        """Files or folders may have changed on disk. None, or too many, means that any may have."""
        with self._wake:
            if not (self._touched or self._wants_scan):
                self._due_at = max(self._due_at, time.monotonic() + _GATHER_S)
            if paths is None or self._wants_scan or len(self._touched) + len(paths) > limits.FILE_EVENTS:
                self._wants_scan = True
            else:
                self._touched.update(paths)
            self._rouse(urgently=False)

    def crawl_for(self, path: Path) -> None:
        ending = "*" if self._settings.all_files else path.suffix
        if ending and ending not in self._endings:
            self._endings = self._endings | endings_like(ending)
            self.crawl()

    def crawl(self) -> None:
        with self._wake:
            self._has_new_ground = True
            self._rouse(urgently=True)

    def give_way(self) -> None:
        """A key is about to need the interpreter."""
        self._key_at = time.monotonic()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Give way for as long as another thread needs the interpreter."""
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1

    def flawed_files_with(self, word: str) -> dict[str, Flaw]:
        indexed = self.store.lexical.files_with([word], limits.FILES_WITH_A_NAME)
        flaws = {key: each.flaw for key, each in self.origins.copy().items() if each.flaw}
        return {key: flaw for key, flaw in flaws.items() if key in indexed or word in flaw.unread_words}

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()

    def _rouse(self, urgently: bool) -> None:
        self.idle.clear()
        if urgently:
            self._due_at = 0.0
            self.ready.clear()
        self._wake.notify()

    def _work(self) -> None:
        while step := self._next_step():
            began = time.monotonic()
            while (now := time.monotonic()) < began + _LONGEST_YIELD_S and (
                self._holders or now < self._key_at + _KEY_S
            ):
                time.sleep(_KEY_S if self._holders else self._key_at + _KEY_S - now)
            try:
                step()
            except Exception:
                log.exception("indexing failed")
        self.idle.set()
        self.ready.set()

    def _next_step(self) -> Callable[[], None] | None:
        with self._wake:
            while not self._closed:
                if self._buffers:
                    return self._index_buffer
                now = time.monotonic()
                rested = [path for path, until in self._resting.items() if until <= now]
                self._touched.update(rested)
                self._resting = {path: until for path, until in self._resting.items() if path not in rested}
                has_news = bool(self._touched or self._wants_scan)
                if not self._scan and (self._has_new_ground or (has_news and now >= self._due_at)):
                    is_whole = self._has_new_ground or self._wants_scan
                    self._scan = self._scan_all() if is_whole else self._scan_some(self._touched)
                    self._touched = set()
                    self._wants_scan = False
                    self._has_new_ground = False
                if self._scan:
                    return self._scan_one_file
                self.ready.set()
                if not has_news:
                    self.idle.set()
                moments = list(self._resting.values())
                if has_news:
                    moments.append(self._due_at)
                self._wake.wait(min(moments) - now if moments else None)
        return None

    def _index_buffer(self) -> None:
        with self._wake:
            key = next(iter(self._buffers))
            document = self._buffers.pop(key)
        self.origins.pop(key, None)
        fits = document and document.size <= self._settings.max_file_size
        if self.store.put(key, to_lf(document.text).removeprefix("\ufeff") if document and fits else None):
            self.store.flush()

    def _scan_one_file(self) -> None:
        scan = self._scan
        self._scan = None  # a failure ends it
        if scan and not next(scan, True):
            self._scan = scan
        else:
            self.store.flush()

    def _is_wanted(self, name: str) -> bool:
        return not self._endings.isdisjoint(("*", os.path.splitext(name)[1])) and name == without_surrogates(name)

    def _scan_all(self) -> Iterator[None]:
        began = time.thread_time()
        unseen = set(self.origins)
        roots = self._privacy.roots
        found = (each for root in roots for each in crawl.walk(root, self._privacy, self._is_wanted))
        for seen, (path, rules) in enumerate(found):
            unseen.discard(str(path))
            if seen >= limits.WORKSPACE_FILES or not self._read(path, rules):
                self._say("only part of this large workspace is indexed; list folders to skip in .lspaiignore")
                break
            yield
        for key in unseen:
            self._forget(key)
            yield
        self._due_at = max(self._due_at, time.monotonic() + (time.thread_time() - began) / _SCAN_SHARE)

    def _scan_some(self, paths: set[Path]) -> Iterator[None]:
        folders = {os.path.dirname(key) for key in self.origins}
        for path in paths:
            was_folder = any(folder == str(path) or folder.startswith(f"{path}{os.sep}") for folder in folders)
            if was_folder or path.name in IGNORE_FILES or (path.is_dir() and crawl.is_in_reach(path, self._privacy)):
                yield from self._scan_all()
                return
        wanted = [path for path in paths if self._is_wanted(path.name) and crawl.is_in_reach(path, self._privacy)]
        for folder in {path.parent for path in wanted}:
            self._privacy.learn_sources(folder)
        rules = {path: self._privacy.rules_stamp(path.parent) for path in wanted}
        hidden = self._privacy.hidden(dict.fromkeys(wanted, False))
        for path in paths:
            if path in rules and path not in hidden and len(self.origins) < limits.WORKSPACE_FILES:
                self._read(path, rules[path])
            else:
                self._forget(str(path))
            yield

    def _read(self, path: Path, rules: object) -> bool:
        """False if the index is full."""
        key = str(path)
        now = stamp(path)
        if key in self._open or key != without_surrogates(key):
            return True
        old = self.origins.get(key)
        if old and old.file == now:
            self.origins[key] = old._replace(rules=rules)
            return True
        rest_s = now[0] * REST_S_PER_CHAR if now and old else 0
        if now and rest_s > _SHORTEST_REST_S and 0 <= (age_s := time.time() - now[1] / 1e9) < rest_s:
            self._resting[path] = time.monotonic() + rest_s - age_s  # meanwhile its old text is out of use
            return True
        text, flaw = crawl.read(path, self._settings.max_file_size)
        if not text or self._privacy.for_quoting(path, text):
            text, flaw = "", None
        if old:
            self.rewritten_at[key] = next(self.clock)
            self.store.put(key, None)
        if self.store.chars + len(text) > self._settings.max_crawl_memory:
            return False
        # First, as whoever hears of the text asks whether it may be shared.
        self.origins[key] = Origin(now, rules, flaw)
        self.store.put(key, text)
        return True

    def _forget(self, key: str) -> None:
        if key not in self._open:
            self.origins.pop(key, None)
            self.store.put(key, None)
