"""The state of one connection after `initialize`, and the conversions that need it."""

import asyncio
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache

from lsp_ai.base.model_io import Message
from lsp_ai.config.sources import Table
from lsp_ai.server.client_capabilities import ClientCapabilities
from lsp_ai.server.params import optional, position, required
from lsp_ai.server.window import Window
from lsp_ai.text.buffers import Mark, Typing
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.smallest_edits import within_lines

if TYPE_CHECKING:
    from lsp_ai.actions.catalog import Job
    from lsp_ai.actions.conversation import Choices, Conversation
    from lsp_ai.actions.review import Review
    from lsp_ai.engine import Engine

Json = dict[str, Any]

_LISTED_ACTIONS = 64
_REVIEWS_AND_CHATS = 16


@dataclass(frozen=True)
class Flags:
    config: Path | None = None
    trace: str | None = None


class EditAnswer(NamedTuple):
    is_applied: bool
    reason: str | None  # if not, and the editor gives one


@dataclass
class Session:
    client: ClientCapabilities
    window: Window
    flags: Flags
    roots: list[Path]
    options: Table  # the editor's own layer of the settings
    engine: "Engine"
    mistakes: list[str] = field(default_factory=list)  # in the settings that are in force
    uses_inline: bool = False
    unanswered_change_at_s: float | None = None  # no menu has been asked for since
    latest_requests: dict[str, object] = field(default_factory=dict)  # by channel
    last_offer: tuple[Document, Point, str] | None = None  # in a menu
    inlay_uris: set[str] = field(default_factory=set)  # where the editor shows suggestions as inlay hints
    last_hint: tuple[Typing, str] | None = None
    hinting: asyncio.Task[None] | None = None  # it will show a next edit as a diagnostic
    hinted_uri: str | None = None
    # The code actions lately offered, by the id in their data. An editor may list more while one menu is open.
    listed: MutableMapping[int, tuple["Job", Mark | None]] = field(default_factory=lambda: LRUCache(_LISTED_ACTIONS))
    choices: "Choices" = field(default_factory=dict)  # the others of the last menu, by title
    conversations: dict[Path, "Conversation"] = field(default_factory=dict)  # by their files
    # By the id that a plugin gave. It need not say when it is done with one.
    reviews: MutableMapping[str, "Review"] = field(default_factory=lambda: LRUCache(_REVIEWS_AND_CHATS))
    chats: MutableMapping[str, list[Message]] = field(default_factory=lambda: LRUCache(_REVIEWS_AND_CHATS))
    actions: dict[str, asyncio.Task[Any]] = field(default_factory=dict)  # running, by progress token

    def document(self, params: Any) -> Document | None:
        """None if it is not open. A file is never read from disk on a request's word."""
        return self.engine.buffers.documents.get(required(params, "textDocument.uri", str))

    def point(self, document: Document, params: Any, path: str) -> Point:
        return document.point_at(*position(params, path), self.client.encoding)

    def points(self, document: Document, params: Any, path: str) -> tuple[Point, Point]:
        start, end = sorted(self.point(document, params, f"{path}.{side}") for side in ("start", "end"))
        return start, end

    def position(self, document: Document, point: Point) -> Json:
        return {"line": point.line, "character": document.column_at(point, self.client.encoding)}

    def with_newlines(self, document: Document, text: str) -> str:
        return text.replace("\n", document.newline) if self.client.keeps_line_ends else text

    def text_edit(self, document: Document, replacement: Replacement) -> Json:
        start = self.position(document, replacement.start)
        end = self.position(document, replacement.old_end)
        return {"range": {"start": start, "end": end}, "newText": self.with_newlines(document, replacement.inserted)}

    def text_edits(self, document: Document, replacements: list[Replacement]) -> list[Json]:
        """In a file of mixed line ends, only the words that differ are replaced, so that each line keeps its end."""
        if any("\n" in each.removed for each in replacements) and document.has_mixed_line_ends:
            replacements = [part for each in replacements for part in within_lines(document, each)]
        return [self.text_edit(document, each) for each in replacements]

    async def apply(self, document: Document, replacement: Replacement) -> bool:
        return (await self.apply_all({document: [replacement]})).is_applied

    async def apply_all(self, replacements: dict[Document, list[Replacement]]) -> EditAnswer:
        edits = {document: self.text_edits(document, each) for document, each in replacements.items()}
        versioned = [
            {"textDocument": {"uri": each.uri, "version": each.version}, "edits": edits[each]} for each in edits
        ]
        plain = {"changes": {document.uri: each for document, each in edits.items()}}
        edit = {"documentChanges": versioned} if self.client.versioned_edits else plain
        answer = await self.window.ask("workspace/applyEdit", {"edit": edit})
        return EditAnswer(optional(answer, "applied", bool) is True, optional(answer, "failureReason", str))
