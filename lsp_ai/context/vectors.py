"""`memory.vector_store`: embeddings of the indexed files, cached on disk. A search compares the query with them all."""

import asyncio
import hashlib
import heapq
import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError, InputError
from lsp_ai.base.files import user_folder
from lsp_ai.base.masking import blot
from lsp_ai.base.secrets.labels import Syntax
from lsp_ai.base.storage import open_database
from lsp_ai.config.settings import VectorStore
from lsp_ai.text.definitions import split
from lsp_ai.text.file_syntax import syntax_of

T = TypeVar("T")
Vector = NDArray[np.float32]

CACHE_VERSION = 1
MOST_CACHED = 200_000
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, vector BLOB);"
_QUERY_WAIT_S = 3.0
_SETTLE_S = 2.0  # a file that is being typed in is embedded only once it rests
log = logging.getLogger(__name__)


class Embedder(Protocol):
    def uncut(self, text: str, syntax: Syntax) -> str:
        """Text that is going to be cut, and then embedded."""

    async def embed(self, text: str) -> list[float]: ...


class _DiskCache:
    """From a digest of the model and the text to little-endian floats. It holds no text, and may fail freely."""

    def __init__(self) -> None:
        self._db: sqlite3.Connection | None = None
        self._opened = False

    def run(self, sql: str, *values: object) -> Any:
        try:
            if not self._opened:
                self._opened = True
                self._db = open_database(user_folder("cache") / "embeddings.sqlite3", _SCHEMA, CACHE_VERSION)
                self._db.execute("PRAGMA synchronous = off")
                self.run("DELETE FROM vectors WHERE id <= (SELECT max(id) FROM vectors) - ?", MOST_CACHED)
            if self._db:
                with self._db:
                    return self._db.execute(sql, values).fetchone()
        except (OSError, sqlite3.Error, InputError) as error:
            log.info("the embedding cache is not used: %s", error)
        return None

    def close(self) -> None:
        if self._db:
            self._db.close()


class Vectors:
    def __init__(
        self,
        settings: VectorStore,
        embedder: Embedder,
        text_of: Callable[[str], str | None],
        is_shared: Callable[[str], bool],
        say: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self.embedder = embedder
        self._embed = embedder.embed
        self._text_of = text_of
        self._is_shared = is_shared
        self._say = say
        self._thread = ThreadPoolExecutor(1, "vectors")
        self._cache = _DiskCache()
        self._files: dict[str, tuple[list[str], NDArray[Any]]] = {}  # by key: the chunks, and a row for each
        self._dimensions: int | None = None
        self._waiting: dict[str, float] = {}  # until when, soonest first
        self._withheld: set[str] = set()  # they could not be shared when their turn came
        self._task: asyncio.Task[None] | None = None
        self._failed = False

    def changed(self, key: str) -> None:
        self._withheld.discard(key)
        is_known = bool(self._files.pop(key, None)) or self._waiting.pop(key, None) is not None
        self._waiting[key] = now_s() + _SETTLE_S if is_known else now_s()
        if not self._failed:
            self._resume()

    def _resume(self) -> None:
        if self._waiting and (not self._task or self._task.done()):
            self._task = asyncio.create_task(self._catch_up())

    async def settled(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def search(self, query: str, most: int) -> list[tuple[str, str]]:
        """Keys and texts of the nearest chunks; none if the model is slow or down."""
        try:
            async with asyncio.timeout(_QUERY_WAIT_S):
                vector = np.array(await self._embed(self._settings.embedding_model.prefix.retrieval + query), "<f4")
        except (BackendError, TimeoutError):
            return []
        self._failed = False
        self._waiting |= dict.fromkeys(cleared := set(filter(self._is_shared, self._withheld)), 0.0)
        self._withheld -= cleared
        self._resume()
        return await self._off_loop(lambda: self._nearest(vector, most))

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await self.settled()
        await self._off_loop(self._cache.close)
        self._thread.shutdown()

    async def _off_loop(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def _catch_up(self) -> None:
        while self._waiting:
            key, until = next(iter(self._waiting.items()))
            if until > now_s():
                await asyncio.sleep(until - now_s())
                continue
            del self._waiting[key]
            try:
                await self._index_file(key)
            except BackendError as error:
                self._waiting[key] = 0.0
                self._failed = True
                self._say(f"embeddings: {error}")
                return

    async def _index_file(self, key: str) -> None:
        splitter = self._settings.splitter
        options = splitter.type == "tree_sitter", splitter.chunk_size, splitter.chunk_overlap
        # A chunk may be cut in the middle of a line, and go on to any model in a prompt.
        texts = await self._off_loop(lambda: split(blot(self._text_of(key) or "", syntax_of(key)), *options))
        vectors = []
        for text in texts:
            if not self._is_shared(key):
                self._withheld.add(key)
                return
            vectors.append(await self._vector(text))
        for vector in vectors:
            self._dimensions = self._dimensions or len(vector)
            if len(vector) != self._dimensions:
                raise BackendError(
                    "the model's vectors have changed size; delete embeddings.sqlite3 in the cache folder"
                )
        self._files.pop(key, None)
        if texts and key not in self._waiting:
            self._files[key] = texts, np.stack([self._stored(vector) for vector in vectors])

    async def _vector(self, text: str) -> Vector:
        model = self._settings.embedding_model
        text = model.prefix.storage + text
        digest = hashlib.sha256(f"{model.model}\0{text}".encode()).digest()
        if row := await self._off_loop(lambda: self._cache.run("SELECT vector FROM vectors WHERE digest = ?", digest)):
            return np.frombuffer(row[0], "<f4")
        vector = np.array(await self._embed(text), "<f4")
        sql = "INSERT OR IGNORE INTO vectors (digest, vector) VALUES (?, ?)"
        await self._off_loop(lambda: self._cache.run(sql, digest, vector.tobytes()))
        return vector

    def _stored(self, vector: Vector) -> NDArray[Any]:
        if self._settings.data_type == "binary":
            return np.packbits(vector > 0)
        return np.divide(vector, np.linalg.norm(vector) or 1)

    def _nearest(self, vector: Vector, most: int) -> list[tuple[str, str]]:
        query = self._stored(vector)
        found = list[tuple[float, str, str]]()
        for key, (texts, rows) in self._files.copy().items() if len(vector) == self._dimensions else ():
            likeness = np.bitwise_count(~(rows ^ query)).sum(1) if rows.dtype == np.uint8 else rows @ query
            found += ((score, key, text) for score, text in zip(likeness.tolist(), texts, strict=True))
        return [(key, text) for _, key, text in heapq.nlargest(most, found)]
