"""Where a reply is to go."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.languages import PROSE
from lsp_ai.text.strings import indent_of

_NEAR_CHARS = 20_000

# "own" is an action from the user's settings, whose reply is taken as exactly as can be.
Task = Literal["fix", "docstring", "new code", "rewrite", "own"]


@dataclass(frozen=True)
class Place:
    document: Document
    start: Point
    end: Point
    task: Task
    indent: str | None = None  # of whole lines that are inserted, if it is not that of the cursor's line

    @property
    def language(self) -> str:
        return self.document.language

    @property
    def is_prose(self) -> bool:
        return self.language in PROSE

    @cached_property
    def selected(self) -> str:
        return self.document.between(self.start, self.end)

    @cached_property
    def before(self) -> str:
        return self.document.before(self.start, _NEAR_CHARS)

    @cached_property
    def after(self) -> str:
        return self.document.after(self.end, _NEAR_CHARS)

    @property
    def line_indent(self) -> str:
        return indent_of(self.document.line(self.start.line)) if self.indent is None else self.indent
