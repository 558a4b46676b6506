"""Read settings from files and editors, and lay them over each other."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from lsp_ai.base import encoding, limits
from lsp_ai.base.errors import SettingsError
from lsp_ai.base.files import user_folder
from lsp_ai.text.strings import to_lf

Table = dict[str, Any]
WRAPPERS = ("initializationOptions", "lsp-ai", "lsp_ai")


def user_files() -> list[Path]:
    """The first that exists is the one in use."""
    return [user_folder("config") / name for name in ("config.toml", "config.json")]


def user_file() -> Path | None:
    return next((path for path in user_files() if os.path.exists(path)), None)


def read_layers(config: Path | None) -> Table:
    """The user's own file with `--config` over it. No file in a workspace is ever looked for."""
    table: Table = {}
    for path in filter(None, dict.fromkeys((user_file(), config))):
        table = merge(table, read_file(path))
    return table


def read_file(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            data = file.read(limits.SETTINGS_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"cannot read the settings in {path}: {error.strerror}") from None
    if len(data) > limits.SETTINGS_BYTES:
        raise SettingsError(f"{path} is over the limit of {limits.SETTINGS_BYTES // limits.MIB} MiB for settings")
    table = parse(data, str(path))
    _resolve_paths(table, path.parent.absolute())
    return table


def parse(data: bytes, name: str) -> Table:
    try:
        text = to_lf(encoding.checked(encoding.decode(data), name))
    except encoding.NotText as error:
        raise _unreadable(str(error), may_hide_a_guard=True) from None
    is_json = text.lstrip().startswith("{") or (name.lower().endswith(".json") and bool(text.strip()))
    try:
        value = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{name} is not valid {'JSON' if is_json else 'TOML'}: {error}"
        raise _unreadable(message, may_hide_a_guard="disabled_paths" in text) from None
    return as_table(value, name)


def _unreadable(message: str, *, may_hide_a_guard: bool) -> SettingsError:
    error = SettingsError(message)
    error.may_hide_a_guard = may_hide_a_guard
    return error


def as_table(value: Any, name: str, *, is_shared: bool = False) -> Table:
    """Without its wrapper key, if it has one. The keys beside that count too, unless other servers share the table."""
    if isinstance(value, dict) and (wrapper := next((key for key in WRAPPERS if key in value), None)):
        beside = {} if is_shared else {key: item for key, item in value.items() if key != wrapper}
        value = merge(beside, value[wrapper])
    if value is None or value == []:
        return {}
    if not isinstance(value, dict):
        raise SettingsError(f"{name} must be a table of settings, not {type(value).__name__}")
    return {key: item for key, item in value.items() if key != "$schema"}


def _resolve_paths(table: Table, folder: Path) -> None:
    """Relative paths start at the settings file, so that a workspace cannot supply them."""
    models = table.get("models")
    places = [(model, "file_path") for model in models.values()] if isinstance(models, dict) else []
    for owner, key in [*places, (table, "trace")]:
        if isinstance(owner, dict) and isinstance(owner.get(key), str) and owner[key]:
            owner[key] = str(folder / os.path.expanduser(owner[key]))


def merge(below: Any, above: Any, *, append: bool = True, key: str = "") -> Any:
    """The Rust server's rule: tables merge, arrays append, and other values replace."""
    if isinstance(below, dict) and above in ([], None):
        return below
    if isinstance(below, dict) and isinstance(above, dict):
        other_type = "type" in below and above.get("type", below["type"]) != below["type"]
        other_store = key == "memory" and above and above.keys() != below.keys()
        if other_type or other_store:
            return above
        return below | {name: merge(below.get(name), item, append=append, key=name) for name, item in above.items()}
    if append and isinstance(below, list) and isinstance(above, list):
        return below + above
    return above


def changed(options: Table, pushed: Table) -> Table:
    """The editor's settings after didChangeConfiguration. Settings with `models` are whole; others are a patch."""
    result: Table = pushed if "models" in pushed else merge(options, pushed, append=False)
    return result
