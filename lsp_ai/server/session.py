"""The state of one connection after `initialize`, and the conversions that need it."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsp_ai.config.sources import Table
from lsp_ai.server.clients import Client
from lsp_ai.server.params import position, required
from lsp_ai.server.window import Window
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

if TYPE_CHECKING:
    from lsp_ai.engine import Engine

Json = dict[str, Any]


@dataclass(frozen=True)
class Flags:
    config: Path | None = None
    trace: str | None = None


@dataclass
class Session:
    client: Client
    window: Window
    flags: Flags
    roots: list[Path]
    options: Table  # the editor's own layer of the settings
    engine: "Engine"
    uses_inline: bool = False
    latest_requests: dict[str, tuple[Document, Point]] = field(default_factory=dict)  # by channel
    last_offer: tuple[Document, Point, str] | None = None  # in a menu
    last_hint: tuple[Document, Point, str] | None = None
    listed: Document | None = None  # as it was when code actions were last listed
    actions: dict[str, asyncio.Task[Any]] = field(default_factory=dict)  # running, by progress token

    def document(self, params: Any) -> Document | None:
        """None if it is not open. A file is never read from disk on a request's word."""
        return self.engine.workspace.documents.get(required(params, "textDocument.uri", str))

    def point(self, document: Document, params: Any, path: str) -> Point:
        return document.point_at(*position(params, path), self.client.encoding)

    def points(self, document: Document, params: Any, path: str) -> tuple[Point, Point]:
        start, end = sorted(self.point(document, params, f"{path}.{side}") for side in ("start", "end"))
        return start, end

    def position(self, document: Document, point: Point) -> Json:
        return {"line": point.line, "character": document.column_at(point, self.client.encoding)}

    def range(self, document: Document, start: Point, end: Point) -> Json:
        return {"start": self.position(document, start), "end": self.position(document, end)}

    def with_newlines(self, document: Document, text: str) -> str:
        """Neovim and micro hold lines without their ends, and would keep a CR as text."""
        bare = self.client.editor == "neovim" or self.client.is_micro
        return text if bare else text.replace("\n", document.newline)

    def workspace_edit(self, document: Document, start: Point, end: Point, text: str, *, versioned: bool) -> Json:
        edits = [{"range": self.range(document, start, end), "newText": self.with_newlines(document, text)}]
        if versioned and self.client.versioned_edits:
            return {
                "documentChanges": [
                    {"textDocument": {"uri": document.uri, "version": document.version}, "edits": edits}
                ]
            }
        return {"changes": {document.uri: edits}}

    @property
    def keeps_final_newline(self) -> bool:
        return self.client.editor in ("helix", "neovim")

    async def apply(self, document: Document, start: Point, end: Point, text: str) -> bool:
        edit = self.workspace_edit(document, start, end, text, versioned=True)
        reply = await self.window.ask("workspace/applyEdit", {"edit": edit})
        return isinstance(reply, dict) and reply.get("applied") is True
