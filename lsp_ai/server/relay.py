"""Questions for the user's other language servers, which our plugins pass on. docs/interface.md has the protocol."""

from typing import Any, cast

from lsp_ai.base.errors import InputError
from lsp_ai.base.files import path_of
from lsp_ai.next_edit.other_servers import Fix, Location
from lsp_ai.server.params import optional, position, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document, Encoding
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import to_lf

_MOST_ANSWERS = 5000


def relay_of(session: Session) -> "PluginRelay | None":
    return PluginRelay(session) if session.client.relays else None


def _encoding(answer: Any) -> Encoding:
    name = optional(answer, "encoding", str)
    return cast(Encoding, name) if name in ("utf-8", "utf-32") else "utf-16"


class PluginRelay:
    """An answer that is malformed, or is about a text that has changed since, counts as none."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def _ask(self, name: str, document: Document, params: Json) -> list[Any]:
        answers = await self._send(name, document, params)
        return answers if self._session.engine.buffers.is_current(document) else []

    async def _send(self, name: str, document: Document, params: Json) -> list[Any]:
        if not self._session.engine.buffers.is_current(document):
            return []
        answers = await self._session.window.ask(f"lspAi/{name}", {"textDocument": {"uri": document.uri}} | params)
        return answers[:_MOST_ANSWERS] if isinstance(answers, list) else []

    async def _ask_at(self, name: str, document: Document, point: Point) -> list[Any]:
        return await self._ask(name, document, {"position": self._session.position(document, point)})

    async def _locations(self, name: str, document: Document, point: Point) -> list[Location]:
        found = []
        try:
            for each in await self._ask_at(name, document, point):
                uri = required(each, "uri", str)
                found.append(Location(str(path_of(uri) or uri), *position(each, "position"), _encoding(each)))
        except InputError:
            return []
        return found

    async def references(self, document: Document, point: Point) -> list[Location]:
        return await self._locations("references", document, point)

    async def definitions(self, document: Document, point: Point) -> list[Location]:
        return await self._locations("definitions", document, point)

    async def members(self, document: Document, point: Point) -> list[str]:
        """Names hold no place, so they still count when the user has typed on."""
        answers = await self._send("members", document, {"position": self._session.position(document, point)})
        return [each for each in answers if isinstance(each, str)]

    async def fixes(self, document: Document, lines: range) -> list[Fix]:
        answers = await self._ask("fixes", document, {"firstLine": lines.start, "lastLine": lines.stop - 1})
        try:
            return [Fix(required(each, "title", str), _replacements(document, each)) for each in answers]
        except InputError:
            return []


def _replacements(document: Document, fix: Any) -> list[Replacement]:
    found = []
    for edit in required(fix, "edits", list):
        start, end = sorted(
            document.point_at(*position(edit, f"range.{side}"), _encoding(fix)) for side in ("start", "end")
        )
        found.append(Replacement(start, document.between(start, end), to_lf(required(edit, "newText", str))))
    return sorted(found, key=lambda each: each.start)
