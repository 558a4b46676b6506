"""The project around the open documents, as the event loop sees it."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_ai.base import limits
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import Stamp, file_of, stamp
from lsp_ai.base.model_io import Snippet
from lsp_ai.base.reporter import Reporter
from lsp_ai.config.settings import Settings
from lsp_ai.context import commits, crawl, questions
from lsp_ai.context.history import History
from lsp_ai.context.ignore_cache import IgnoreCache
from lsp_ai.context.index import REST_S_PER_CHAR, Index
from lsp_ai.context.retrieval import Search
from lsp_ai.git import commit_messages
from lsp_ai.predictor import matches, predictor
from lsp_ai.predictor.prediction import Prediction
from lsp_ai.predictor.predictor import Predictor, near_lines
from lsp_ai.privacy import patches
from lsp_ai.privacy.judge import Privacy
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.file_syntax import syntax_of
from lsp_ai.text.sources import Sources
from lsp_ai.text.strings import to_lf

if TYPE_CHECKING:
    from lsp_ai.context.vectors import Embedder, Vectors

_REINDEX_AFTER_S = 1.0
_MOST_SNIPPETS = 24
_MOST_VECTOR_SNIPPETS = 4
_VECTOR_QUERY_CHARS = 500
_VECTOR_MARGIN_CHARS = 4000
_INDEX_WAIT_S = 1.5
_QUESTION_WAIT_S = 5.0


def _is_project(root: Path) -> bool:
    """The home folder, and all above it, hold far more than one project."""
    return not Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(os.path.realpath(root))


class Workspace:
    def __init__(
        self, buffers: Buffers, roots: list[Path], settings: Settings, reporter: Reporter, embedder: "Embedder | None"
    ) -> None:
        memory = settings.memory
        self.buffers = buffers
        self._documents = buffers.documents
        self.privacy = Privacy(list(filter(_is_project, roots)), settings.completion.disabled_paths)
        self._loop = asyncio.get_running_loop()
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._stamps: dict[str, Stamp] = {}  # by URI: the file on disk, when the editor last read or wrote it
        self._predictors: dict[str, Predictor] = {}  # by URI
        self.vectors: Vectors | None = None
        self.index = Index(self.privacy, memory.crawl, lambda text: self._on_loop(reporter.say, text), self._indexed)
        self._ignore_cache = IgnoreCache(self.privacy, self.index, buffers, self._decided)
        self._commits = commits.Commits(self.privacy, self._ignore_cache.rules_in)
        self.history = History(lambda uri: self._ignore_cache.is_private(self._documents[uri].key))
        if memory.vector_store and embedder:
            from lsp_ai.context import vectors

            self.vectors = vectors.Vectors(
                memory.vector_store, embedder, self.index.store.lexical.text, self.is_shared, reporter.say
            )
        for document in self._documents.values():
            self.opened(document)

    def _on_loop(self, callback: Callable[[str], None], value: str) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, value)

    def _indexed(self, key: str) -> None:
        if self.vectors:
            self._on_loop(self.vectors.changed, key)

    def set_roots(self, roots: list[Path]) -> None:
        """What is indexed of the folders that remain stays."""
        roots = list(filter(_is_project, roots))
        if roots != self.privacy.roots:
            self.privacy.roots = roots
            for document in self._documents.values():
                self._ignore_cache.check_again(document.key)
            self.index.crawl()

    @property
    def name(self) -> str:
        return self.privacy.roots[0].name if self.privacy.roots else "project"

    @property
    def is_indexing(self) -> bool:
        return self._ignore_cache.is_busy or self._commits.is_busy or not self.index.idle.is_set()

    def label(self, key: str) -> str:
        """A file's name in prompts: never the folders above the workspace."""
        path = file_of(key)
        root = self.privacy.root_of(path)
        return path.relative_to(root).as_posix() if root else path.name

    async def checked(self, document: Document) -> None:
        """Until then, `why_private` has a reason for any file."""
        self.index.give_way()
        if document.uri in self._documents:
            await self._ignore_cache.checked(document.key)

    def why_private(self, document: Document) -> str | None:
        if document.uri in self._documents:
            return self._ignore_cache.why_private(document.key)
        if document.is_from_the_index:
            return None if self.is_shared(document.key) else "it has changed, or become private"
        return self.privacy.reason(Path(document.key), document.text)

    def has_on_disk(self, document: Document) -> bool:
        """Whether a file that is not open has this text now."""
        return bool(document.path) and crawl.read(Path(document.key), limits.DOCUMENT_CHARS).text == document.text

    def why_withheld(self, sources: Sources) -> str | None:
        """The last word on text that is about to go to a model."""
        if sources.document and (reason := self.why_private(sources.document)):
            return reason
        own = sources.document.key if sources.document else None
        others = (key for key in sources.quoted if key not in (own, commits.KEY))
        return None if all(map(self.is_shared, others)) else "a file that it quotes has changed, or become private"

    def is_shared(self, key: str) -> bool:
        """Whether the file may serve as context for another."""
        return self._ignore_cache.is_shared(key)

    def still_has(self, snippets: Iterable[Snippet], document: Document) -> bool:
        """Whether a prompt for the document may go on quoting these."""

        def holds(snippet: Snippet) -> bool:
            if snippet.key == commits.KEY:
                return self._commits.still_has(snippet, document)
            return self.index.rewritten_at.get(snippet.key, 0) < snippet.read_at and self.is_shared(snippet.key)

        return all(each.key == document.key or holds(each) for each in snippets)

    def opened(self, document: Document) -> None:
        self._ignore_cache.opened(document.key)
        self.history.opened(document, now_s())
        self._predictors[document.uri] = Predictor()
        self._stamps[document.uri] = stamp(document.key)
        if commit_messages.is_one(document):
            self._commits.opened(document)
        if document.path:
            self.index.crawl_for(document.path)

    def _decided(self, key: str) -> None:
        for document in self._documents.values():
            if document.key == key:
                self._reindex(document.uri)

    def edited(self, change: Replacement, before: Document, after: Document) -> None:
        self.index.give_way()
        if any(map(patches.may_be_header, after.lines[change.start.line : change.new_end.line + 1])):
            self._ignore_cache.check_again(after.key)
        self.history.add(change, before, after, now_s())
        self._predictors[after.uri].keys.edited(change, before, after)
        if change.removed.count("\n") > 1:  # as when the editor reads the file again
            self.index.rewritten_at[after.key] = next(self.index.clock)
        self._stop_timer(after.uri)
        delay_s = _REINDEX_AFTER_S + after.size * REST_S_PER_CHAR
        self._timers[after.uri] = self._loop.call_later(delay_s, self._reindex, after.uri)

    def saved(self, uri: str) -> None:
        self._ignore_cache.look_again()  # it may have been a file of rules
        if document := self._documents.get(uri):
            self._stamps[uri] = stamp(document.key)
            self.history.saved(uri, now_s())
        if uri in self._timers:
            self._reindex(uri)

    def paused(self, document: Document) -> None:
        """An editor reports a reload as it does typing. But only a reload gives the text that another program wrote."""
        now = stamp(document.key)
        is_reloaded = False
        if document.path and now != self._stamps.get(document.uri, now):
            text = crawl.read(document.path, limits.PARSED_BYTES).text
            is_reloaded = text.rstrip("\n") == to_lf(document.text).removeprefix("\ufeff").rstrip("\n")
        if is_reloaded:
            self._stamps[document.uri] = now
        self.history.paused(document.uri if is_reloaded else None)

    def closed(self, document: Document) -> None:
        self._stop_timer(document.uri)
        self.history.closed(document, now_s())
        self._stamps.pop(document.uri, None)
        self._predictors.pop(document.uri, None)
        self._commits.closed(document.uri)
        if not any(other.key == document.key for other in self._documents.values()):
            self._ignore_cache.closed(document.key)
            self.index.closed(document.key, document.path)

    def changed_on_disk(self, paths: Collection[Path] | None) -> None:
        """None means that any file may have changed."""
        self._ignore_cache.look_again()
        self.index.touched(paths)

    def _stop_timer(self, uri: str) -> None:
        if timer := self._timers.pop(uri, None):
            timer.cancel()

    def _reindex(self, uri: str) -> None:
        self._stop_timer(uri)
        document = self._documents[uri]
        self.index.update(document.key, document if self._ignore_cache.may_be_shared(document.key) else None)

    def predict(self, document: Document, point: Point, members: Collection[str] = ()) -> Prediction:
        found = matches.find(document, point, self.index.store.shards, near_lines(point))
        shared = {key for key in {match.key for match in found} if key == document.key or self.is_shared(key)}
        edited_files = {self._documents[uri].key for uri in self.history.uris}
        own = self._predictors.get(document.uri) or Predictor()
        evidence = own.evidence(document, point, [match for match in found if match.key in shared], edited_files)
        return Prediction(evidence, predictor.network(), members)

    async def settled(self, seconds: float) -> None:
        """Wait a while for indexing to finish."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._ignore_cache.settled()
                if not self.index.ready.is_set():
                    await asyncio.to_thread(self.index.ready.wait, seconds)
                if self.vectors:
                    await self.vectors.settled()

    async def caught_up(self, seconds: float) -> bool:
        """Wait a while for the index to take in all news from the disk. Returns whether it has."""
        await self._ignore_cache.settled()
        is_idle = await asyncio.to_thread(self.index.idle.wait, seconds)
        self._ignore_cache.look_again()
        return is_idle

    async def snippets(self, document: Document, point: Point, shown: range, sources: Collection[str]) -> list[Snippet]:
        """Best first."""
        if commit_messages.is_one(document):
            return await self._commits.snippets(document, _INDEX_WAIT_S) if "staged" in sources else []
        if not sources:
            return []
        await self.settled(_INDEX_WAIT_S)
        read_at = next(self.index.clock)
        others = [each for each in reversed(self._documents.values()) if each.uri != document.uri]
        others = [each for each in others if self.is_shared(each.key)]
        search = Search(self.index.store, document, point, shown, others, self.history.edits, self.label)
        lexical = await asyncio.to_thread(search.snippets, sources, _MOST_SNIPPETS)
        similar = await self._similar(document, point, shown) if "matches" in sources else []
        found = (replace(each, read_at=read_at) for pair in zip_longest(similar, lexical) for each in pair if each)
        return [snippet for snippet in found if self.still_has([snippet], document)]

    async def about(self, question: str, document: Document, sources: Collection[str]) -> list[Snippet]:
        """The code that a chat's question names. A file that it marks with `@` must be found, or nothing is sent."""
        named = questions.named_files(question)
        for name in named:
            if any(os.path.isfile(root / name) for root in self.privacy.roots) or named[name]:
                self.index.crawl_for(Path(name))
        await self.settled(_QUESTION_WAIT_S)
        keys = []
        for name, is_marked in named.items():
            found = [key for key in self.index.store.lexical.keys_ending(Path(name).name) if self._is_named(key, name)]
            if is_marked and not found:
                raise InputError(f"@{name} is not in the workspace, or is private")
            keys += sorted(found, key=len)[:1]
        read_at = next(self.index.clock)
        others = [each for each in self._documents.values() if self.is_shared(each.key)]
        search = Search(self.index.store, document, Point(0, 0), range(0), others, (), self.label)
        looked_up = question if {"matches", "definitions"}.intersection(sources) else ""
        snippets = await asyncio.to_thread(questions.snippets, search, looked_up, keys)
        stamped = (replace(each, read_at=read_at) for each in snippets)
        return [each for each in stamped if self.still_has([each], document)]

    def _is_named(self, key: str, name: str) -> bool:
        return f"/{self.label(key)}".endswith(f"/{name}") and self.is_shared(key)

    async def _similar(self, document: Document, point: Point, shown: range) -> list[Snippet]:
        if not self.vectors or self.why_private(document) or not document.before(point, _VECTOR_QUERY_CHARS).strip():
            return []
        visible = "".join(document.line(row) + "\n" for row in shown)
        before, after = (side(point, _VECTOR_MARGIN_CHARS) for side in (document.before, document.after))
        query = self.vectors.embedder.uncut(before + after, syntax_of(document.key, document.language))[: len(before)][
            -_VECTOR_QUERY_CHARS:
        ]
        snippets = []
        for key, text in await self.vectors.search(query, 2 * _MOST_VECTOR_SNIPPETS):
            lines = text.strip().split("\n")
            if key != document.key or not (lines[0] in visible or lines[-1] in visible):
                snippets.append(Snippet(self.label(key), text.rstrip() + "\n", key))
        return snippets[:_MOST_VECTOR_SNIPPETS]

    async def close(self) -> None:
        for uri in list(self._timers):
            self._stop_timer(uri)
        self.index.close()
        await self._ignore_cache.close()
        await self._commits.close()
        vectors = self.vectors
        self.vectors = None
        if vectors:
            await vectors.close()
