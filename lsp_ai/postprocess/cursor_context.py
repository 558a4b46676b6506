"""The place where a reply will go."""

from dataclasses import dataclass
from functools import cached_property

from lsp_ai.base.model_io import Finish
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.lexer import lex, unmatched

_NEAR_CHARS = 2000
MOST_CHECKS = 32  # of places to stop at, by one rule. Each reads the reply from its start


@dataclass(frozen=True)
class CursorContext:
    before: str
    after: str
    language: str
    chat: bool = False  # the reply is a chat message, and not a continuation
    infill: bool = False  # the API wrote the prompt, so its end was not healed
    sees_suffix: bool = True
    stops: tuple[str, ...] = ()
    remove_duplicate_start: bool = True
    remove_duplicate_end: bool = True
    may_pass_rest: bool = False  # the editor can put text on both sides of the rest of the line
    finish: Finish | None = "stop"  # None while the reply is still coming

    @classmethod
    def around(cls, document: Document, start: Point, end: Point, trim_start: bool, trim_end: bool) -> "CursorContext":
        before = document.before(start, _NEAR_CHARS)
        after = document.after(end, _NEAR_CHARS)
        return cls(before, after, document.language, remove_duplicate_start=trim_start, remove_duplicate_end=trim_end)

    @cached_property
    def line(self) -> str:
        """The cursor's line, up to the cursor."""
        return self.before.rpartition("\n")[2]

    @cached_property
    def rest_of_line(self) -> str:
        return self.after.partition("\n")[0]

    @cached_property
    def following(self) -> list[str]:
        """The lines below that are not blank."""
        return [line.rstrip() for line in self.after.split("\n")[1:] if line.strip()]


def is_open(context: CursorContext, text: str) -> bool:
    """Whether the text, typed at the cursor, leaves a bracket or string of its own unclosed."""
    whole = context.line + text
    start = len(context.line)
    if any(token.start >= start and token.kind == "string" and token.is_open for token in lex(whole, context.language)):
        return True
    return bool(unmatched(whole, context.language, start)[1])
