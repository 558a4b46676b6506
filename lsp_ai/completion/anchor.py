"""Anchored prompts.

The prefix and suffix are frozen near where the user began to type, and the text from there to the cursor goes at
the very end of the prompt. A key then changes only the last few tokens, and the model's cache of the rest stays valid.
Like that cache, an anchor is found by its text, whatever edits have led to it.
"""

import asyncio
import re
from collections import deque
from typing import NamedTuple

from lsp_ai.base.model_io import Snippet
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.prompting.builder import Gap
from lsp_ai.prompting.frozen import FrozenPrompt
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import trailing_word

_MOST_CLOSERS = 16
_AUTO_CLOSED = re.compile(rf"""[)\]}}>"'`;, ]{{1,{_MOST_CLOSERS}}}""")
_BYTES_PER_TOKEN = 3  # few enough that typed code stays inside the room kept for it
_CHARS_PER_TOKEN = 5  # enough to fill any budget from
_REPLIES = 16
_LEAD_LINES = 4
_HURRIED_LEAD_BYTES = 96
_LEAD_SHARE = 0.3  # of the text before the cursor, so that a short file keeps a prefix


def _lead_lines(text: str, most_bytes: int) -> int:
    """How many whole lines above the cursor to count as typed, and not as prefix.

    A small model continues best from text that is right before it, with no suffix in between. Edits in
    those lines stay cheap too.
    """
    *above, line = text.split("\n")
    size = len(line.encode())
    count = 0
    for each in reversed(above[-_LEAD_LINES:]):
        size += len(each.encode()) + 1
        if size > min(most_bytes, len(text) * _LEAD_SHARE):
            break
        count += 1
    return count


def _last_run(line: str, most_bytes: int) -> str:
    """From the last space on, where every tokenizer cuts. Qwen's tokens go on from `max` to `(values`."""
    for run in (re.split(r"[ \t]", line)[-1], trailing_word(line)):
        typed = line[len(line[: len(line) - len(run)].rstrip(" \t")) :]
        if len(typed.encode()) <= most_bytes:
            break
    return typed


class AnchoredCursor(NamedTuple):
    anchor: "Anchor"
    document: Document
    point: Point
    typed: str  # since the anchor
    closers: str  # that the editor has added after the cursor

    @property
    def gap(self) -> Gap:
        return Gap(self.document, self.anchor.start, self.point, self.anchor.before, self.anchor.after)


class Anchor:
    def __init__(
        self, document: Document, point: Point, budget_tokens: int, has_fim_tokens: bool, is_hurried: bool = False
    ) -> None:
        self.is_hurried = is_hurried  # it has only the nearest text, for the first keys after a jump
        self.successor: Anchor | None = None  # which takes over from a hurried one, once it is prefilled
        self.uri = document.uri
        self.line = point.line
        self.budget_tokens = budget_tokens
        self.room_tokens = min(256, budget_tokens // 5)  # kept free for what the user types
        self._room_bytes = self.room_tokens * _BYTES_PER_TOKEN
        self._reach_chars = budget_tokens * _CHARS_PER_TOKEN
        self.start = self._start_for(document, point, has_fim_tokens)
        self.before = document.before(self.start, self._reach_chars)
        self.after = document.after(point, self._reach_chars // 2)
        self.is_interim = False  # its budget is less than the model's
        self.is_prefilled = False
        self.prompt: FrozenPrompt | None = None  # the one that keys use, which may be a small one
        self.full_prompt: FrozenPrompt | None = None  # the one with context
        self.building: asyncio.Task[FrozenPrompt] | None = None
        self.replies: deque[StreamedReply] = deque(maxlen=_REPLIES)  # last used first

    @property
    def snippets(self) -> list[Snippet]:
        return [snippet for prompt in (self.prompt, self.full_prompt) if prompt for snippet in prompt.snippets]

    @property
    def is_cold(self) -> bool:
        """The model has yet to read a prompt here, which takes several keys."""
        return not self.is_prefilled and not any(reply.has_begun for reply in self.replies)

    def _start_for(self, document: Document, point: Point, has_fim_tokens: bool) -> Point:
        text = document.before(point, self._reach_chars)
        most_bytes = self._room_bytes // 2
        if self.is_hurried:
            most_bytes = min(most_bytes, _HURRIED_LEAD_BYTES)
        line = text.rpartition("\n")[2]
        line_fits = len(line) == point.column and len(line.encode()) <= most_bytes
        if line_fits and has_fim_tokens:
            return Point(point.line - _lead_lines(text, most_bytes), 0)
        if line_fits and not line.strip():
            return Point(point.line, 0)
        return Point(point.line, point.column - len(_last_run(line, most_bytes)))

    def locate(self, document: Document, point: Point) -> AnchoredCursor | None:
        """None if more has changed than the text typed since the anchor, and the closers added after it."""
        is_near = self.start <= point and point.line - self.start.line <= self.room_tokens
        if document.uri != self.uri or not is_near or not document.holds(self.start):
            return None
        typed = document.between(self.start, point)
        if len(typed.encode()) > self._room_bytes or document.before(self.start, self._reach_chars) != self.before:
            return None
        reach = self._reach_chars // 2
        after = document.after(point, reach + _MOST_CLOSERS)
        run = _AUTO_CLOSED.match(after)
        for size in range(run.end() + 1 if run else 1):
            if after[size : size + reach] == self.after:
                return AnchoredCursor(self, document, point, typed, after[:size])
        return None
