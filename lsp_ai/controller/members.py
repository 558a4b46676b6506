"""After a `.`, ask the user's other language server which members there are. No key waits for the answer."""

import asyncio
import re
from collections.abc import Collection

from lsp_ai.base.tasks import Tasks
from lsp_ai.next_edit.other_servers import Relay, came_to_nothing
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.languages import PROSE
from lsp_ai.text.lexer import open_at_end
from lsp_ai.text.strings import trailing_word

_LINE_CHARS = 400
_ACCESS = re.compile(r"(?:[^\W\d]\d*|[)\]?!\s])(?:\.|->|::)$")


class MemberLookup:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._place: tuple[str, int, str] | None = None  # the URI, the line's number, and its text up to the name
        self._asking: asyncio.Task[list[str]] | None = None

    def known(self, relay: Relay, document: Document, point: Point) -> Collection[str]:
        """Those for the name at the cursor, if they have come."""
        line = document.lines[point.line][max(0, point.column - _LINE_CHARS) : point.column]
        begun = trailing_word(line)
        owner = line.removesuffix(begun)
        if not _ACCESS.search(owner[-20:]) or document.language in PROSE or open_at_end(owner, document.language):
            self._place = None
            return ()
        place = document.uri, point.line, owner
        if place != self._place or not self._asking or came_to_nothing(self._asking):
            self._place = place
            self._asking = self._tasks.start(relay.members(document, Point(point.line, point.column - len(begun))))
        if not self._asking.done():
            return ()
        return [name for name in self._asking.result() if name.isidentifier()]
