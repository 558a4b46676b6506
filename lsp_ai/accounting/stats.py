"""Local counts for `lsp-ai stats`. The database holds model names and numbers, and no source text."""

import asyncio
import logging
import math
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from lsp_ai.accounting.usage import KINDS, Usage
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import user_folder
from lsp_ai.base.storage import open_database

SCHEMA_VERSION = 1
MOST_LATENCIES = 20_000
MOST_MODELS = 100
COUNTERS = ("requests", "cache_hits", "cancellations", "errors", "shown", "accepted", "characters_saved")

_FLUSH_AFTER_S = 2.0
_SCHEMA = """
CREATE TABLE IF NOT EXISTS counters (model TEXT, name TEXT, value INTEGER, used INTEGER, PRIMARY KEY (model, name));
CREATE TABLE IF NOT EXISTS latencies (id INTEGER PRIMARY KEY, model TEXT, ms REAL);
"""
log = logging.getLogger(__name__)


def default_path() -> Path:
    return user_folder("state") / "stats.sqlite3"


class Stats:
    """Counts gather in memory and are written by a thread, so that a key never waits for the disk."""

    def __init__(self, path: Path | None = None) -> None:
        self.enabled = True
        self._path = path or default_path()
        self._counters: Counter[tuple[str, str]] = Counter()
        self._latencies: list[tuple[str, float]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._writer = ThreadPoolExecutor(1, "stats")

    def add(self, model: str, name: str, amount: int = 1) -> None:
        if self.enabled:
            self._counters[model, name] += amount
            self._timer = self._timer or asyncio.get_running_loop().call_later(_FLUSH_AFTER_S, self._flush)

    def count(self, model: str, *names: str) -> None:
        for name in names:
            self.add(model, name)

    def answered(self, model: str, seconds: float) -> None:
        if self.enabled:
            self._latencies.append((model, 1000 * seconds))

    def used(self, usage: Usage) -> None:
        for each in usage.take_new_passes():
            for kind in KINDS:
                if count := each.best(kind):
                    self.add(each.model, f"tokens.{kind}.{count.source}", count.tokens)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._writer.submit(self._write, self._counters, self._latencies)
            self._counters = Counter()
            self._latencies = []
            self._timer = None

    def _write(self, counters: Counter[tuple[str, str]], latencies: list[tuple[str, float]]) -> None:
        try:
            with closing(open_database(self._path, _SCHEMA, SCHEMA_VERSION)) as db, db:
                db.executemany(
                    "INSERT INTO counters VALUES (?, ?, ?, strftime('%s')) "
                    "ON CONFLICT (model, name) DO UPDATE SET value = value + excluded.value, used = excluded.used",
                    [(model, name, value) for (model, name), value in counters.items()],
                )
                db.executemany("INSERT INTO latencies (model, ms) VALUES (?, ?)", latencies)
                db.execute("DELETE FROM latencies WHERE id <= (SELECT max(id) FROM latencies) - ?", [MOST_LATENCIES])
                db.execute(
                    "DELETE FROM counters WHERE model NOT IN "
                    "(SELECT model FROM counters GROUP BY model ORDER BY max(used) DESC LIMIT ?)",
                    [MOST_MODELS],
                )
        except (OSError, sqlite3.Error, InputError) as error:
            log.info("stats were not saved: %s", error)

    async def close(self) -> None:
        self._flush()
        self.enabled = False
        await asyncio.to_thread(self._writer.shutdown)


def _percentile(ordered: list[float], share: float) -> float | None:
    return round(ordered[math.ceil(share * len(ordered)) - 1], 1) if ordered else None


def report(path: Path) -> dict[str, dict[str, Any]]:
    if not path.exists():
        return {}
    try:
        with closing(open_database(path, _SCHEMA, SCHEMA_VERSION, repair=False)) as db:
            counters = db.execute("SELECT model, name, value FROM counters ORDER BY model, name").fetchall()
            latencies = db.execute("SELECT model, ms FROM latencies ORDER BY ms").fetchall()
    except sqlite3.Error as error:
        raise InputError(f"cannot read {path}: {error}; the server sets a damaged file aside and starts anew") from None
    models: dict[str, dict[str, Any]] = {}
    for model, name, value in counters:
        if model not in models:
            times = [ms for owner, ms in latencies if owner == model]
            models[model] = dict.fromkeys(COUNTERS, 0) | {
                "latency_ms": {f"p{rank}": _percentile(times, rank / 100) for rank in (50, 95, 99)},
                "tokens": {kind: {} for kind in KINDS},
            }
        if name.startswith("tokens."):
            _, kind, source = name.split(".")
            models[model]["tokens"][kind][source] = value
        else:
            models[model][name] = value
    for figures in models.values():
        figures["share_taken"] = round(figures["accepted"] / figures["shown"], 3) if figures["shown"] else None
    return models
