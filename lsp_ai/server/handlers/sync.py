"""Keep our copy of each document exact."""

import re
from dataclasses import replace
from typing import Any

from lsp_ai.base import limits
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import path_of
from lsp_ai.server.handlers import next_edit
from lsp_ai.server.params import optional, required
from lsp_ai.server.relay import relay_of
from lsp_ai.server.session import Session
from lsp_ai.text.documents import Document

_LONE_CR = re.compile(r"\r(?!\n)")


def _as_counted(session: Session, text: str, within: Document | None = None) -> str:
    """A CR that ends no line in the editor becomes a space, so that our lines and columns are the editor's."""
    has_line_feeds = within.newline != "\r" if within else "\n" in text
    return _LONE_CR.sub(" ", text) if session.client.keeps_stray_crs and has_line_feeds else text


def _open(session: Session, uri: str, text: str, language: str, version: int | None) -> None:
    try:
        document = Document.of(uri, _as_counted(session, text), language, version)
    except InputError as error:
        session.engine.close_document(uri)
        session.engine.reporter.say(str(error))
    else:
        session.engine.open(document)
        session.engine.warm_up(document)
    session.engine.changed()


def did_open(session: Session, params: Any) -> None:
    uri = required(params, "textDocument.uri", str)
    text = required(params, "textDocument.text", str)
    _open(
        session,
        uri,
        text,
        optional(params, "textDocument.languageId", str) or "",
        optional(params, "textDocument.version", int),
    )


def did_change(session: Session, params: Any) -> None:
    uri = required(params, "textDocument.uri", str)
    version = optional(params, "textDocument.version", int)
    try:
        for change in required(params, "contentChanges", list):
            text = required(change, "text", str)
            whole = change.get("range") is None
            if document := session.document(params):
                document = replace(document, version=version)
                text = _as_counted(session, text, within=None if whole else document)
                changed = (
                    document.replaced(text)
                    if whole
                    else document.edited(*session.points(document, change, "range"), text)
                )
                session.engine.edit(*changed)
                session.unanswered_change_at_s = now_s()
                next_edit.changed(session, uri)
            elif whole:  # micro's plugin can lose its didOpen
                _open(session, uri, text, "", version)
    except InputError as error:
        # With a change missed, any edit that we offered could land in the wrong place.
        session.engine.close_document(uri)
        session.engine.reporter.say(f"{error}; reopen the file to get suggestions again")
        session.engine.changed()


def did_save(session: Session, params: Any) -> None:
    session.engine.workspace.saved(required(params, "textDocument.uri", str))
    session.engine.changed()  # it may have been a file of ignore rules


def did_close(session: Session, params: Any) -> None:
    uri = required(params, "textDocument.uri", str)
    session.engine.close_document(uri)
    session.inlay_uris.discard(uri)


def did_rename_files(session: Session, params: Any) -> None:
    workspace = session.engine.workspace
    switches = session.engine.controller.switches
    for rename in required(params, "files", list):
        old = required(rename, "oldUri", str)
        new = required(rename, "newUri", str)
        if document := session.engine.buffers.documents.get(old):
            session.engine.close_document(old)
            switches.turn(new, off=switches.is_off(old))
            switches.forget(old)
            if new not in session.engine.buffers.documents:
                _open(session, new, document.text, document.language, document.version)
        workspace.changed_on_disk([path for path in (path_of(old), path_of(new)) if path])


def did_change_watched_files(session: Session, params: Any) -> None:
    changes = required(params, "changes", list)
    paths = (path for change in changes if (path := path_of(optional(change, "uri", str) or "")))
    session.engine.workspace.changed_on_disk(list(paths) if len(changes) <= limits.FILE_EVENTS else None)
    session.engine.changed()


def cursor(session: Session, params: Any) -> None:
    if document := session.document(params):
        session.engine.controller.cursor_rests(document, session.point(document, params, "position"), relay_of(session))


def dismiss(session: Session, params: Any) -> None:
    if document := session.document(params):
        session.engine.controller.tracker.completions[document.uri].dismiss()
