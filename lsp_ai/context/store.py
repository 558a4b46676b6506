"""The indexed text, in the two forms that are searched. One thread writes; any may read."""

from collections.abc import Callable
from pathlib import Path

from lsp_ai.base import limits
from lsp_ai.context.crawl import is_source
from lsp_ai.context.lexical import Lexical
from lsp_ai.predictor.shard import Shard, flatten

_SHARD_BYTES = 2 * limits.MIB  # sorting one takes about ten times as much memory
_SMALL_BYTES = 256 * 1024
_MOST_SMALL = 8
_KEPT_SMALL = 3


class Store:
    """Files are known by key: their path, or their URI if they have none."""

    def __init__(self, changed: Callable[[str], None]) -> None:
        self.shards: tuple[Shard, ...] = ()
        self.lexical = Lexical()
        self.chars = 0
        self._changed = changed
        self._sizes: dict[str, int] = {}
        self._unsorted: dict[str, bytes] = {}  # files that are in no shard yet
        self._unsorted_bytes = 0

    def put(self, key: str, text: str | None) -> bool:
        """Whether that changed anything. The predictor sees new text only after `flush`."""
        text = text if text and is_source(Path(key).name, text) else None
        if text == (self.lexical.text(key) if key in self._sizes else None):
            return False
        self.chars += len(text or "") - self._sizes.pop(key, 0)
        self._unsorted.pop(key, None)
        if text:
            self._sizes[key] = len(text)
            self._unsorted[key] = flatten(text.split("\n"))
            self._unsorted_bytes += len(text)
        self.lexical.put(key, text)
        for shard in self.shards:
            shard.live.discard(key)
        self._changed(key)
        if self._unsorted_bytes >= _SHARD_BYTES:
            self.flush()
        return True

    def flush(self) -> None:
        files = self._unsorted
        self._unsorted = {}
        self._unsorted_bytes = 0
        if not files:
            return
        self.shards = shards = (*(shard for shard in self.shards if shard.live), Shard(files))
        # Each shard costs every key a few searches, so the small ones that editing leaves are merged.
        small = [shard for shard in shards if len(shard.text) < _SMALL_BYTES]
        if len(small) > _MOST_SMALL:
            old = small[:-_KEPT_SMALL]
            merged = Shard({key: text for shard in old for key, text in shard.live_files().items()})
            self.shards = (merged, *(shard for shard in shards if shard not in old))
