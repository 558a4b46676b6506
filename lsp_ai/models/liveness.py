"""Find out whether a model that keeps being interrupted would ever have answered."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from lsp_ai.base.clock import now_s
from lsp_ai.base.model_io import Chunk
from lsp_ai.base.tasks import Tasks

_SUSPICIOUS_SHARE = 0.25  # of the timeout


def _is_answer(chunk: Chunk) -> bool:
    return bool(chunk.text or chunk.reasoning or chunk.finish)


class LivenessProbe:
    """Each key ends the request before it. After enough silence, one is left to run until its first word."""

    def __init__(self, timeout_s: float, tasks: Tasks, failed: Callable[[Exception], object]) -> None:
        self._timeout_s = timeout_s
        self._tasks = tasks
        self._failed = failed
        self._silent_s = 0.0  # waited for since the last answer
        self._left: asyncio.Task[None] | None = None

    async def watch(self, chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
        began_s = now_s()
        has_answered = False
        is_due = self._silent_s >= _SUSPICIOUS_SHARE * self._timeout_s and (not self._left or self._left.done())
        try:
            async with aclosing(self._outliving(chunks) if is_due else chunks) as watched:
                async for chunk in watched:
                    if _is_answer(chunk):
                        has_answered = True
                        self._silent_s = 0.0
                    yield chunk
        finally:
            self._silent_s += 0.0 if has_answered else now_s() - began_s

    async def _outliving(self, chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
        async def opening() -> list[Chunk]:
            first = []
            async with asyncio.timeout(self._timeout_s):
                async for chunk in chunks:
                    first.append(chunk)
                    if _is_answer(chunk):
                        break
            return first

        async def see_it_out() -> None:
            async with aclosing(chunks):
                try:
                    await task
                    self._silent_s = 0.0
                except Exception as error:
                    self._failed(error)

        task = self._tasks.start(opening())
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            self._left = self._tasks.start(see_it_out())
            raise
        async with aclosing(chunks):
            for chunk in task.result():
                yield chunk
            async for chunk in chunks:
                yield chunk
