"""One model's recent anchors, and the prompts that grow on them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from lsp_ai.accounting.usage import estimate
from lsp_ai.base.model_request import ModelInfo
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion.anchor import Anchor, AnchoredCursor
from lsp_ai.completion.dwell import NEARBY_LINES, Dwell
from lsp_ai.completion.streamed import MAX_TOKENS
from lsp_ai.prompting.builder import MOST_CHARS_PER_TOKEN, USUAL_BUDGET_TOKENS, PromptBuilder
from lsp_ai.prompting.frozen import FrozenPrompt
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import common_prefix_length

_ANCHORS = 8
# Prefill speed in tokens a second, and the budget up to it. The steps are wide, so that noise does not move a prompt.
_BUDGETS = ((600, 640), (1500, USUAL_BUDGET_TOKENS), (4000, 2048), (float("inf"), 4096))
_SLOW_TOKENS_PER_S = 200
_INTERIM_TOKENS = 384
_SUFFIX_SHARE = 0.15
_QUICK_SUFFIX_SHARE = 0.35
_CONTEXT_SHARE = 0.45
_MARKER_TOKENS = 8
_TELLING_CHARS = 32  # fewer may stand at another place by chance
_SMALLEST_BUDGET_TOKENS = 24
_MOST_HALVINGS = 6
_STALE_CONTEXT_LINES = 3
_REFRESH_AFTER_S = 2.0
_CHEAP_PROMPT_S = 1.5
_EARNED_BY_A_KEY_S = 0.02  # of prefill; the full prompt adds few keys saved, so it must cost less than the answers

Prefill = Callable[[FrozenPrompt, str], Awaitable[None]]


class _Haste(NamedTuple):
    """How long the model may take over a place's first prompt."""

    seconds: float
    fewest_tokens: int
    fewest_suffix_tokens: int


_HURRIED = _Haste(0.15, 8, fewest_suffix_tokens=8)
_QUICK = _Haste(0.5, 96, fewest_suffix_tokens=0)


def _frozen_tokens(anchor: Anchor) -> int:
    return anchor.budget_tokens - anchor.room_tokens - _MARKER_TOKENS


class AnchorCache:
    def __init__(self, builder: PromptBuilder, info: ModelInfo, gets_hints: bool, tasks: Tasks) -> None:
        self._builder = builder
        self._model = builder.model
        self._tasks = tasks
        self._context_tokens = info.context_tokens
        self._has_fim_tokens = bool(info.markers)
        self._context_can_wait = gets_hints and not builder.parameters.max_context  # hints bring the workspace in
        self._dwell = Dwell()
        self._anchors: list[Anchor] = []  # last used first
        self._halvings = 0

    def of(self, uri: str) -> list[Anchor]:
        return [anchor for anchor in self._anchors if anchor.uri == uri]

    def forget(self, uri: str) -> None:
        self._anchors = [anchor for anchor in self._anchors if anchor.uri != uri]

    def shrink(self) -> bool:
        """Halve all prompts from now on. False if they were as small as they get, so that size is not the cause."""
        self._anchors = []
        self._halvings = (self._halvings + 1) % (_MOST_HALVINGS + 1)
        return self._halvings > 0

    def find(self, document: Document, point: Point) -> AnchoredCursor | None:
        is_current = self._builder.workspace.still_has
        self._anchors = [anchor for anchor in self._anchors if is_current(anchor.snippets, document)]
        document = self._gated(document, point)
        cursor = next(filter(None, (anchor.locate(document, point) for anchor in self._anchors)), None)
        return cursor and self._use(cursor)

    def cursor(
        self, document: Document, point: Point, explicit: bool = False, may_hurry: bool = False
    ) -> AnchoredCursor:
        """`may_hurry` is for a key whose answer can be bettered later."""
        cursor = self.find(document, point)
        if cursor and not (explicit and (cursor.anchor.is_interim or cursor.anchor.is_hurried)):
            return cursor
        speed = self._model.backend.prefill_tokens_per_s
        is_slow = bool(speed and speed * _HURRIED.seconds < _QUICK.fewest_tokens)
        can_lengthen = self._model.backend.has_spare_core
        is_hurried = may_hurry and is_slow and can_lengthen and not self._dwell.is_near(document.uri, point)
        return self._use(self._first(self._gated(document, point), point, explicit, is_hurried))

    def _first(self, document: Document, point: Point, explicit: bool, is_hurried: bool) -> AnchoredCursor:
        """On a slow machine the full prompt would take several lines of typing, so keys begin with a smaller one."""
        budget = self._budget_tokens()
        speed = self._model.backend.prefill_tokens_per_s
        is_slow = bool(speed and speed <= _SLOW_TOKENS_PER_S) and budget > _INTERIM_TOKENS
        is_interim = is_slow and not (explicit or self._context_can_wait or self._builder.parameters.max_context)
        cursor = self._new(document, point, _INTERIM_TOKENS if is_interim else budget, is_hurried)
        cursor.anchor.is_interim = is_interim
        return cursor

    def _gated(self, document: Document, point: Point) -> Document:
        return self._model.redactor.document(document, point, point, self._budget_tokens() * MOST_CHARS_PER_TOKEN)

    def _budget_tokens(self) -> int:
        parameters = self._builder.parameters
        speed = self._model.backend.prefill_tokens_per_s
        usual = next(tokens for slowest, tokens in _BUDGETS if speed <= slowest) if speed else USUAL_BUDGET_TOKENS
        budget = parameters.max_context or usual
        if context := self._context_tokens:
            budget = min(budget, max(context // 2, context - (parameters.max_tokens or MAX_TOKENS)))
        return max(_SMALLEST_BUDGET_TOKENS, budget >> self._halvings)

    def _new(self, document: Document, point: Point, budget_tokens: int, is_hurried: bool = False) -> AnchoredCursor:
        anchor = Anchor(document, point, budget_tokens, self._has_fim_tokens, is_hurried)
        return AnchoredCursor(anchor, document, point, document.between(anchor.start, point), "")

    def _use(self, cursor: AnchoredCursor) -> AnchoredCursor:
        self._anchors = [cursor.anchor, *(other for other in self._anchors if other is not cursor.anchor)][:_ANCHORS]
        self._dwell = self._dwell.moved_to(cursor.document.uri, cursor.point)
        return cursor

    async def quick_prompt(self, cursor: AnchoredCursor, evaluated: Sequence[FrozenPrompt] = ()) -> FrozenPrompt:
        """One that is ready in a moment: little text, or the head of one that the model has evaluated."""
        anchor = cursor.anchor
        haste = _HURRIED if anchor.is_hurried else _QUICK
        tokens = _frozen_tokens(anchor)
        if speed := self._model.backend.prefill_tokens_per_s:
            tokens = min(tokens, max(haste.fewest_tokens, int(speed * haste.seconds) - estimate(len(cursor.typed))))
        suffix_tokens = max(tokens * _QUICK_SUFFIX_SHARE, haste.fewest_suffix_tokens)
        suffix, used = await self._builder.suffix(cursor.gap, suffix_tokens)
        for old in evaluated:
            if prompt := await self._carried_on(old, anchor, suffix, tokens - used):
                return prompt
        prefix, _ = await self._builder.fit(anchor.before, cursor.gap.sources, tokens - used, keep_end=True)
        return self._builder.frozen(cursor.gap, prefix, suffix)

    async def full_prompt(self, cursor: AnchoredCursor, nearby: FrozenPrompt | None = None) -> FrozenPrompt:
        """It goes on being built when the request that began it is cancelled."""

        async def build() -> FrozenPrompt:
            suffix, _ = await self._builder.suffix(cursor.gap, tokens * _SUFFIX_SHARE)
            prompt = nearby and await self._carried_on(nearby, anchor, suffix, tokens)
            anchor.full_prompt = prompt or await self._builder.build(cursor.gap, tokens, _SUFFIX_SHARE, _CONTEXT_SHARE)
            return anchor.full_prompt

        anchor = cursor.anchor
        tokens = _frozen_tokens(cursor.anchor)
        if anchor.building is None or (anchor.building.done() and not anchor.full_prompt):
            anchor.building = self._tasks.start(build())
        return await asyncio.shield(anchor.building)

    async def _carried_on(
        self, old: FrozenPrompt, anchor: Anchor, suffix: str, most_new_tokens: int
    ) -> FrozenPrompt | None:
        """The old prompt's head, with its prefix carried on to this anchor, if that adds few tokens and still fits."""
        first_half = old.prefix[: min(len(old.prefix), len(anchor.before)) // 2]
        start = anchor.before.find(first_half)
        if start < 0 or (start and len(first_half) < _TELLING_CHARS):
            return None
        prefix = anchor.before[start:]
        prompt = replace(old, prefix=prefix, suffix=suffix)
        new = prefix[common_prefix_length(prefix, old.prefix) :]
        added, whole = await self._model.count([new, prompt.prompt().text], prompt.sources)
        return prompt if added <= most_new_tokens and whole <= anchor.budget_tokens - anchor.room_tokens else None

    async def lengthened(self, cursor: AnchoredCursor, prefill: Prefill) -> AnchoredCursor:
        """Put a usual anchor in the place of a hurried one. Cancelling keeps what was done."""
        hurried = cursor.anchor
        fresh = hurried.successor and hurried.successor.locate(cursor.document, cursor.point)
        fresh = fresh or self._first(cursor.document, cursor.point, explicit=False, is_hurried=False)
        hurried.successor = fresh.anchor
        await self._take_over(fresh, fresh.anchor.prompt or await self.quick_prompt(fresh), prefill)
        self._anchors = [anchor for anchor in self._anchors if anchor is not hurried]
        return fresh

    async def _take_over(self, fresh: AnchoredCursor, prompt: FrozenPrompt, prefill: Prefill) -> None:
        """Keys use a new anchor only once the model has read its prompt."""
        fresh.anchor.prompt = prompt
        await prefill(prompt, fresh.typed)
        fresh.anchor.is_prefilled = True
        self._use(fresh)

    def is_worth_growing(self, anchor: Anchor) -> bool:
        """Most visits to a place are short. A costly prompt waits until the user's keys there have earned it."""
        speed = self._model.backend.prefill_tokens_per_s
        cost_s = _frozen_tokens(anchor) / speed if speed and self._context_can_wait else 0
        return cost_s <= max(_CHEAP_PROMPT_S, self._dwell.keys * _EARNED_BY_A_KEY_S)

    async def grow(self, cursor: AnchoredCursor, prefill: Prefill) -> None:
        """Prefill the full prompt, and only then let keys use it. Cancelling keeps what was done."""
        anchor = cursor.anchor
        close = (each for each in self.of(anchor.uri) if abs(each.line - anchor.line) <= NEARBY_LINES)
        full = await self.full_prompt(cursor, next(filter(None, (each.full_prompt for each in close)), None))
        if anchor.prompt is not full:
            await prefill(full, cursor.typed)
            anchor.prompt = full
            self._dwell = self._dwell.spent()
        context_is_for_other_lines = cursor.point.line - anchor.line >= _STALE_CONTEXT_LINES
        if (context_is_for_other_lines and self.is_worth_growing(anchor)) or anchor.is_interim:
            await asyncio.sleep(_REFRESH_AFTER_S)
            fresh = self._new(cursor.document, cursor.point, self._budget_tokens())
            await self._take_over(fresh, await self.full_prompt(fresh), prefill)
            self._dwell = self._dwell.spent()
