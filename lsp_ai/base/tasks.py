"""Background work that is held, logged when it fails, and stopped together."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from lsp_ai.base.errors import LspAiError

T = TypeVar("T")
log = logging.getLogger(__name__)


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Our own errors have been shown to the user where they arose.
            log.log(
                logging.INFO if isinstance(error, LspAiError | TimeoutError) else logging.ERROR,
                "background work failed",
                exc_info=error,
            )

    async def finish(self) -> None:
        """For work that ends soon by itself."""
        while self._running:
            await asyncio.wait(self._running)

    async def stop(self) -> None:
        while self._running:  # a task may start another as it ends
            for task in (stopping := list(self._running)):
                task.cancel()
            await asyncio.gather(*stopping, return_exceptions=True)
            self._running.difference_update(stopping)
