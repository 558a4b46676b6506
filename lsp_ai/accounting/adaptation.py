"""How much more often, or less, this user types a suggestion than its probability said. It is one number."""

import asyncio
import logging
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, FiniteFloat, ValidationError

from lsp_ai.base.errors import InputError
from lsp_ai.base.files import user_folder
from lsp_ai.base.tasks import Tasks

_RATE = 0.05
_MOST_LOG_ODDS = 1.5
_SAVE_AFTER_S = 10.0
_LOCK_WAIT_S = 3

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    version: Literal[1] = 1
    log_odds: FiniteFloat = 0.0


def default_path() -> Path:
    return user_folder("state") / "adaptation.v1.json"


def _bounded(log_odds: float) -> float:
    return max(-_MOST_LOG_ODDS, min(_MOST_LOG_ODDS, log_odds))


def stored(path: Path) -> float:
    try:
        return _bounded(_Stored.model_validate_json(path.read_bytes()).log_odds)
    except FileNotFoundError:
        return 0.0
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is damaged"
        raise InputError(f"cannot read {path}: {cause}; `lsp-ai stats --reset-adaptation` starts anew") from None


def reset(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot delete {path}: {error.strerror}") from None


def _add(path: Path, log_odds: float) -> float:
    """Returns the sum. Each editor adds what it has learnt, so none undoes another's lesson, or a reset."""
    if not log_odds:
        return stored(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock", timeout=_LOCK_WAIT_S):
        total = _bounded(stored(path) + log_odds)
        new = path.with_suffix(".new")
        new.write_text(_Stored(log_odds=total).model_dump_json() + "\n", encoding="utf-8")
        new.replace(path)
    return total


class Adaptation:
    """The disk is read and written on a thread, and only while `is_stored`."""

    def __init__(self) -> None:
        self._path = default_path()
        self._is_stored = False
        self._saved = 0.0
        self._unsaved = 0.0
        self._tasks = Tasks()
        self._saving: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    @property
    def log_odds(self) -> float:
        return _bounded(self._saved + self._unsaved)

    def store(self, wanted: bool) -> None:
        if wanted and not self._is_stored:
            self._tasks.start(self._save())
        self._is_stored = wanted

    def learn(self, surprise: float) -> None:
        """`surprise` is 1 for a right suggestion or 0 for a wrong one, less the probability that it was given."""
        self._unsaved = _bounded(self.log_odds + _RATE * surprise) - self._saved
        if self._is_stored and (not self._saving or self._saving.done()):
            self._saving = self._tasks.start(self._save_later())

    async def _save_later(self) -> None:
        await asyncio.sleep(_SAVE_AFTER_S)
        await self._save()

    async def _save(self) -> None:
        async with self._turn:
            if not self._is_stored:
                return
            lesson = self._unsaved
            self._saved += lesson
            self._unsaved = 0.0
            try:
                self._saved = await asyncio.to_thread(_add, self._path, lesson)
            except (OSError, InputError) as error:
                log.info("the adaptation was not saved: %s", error)

    async def close(self) -> None:
        await self._tasks.stop()
        if self._unsaved:
            await self._save()
