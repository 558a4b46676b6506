"""Settings and workspace folders, at the start and when they change."""

from pathlib import Path
from typing import Any

from lsp_ai.base.errors import SettingsError
from lsp_ai.base.files import path_of
from lsp_ai.config import sources, validation
from lsp_ai.config.settings import Settings
from lsp_ai.engine import Engine, without_models
from lsp_ai.server.abilities import Abilities
from lsp_ai.server.params import optional
from lsp_ai.server.session import Flags, Session
from lsp_ai.server.window import Window


def _load(flags: Flags, options: sources.Table) -> Settings:
    return validation.validate(sources.merge(sources.read_layers(flags.config), options))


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
        settings = _load(flags, options)
    except SettingsError as error:
        settings = without_models()
        window.say(str(error), error=True)

    def improved(uri: str) -> None:
        if abilities.asks_again:
            window.notify("lspAi/refresh", {"uri": uri})

    engine = Engine(settings, roots, window, trace=flags.trace, improved=improved)
    engine.load()
    return Session(abilities, window, flags, roots, options, engine)


def did_change_configuration(session: Session, params: Any) -> None:
    """After a mistake, the settings that worked stay in force."""
    pushed = optional(params, "settings", dict) or {}
    try:
        options = sources.changed(session.options, sources.as_table(pushed, "`settings`"))
        # Editors push the same settings again at once, and often their settings for other servers too.
        if pushed and (options == session.options or not validation.is_meant_for_us(pushed)):
            return
        session.engine.configure(_load(session.flags, options))
    except SettingsError as error:
        if pushed or session.engine.settings != without_models():
            session.window.say(str(error), error=True)
        return
    session.options = options
    session.engine.load()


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
