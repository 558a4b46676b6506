"""Get one model's answer for one cursor: from a reply that we have, one that is streaming, or a new one."""

import asyncio
import contextlib
from dataclasses import dataclass, field, replace

from lsp_ai import cleanup
from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError, ContextOverflow
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion import confidence
from lsp_ai.completion.confidence import Verdict
from lsp_ai.completion.places import Places, Spot
from lsp_ai.completion.trail import Trail
from lsp_ai.config.settings import Completion
from lsp_ai.models.model import Model
from lsp_ai.predictor.prediction import Continuation, Word
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_DRAFT_CHANCE = 0.5  # on a CPU, a draft token costs half a step
_LOOK_AHEAD_SHARE = 0.1  # of the confidence threshold
_SMALLEST_PROMPT_SHARE = 1 / 64


@dataclass
class Question:
    document: Document
    point: Point
    explicit: bool
    site: cleanup.Site
    guess_chance: float  # the least at which the predictor's words are offered alone
    guess: list[Word] = field(default_factory=list)
    hints: tuple[Continuation, ...] = ()
    hurry_at: float | None = None  # from this time on the loop's clock, half an answer beats none
    usage: Usage = field(default_factory=Usage)
    trail: Trail | None = None  # where the answer came from
    cached: bool = False


class Asker:
    def __init__(self, settings: Completion, places: Places, stats: Stats, tasks: Tasks) -> None:
        self._settings, self._places, self._stats, self._tasks = settings, places, stats, tasks
        self._running: dict[str, Trail] = {}  # by document

    def forget(self, uri: str) -> None:
        if trail := self._running.pop(uri, None):
            trail.stop()

    def known(self, model: Model, question: Question) -> Verdict | None:
        """What the reply last used says, without waiting. None if the keys have left it."""
        spot = self._places.find(model, question.document, question.point)
        trail = spot and next((each for each in spot.anchor.trails if each.text or each.finish), None)
        if not spot or not trail or trail.error or trail.rest(spot.typed) is None:
            return None
        return self._judge(trail, spot, question)

    async def ask(self, model: Model, question: Question) -> Verdict:
        while True:
            try:
                return await self._ask(model, question)
            except ContextOverflow as error:
                self._places.forget(model=model)
                if model.prompt_share <= _SMALLEST_PROMPT_SHARE:
                    model.prompt_share = 1.0
                    raise model.failed(BackendError(str(error))) from None
                model.prompt_share /= 2

    async def _ask(self, model: Model, question: Question) -> Verdict:
        spot = await self._places.spot(model, question.document, question.point, explicit=question.explicit)
        hints = question.hints if model.takes_hints and not question.explicit else ()
        # Each key brings new hints. Weighing them costs little, as the model still has its logits for an old reply.
        if (trail := self._followed(spot, question)) and not (hints and trail.origin != spot.typed):
            spot.anchor.trails.remove(trail)
            spot.anchor.trails.appendleft(trail)
            verdict = self._judge(trail, spot, question)
            question.cached = verdict.settled
            if not verdict.settled and (trail.running or self._resume(trail, question)):
                verdict = await self._watch(trail, spot, question)
            # Once the user has typed into a word, the model may be surer of it than it was.
            enough = verdict.text or trail.origin == spot.typed or not (question.explicit or trail.has_chances)
            if enough and (verdict.settled or trail.running):
                question.trail = trail
                return verdict
        frame = await self._places.frame(spot, question.explicit)
        site = self._site(spot, question)
        trail = Trail(model, frame, spot.typed, spot.closers, site, self._settings.post_process, hints)
        spot.anchor.trails.appendleft(trail)
        question.trail, question.cached = trail, False
        self._run(trail, question)
        return await self._watch(trail, spot, question)

    async def look_ahead(self, question: Question) -> None:
        """Decode a little past what is on show, into the next line too, for the keys that will follow it."""
        trail = question.trail
        spot = trail and self._places.find(trail.model, question.document, question.point)
        if not (trail and spot and trail.has_chances and trail.model.prefills):
            return
        if spot.anchor.frame is not spot.anchor.full_frame:  # the idle time is better spent on the prompt
            return
        if not trail.model.backend.has_spare_core:
            return
        site, threshold = self._site(spot, question), self._settings.confidence * _LOOK_AHEAD_SHARE

        def far_enough() -> bool:
            return confidence.confident(trail, spot.typed, site, [], threshold, any_lines=True).settled

        if trail.rest(spot.typed) is not None and not far_enough() and (trail.running or self._resume(trail, question)):
            with trail.watched():
                while trail.running and not far_enough():
                    await trail.changed()

    @staticmethod
    def _followed(spot: Spot, question: Question) -> Trail | None:
        for trail in spot.anchor.trails:
            # Asking a local model again for the same place would abort the batch that it is on.
            starting = trail.running and trail.model.prefills and not question.explicit
            if trail.error or trail.rest(spot.typed) is None or not (trail.text or trail.finish or starting):
                continue
            in_full = trail.frame is spot.anchor.full_frame and trail.closers == spot.closers
            if not question.explicit or (in_full and not trail.hints):
                return trail
        return None

    @staticmethod
    def _site(spot: Spot, question: Question) -> cleanup.Site:
        style = spot.anchor.style
        stops = style.format.stops if style.kind == "raw" else ()
        return replace(question.site, chat=style.kind == "chat", sees_suffix=style.sees_suffix, stops=stops)

    def _judge(self, trail: Trail, spot: Spot, question: Question) -> Verdict:
        site = self._site(spot, question)
        if question.explicit:
            return confidence.whole(trail, spot.typed, site)
        if not (trail.text or trail.finish):
            return Verdict(confidence.predicted(question.guess, site, question.guess_chance), False, predicted=True)
        return confidence.confident(trail, spot.typed, site, question.guess, self._settings.confidence)

    def _resume(self, trail: Trail, question: Question) -> bool:
        """Only a local model goes on from the middle of a reply at next to no cost."""
        if trail.finish or question.explicit or not (trail.model.prefills and trail.frame.style.kind == "raw"):
            return False
        self._run(trail, question)
        return True

    def _run(self, trail: Trail, question: Question) -> None:
        if (old := self._running.get(question.document.uri)) and old is not trail:
            old.stop()
        self._running[question.document.uri] = trail
        draft = "" if trail.text else "".join(word.text for word in confidence.likely(question.guess, _DRAFT_CHANCE))
        request = self._places.request(trail.frame, trail.prompt, probabilities=not question.explicit, draft=draft)
        trail.run(request, question.usage, self._tasks, lambda: self._stats.used(question.usage))

    async def _watch(self, trail: Trail, spot: Spot, question: Question) -> Verdict:
        with trail.watched():
            while not (verdict := self._judge(trail, spot, question)).settled and trail.running:
                hurry_at = question.hurry_at if verdict.text and trail.model.prefills else None
                if hurry_at and now_s() >= hurry_at:
                    break
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(hurry_at):
                        await trail.changed()
            if trail.error:
                raise trail.error
            if verdict.text and not question.explicit and trail.model.prefills:
                trail.linger()  # for `look_ahead`
        return verdict
