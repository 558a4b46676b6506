"""Next edits: by Copilot's protocol, and as hints and code actions for an editor that cannot ask."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from lsprotocol import types

from lsp_ai.next_edit.offers import Offer
from lsp_ai.server.capabilities import APPLY_ALL_EDITS, APPLY_EDIT, DISMISS_EDIT, EDIT_ACCEPTED
from lsp_ai.server.params import optional
from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import one_line

COMMANDS = (EDIT_ACCEPTED, APPLY_EDIT, APPLY_ALL_EDITS, DISMISS_EDIT, "github.copilot.didAcceptCompletionItem")
_INVOKED = 1
_PAUSE_S = 0.3
_SHOWN_CHARS = 40


def _command(title: str, name: str, offer: Offer) -> Json:
    return {"title": title, "command": name, "arguments": [str(offer.suggestion.id)]}


def _summary(offer: Offer) -> str:
    first, *others = offer.suggestion.replacements
    old, new = (one_line(text.strip().replace("\n", " ⏎ "), _SHOWN_CHARS) for text in (first.removed, first.inserted))
    return (
        f"{old} → {new}" if old and new else f"add {new}" if new else f"remove {old}"
    ) + f", and {len(others)} more" * bool(others)


def inline_edit(session: Session, params: Any) -> Coroutine[Any, Any, Json] | Json:
    async def answer(document: Document, cursor: Point) -> Json:
        offer = await session.engine.proposer.propose(document, cursor, elsewhere=session.client.jumps_to_files)
        return {"edits": [item(offer, each) for each in offer.suggestion.replacements] if offer else []}

    def item(offer: Offer, replacement: Replacement) -> Json:
        edit = session.text_edit(offer.document, replacement)
        document = offer.document
        return {
            "text": edit["newText"],
            "range": edit["range"],
            "textDocument": {"uri": document.uri, "version": document.version},
            "command": _command(_summary(offer), EDIT_ACCEPTED, offer),
        }

    document = session.document(params)
    is_wanted = session.engine.settings.completion.automatic or optional(params, "context.triggerKind", int) == _INVOKED
    if not (document and is_wanted) or optional(params, "textDocument.version", int) not in (None, document.version):
        return {"edits": []}
    return answer(document, session.point(document, params, "position"))


def did_focus(session: Session, params: Any) -> None:
    if document := session.document(params):
        session.engine.buffers.focus(document.uri)


def did_show(session: Session, params: Any) -> None:
    """Some plugins never say this, so every offer counts as shown."""


def changed(session: Session, uri: str) -> None:
    """The editor does not say where its cursor is, so the end of the change stands for it."""

    async def hint() -> None:
        await asyncio.sleep(_PAUSE_S)
        document = session.engine.buffers.documents.get(uri)
        if document and (change := session.engine.completer.last_change(uri)) and document.holds(change.new_end):
            offer = await session.engine.proposer.propose(document, change.new_end, elsewhere=True)
            start = offer.suggestion.replacements[0].start if offer and offer.document.uri == uri else None
            is_in_the_way = start and start.line == change.new_end.line and session.engine.completer.is_showing(uri)
            _show_hint(session, None if is_in_the_way else offer)

    if session.client.next_edit_hints:
        _show_hint(session, None)
        if session.hinting:
            session.hinting.cancel()
        session.hinting = session.engine.tasks.start(hint()) if session.engine.settings.completion.automatic else None


def _show_hint(session: Session, offer: Offer | None) -> None:
    if session.hinted_uri:
        session.window.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, {"uri": session.hinted_uri, "diagnostics": []})
    session.hinted_uri = offer.document.uri if offer else None
    if offer:
        span = session.text_edit(offer.document, offer.suggestion.replacements[0])["range"]
        hint = {
            "range": span,
            "severity": types.DiagnosticSeverity.Hint,
            "source": "lsp-ai",
            "message": f"Next edit: {_summary(offer)}",
        }
        params = {"uri": offer.document.uri, "version": offer.document.version, "diagnostics": [hint]}
        session.window.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)


def switched(session: Session) -> None:
    if session.hinted_uri and session.engine.switches.is_off(session.hinted_uri):
        _show_hint(session, None)


def _fresh(session: Session, number: object = None) -> Offer | None:
    """The offer, if it is the one meant and still fits its document."""
    offer = session.engine.proposer.offers.current
    is_meant = offer and number in (None, str(offer.suggestion.id))
    return offer if offer and is_meant and session.engine.buffers.is_current(offer.document) else None


def code_actions(session: Session, document: Document, cursor: Point) -> list[Json]:
    if not session.client.next_edit_hints:
        return []
    hinted = _fresh(session) if session.hinted_uri else None
    offer = hinted or session.engine.proposer.by_rules(document, cursor, elsewhere=True)
    if not offer:
        return []
    file = "" if offer.document.uri == document.uri else f"{session.engine.workspace.label(offer.document.key)} "
    titles = {APPLY_EDIT: f"Next edit, {file}line {offer.suggestion.replacements[0].start.line + 1}: {_summary(offer)}"}
    titles |= {APPLY_ALL_EDITS: "Next edit, and all like it"} if offer.rules else {}
    titles[DISMISS_EDIT] = "Dismiss the next edit"
    return [
        {"title": title, "kind": "quickfix", "isPreferred": name == APPLY_EDIT, "command": _command(title, name, offer)}
        for name, title in titles.items()
    ]


def execute(session: Session, name: str, params: Any) -> Coroutine[Any, Any, None] | None:
    number = next(iter(optional(params, "arguments", list) or ()), None)
    proposer = session.engine.proposer
    current = proposer.offers.current
    offer = _fresh(session, number)
    if name in (APPLY_EDIT, APPLY_ALL_EDITS):
        if not offer:
            session.window.say("there is no next edit for the text as it is now")
            return None
        edits = (
            proposer.all_like(offer)
            if name == APPLY_ALL_EDITS
            else {offer.document: list(offer.suggestion.replacements)}
        )
        return _apply(session, edits)
    if current and number in (None, str(current.suggestion.id)):
        if name == DISMISS_EDIT:
            proposer.offers.dismiss()
            _show_hint(session, None)
        else:
            proposer.offers.take(current.suggestion.id)
    return None


async def _apply(session: Session, edits: dict[Document, list[Replacement]]) -> None:
    await session.apply_all(edits)
