"""The project around the open documents, as the event loop sees it."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Collection
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_ai.base.clock import now_s
from lsp_ai.base.model_io import Snippet
from lsp_ai.base.reporter import Reporter
from lsp_ai.config.settings import Memory
from lsp_ai.context.crawl import is_source
from lsp_ai.context.history import History
from lsp_ai.context.index import Index
from lsp_ai.context.privacy import IGNORE_FILES, Privacy
from lsp_ai.context.retrieval import Search
from lsp_ai.predictor import matches, votes
from lsp_ai.predictor.prediction import Prediction
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

if TYPE_CHECKING:
    from lsp_ai.context.vectors import Vectors

Embed = Callable[[str], Awaitable[list[float]]]

_VERDICT_S = 2.0  # how long an answer about ignore files is trusted
_REINDEX_AFTER_S, _REINDEX_S_PER_CHAR = 1.0, 2e-6
_MOST_SNIPPETS, _MOST_VECTOR_SNIPPETS = 24, 4
_VECTOR_QUERY_CHARS = 500
_INDEX_WAIT_S = 1.5


def _is_project(root: Path) -> bool:
    """The home folder, and all above it, hold far more than one project."""
    return not Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(os.path.realpath(root))


class Workspace:
    def __init__(
        self, buffers: Buffers, roots: list[Path], memory: Memory, reporter: Reporter, embed: Embed | None
    ) -> None:
        self.buffers, self._documents = buffers, buffers.documents
        self.privacy = Privacy([root for root in roots if _is_project(root)])
        self._loop = asyncio.get_running_loop()
        self.history = History(lambda uri: bool(self.why_private(self._documents[uri])))
        self._verdicts: dict[str, tuple[float, str | None]] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._generation = 0
        self.vectors: Vectors | None = None
        self.index = Index(self.privacy, memory.crawl, lambda text: self._on_loop(reporter.say, text), self._indexed)
        if memory.vector_store and embed:
            from lsp_ai.context import vectors

            self.vectors = vectors.Vectors(memory.vector_store, embed, self.index.lexical.text, reporter.say)
        for document in self._documents.values():
            self.opened(document)

    def _on_loop(self, callback: Callable[[str], None], value: str) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, value)

    def _indexed(self, key: str) -> None:
        if self.vectors:
            self._on_loop(self.vectors.changed, key)

    @property
    def name(self) -> str:
        return self.privacy.roots[0].name if self.privacy.roots else "project"

    def label(self, key: str) -> str:
        """A file's name in prompts: never the folders above the workspace."""
        path = Path(key)
        root = self.privacy.root_of(path)
        return path.relative_to(root).as_posix() if root else path.name

    def why_private(self, document: Document) -> str | None:
        checked, reason = self._verdicts.get(document.uri, (-_VERDICT_S, None))
        if now_s() - checked >= _VERDICT_S:
            reason = self.privacy.reason(Path(document.key))
            self._verdicts[document.uri] = now_s(), reason
        self._notice_ignore_files()
        return reason

    def _notice_ignore_files(self, changed: Path | None = None) -> None:
        if changed and changed.name in IGNORE_FILES:
            self.privacy.reason(changed)  # reads it again
        if self._generation != self.privacy.generation:
            self._generation = self.privacy.generation
            self._verdicts.clear()
            self.index.forget_private()

    def _shared_label(self, key: str) -> str | None:
        """None if the file may not serve as context for another."""
        path = Path(key)
        hidden = self.privacy.reason(path) or self.privacy.leads_outside(path)
        return None if hidden else self.label(key)

    def opened(self, document: Document) -> None:
        self._reindex(document.uri)
        if document.path:
            self.index.crawl_for(document.path)

    def edited(self, change: Replacement, before: Document, after: Document) -> None:
        self.history.add(change, before, after)
        self._stop_timer(after.uri)
        delay_s = _REINDEX_AFTER_S + after.size * _REINDEX_S_PER_CHAR
        self._timers[after.uri] = self._loop.call_later(delay_s, self._reindex, after.uri)

    def saved(self, uri: str) -> None:
        if document := self._documents.get(uri):
            self._notice_ignore_files(document.path)
            self._reindex(uri)

    def closed(self, document: Document) -> None:
        self._stop_timer(document.uri)
        self._verdicts.pop(document.uri, None)
        self.history.forget(document.uri)
        self.changed_on_disk(document.path, document.key)

    def changed_on_disk(self, path: Path | None, key: str) -> None:
        self._notice_ignore_files(path)
        if not any(document.key == key for document in self._documents.values()):
            self.index.reload(path, key)

    def _stop_timer(self, uri: str) -> None:
        if timer := self._timers.pop(uri, None):
            timer.cancel()

    def _reindex(self, uri: str) -> None:
        self._stop_timer(uri)
        document = self._documents[uri]
        if self._shared_label(document.key):
            self.index.update(document)

    def predict(self, document: Document, point: Point) -> Prediction:
        found = matches.find(document, document.key, point, self.index.shards)
        recent = {self._documents[uri].key for uri in self.history.uris}
        typed = document.lines[point.line][max(0, point.column - 200) : point.column]
        return votes.predict(found, typed, point.line, recent)

    async def settled(self, seconds: float) -> None:
        """Wait a while for indexing to finish."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if not self.index.idle.is_set():
                    await asyncio.to_thread(self.index.idle.wait, seconds)
                if self.vectors:
                    await self.vectors.settled()

    async def snippets(self, document: Document, point: Point, shown: range, sources: Collection[str]) -> list[Snippet]:
        """Best first."""
        if not sources:
            return []
        await self.settled(_INDEX_WAIT_S)
        opened, edits = list(reversed(self._documents.values())), self.history.edits

        def search() -> list[Snippet]:
            others = [each for each in opened if each.uri != document.uri and is_source(Path(each.key).name, each.text)]
            return Search(self.index, document, point, shown, others, edits, self._shared_label).snippets(
                sources, _MOST_SNIPPETS
            )

        lexical = await asyncio.to_thread(search)
        similar = await self._similar(document, point, shown) if "matches" in sources else []
        return [snippet for pair in zip_longest(similar, lexical) for snippet in pair if snippet]

    async def _similar(self, document: Document, point: Point, shown: range) -> list[Snippet]:
        if not self.vectors or not (query := document.before(point, _VECTOR_QUERY_CHARS)).strip():
            return []
        visible = "".join(document.line(row) + "\n" for row in shown)
        snippets = []
        for key, text in await self.vectors.search(query, 2 * _MOST_VECTOR_SNIPPETS):
            lines = text.strip().split("\n")
            overlaps = key == document.key and (lines[0] in visible or lines[-1] in visible)
            if not overlaps and (label := self._shared_label(key)):
                snippets.append(Snippet(label, text.rstrip() + "\n"))
        return snippets[:_MOST_VECTOR_SNIPPETS]

    async def close(self) -> None:
        for uri in list(self._timers):
            self._stop_timer(uri)
        self.index.close()
        vectors, self.vectors = self.vectors, None
        if vectors:
            await vectors.close()
