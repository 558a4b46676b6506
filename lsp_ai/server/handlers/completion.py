"""Inline completion, menu completion, and ghost text through inlay hints."""

from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from lsp_ai.base.errors import Superseded
from lsp_ai.completion.completer import INSTANT_S
from lsp_ai.server import items
from lsp_ai.server.params import optional, position
from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import PAIRS

_INVOKED = 1
_HELIX_PATIENCE_S = 1.0  # Helix marks the requests that it makes by itself as explicit too
_LONGEST_TYPED_CHARS = 200


@dataclass(frozen=True)
class _Found:
    """Suggestions for the document as it is now."""

    document: Document
    point: Point
    typed: str  # since the request
    texts: list[str]


def _typed_since(old: Document, point: Point, new: Document | None) -> str | None:
    """None unless the only change is text typed at the point, on its line."""
    if not new or len(new.lines) != len(old.lines) or not 0 < (size := new.size - old.size) <= _LONGEST_TYPED_CHARS:
        return None
    before, now = old.lines[point.line], new.lines[point.line]
    typed = now[point.column : point.column + size]
    # With a pair that the editor has closed, we cannot tell where the cursor is.
    same = now == before[: point.column] + typed + before[point.column :]
    return typed if same and not any(pair in typed for pair in PAIRS) else None


async def _complete(session: Session, document: Document, point: Point, explicit: bool, channel: str) -> _Found | None:
    """None if the request was superseded."""
    now, typed = document, ""
    if explicit:
        patience_s = _HELIX_PATIENCE_S if session.client.editor == "helix" else None
    else:
        patience_s = INSTANT_S if session.client.our_plugin else None  # it asks again when there is more
    while True:
        try:
            cursor = point.after(typed)
            answer = await session.engine.completer.complete(
                now, cursor, explicit=explicit, channel=channel, patience_s=patience_s
            )
            return _Found(
                now,
                cursor,
                typed,
                [each.text_at(cursor) for each in answer.suggestion.candidates] if answer.suggestion else [],
            )
        except Superseded:
            newer = session.engine.workspace.documents.get(document.uri)
            since = _typed_since(document, point, newer)
            is_latest = session.latest_requests.get(channel) == (document, point)
            if not (session.client.follows_typing and is_latest and newer and since) or newer.lines is now.lines:
                return None
            now, typed = newer, since


def _begin(session: Session, params: Any, channel: str) -> tuple[Document, Point, bool] | None:
    document, _ = session.document(params), position(params, "position")
    if not document:
        return None
    point = session.point(document, params, "position")
    session.latest_requests[channel] = document, point
    return document, point, (optional(params, "context.triggerKind", int) or _INVOKED) == _INVOKED


def inline_completion(session: Session, params: Any) -> Coroutine[Any, Any, Json | None] | Json:
    session.uses_inline = True
    if not (request := _begin(session, params, "inline")):
        return {"items": []}

    async def answer() -> Json | None:
        # Null leaves Neovim's ghost text alone, where an empty list would clear a newer one.
        if not (found := await _complete(session, *request, "inline")):
            return None
        span = session.range(found.document, found.point, found.point)
        return {
            "items": [
                {"insertText": session.with_newlines(found.document, text), "range": span} for text in found.texts
            ]
        }

    return answer()


def completion(session: Session, params: Any) -> Coroutine[Any, Any, Any] | None:
    if session.client.editor == "micro-lsp" and not _catch_up(session, params):
        return None
    # Neovim's menu waits for every server, so ours stays out of it while there is ghost text.
    if not (request := _begin(session, params, "menu")) or (session.uses_inline and session.client.editor == "neovim"):
        return None

    async def answer() -> Any:
        document, point, _ = request
        found = await _complete(session, *request, "menu")
        if found and found.texts:
            session.last_offer = found.document, found.point, found.texts[0]
        return found and items.menu(session, document, point, found.typed, found.texts)

    return answer()


def _catch_up(session: Session, params: Any) -> bool:
    """micro's plugin reports no change after inserting our text. False if our copy is stale in some other way."""
    document, (line, column) = session.document(params), position(params, "position")
    if not document:
        return False
    asked = {"line": line, "character": column}
    if session.last_offer and session.engine.workspace.is_current(session.last_offer[0]):
        _, point, text = session.last_offer
        inserted, edit = document.edited(point, point, text)
        if session.position(inserted, point.after(text)) == asked:
            session.engine.edit(inserted, edit)
            return True
    return session.position(document, session.point(document, params, "position")) == asked


def inlay_hint(session: Session, params: Any) -> Coroutine[Any, Any, list[Json]] | list[Json]:
    """The request has no cursor, so the end of the last edit stands for it."""
    document = session.document(params)
    edit = document and session.engine.completer.last_change(document.uri)
    if not (document and edit and session.engine.settings.completion.inlay_hints and document.holds(edit.new_end)):
        return []
    point = edit.start.after(edit.inserted[:-1] if edit.inserted in PAIRS else edit.inserted)
    session.last_hint = None

    async def answer() -> list[Json]:
        found = await _complete(session, document, point, False, "hint")
        if not (found and found.texts):
            return []
        session.last_hint = document, point, found.texts[0]
        return [{"position": session.position(document, point), "label": found.texts[0]}]

    return answer()


async def accept_hint(session: Session) -> None:
    """Insert what is left of the hint, if the user has only typed along with it."""
    hint, session.last_hint = session.last_hint, None
    if not hint or not (now := session.engine.workspace.documents.get(hint[0].uri)):
        return
    document, point, text = hint
    typed = "" if now.lines is document.lines else _typed_since(document, point, now)
    if typed is not None and text.startswith(typed) and text != typed:
        await session.apply(now, point.after(typed), point.after(typed), text[len(typed) :])
