"""Have a model rewrite the lines around the cursor, and reduce its reply to the smallest edits."""

import math
from collections.abc import Collection, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.base.errors import BackendError, ContextOverflow
from lsp_ai.base.model_io import ChatPrompt, Chunk
from lsp_ai.base.model_request import Request
from lsp_ai.config.settings import NextEdit
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.next_edit import templates
from lsp_ai.next_edit.formats import FORMATS
from lsp_ai.next_edit.prompt_input import prompt_input_at
from lsp_ai.next_edit.templates import PromptInput
from lsp_ai.postprocess import unwrapping
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.smallest_edits import smallest_edits
from lsp_ai.text.sources import Sources
from lsp_ai.text.strings import before_any

_BUDGET_TOKENS = 1024
_CHARS_PER_TOKEN = 3
_SPARE_TOKENS = 128
_REJOINING_LINES = 2
_MOST_LOST_LINES = 2  # at the region's end; a reply that lacks more has stopped short


def rejoined(start: str, region: str) -> str | None:
    """The whole new region, once its start has differed from the old and then met it again."""
    new = start.split("\n")[:-1]
    old = region.split("\n")[:-1]
    same = next((row for row, (a, b) in enumerate(zip(new, old, strict=False)) if a != b), len(new))
    tail = new[same:][-_REJOINING_LINES:]
    if len(tail) < _REJOINING_LINES or not all(any(map(str.isalnum, line)) for line in tail):
        return None
    rows = [row for row in range(len(old)) if old[row : row + _REJOINING_LINES] == tail]
    if len(rows) != 1 or rows[0] < same or (rows[0] > same and len(new) - _REJOINING_LINES == same):
        return None  # lines that seem to have been skipped may be about to come
    unchanged = old[rows[0] + _REJOINING_LINES :]
    return "".join(f"{line}\n" for line in new + unchanged)


def _weakest_probability(chunks: Sequence[Chunk], region: str, new: str) -> float:
    """Of the pieces of the reply that spell what differs. 1 if the backend gives none."""
    change = Replacement(Point(0, 0), region, new).trimmed()
    reply = "".join(chunk.text for chunk in chunks)
    head = "".join(f"{line}\n" for line in new.split("\n")[: change.start.line])
    offset = reply.find(new[len(head) : len(head) + change.start.column + len(change.inserted) + 1].rstrip("\n"))
    start = offset + change.start.column if offset >= 0 else 0
    end = start + max(1, len(change.inserted)) if offset >= 0 else len(reply)
    weakest = 0.0
    at = 0
    for chunk in chunks:
        if at < end and start < at + len(chunk.text):
            weakest = min(weakest, chunk.logprob or 0.0)
        at += len(chunk.text)
    return math.exp(weakest)


@dataclass
class Rewriter:
    model: Model
    settings: NextEdit
    workspace: Workspace
    sources: Collection[str]
    stats: Stats

    async def edits(self, document: Document, cursor: Point) -> list[Replacement]:
        """A failure has been told to the user, and gives none."""
        model = self.model
        budget = self.settings.parameters.max_context or _BUDGET_TOKENS
        if model.backing_off(explicit=False) or not self.workspace.history.edits:
            return []
        try:
            info = await model.ready()
            layout = FORMATS[self.settings.format or ""]
            chars = _CHARS_PER_TOKEN * min(budget, (info.context_tokens or 3 * budget) // 3)
            shown = await prompt_input_at(self.workspace, document, cursor, layout, model.redactor, chars, self.sources)
            if not shown:
                return []
            prompt_input, origin = shown
            new = await self._rewritten(prompt_input, origin)
        except ContextOverflow as error:
            model.failed(BackendError(str(error)))
            return []
        except BackendError:
            self.stats.add(model.name, "errors")
            return []
        if not new:
            return []
        return list(
            smallest_edits(Point(prompt_input.line, 0), prompt_input.region.removesuffix("\n"), new.removesuffix("\n"))
        )

    async def _rewritten(self, prompt_input: PromptInput, origin: Sources) -> str | None:
        model = self.model
        parameters = self.settings.parameters
        layout = FORMATS[self.settings.format or ""]
        info = await model.ready()
        prompt = templates.prompt(layout, prompt_input)
        if not (info.chat if isinstance(prompt, ChatPrompt) else info.raw):
            wanted = "chat_endpoint" if isinstance(prompt, ChatPrompt) else "completions_endpoint"
            raise model.failed(BackendError(f"it cannot take prompts in `next_edit.format`; give it a `{wanted}`"))
        if isinstance(prompt, ChatPrompt) and parameters.system:
            prompt = prompt.with_system(parameters.system)
        most = parameters.max_tokens or len(prompt_input.region) // 2 + _SPARE_TOKENS
        request = Request(prompt, parameters, most, probabilities=True, draft=templates.draft(layout, prompt_input))
        usage = Usage()
        chunks = list[Chunk]()
        text = ""
        new = None
        self.stats.add(model.name, "requests")
        try:
            async with aclosing(model.stream(request, origin, usage)) as stream:
                async for chunk in stream:
                    chunks.append(chunk)
                    whole = text + chunk.text
                    text = before_any(whole, request.stops)
                    if info.prefills and "\n" in chunk.text and not chunk.finish:
                        new = rejoined(
                            templates.region(layout, text, prompt_input, is_whole=False) or "", prompt_input.region
                        )
                    if new or text != whole:
                        break
                else:
                    if any(chunk.finish in ("length", "mask") for chunk in chunks):
                        return None
        finally:
            self.stats.used(usage)
        if isinstance(prompt, ChatPrompt):
            text = unwrapping.without_reasoning(text, prompt_input.language, prompt_input.region)
        new = new or templates.region(layout, text, prompt_input, is_whole=True)
        return self._checked(unwrapping.without_codes(new, prompt_input.region), prompt_input, chunks) if new else None

    def _checked(self, new: str, prompt_input: PromptInput, chunks: Sequence[Chunk]) -> str | None:
        old = prompt_input.region
        new = new.rstrip("\n") + old[len(old.rstrip("\n")) :]  # models are careless of blank lines at the end
        has_stopped_short = old.startswith(new.rstrip("\n")) and old.count("\n") - new.count("\n") > _MOST_LOST_LINES
        has_tags = any(tag in new for tag in FORMATS[self.settings.format or ""].tags)
        if not new.strip() or new.split() == old.split() or has_stopped_short or has_tags:
            return None
        is_one_line = old.count("\n") == new.count("\n")
        least = self.settings.confidence ** (1 if is_one_line else 0.5)
        return new if _weakest_probability(chunks, old, new) >= least else None
