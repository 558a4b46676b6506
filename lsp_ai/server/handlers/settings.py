"""Settings and workspace folders, at the start and when they change."""

from pathlib import Path
from typing import Any

from lsp_ai.base.errors import SettingsError
from lsp_ai.base.files import path_of
from lsp_ai.config import sources, validation
from lsp_ai.config.salvage import salvage, without_models
from lsp_ai.config.settings import Settings
from lsp_ai.engine import Engine
from lsp_ai.server.abilities import Abilities
from lsp_ai.server.params import optional
from lsp_ai.server.session import Flags, Session
from lsp_ai.server.window import Window

_MOST_MESSAGES = 3


def _load(flags: Flags, options: sources.Table) -> tuple[Settings, list[SettingsError]]:
    try:
        return salvage(sources.merge(sources.read_layers(flags.config), options))
    except SettingsError as error:
        return without_models(), [error]


def _tell(window: Window, mistakes: list[SettingsError]) -> None:
    for mistake in mistakes[:_MOST_MESSAGES]:
        window.say(str(mistake), error=True)
    if len(mistakes) > _MOST_MESSAGES:
        window.say("the settings have more mistakes; `lsp-ai doctor` lists them", error=True)


def _folders(entries: list[Any] | None) -> list[Path]:
    paths = (path_of(optional(entry, "uri", str) or "") for entry in entries or ())
    return [path for path in paths if path and path.is_absolute()]


def start(params: Any, abilities: Abilities, window: Window, flags: Flags) -> Session:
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
        settings, mistakes = without_models(), [error]
    _tell(window, mistakes)

    def improved(uri: str) -> None:
        if abilities.asks_again:
            window.notify("lspAi/refresh", {"uri": uri})

    engine = Engine(settings, roots, window, trace=flags.trace, improved=improved)
    engine.load()
    return Session(abilities, window, flags, roots, options, engine, mistakes=list(map(str, mistakes)))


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

    if session.abilities.answers_configuration:
        session.engine.tasks.start(ask())


def _change(session: Session, pushed: sources.Table) -> None:
    """After a mistake, settings of the user's that worked stay in force."""
    try:
        options = sources.changed(session.options, sources.as_table(pushed, "`settings`", is_shared=True))
    except SettingsError as error:
        return _tell(session.window, [error])
    # Editors push the same settings again at once, and often their settings for other servers too.
    if pushed and (options == session.options or not validation.is_meant_for_us(pushed)):
        return None
    settings, mistakes = _load(session.flags, options)
    new = [mistake for mistake in mistakes if str(mistake) not in session.mistakes]
    _tell(session.window, new)
    are_the_first = bool(pushed) and not session.options and not session.engine.settings.models
    if not new or are_the_first or session.engine.settings == without_models():
        session.options, session.mistakes = options, list(map(str, mistakes))
        session.engine.configure(settings)
        session.engine.load()
    return None


def did_change_workspace_folders(session: Session, params: Any) -> None:
    added, removed = (_folders(optional(params, f"event.{key}", list)) for key in ("added", "removed"))
    session.roots = [root for root in dict.fromkeys((*session.roots, *added)) if root not in removed]
    session.engine.set_roots(session.roots)


def status(session: Session, params: Any) -> dict[str, Any]:
    models = session.engine.completer.models
    return {
        "models": [
            {"name": each.name, "state": each.state, "error": each.error and str(each.error)} for each in models
        ],
        "indexing": session.engine.workspace.is_indexing,
    }
