"""Anchored prompts.

The prefix and suffix are frozen near where the user began to type, and the text from there to the cursor goes at
the very end of the prompt. A key then changes only the last few tokens, and the model's cache of the rest stays valid.
"""

import asyncio
import hashlib
import re
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from lsp_ai.base.model_io import InfillPrompt, Part, Prompt, RawPrompt, Snippet
from lsp_ai.config.parameters import Parameters
from lsp_ai.models.model import Model, Style
from lsp_ai.prompting import formats, messages
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import trailing_word

if TYPE_CHECKING:
    from lsp_ai.completion.trail import Trail

_AUTO_CLOSED = re.compile(r"""[)\]}>"'`;, ]{1,16}""")
_BYTES_PER_TOKEN = 3  # few enough that typed code stays inside the room kept for it
_CHARS_PER_TOKEN = 5  # enough to fill any budget from
_TRAILS = 16
_LEAD_LINES, _LEAD_SHARE = 4, 0.3  # of the text before the cursor, so that a short file keeps a prefix


@dataclass(frozen=True)
class Frame:
    """The frozen part of a prompt."""

    style: Style
    parameters: Parameters
    prefix: str
    suffix: str
    snippets: tuple[Snippet, ...]  # best first
    top: Point  # where the prefix starts
    path: str
    repo: str
    language: str

    @cached_property
    def _raw(self) -> RawPrompt:
        return formats.render(
            self.style.format,
            self.prefix,
            self.suffix,
            self.snippets[::-1],  # the best stands nearest to the cursor
            path=self.path,
            repo=self.repo,
            language=self.language,
        )

    @cached_property
    def cache_key(self) -> str:
        return hashlib.sha256(f"{self.repo}/{self.path}".encode(errors="replace")).hexdigest()[:32]

    def prompt(self, typed: str, closers: str = "") -> Prompt:
        """`closers` is what the editor has added after the cursor. A raw prompt goes without, to stay frozen."""
        if self.style.kind == "raw":
            return formats.followed_by(self._raw, Part(typed))
        prefix, suffix = self.prefix + typed, closers + self.suffix
        if self.style.kind == "infill":
            return InfillPrompt(formats.as_comments(self.snippets[::-1], self.language) + prefix, suffix)
        values = messages.values(prefix + messages.CURSOR + suffix, self.snippets, self.path, self.language)
        return messages.substituted(messages.for_completion(self.parameters), values)


def _lead_lines(text: str, most_bytes: int) -> int:
    """How many whole lines above the cursor to count as typed, and not as prefix.

    A small model continues best from text that is right before it, with no suffix in between. Edits in
    those lines stay cheap too.
    """
    *above, line = text.split("\n")
    size, count = len(line.encode()), 0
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


@dataclass(eq=False)
class Anchor:
    model: Model
    style: Style
    uri: str
    start: Point
    line: int  # of the cursor that it was made for
    before: str
    after: str
    budget_tokens: int  # for a whole prompt
    interim: bool = False  # its budget is less than the model's
    frame: Frame | None = None  # the one that keys use, which may be a small one
    full: asyncio.Task[Frame] | None = None  # the one with context, once something has asked for it
    trails: deque["Trail"] = field(default_factory=lambda: deque(maxlen=_TRAILS))

    @classmethod
    def at(cls, model: Model, style: Style, document: Document, point: Point, budget_tokens: int) -> "Anchor":
        anchor = cls(model, style, document.uri, point, point.line, "", "", budget_tokens)
        text, most = document.before(point, anchor.reach_chars), anchor.room_bytes // 2
        line = text.rpartition("\n")[2]
        whole_line = len(line) == point.column and len(line.encode()) <= most
        if whole_line and model.info and model.info.markers:
            anchor.start = Point(point.line - _lead_lines(text, most), 0)
        elif whole_line and not line.strip():
            anchor.start = Point(point.line, 0)
        else:
            anchor.start = Point(point.line, point.column - len(_last_run(line, most)))
        anchor.before = document.before(anchor.start, anchor.reach_chars)
        anchor.after = document.after(point, anchor.reach_chars // 2)
        return anchor

    @property
    def reach_chars(self) -> int:
        return self.budget_tokens * _CHARS_PER_TOKEN

    @property
    def room_tokens(self) -> int:
        """Kept free for what the user types."""
        return min(256, self.budget_tokens // 5)

    @property
    def room_bytes(self) -> int:
        return self.room_tokens * _BYTES_PER_TOKEN

    @property
    def full_frame(self) -> Frame | None:
        task = self.full
        return task.result() if task and task.done() and not task.cancelled() and not task.exception() else None

    def locate(self, document: Document, point: Point) -> tuple[str, str] | None:
        """The text typed since the anchor and the closers added after it. None if anything else has changed."""
        if document.uri != self.uri or point < self.start or point.line - self.start.line > self.room_tokens:
            return None
        if (
            not document.holds(self.start)
            or len((typed := document.between(self.start, point)).encode()) > self.room_bytes
        ):
            return None
        if document.before(self.start, self.reach_chars) != self.before:
            return None
        reach = self.reach_chars // 2
        after = document.after(point, reach + 16)
        run = _AUTO_CLOSED.match(after)
        for size in range(run.end() + 1 if run else 1):
            if after[size : size + reach] == self.after:
                return typed, after[:size]
        return None
