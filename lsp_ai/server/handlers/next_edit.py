"""Next edits: by Copilot's protocol, and as hints and code actions for an editor that cannot ask."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from lsprotocol import types

from lsp_ai.controller.options import EditOptions
from lsp_ai.next_edit.choice import AllEdits
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.server.capabilities import APPLY_ALL_EDITS, APPLY_EDIT, DISMISS_EDIT, EDIT_ACCEPTED
from lsp_ai.server.params import INVOKED, optional
from lsp_ai.server.relay import relay_of
from lsp_ai.server.session import Json, Session
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import counted, one_line

COMMANDS = (EDIT_ACCEPTED, APPLY_EDIT, APPLY_ALL_EDITS, DISMISS_EDIT, "github.copilot.didAcceptCompletionItem")
_PAUSE_S = 0.3
_SHOWN_CHARS = 40
_NAMED_PLACES = 3


def _command(title: str, name: str, edit: ProposedEdit) -> Json:
    return {"title": title, "command": name, "arguments": [str(edit.suggestion.id)]}


def _summary(edit: ProposedEdit) -> str:
    first, *others = edit.suggestion.replacements
    old, new = (one_line(text.strip().replace("\n", " ⏎ "), _SHOWN_CHARS) for text in (first.removed, first.inserted))
    if old and new:
        summary = f"{old} → {new}"
    elif new:
        summary = f"add {new}"
    else:
        summary = f"remove {old}"
    return f"{summary}, and {len(others)} more" if others else summary


def inline_edit(session: Session, params: Any) -> Coroutine[Any, Any, Json] | Json:
    async def answer(document: Document, cursor: Point) -> Json:
        explicit = optional(params, "context.triggerKind", int) == INVOKED
        options = EditOptions(
            explicit,
            elsewhere=session.client.jumps_to_files,
            asks_the_model=not optional(params, "context.afterMove", bool),
            relay=relay_of(session),
        )
        edit = await session.engine.controller.next_edit(document, cursor, options)
        return {"edits": [item(edit, each) for each in edit.suggestion.replacements] if edit else []}

    def item(edit: ProposedEdit, replacement: Replacement) -> Json:
        text_edit = session.text_edit(edit.document, replacement)
        return {
            "text": text_edit["newText"],
            "range": text_edit["range"],
            "textDocument": {"uri": edit.document.uri, "version": edit.document.version},
            "command": _command(_summary(edit), EDIT_ACCEPTED, edit),
        }

    document = session.document(params)
    if not document or optional(params, "textDocument.version", int) not in (None, document.version):
        return {"edits": []}
    return answer(document, session.point(document, params, "position"))


def did_focus(session: Session, params: Any) -> None:
    if document := session.document(params):
        session.engine.buffers.focus(document.uri)


def did_show(session: Session, params: Any) -> None:
    """Some plugins never say this, so every edit that is sent counts as shown."""


def changed(session: Session, uri: str) -> None:
    if not session.client.next_edit_hints:
        return
    _clear_hint(session)
    if session.hinting:
        session.hinting.cancel()
    session.hinting = session.engine.tasks.start(_hint_after_a_pause(session, uri))


async def _hint_after_a_pause(session: Session, uri: str) -> None:
    """The editor does not say where its cursor is, so the end of the change stands for it."""
    await asyncio.sleep(_PAUSE_S)
    controller = session.engine.controller
    document = session.engine.buffers.documents.get(uri)
    change = controller.last_changes.get(uri)
    if not (document and change and document.holds(change.new_end)):
        return

    def spares_the_completion(suggestion: Suggestion) -> bool:
        is_on_its_line = suggestion.uri == uri and suggestion.replacements[0].start.line == change.new_end.line
        return not (is_on_its_line and controller.tracker.completions[uri].is_visible)

    edit = await controller.next_edit(document, change.new_end, EditOptions(can_show=spares_the_completion))
    _clear_hint(session)
    if edit:
        _show_hint(session, edit, document, change.new_end)


def _clear_hint(session: Session) -> None:
    if session.hinted_uri:
        session.window.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, {"uri": session.hinted_uri, "diagnostics": []})
    session.hinted_uri = None


def _show_hint(session: Session, edit: ProposedEdit, document: Document, cursor: Point) -> None:
    """One for another file stands at the cursor, where the user can see it."""
    is_here = edit.document.uri == document.uri
    marked = edit.suggestion.replacements[0] if is_here else Replacement(cursor, "", "")
    hint = {
        "range": session.text_edit(document, marked)["range"],
        "severity": types.DiagnosticSeverity.Hint,
        "source": "lsp-ai",
        "message": f"Next edit{'' if is_here else ', ' + _place(session, edit, document)}: {_summary(edit)}",
    }
    session.hinted_uri = document.uri
    params = {"uri": document.uri, "version": document.version, "diagnostics": [hint]}
    session.window.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)


def _place(session: Session, edit: ProposedEdit, seen_from: Document) -> str:
    line = f"line {edit.suggestion.replacements[0].start.line + 1}"
    return line if edit.document.uri == seen_from.uri else f"{session.engine.workspace.label(edit.document.key)} {line}"


def switched(session: Session) -> None:
    if session.hinted_uri and session.engine.controller.switches.is_off(session.hinted_uri):
        _clear_hint(session)


def _on_show(session: Session, number: object = None) -> ProposedEdit | None:
    """If it is the one meant."""
    edit = session.engine.controller.tracker.next_edit.current
    return edit if edit and number in (None, str(edit.suggestion.id)) else None


async def code_actions(session: Session, document: Document, cursor: Point) -> list[Json]:
    controller = session.engine.controller
    edit = _on_show(session) if session.hinted_uri else None
    if not (edit and controller.is_current(edit.document)):
        edit = await controller.next_edit(document, cursor, EditOptions(explicit=True, asks_the_model=False))
    if not edit:
        return []
    titles = {APPLY_EDIT: f"Next edit, {_place(session, edit, document)}: {_summary(edit)}"}
    if edit.rules:
        titles[APPLY_ALL_EDITS] = "Next edit, and all like it"
    titles[DISMISS_EDIT] = "Dismiss the next edit"
    return [
        {"title": title, "kind": "quickfix", "isPreferred": name == APPLY_EDIT, "command": _command(title, name, edit)}
        for name, title in titles.items()
    ]


def execute(session: Session, name: str, params: Any) -> Coroutine[Any, Any, None] | None:
    number = next(iter(optional(params, "arguments", list) or ()), None)
    controller = session.engine.controller
    edit = _on_show(session, number)
    if name in (APPLY_EDIT, APPLY_ALL_EDITS):
        if not (edit and controller.is_current(edit.document)):
            session.window.say("there is no next edit for the text as it is now")
            return None
        return _apply_all(session, edit) if name == APPLY_ALL_EDITS else _apply(session, edit)
    if edit and name == DISMISS_EDIT:
        controller.tracker.next_edit.dismiss()
        _clear_hint(session)
    elif edit:
        controller.tracker.next_edit.accept()
    return None


async def _apply(session: Session, edit: ProposedEdit) -> None:
    """The editor follows it into another file."""
    is_elsewhere = edit.document.uri != next(reversed(session.engine.buffers.documents), None)
    replacements = list(edit.suggestion.replacements)
    answer = await session.apply_all({edit.document: replacements})
    if answer.is_applied and is_elsewhere and session.client.shows_documents:
        start = session.position(edit.document, replacements[0].start)
        params = {"uri": edit.document.uri, "takeFocus": True, "selection": {"start": start, "end": start}}
        session.window.tell(types.WINDOW_SHOW_DOCUMENT, params)


async def _apply_all(session: Session, edit: ProposedEdit) -> None:
    controller = session.engine.controller
    found = await controller.all_edits_like(edit, relay_of(session))
    if not all(map(controller.is_current, found.edits)):
        session.window.say("the text has changed, so nothing was applied; ask again")
    elif not (answer := await session.apply_all(found.edits)).is_applied:
        session.window.say(answer.reason or "the editor did not apply the edits")
    else:
        controller.tracker.finished(edit)
        session.window.say(_report(session, found))


def _report(session: Session, found: AllEdits) -> str:
    def listed(names: list[str]) -> str:
        more = len(names) - _NAMED_PLACES
        return ", ".join(names[:_NAMED_PLACES]) + (f" and {more} more" if more > 0 else "")

    label = session.engine.workspace.label
    count = sum(map(len, found.edits.values()))
    report = f"changed {counted(count, 'place')} in {listed([label(each.key) for each in found.edits])}"
    if found.left:
        places = list(dict.fromkeys(f"{label(document.key)}:{line + 1}" for document, line in found.left))
        report += f"; left {len(found.left)} in doubt: {listed(places)}"
    if found.flawed:
        files = sorted(f"{label(key)} ({flaw.reason})" for key, flaw in found.flawed.items())
        report += f"; open {listed(files)} for the rest"
    return report + ("; more may be left, beyond the search's limits" if found.is_cut_short else "")
