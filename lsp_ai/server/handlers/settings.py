"""Settings and workspace folders, at the start and when they change."""

import asyncio
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from lsp_ai.actions import catalog
from lsp_ai.base.errors import SettingsError
from lsp_ai.base.files import path_of
from lsp_ai.base.masking import mask
from lsp_ai.config import sources, validation
from lsp_ai.config.salvage import salvage, without_models
from lsp_ai.config.settings import Settings
from lsp_ai.controller.tracker import Kind
from lsp_ai.engine import Engine
from lsp_ai.server.client_capabilities import ClientCapabilities
from lsp_ai.server.params import optional
from lsp_ai.server.session import Flags, Json, Session
from lsp_ai.server.window import Window
from lsp_ai.text.documents import Document
from lsp_ai.text.strings import one_line

_MOST_MESSAGES = 3
_INDEX_LOOK_S = 0.5


def _load(flags: Flags, options: sources.Table) -> tuple[Settings, list[SettingsError]]:
    try:
        return salvage(sources.merge(sources.read_layers(flags.config), options))
    except SettingsError as error:
        return without_models(), [error]


def _note(engine: Engine, mistakes: list[SettingsError]) -> None:
    error = one_line(mask(str(mistakes[0])), 500) if mistakes else None
    if error != engine.settings_error:
        engine.settings_error = error
        engine.changed()


def _tell(window: Window, mistakes: list[SettingsError], prefix: str = "") -> None:
    for mistake in mistakes[:_MOST_MESSAGES]:
        window.say(f"{prefix}{mistake}", error=True)
    if len(mistakes) > _MOST_MESSAGES:
        window.say("the settings have more mistakes; `lsp-ai doctor` lists them", error=True)


def _folders(entries: list[Any] | None) -> list[Path]:
    paths = (path_of(optional(entry, "uri", str) or "") for entry in entries or ())
    return [path for path in paths if path and path.is_absolute()]


def start(params: Any, client: ClientCapabilities, window: Window, flags: Flags) -> Session:
    roots = _folders(optional(params, "workspaceFolders", list)) or _folders(
        [{"uri": optional(params, "rootUri", str)}]
    )
    if not roots and (old_style := optional(params, "rootPath", str)):
        roots = _folders([{"uri": f"file://{old_style}"}])
    options: sources.Table = {}
    try:
        options = sources.as_table(params.get("initializationOptions"), "`initializationOptions`")
        settings, mistakes = _load(flags, options)
    except SettingsError as error:
        settings = without_models()
        mistakes = [error]
    _tell(window, mistakes)

    engine = Engine(settings, roots, window, trace=flags.trace, changed=window.status_changed)
    _note(engine, mistakes)
    return Session(client, window, flags, roots, options, engine, mistakes=list(map(str, mistakes)))


def did_change_configuration(session: Session, params: Any) -> None:
    pushed = optional(params, "settings", dict) or {}
    _change(session, pushed)
    if not pushed:
        pull(session, params)


def pull(session: Session, params: Any) -> None:
    async def ask() -> None:
        answer = await session.window.ask("workspace/configuration", {"items": [{"section": "lsp-ai"}]})
        if isinstance(answer, list) and answer and answer[0] and isinstance(answer[0], dict):
            _change(session, answer[0])

    if session.client.answers_configuration:
        session.engine.tasks.start(ask())


def reload(session: Session) -> None:
    """A settings file has changed."""
    engine = session.engine
    old = engine.settings
    was_broken = engine.settings_error
    _apply(session, session.options, *_load(session.flags, session.options), from_file=True)
    if engine.settings.completion.inlay_hints and not old.completion.inlay_hints:
        session.window.say("`inlay_hints` is read at the start; restart the server")
    elif not engine.settings_error and (was_broken or engine.settings != old):
        session.window.say("the new settings are in force")


def set_up_chat(session: Session) -> None:
    """As `lsp-ai setup chat --write` does. The download starts at once."""
    from lsp_ai.setup import chat, receipts

    receipt = receipts.Receipt.read("chat")
    chat.install(receipt)
    receipt.save("chat")
    _apply(session, session.options, *_load(session.flags, session.options), from_file=True)
    if chatting := catalog.chat_model(session.engine.settings):
        session.engine.model(chatting[0]).start()


def _change(session: Session, pushed: sources.Table) -> None:
    try:
        options = sources.changed(session.options, sources.as_table(pushed, "`settings`", is_shared=True))
    except SettingsError as error:
        _note(session.engine, [error])
        return _tell(session.window, [error])
    # Editors push the same settings again at once, and often their settings for other servers too.
    if pushed and (options == session.options or not validation.is_meant_for_us(pushed)):
        return None
    settings, mistakes = _load(session.flags, options)
    are_the_first = bool(pushed) and not session.options and not session.engine.settings.models
    _apply(session, options, settings, mistakes, in_any_case=are_the_first)
    if session.options != options and str(mistakes) == str(_load(session.flags, session.options)[1]):
        session.options = options  # the fault is a file's, so these count once that is mended
    return None


def _apply(
    session: Session,
    options: sources.Table,
    settings: Settings,
    mistakes: list[SettingsError],
    *,
    from_file: bool = False,
    in_any_case: bool = False,
) -> None:
    """After a new mistake, settings of the user's that worked stay in force, unless they may send too much."""
    new = [mistake for mistake in mistakes if str(mistake) not in session.mistakes]
    may_hide_a_guard = any(mistake.may_hide_a_guard for mistake in new)
    is_taken = not new or in_any_case or may_hide_a_guard or session.engine.settings == without_models()
    _tell(session.window, new, "old settings kept: " if from_file and not is_taken else "")
    _note(session.engine, new or mistakes)
    if is_taken:
        session.options = options
        session.mistakes = list(map(str, mistakes))
        session.engine.configure(settings)


def did_change_workspace_folders(session: Session, params: Any) -> None:
    added, removed = (_folders(optional(params, f"event.{key}", list)) for key in ("added", "removed"))
    session.roots = [root for root in dict.fromkeys((*session.roots, *added)) if root not in removed]
    session.engine.set_roots(session.roots)


def status(session: Session, params: Any) -> Coroutine[Any, Any, Json] | Json:
    async def once_checked(document: Document) -> Json:
        await engine.workspace.checked(document)
        return _status(session, engine.why_quiet(document), document.uri)

    engine = session.engine
    if optional(params, "textDocument.uri", str) is None:
        return _status(session, engine.why_quiet(None))
    if document := session.document(params):
        return once_checked(document)
    return _status(session, "the server does not have it open: it may be over the size limit")


def _silence(session: Session, kind: Kind, uri: str) -> Json | None:
    silence = session.engine.controller.tracker.last_silence(kind, uri)
    return silence.as_json() if silence else None


def _status(session: Session, off: str | None, uri: str = "") -> Json:
    async def tell_when_indexed() -> None:
        while engine.workspace.is_indexing and session.latest_requests["status"] is request:
            await asyncio.sleep(_INDEX_LOOK_S)
        if session.latest_requests["status"] is request:
            engine.changed()

    engine = session.engine
    request = object()
    session.latest_requests["status"] = request
    is_indexing = engine.workspace.is_indexing
    if is_indexing and session.client.shows_status:
        engine.tasks.start(tell_when_indexed())
    models = engine.completion.models
    chatting = catalog.chat_model(engine.settings)
    return {
        "models": [
            {"name": each.name, "state": each.state, "error": each.error and str(each.error)} for each in models
        ],
        "indexing": is_indexing,
        "off": off,
        "settingsError": engine.settings_error,
        "chatModel": chatting and chatting[0],
        "silence": _silence(session, "completion", uri),
        "nextEditSilence": _silence(session, "next edit", uri),
    }
