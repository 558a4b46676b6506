"""Use the time between keys: finish the answer, decode ahead, and then evaluate the full prompt."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from lsp_ai.accounting.usage import Usage
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion.asking import Asker, Question
from lsp_ai.completion.offers import Offers
from lsp_ai.completion.places import Places
from lsp_ai.models.model import Model
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_REPLY_FIRST_S = 0.002  # idle work waits until the answer is on its way
_REFRESH_S = 0.03  # between the steps by which a slow answer grows


class Idle:
    """There is one piece of idle work at a time. Any request cancels it, and it ends by itself."""

    def __init__(self, asker: Asker, places: Places, tasks: Tasks, improved: Callable[[str], None]) -> None:
        self._asker, self._places, self._tasks, self._improved = asker, places, tasks, improved
        self._task: asyncio.Task[None] | None = None

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def at_rest(self, model: Model, document: Document, point: Point, grow: bool) -> None:
        self._start(self._warm(model, document, point, grow))

    def after_key(self, model: Model, question: Question, offers: Offers, shown: Suggestion | None) -> None:
        self._start(self._afterwards(model, question, offers, shown))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self.cancel()
        self._task = self._tasks.start(work)

    async def _afterwards(self, model: Model, question: Question, offers: Offers, shown: Suggestion | None) -> None:
        await asyncio.sleep(_REPLY_FIRST_S)
        if model.resting(explicit=False):
            return
        if shown and model.prefills:
            question = replace(question, usage=Usage())
            await self._improve(model, question, offers, shown.text)
            await self._asker.look_ahead(question)
        await asyncio.sleep(model.backend.idle_after_s)
        await self._warm(model, question.document, question.point, grow=True)

    async def _improve(self, model: Model, question: Question, offers: Offers, shown: str) -> None:
        """Let the model finish with this cursor, and tell the editor each time that there is more to show."""
        while True:
            question.hurry_at = now_s() + _REFRESH_S
            verdict = await self._asker.ask(model, question)
            if offers.gives_way(shown, verdict.text, verdict.settled):
                shown = verdict.text
                self._improved(question.document.uri)
            if verdict.settled or not (question.trail and question.trail.running):
                return

    async def _warm(self, model: Model, document: Document, point: Point, grow: bool) -> None:
        if model.resting(explicit=False) or not (model.info or model.is_local):
            return
        with contextlib.suppress(BackendError):
            spot = await self._places.spot(model, document, point)
            if not spot.anchor.trails:
                await self._places.prefill(spot, await self._places.frame(spot, explicit=False))
            if grow:
                await self._places.grow(spot)
