"""The workspace index. One background thread builds it, and the event loop reads it without waiting."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from lsp_ai.base import limits
from lsp_ai.config.settings import Crawl
from lsp_ai.context import crawl
from lsp_ai.context.lexical import Lexical
from lsp_ai.context.privacy import Privacy
from lsp_ai.predictor.shard import Shard, flatten
from lsp_ai.text.documents import Document
from lsp_ai.text.strings import to_lf, without_surrogates

_SHARD_BYTES = 2 * limits.MIB  # sorting one takes about ten times as much memory
_SMALL_BYTES, _MOST_SMALL, _KEPT_SMALL = 256 * 1024, 8, 3
log = logging.getLogger(__name__)


class Index:
    """Files are known by key: their path, or their URI if they have none."""

    def __init__(
        self, privacy: Privacy, settings: Crawl, say: Callable[[str], None], changed: Callable[[str], None]
    ) -> None:
        """Both callbacks run on the index's thread."""
        self.shards: tuple[Shard, ...] = ()
        self.lexical = Lexical()
        self.idle = threading.Event()
        self._privacy, self._settings, self._say, self._changed = privacy, settings, say, changed
        self._sizes: dict[str, int] = {}
        self._open: set[str] = set()
        self._endings: set[str] = set()
        self._updates: dict[str, Callable[[], None]] = {}  # by key, so that the newest replaces any that waits
        self._crawls: deque[Iterator[None]] = deque()
        self._wake, self._closed = threading.Condition(), False
        self.idle.set()
        threading.Thread(target=self._work, name="index", daemon=True).start()

    def update(self, document: Document) -> None:
        self._submit(document.key, partial(self._index_document, document))

    def reload(self, path: Path | None, key: str) -> None:
        """Go back to what is on disk, if that belongs in the index."""
        self._submit(key, partial(self._index_file, path, key))

    def forget_private(self) -> None:
        self._submit("", self._forget_private)

    def crawl_for(self, path: Path) -> None:
        ending = "*" if self._settings.all_files else path.suffix
        with self._wake:
            if ending and ending not in self._endings:
                self._endings.add(ending)
                self._crawls.append(self._crawl(ending))
                self.idle.clear()
                self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()

    def _submit(self, key: str, work: Callable[[], None]) -> None:
        with self._wake:
            self._updates[key] = work
            self.idle.clear()
            self._wake.notify()

    def _work(self) -> None:
        while True:
            with self._wake:
                if not (self._updates or self._crawls):
                    self.idle.set()
                self._wake.wait_for(lambda: self._updates or self._crawls or self._closed)
                if self._closed:
                    return self.idle.set()
                work = self._updates.pop(next(iter(self._updates))) if self._updates else self._crawl_one_file
            try:
                work()
            except Exception:
                log.exception("indexing failed")

    def _crawl_one_file(self) -> None:
        if next(self._crawls[0], True):
            self._crawls.popleft()

    def _crawl(self, ending: str) -> Iterator[None]:
        batch: dict[str, bytes] = {}
        waiting, total = 0, sum(self._sizes.values())
        paths = (path for root in self._privacy.roots for path in crawl.walk(root, self._privacy))
        for seen, path in enumerate(paths):
            yield
            key = str(path)
            if key in self._sizes or key in self._open or key != without_surrogates(key):
                continue
            text = crawl.read(path, self._settings.max_file_size) if ending in ("*", path.suffix) else None
            total += len(text or "")
            if total > self._settings.max_crawl_memory or seen >= limits.WORKSPACE_FILES:
                self._say("only part of this large workspace is indexed; list folders to skip in .lspaiignore")
                break
            if text and crawl.is_source(path.name, text):
                batch[key] = self._store(key, text)
                waiting += len(batch[key])
            if waiting >= _SHARD_BYTES:
                self._add_crawled(batch)
                batch, waiting = {}, 0
        self._add_crawled(batch)

    def _add_crawled(self, batch: dict[str, bytes]) -> None:
        # A file may have been opened or hidden while its batch was filling.
        self._add({key: text for key, text in batch.items() if key in self._sizes and not self._shard_of(key)})

    def _shard_of(self, key: str) -> Shard | None:
        return next((shard for shard in self.shards if key in shard.live), None)

    def _index_document(self, document: Document) -> None:
        self._open.add(key := document.key)
        fits = document.size <= self._settings.max_file_size
        self._replace(key, to_lf(document.text).removeprefix("\ufeff") if fits else None)

    def _index_file(self, path: Path | None, key: str) -> None:
        self._open.discard(key)
        wanted = path and not self._endings.isdisjoint(("*", path.suffix)) and crawl.reaches(path, self._privacy)
        self._replace(key, crawl.read(path, self._settings.max_file_size) if path and wanted else None)

    def _forget_private(self) -> None:
        for key in [key for key in self._sizes if self._privacy.reason(Path(key))]:
            self._replace(key, None)

    def _replace(self, key: str, text: str | None) -> None:
        if text and not crawl.is_source(Path(key).name, text):
            text = None
        old = self._shard_of(key)
        if text and old and text == self.lexical.text(key):
            return
        if text:
            self._add({key: self._store(key, text)}, replacing=old)
        elif self._sizes.pop(key, None) is not None:
            self.lexical.put(key, None)
            self._changed(key)
            if old:
                old.live.discard(key)

    def _store(self, key: str, text: str) -> bytes:
        self._sizes[key] = len(text)
        self.lexical.put(key, text)
        self._changed(key)
        return flatten(text.split("\n"))

    def _add(self, files: dict[str, bytes], replacing: Shard | None = None) -> None:
        if not files:
            return
        new = Shard(files)
        if replacing:
            replacing.live.difference_update(files)
        self.shards = shards = (*(shard for shard in self.shards if shard.live), new)
        # Each shard costs every key a few searches, so the small ones that editing leaves are merged.
        if len(small := [shard for shard in shards if len(shard.text) < _SMALL_BYTES]) > _MOST_SMALL:
            old = small[:-_KEPT_SMALL]
            merged = Shard({key: text for shard in old for key, text in shard.live_files().items()})
            self.shards = (merged, *(shard for shard in shards if shard not in old))
