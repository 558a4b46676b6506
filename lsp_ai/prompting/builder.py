"""Share a budget among the text before a gap, the text after it, and code from elsewhere."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lsp_ai.base.model_io import Snippet
from lsp_ai.config.parameters import Parameters
from lsp_ai.context.workspace import Workspace
from lsp_ai.git import commit_messages
from lsp_ai.models.model import Model
from lsp_ai.prompting.frozen import FrozenPrompt
from lsp_ai.prompting.style import Style
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.sources import Sources

USUAL_BUDGET_TOKENS = 1024
MOST_CHARS_PER_TOKEN = 6
_SNIPPET_HEADER_TOKENS = 4
_COMMIT_CONTEXT_SHARE = 0.75
_FEWEST_DIFF_TOKENS = 60


class Gap(NamedTuple):
    """The place that a model is to fill, with more text around it than any prompt will hold."""

    document: Document
    start: Point
    end: Point
    before: str
    after: str

    @property
    def sources(self) -> Sources:
        return Sources(self.document)


@dataclass(frozen=True)
class PromptBuilder:
    """Counts real tokens where the model can."""

    model: Model
    style: Style
    parameters: Parameters
    workspace: Workspace
    sources: Collection[str]
    asked_about: Sequence[Snippet] = ()  # these take the place of what the cursor suggests

    async def fit(self, text: str, origin: Sources, tokens: int, *, keep_end: bool) -> tuple[str, int]:
        """As much of one end of the text as the tokens hold, in whole lines where it has them, and its count."""
        size = min(len(text), max(0, tokens) * MOST_CHARS_PER_TOKEN)
        while True:
            kept = text[len(text) - size :] if keep_end else text[:size]
            if size < len(text):
                cut = kept.find("\n", 0, -1) if keep_end else kept.rfind("\n")
                if cut >= 0:
                    kept = kept[cut + 1 :] if keep_end else kept[: cut + 1]
            (count,) = await self.model.count([kept], origin) if kept else (0,)
            if count <= max(0, tokens):
                return kept, count
            size = min(len(kept) - 1, len(kept) * tokens // count)

    async def suffix(self, gap: Gap, tokens: float) -> tuple[str, int]:
        return await self.fit(gap.after if self.style.sees_suffix else "", gap.sources, int(tokens), keep_end=False)

    def frozen(self, gap: Gap, prefix: str, suffix: str, snippets: tuple[Snippet, ...] = ()) -> FrozenPrompt:
        path = self.workspace.label(gap.document.key)
        repo = self.workspace.name
        language = gap.document.language
        return FrozenPrompt(self.style, self.parameters, prefix, suffix, snippets, path, repo, language, gap.document)

    async def build(self, gap: Gap, tokens: int, suffix_share: float, context_share: float) -> FrozenPrompt:
        """What the context leaves of its share goes to the prefix, and what that leaves goes to the suffix."""
        if context_share and commit_messages.is_one(gap.document):  # the message is short, and git's comments follow it
            suffix_share = suffix_share / 3
            context_share = _COMMIT_CONTEXT_SHARE
        suffix, suffix_tokens = await self.suffix(gap, tokens * suffix_share)
        prefix, least = await self.fit(
            gap.before, gap.sources, int(tokens * (1 - context_share)) - suffix_tokens, keep_end=True
        )
        # Without markers, text from after the cursor would read as text from before it, so none is quoted.
        rows = len(gap.document.lines)
        last = gap.end.line + suffix.count("\n") if self.style.sees_suffix else rows
        shown = range(gap.start.line - prefix.count("\n"), min(last + 1, rows))
        snippets, used = await self._snippets(gap, shown, int(tokens * context_share))
        prefix, prefix_tokens = await self.fit(
            gap.before, gap.sources, max(least, tokens - suffix_tokens - used), keep_end=True
        )
        if prefix == gap.before:
            suffix, _ = await self.suffix(gap, tokens - prefix_tokens - used)
        return self.frozen(gap, prefix, suffix, snippets)

    async def _snippets(self, gap: Gap, shown: range, tokens: int) -> tuple[tuple[Snippet, ...], int]:
        """The best that fit, and their cost with that of the headers."""
        if not tokens:
            return (), 0
        found = list(self.asked_about) or await self.workspace.snippets(gap.document, gap.end, shown, self.sources)
        if not found:
            return (), 0
        path = self.workspace.label(gap.document.key)
        origin = Sources(gap.document, {snippet.key for snippet in found})
        texts = [f"{snippet.path}\n{snippet.text}" for snippet in found]
        header, *counts = await self.model.count([path, *texts], origin)
        kept = []
        used = header + 3 * _SNIPPET_HEADER_TOKENS
        if commit_messages.is_one(gap.document):
            return await self._heads(dict(zip(found, counts, strict=True)), origin, used, tokens)
        for snippet, count in zip(found, counts, strict=True):
            if used + count + _SNIPPET_HEADER_TOKENS <= tokens:
                kept.append(snippet)
                used += count + _SNIPPET_HEADER_TOKENS
        return tuple(kept), used if kept else 0

    async def _heads(
        self, counts: dict[Snippet, int], origin: Sources, used: int, tokens: int
    ) -> tuple[tuple[Snippet, ...], int]:
        """The start of each, since no one file tells what a commit does. What a short one leaves goes to the rest."""
        found = list(counts)[: max(2, (tokens - used) // _FEWEST_DIFF_TOKENS)]
        heads = {}
        for done, snippet in enumerate(sorted(found, key=counts.__getitem__)):
            header = (await self.model.count([snippet.path], origin))[0] + _SNIPPET_HEADER_TOKENS
            share = (tokens - used) // (len(found) - done) - header
            text, count = await self.fit(snippet.text, origin, share, keep_end=False)
            if text or not snippet.text:
                heads[snippet] = replace(snippet, text=text)
                used = used + header + count
        return tuple(heads[snippet] for snippet in found if snippet in heads), used
