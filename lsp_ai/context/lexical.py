"""BM25 search and a table of definitions, in an SQLite database that lives in memory."""

import re
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from lsp_ai.text.definitions import defined_names

CHUNK_LINES = 16

NAME = re.compile(r"[^\W\d]\w+")
_PIECE = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_BATCH_CHUNKS = 500  # a search waits for at most one batch
_SCHEMA = """
CREATE VIRTUAL TABLE terms USING fts5(words, content='', tokenize="unicode61 tokenchars '_'");
CREATE VIRTUAL TABLE frequencies USING fts5vocab(terms, row);
CREATE TABLE files (key TEXT PRIMARY KEY, first INTEGER UNIQUE, text BLOB);
CREATE TABLE names (name TEXT, key TEXT, line INTEGER);
CREATE INDEX names_by_name ON names (name);
CREATE INDEX names_by_key ON names (key);
"""


@lru_cache(20_000)
def _with_pieces(name: str) -> str:
    pieces = _PIECE.findall(name)
    return " ".join((name, *pieces) if len(pieces) > 1 else (name,)).lower()


def terms_of(text: str) -> str:
    """Each name, and the pieces of one in camelCase or snake_case."""
    return " ".join(map(_with_pieces, NAME.findall(text)))


def _chunks(text: str, first: int) -> Iterator[tuple[int, str]]:
    lines = text.split("\n")
    for number, row in enumerate(range(0, len(lines), CHUNK_LINES), first):
        yield number, terms_of("\n".join(lines[row : row + CHUNK_LINES]))


class Lexical:
    """One thread writes; any may read."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript("PRAGMA temp_store = memory;" + _SCHEMA)
        self._lock = threading.Lock()
        self._next_chunk = 1
        self.chunks = 0

    def _read(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def _write(self, sql: str, rows: Iterable[tuple[object, ...]]) -> int:
        values = list(rows)
        for start in range(0, len(values), _BATCH_CHUNKS):
            with self._lock, self._db:
                self._db.executemany(sql, values[start : start + _BATCH_CHUNKS])
        return len(values)

    def put(self, key: str, text: str | None) -> None:
        for first, packed in self._read("SELECT first, text FROM files WHERE key = ?", key):
            old = zlib.decompress(packed).decode()
            if old == text:
                return
            self.chunks -= self._write(
                "INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", _chunks(old, first)
            )
            self._write("DELETE FROM files WHERE key = ?", [(key,)])
            self._write("DELETE FROM names WHERE key = ?", [(key,)])
        if text is not None:
            self._write(
                "INSERT INTO files VALUES (?, ?, ?)", [(key, self._next_chunk, zlib.compress(text.encode(), 1))]
            )
            added = self._write("INSERT INTO terms (rowid, words) VALUES (?, ?)", _chunks(text, self._next_chunk))
            self._next_chunk = self._next_chunk + added
            self.chunks = self.chunks + added
            self._write("INSERT INTO names VALUES (?, ?, ?)", ((name, key, line) for name, line in defined_names(text)))

    def text(self, key: str) -> str | None:
        rows = self._read("SELECT text FROM files WHERE key = ?", key)
        return zlib.decompress(rows[0][0]).decode() if rows else None

    def frequency(self, term: str) -> int:
        """How many chunks hold the term."""
        return sum(row[0] for row in self._read("SELECT doc FROM frequencies WHERE term = ?", term))

    def search(self, terms: Iterable[str], most: int) -> list[tuple[str, int]]:
        """Files and first lines of the best chunks."""
        query = " OR ".join(f'"{term}"' for term in terms)
        if not query:
            return []
        found = []
        for (number,) in self._read("SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rank LIMIT ?", query, most):
            for key, first in self._read(
                "SELECT key, first FROM files WHERE first <= ? ORDER BY first DESC LIMIT 1", number
            ):
                found.append((key, (number - first) * CHUNK_LINES))
        return found

    def files_with(self, words: Iterable[str], most: int) -> dict[str, int]:
        """Those with all of the words in one chunk, in any case. A file's number changes whenever its text does."""
        query = " AND ".join(f'"{name}"' for word in words for name in NAME.findall(word))
        found: dict[str, int] = {}
        after = 0
        while query and len(found) < most:
            chunks = self._read("SELECT rowid FROM terms WHERE terms MATCH ? AND rowid >= ? LIMIT 1", query, after)
            if not chunks:
                break
            number = chunks[0][0]
            found.update(
                self._read("SELECT key, first FROM files WHERE first <= ? ORDER BY first DESC LIMIT 1", number)
            )
            following = self._read("SELECT first FROM files WHERE first > ? ORDER BY first LIMIT 1", number)
            if not following:
                break
            after = following[0][0]
        return found

    def keys_ending(self, ending: str) -> list[str]:
        return [key for (key,) in self._read("SELECT key FROM files WHERE substr(key, ?) = ?", -len(ending), ending)]

    def definitions(self, name: str, most: int) -> list[tuple[str, int]]:
        return [
            (key, line) for key, line in self._read("SELECT key, line FROM names WHERE name = ? LIMIT ?", name, most)
        ]
