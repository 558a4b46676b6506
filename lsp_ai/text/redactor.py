"""All text passes here on its way to a model. For one on another host, the secrets in it are masked."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from lsp_ai.base.masking import blot, has_blots, mask, show_blots
from lsp_ai.base.model_io import ChatPrompt, InfillPrompt, Message, Part, Prompt
from lsp_ai.base.model_request import Request
from lsp_ai.base.secrets.labels import Syntax
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.file_syntax import syntax_of

_MARGINS_CHARS = (4000, 20_000, 40_000)  # beyond what may be sent, so that a secret at the edge is seen whole
_EDGE_CHARS = 200


def is_cloud_model(name: str | None) -> bool:
    """Ollama passes the prompts of these on to another host."""
    return bool(re.search(r"[-:]cloud(?::latest)?$", (name or "").strip(), re.IGNORECASE))


def _with_texts(prompt: Prompt, change: Callable[[str], str]) -> Prompt:
    if isinstance(prompt, ChatPrompt):
        return replace(prompt, messages=tuple(Message(role, change(content)) for role, content in prompt.messages))
    if isinstance(prompt, InfillPrompt):
        return InfillPrompt(change(prompt.prefix), change(prompt.suffix))
    parts = tuple(Part(text if marker else change(text), marker) for text, marker in prompt.parts)
    return replace(prompt, parts=parts)


@dataclass(frozen=True)
class Redactor:
    """Half a secret is not recognised, so text that is going to be cut comes here first, and again as a request."""

    is_remote: Callable[[], bool]

    def uncut(self, text: str, syntax: Syntax) -> str:
        return blot(text, syntax) if self.is_remote() else text

    def document(self, document: Document, start: Point, end: Point, reach_chars: int) -> Document:
        """Fit to be cut anywhere within reach of the range. Every place in it stays where it was."""
        if not self.is_remote():
            return document
        for margin_chars in _MARGINS_CHARS:
            reach = reach_chars + margin_chars
            before = document.before(start, reach)
            after = document.after(end, reach)
            text = before + document.between(start, end) + after
            blotted = blot(text, syntax_of(document.key, document.language))
            # The rest of a private key that is blotted in part might be too short to be known for one.
            cuts_above = len(before) == reach and has_blots(blotted[:_EDGE_CHARS])
            cuts_below = len(after) == reach and has_blots(blotted[-_EDGE_CHARS:])
            if not (cuts_above or cuts_below):
                break
        if blotted == text:
            return document
        top = document.start_of(before, start)
        return document.edited(top, top.after(text), blotted)[0]

    def text(self, text: str) -> str:
        """Text that quotes other files has blots for any model."""
        return mask(text) if self.is_remote() else show_blots(text)

    def request(self, request: Request) -> Request:
        """Drafts and hints start in the middle of a line, so they stay at home."""
        request = replace(request, prompt=_with_texts(request.prompt, self.text))
        return replace(request, draft="", hints=()) if self.is_remote() else request
