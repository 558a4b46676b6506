"""Add a local chat model to the user's own settings."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsp_ai.base import encoding
from lsp_ai.base.errors import InputError, SettingsError
from lsp_ai.base.files import user_folder
from lsp_ai.config import sources
from lsp_ai.config.settings import DEFAULT_CHAT_MODEL
from lsp_ai.hub.default import CHAT
from lsp_ai.setup import toml_text
from lsp_ai.setup.common import Declined, first_backup, put_back, write
from lsp_ai.setup.receipts import Receipt
from lsp_ai.setup.user_file import UserFile, only_adds

KEYS = "The model is fetched on first use, or by `lsp-ai download`."
MODEL = {"type": "llama_cpp", "repository": CHAT.repository, "name": CHAT.name, "n_ctx": 8192}
_ADDITION = {"models": {DEFAULT_CHAT_MODEL: MODEL}}


def _path() -> Path:
    return sources.user_file() or user_folder("config") / "config.toml"


def _add(table: Any, model: Any) -> None:
    table["models"] = table.get("models") or {}
    table["models"][DEFAULT_CHAT_MODEL] = model


def _json_with(old: str, offset: int, members: dict[str, Any]) -> str:
    """With these as the first members of the object that opens just before the offset."""
    rest = old[offset:]
    comma = "" if rest.lstrip().startswith("}") else ","
    text = json.dumps(members)[1:-1] + comma
    if below := re.match(r"([ \t]*)\n([ \t]*)", rest):
        indent = below[2] or "  "
        after = rest[below.end(1) :]
        return f"{old[:offset]}{below[1]}\n{indent}{text}{after}"
    return old[:offset] + text + rest


def _as_json(old: str) -> Iterator[str]:
    if not old.strip():
        yield old + json.dumps(_ADDITION, indent=2) + "\n"
    for models in re.finditer(r'"models"\s*:\s*\{', old):
        yield _json_with(old, models.end(), _ADDITION["models"])
    if "{" in old:
        yield _json_with(old, old.index("{") + 1, _ADDITION)


def _inline(old: str) -> str:
    model = tomlkit.inline_table()
    model.update(MODEL)
    document = tomlkit.parse(old)
    _add(document, model)
    return tomlkit.dumps(document)


def _ways(old: str) -> Iterator[str]:
    yield toml_text.appended(old, tomlkit.dumps(_ADDITION))
    yield from _as_json(old)
    with contextlib.suppress(TOMLKitError, ValueError, TypeError, AttributeError):
        yield _inline(old)


def _with_model(old: str, table: sources.Table) -> str:
    """The first way of writing it that parses, means just what it should, and only adds to the file."""
    wanted = sources.merge(table, _ADDITION)
    for new in _ways(old):
        with contextlib.suppress(SettingsError):
            if sources.parse(new.encode(), str(_path())) == wanted and only_adds(old, new):
                return new
    raise Declined(f"{_path()} cannot be changed safely, and was left as it is; merge the above into it by hand")


def text() -> str:
    note = f"Add to {_path()}, or run `lsp-ai setup chat --write`. The model, 1.1 GB, is fetched on first use."
    if _path().suffix == ".json":
        return f"{note}\n{next(_as_json(''))}"
    return f"# {note}\n{tomlkit.dumps(_ADDITION)}"


def install(receipt: Receipt) -> list[str]:
    file = UserFile.read(_path())
    table = sources.parse(file.text.encode(), str(_path()))
    models = table.get("models") or {}
    if not isinstance(models, dict):
        raise InputError(f"`models` in {_path()} is not a table; the file was left as it is")
    if table.get("chat_model") not in (None, DEFAULT_CHAT_MODEL):
        raise InputError(f"{_path()} already has a `chat_model`; remove that setting to use the local one instead")
    if DEFAULT_CHAT_MODEL in models:
        return []
    return write(_path(), file.extended_to(_with_model(file.text, table)), receipt)


def _ways_out(text: str) -> Iterator[str]:
    table = tomlkit.dumps(_ADDITION)
    yield text.replace(f"\n{table}", "", 1)
    yield text.replace(table, "", 1)
    for members in (_ADDITION, _ADDITION["models"]):
        yield re.sub(rf"(?:\n[ \t]*)?{re.escape(json.dumps(members)[1:-1])},?", "", text, count=1)


def remove(receipt: Receipt) -> list[str]:
    """A model of that name that the user has changed is theirs."""
    file = UserFile.read(_path())
    table = sources.parse(file.text.encode(), str(_path()))
    models = table.get("models")
    if not isinstance(models, dict) or models.get(DEFAULT_CHAT_MODEL) != MODEL:
        return []
    backup = first_backup(receipt)
    if backup is not None:
        old = UserFile(encoding.decode(backup, keep_mark=True), file.encoding).text
        if file.text == _with_model(old, sources.parse(old.encode(), str(_path()))):
            return put_back(_path(), backup, receipt)
    for text in _ways_out(file.text):
        with contextlib.suppress(SettingsError):
            rest = sources.parse(text.encode(), str(_path()))
            if rest != table and sources.merge(rest, _ADDITION) == table:
                return put_back(_path(), file.reduced_to(text), receipt)
    raise InputError(
        f"{_path()} cannot be changed safely, and was left as it is; take `{DEFAULT_CHAT_MODEL}` out by hand"
    )
