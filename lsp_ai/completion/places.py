"""The recent anchors, and the idle work that grows their prompts."""

import asyncio
from dataclasses import dataclass

from lsp_ai.backends.base import Request
from lsp_ai.base.model_io import Prompt
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion import framing
from lsp_ai.completion.anchor import Anchor, Frame
from lsp_ai.config.settings import Completion
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model, Style, style_of
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_ANCHORS = 8
_INDEX_WAIT_S = 1.5
_SAME_CONTEXT_LINES = 8
_STALE_CONTEXT_LINES, _REFRESH_AFTER_S = 3, 2.0


@dataclass(frozen=True)
class Spot:
    """A cursor, seen from its anchor."""

    anchor: Anchor
    document: Document
    point: Point
    typed: str
    closers: str


class Places:
    def __init__(self, settings: Completion, workspace: Workspace, reporter: Reporter, tasks: Tasks) -> None:
        self._settings, self._workspace, self._reporter, self._tasks = settings, workspace, reporter, tasks
        self._framer = framing.Framer(settings, workspace)
        self._anchors: list[Anchor] = []  # most recently used first
        self._generation = workspace.privacy.generation

    def forget(self, *, uri: str | None = None, model: Model | None = None) -> None:
        self._anchors = [anchor for anchor in self._anchors if anchor.uri != uri and anchor.model is not model]

    def request(self, frame: Frame, prompt: Prompt, *, probabilities: bool = False, draft: str = "") -> Request:
        parameters = self._settings.parameters
        max_tokens = parameters.max_tokens or framing.MAX_TOKENS
        return Request(prompt, parameters, max_tokens, False, probabilities, draft, frame.cache_key)

    def find(self, model: Model, document: Document, point: Point) -> Spot | None:
        if self._generation != self._workspace.privacy.generation:  # a snippet may have become private
            self._generation, self._anchors = self._workspace.privacy.generation, []
        anchors = [anchor for anchor in self._anchors if anchor.model is model]
        document = model.sees(document, point) if anchors else document
        for anchor in anchors:
            if found := anchor.locate(document, point):
                self._use(anchor)
                return Spot(anchor, document, point, *found)
        return None

    async def spot(self, model: Model, document: Document, point: Point, *, explicit: bool = False) -> Spot:
        style = style_of(await model.ready(), self._settings.parameters)
        spot = self.find(model, document, point)
        if spot and spot.anchor.style == style and not (explicit and spot.anchor.interim):
            return spot
        if not style.sees_suffix:
            self._reporter.say(
                f"{model.name}: no FIM tokens found, so it completes left to right; a FIM model does better"
            )
        interim = None if explicit else framing.interim_tokens(model, self._settings)
        spot = self._new(model, style, model.sees(document, point), point, interim)
        self._use(spot.anchor)
        return spot

    def _new(self, model: Model, style: Style, document: Document, point: Point, interim: int | None = None) -> Spot:
        anchor = Anchor.at(model, style, document, point, interim or framing.budget_tokens(model, self._settings))
        anchor.interim = interim is not None
        return Spot(anchor, document, point, document.between(anchor.start, point), "")

    def _use(self, anchor: Anchor) -> None:
        self._anchors = [anchor, *(other for other in self._anchors if other is not anchor)][:_ANCHORS]

    def _siblings(self, anchor: Anchor) -> list[Anchor]:
        same = (anchor.model, anchor.uri, anchor.style)
        return [each for each in self._anchors if each is not anchor and (each.model, each.uri, each.style) == same]

    async def frame(self, spot: Spot, explicit: bool) -> Frame:
        """A key takes what is ready. An explicit request waits for the full prompt."""
        anchor = spot.anchor
        if explicit:
            anchor.frame = await self._full(spot, None)
        elif anchor.frame is None:
            nearby = (
                next((each.frame for each in self._siblings(anchor) if each.frame), None)
                if anchor.model.prefills
                else None
            )
            anchor.frame = await self._framer.quick(anchor, spot.document, spot.typed, nearby)
        return anchor.frame

    async def _full(self, spot: Spot, nearby: Frame | None) -> Frame:
        async def build() -> Frame:
            await self._workspace.settled(_INDEX_WAIT_S)
            return await self._framer.full(anchor, spot.document, spot.point, nearby)

        anchor = spot.anchor
        if anchor.full is None or (anchor.full.done() and not anchor.full_frame):
            anchor.full = self._tasks.start(build())
        return await asyncio.shield(anchor.full)

    async def prefill(self, spot: Spot, frame: Frame) -> None:
        model = spot.anchor.model
        if model.prefills and frame.style.kind == "raw":
            await model.prefill(self.request(frame, frame.prompt(spot.typed)))

    async def grow(self, spot: Spot) -> None:
        """Evaluate the full prompt, and only then let keys use it. Cancelling keeps what was done."""
        anchor = spot.anchor
        close = (each for each in self._siblings(anchor) if abs(each.line - anchor.line) <= _SAME_CONTEXT_LINES)
        full = await self._full(spot, next(filter(None, (each.full_frame for each in close)), None))
        if anchor.frame is not full:
            await self.prefill(spot, full)
            anchor.frame = full
        stale = spot.point.line - anchor.line >= _STALE_CONTEXT_LINES  # the context was chosen for other lines
        if stale or anchor.interim:
            await asyncio.sleep(_REFRESH_AFTER_S)
            fresh = self._new(anchor.model, anchor.style, spot.document, spot.point)
            fresh.anchor.frame = await self._full(fresh, None)
            await self.prefill(fresh, fresh.anchor.frame)
            self._use(fresh.anchor)
