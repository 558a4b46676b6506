"""Decide how much text a prompt holds, counting real tokens where the model can."""

from dataclasses import replace

from lsp_ai.accounting.usage import estimate
from lsp_ai.base.model_io import Snippet
from lsp_ai.completion.anchor import Anchor, Frame
from lsp_ai.config.settings import Completion
from lsp_ai.context.index import key_of
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import common_prefix_length

MAX_TOKENS = 96
USUAL_BUDGET_TOKENS = 1024
# Prefill speed in tokens a second, and the budget up to it. The steps are wide, so that noise does not move a prompt.
_BUDGETS = ((600, 640), (1500, USUAL_BUDGET_TOKENS), (4000, 2048), (float("inf"), 4096))
_SLOW_TOKENS_PER_S, _INTERIM_TOKENS = 200, 384
_QUICK_S, _FEWEST_QUICK_TOKENS = 0.5, 96
_SUFFIX_SHARE, _CONTEXT_SHARE = 0.15, 0.45
_QUICK_SUFFIX_SHARE = 0.25
_MARKER_TOKENS, _SNIPPET_HEADER_TOKENS = 8, 4
_SMALLEST_BUDGET_TOKENS = 24


def budget_tokens(model: Model, settings: Completion) -> int:
    info, speed = model.info, model.backend.prefill_tokens_per_s
    usual = next(tokens for slowest, tokens in _BUDGETS if speed <= slowest) if speed else USUAL_BUDGET_TOKENS
    budget = settings.parameters.max_context or usual
    if info and info.context_tokens:
        budget = min(
            budget, max(info.context_tokens // 2, info.context_tokens - (settings.parameters.max_tokens or MAX_TOKENS))
        )
    return max(_SMALLEST_BUDGET_TOKENS, int(budget * model.prompt_share))


def interim_tokens(model: Model, settings: Completion) -> int | None:
    """A smaller budget to begin with, where the full prompt would be ready only after several lines of typing."""
    slow = 0 < (model.backend.prefill_tokens_per_s or 0) <= _SLOW_TOKENS_PER_S
    smaller = not settings.parameters.max_context and budget_tokens(model, settings) > _INTERIM_TOKENS
    return _INTERIM_TOKENS if slow and smaller else None


async def fit(model: Model, text: str, tokens: int, *, keep_end: bool) -> tuple[str, int]:
    """As much of one end of the text as the tokens hold, in whole lines where it has them, and its count."""
    size = min(len(text), max(0, tokens) * 6)
    while True:
        kept = text[len(text) - size :] if keep_end else text[:size]
        if size < len(text):
            cut = kept.find("\n", 0, -1) if keep_end else kept.rfind("\n")
            kept = kept if cut < 0 else kept[cut + 1 :] if keep_end else kept[: cut + 1]
        (count,) = await model.count([kept]) if kept else (0,)
        if count <= max(0, tokens):
            return kept, count
        size = min(len(kept) - 1, len(kept) * tokens // count)


class Framer:
    def __init__(self, settings: Completion, workspace: Workspace) -> None:
        self._settings, self._workspace = settings, workspace

    def _frame(self, anchor: Anchor, document: Document, prefix: str, suffix: str, snippets: list[Snippet]) -> Frame:
        top = document.start_of(prefix, anchor.start)
        path, repo = self._workspace.label(key_of(document)), self._workspace.name
        parameters = self._settings.parameters
        return Frame(anchor.style, parameters, prefix, suffix, tuple(snippets), top, path, repo, document.language)

    async def _suffix(self, anchor: Anchor, tokens: float) -> tuple[str, int]:
        return await fit(anchor.model, anchor.after if anchor.style.sees_suffix else "", int(tokens), keep_end=False)

    @staticmethod
    def _frozen_tokens(anchor: Anchor) -> int:
        return anchor.budget_tokens - anchor.room_tokens - _MARKER_TOKENS

    def _quick_tokens(self, anchor: Anchor, typed: str) -> int:
        speed, most = anchor.model.backend.prefill_tokens_per_s, self._frozen_tokens(anchor)
        return min(most, max(_FEWEST_QUICK_TOKENS, int(speed * _QUICK_S) - estimate(len(typed)))) if speed else most

    async def quick(self, anchor: Anchor, document: Document, typed: str, nearby: Frame | None) -> Frame:
        """A prompt that is ready in a moment: little text, or the evaluated head of one made nearby."""
        tokens = self._quick_tokens(anchor, typed)
        suffix, used = await self._suffix(anchor, tokens * _QUICK_SUFFIX_SHARE)
        if nearby and (frame := await self.extended(anchor, document, nearby, suffix, tokens - used)):
            return frame
        prefix, _ = await fit(anchor.model, anchor.before, tokens - used, keep_end=True)
        return self._frame(anchor, document, prefix, suffix, [])

    async def extended(
        self, anchor: Anchor, document: Document, old: Frame, suffix: str, new_tokens: int
    ) -> Frame | None:
        """The old frame's head carried on to this anchor, if that adds few tokens and still fits."""
        if not document.holds(old.top) or not 0 <= anchor.start.line - old.top.line <= anchor.budget_tokens:
            return None
        prefix = document.between(old.top, max(old.top, anchor.start))
        if not anchor.before.endswith(prefix) or 2 * len(prefix) < min(len(old.prefix), len(anchor.before)):
            return None
        frame = replace(old, prefix=prefix, suffix=suffix)
        added, whole = await anchor.model.count(
            [prefix[common_prefix_length(prefix, old.prefix) :], frame.prompt("").text]
        )
        return frame if added <= new_tokens and whole <= anchor.budget_tokens - anchor.room_tokens else None

    async def full(self, anchor: Anchor, document: Document, point: Point, nearby: Frame | None) -> Frame:
        model, tokens = anchor.model, self._frozen_tokens(anchor)
        suffix, suffix_tokens = await self._suffix(anchor, tokens * _SUFFIX_SHARE)
        if nearby and (frame := await self.extended(anchor, document, nearby, suffix, tokens)):
            return frame
        least_prefix, least = await fit(
            model, anchor.before, int(tokens * (1 - _CONTEXT_SHARE)) - suffix_tokens, keep_end=True
        )
        # Without markers, text from after the cursor would read as text from before it, so none is quoted.
        last = point.line + suffix.count("\n") if anchor.style.sees_suffix else len(document.lines)
        shown = range(anchor.start.line - least_prefix.count("\n"), min(last + 1, len(document.lines)))
        found = await self._workspace.snippets(document, point, shown, self._settings.context)
        snippets, used = await self.within(
            model, found, int(tokens * _CONTEXT_SHARE), self._workspace.label(key_of(document))
        )
        prefix, prefix_tokens = await fit(
            model, anchor.before, max(least, tokens - suffix_tokens - used), keep_end=True
        )
        if prefix == anchor.before:  # near the top of a file there is room for more of what follows
            suffix, _ = await self._suffix(anchor, tokens - prefix_tokens - used)
        return self._frame(anchor, document, prefix, suffix, snippets)

    @staticmethod
    async def within(model: Model, snippets: list[Snippet], tokens: int, path: str) -> tuple[list[Snippet], int]:
        """The best snippets that fit, and their cost with that of the headers."""
        if not snippets:
            return [], 0
        header, *counts = await model.count([path, *(f"{snippet.path}\n{snippet.text}" for snippet in snippets)])
        kept, used = [], header + 3 * _SNIPPET_HEADER_TOKENS
        for snippet, count in zip(snippets, counts, strict=True):
            if used + count + _SNIPPET_HEADER_TOKENS <= tokens:
                kept.append(snippet)
                used += count + _SNIPPET_HEADER_TOKENS
        return kept, used if kept else 0
