"""Hang up between the frames of a stream.

If its client leaves while Ollama is passing one frame on and holds the next, it waits for ever to hand that one over.
The wait keeps the model's slot, so nobody gets an answer again. Left alone, we would leave just as a frame arrives.
"""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable

from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import Chunk
from lsp_ai.base.tasks import Tasks

_GAP_S = 0.005  # without a frame, which shows that none is queued
_LONGEST_S = 0.05  # a fast model may never leave one


class GracefulClose:
    def __init__(self) -> None:
        self._tasks = Tasks()

    async def close(self) -> None:
        await self._tasks.finish()

    async def unhurried(self, chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
        """The same chunks. A reader that leaves does not wait for the gap."""
        try:
            while chunk := await asyncio.shield(step := asyncio.create_task(_next(chunks))):
                yield chunk
        finally:
            self._tasks.start(_leave(chunks, step))


async def _next(chunks: AsyncGenerator[Chunk, None]) -> Chunk | None:
    return await anext(chunks, None)


async def _leave(chunks: AsyncGenerator[Chunk, None], step: Awaitable[Chunk | None]) -> None:
    give_up_s = now_s() + _LONGEST_S
    async with contextlib.aclosing(chunks):
        with contextlib.suppress(TimeoutError, BackendError):
            while await asyncio.wait_for(step, _GAP_S) and now_s() < give_up_s:
                step = _next(chunks)
