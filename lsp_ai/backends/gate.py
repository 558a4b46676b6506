"""All text passes here on its way to a model. For one on another host, the secrets in it are masked."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from lsp_ai.backends.base import Request
from lsp_ai.base.masking import blot, mask
from lsp_ai.base.model_io import ChatPrompt, InfillPrompt, Message, Part, Prompt
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_MARGIN_CHARS = 4000  # beyond what may be sent, so that a secret at the edge is seen with its label


def is_cloud_model(name: str | None) -> bool:
    """Ollama passes the prompts of these on to another host."""
    return bool(re.search(r"[-:]cloud(?::latest)?$", (name or "").strip(), re.IGNORECASE))


def _masked(prompt: Prompt) -> Prompt:
    if isinstance(prompt, ChatPrompt):
        return replace(prompt, messages=tuple(Message(role, mask(content)) for role, content in prompt.messages))
    if isinstance(prompt, InfillPrompt):
        return InfillPrompt(mask(prompt.prefix), mask(prompt.suffix))
    return replace(prompt, parts=tuple(Part(text if marker else mask(text), marker) for text, marker in prompt.parts))


@dataclass(frozen=True)
class Gate:
    """Half a secret is not recognised, so text that is going to be cut comes here first, and again as a request."""

    is_remote: Callable[[], bool]

    def uncut(self, text: str) -> str:
        return blot(text) if self.is_remote() else text

    def document(self, document: Document, start: Point, end: Point, reach_chars: int) -> Document:
        """Fit to be cut anywhere within reach of the range. Every place in it stays where it was."""
        if not self.is_remote():
            return document
        reach_chars += _MARGIN_CHARS
        before = document.before(start, reach_chars)
        text = before + document.between(start, end) + document.after(end, reach_chars)
        if (blotted := blot(text)) == text:
            return document
        top = document.start_of(before, start)
        return document.edited(top, top.after(text), blotted)[0]

    def text(self, text: str) -> str:
        return mask(text) if self.is_remote() else text

    def request(self, request: Request) -> Request:
        """Drafts and hints start in the middle of a line, so they stay at home."""
        return replace(request, prompt=_masked(request.prompt), draft="", hints=()) if self.is_remote() else request
