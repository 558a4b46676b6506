"""Add a local chat model to the user's own settings."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsp_ai.base.errors import InputError, SettingsError
from lsp_ai.base.files import user_folder
from lsp_ai.config import sources
from lsp_ai.config.settings import DEFAULT_CHAT_MODEL
from lsp_ai.hub.default import CHAT
from lsp_ai.setup.common import Declined, read_text, toml_comments

MODEL = {"type": "llama_cpp", "repository": CHAT.repository, "name": CHAT.name, "n_ctx": 8192}
_ADDITION = {"models": {DEFAULT_CHAT_MODEL: MODEL}}


def _path() -> Path:
    return sources.user_file() or user_folder("config") / "config.toml"


def _add(table: Any, model: Any) -> None:
    table["models"] = table.get("models") or {}
    table["models"][DEFAULT_CHAT_MODEL] = model


def _as_json(old: str) -> str:
    _add(table := json.loads(old.strip() or "{}"), MODEL)
    return json.dumps(table, indent=2, ensure_ascii=False) + "\n"


def _appended(old: str) -> str:
    return old.rstrip("\n") + "\n\n" * bool(old.strip()) + tomlkit.dumps(_ADDITION)


def _inline(old: str) -> str:
    (model := tomlkit.inline_table()).update(MODEL)
    _add(document := tomlkit.parse(old), model)
    return tomlkit.dumps(document)


def _with_model(old: str, table: sources.Table) -> str:
    """The first way of writing it that parses, means just what it should, and keeps every comment."""
    wanted = sources.merge(table, _ADDITION)
    ways: list[Callable[[str], str]] = [_appended, _as_json, _inline]
    for way in ways:
        with contextlib.suppress(SettingsError, TOMLKitError, ValueError, TypeError, AttributeError):
            new = way(old)
            if sources.parse(new.encode(), str(_path())) == wanted and toml_comments(new) == toml_comments(old):
                return new
    raise Declined(f"{_path()} cannot be changed safely, and was left as it is; merge the above into it by hand")


def text() -> str:
    note = f"Add to {_path()}, or run `lsp-ai setup chat --write`. The model, 1.1 GB, is fetched on first use."
    return f"{note}\n{_as_json('')}" if _path().suffix == ".json" else f"# {note}\n{_appended('')}"


def files() -> dict[Path, bytes]:
    old = read_text(_path())
    table = sources.parse(old.encode(), str(_path()))
    if not isinstance(models := table.get("models") or {}, dict):
        raise InputError(f"`models` in {_path()} is not a table; the file was left as it is")
    if table.get("chat_model") not in (None, DEFAULT_CHAT_MODEL):
        raise InputError(f"{_path()} already has a `chat_model`; remove that setting to use the local one instead")
    if DEFAULT_CHAT_MODEL in models:
        return {}
    new = _with_model(old.replace("\r\n", "\n"), table)
    return {_path(): (new.replace("\n", "\r\n") if "\r\n" in old else new).encode()}
