import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsp_ai.base.errors import InputError
from lsp_ai.setup.common import Finding, command, config_home, read_text, shipped

EXECUTABLES = ("hx", "helix")
NAME = "lsp-ai"


def _path() -> Path:
    return config_home("APPDATA") / "helix" / "languages.toml"


def _installed_defaults(language: str) -> list[str] | None:
    """Ask the user's own Helix, whose defaults may not be those that we ship."""
    if not (helix := next(filter(None, map(shutil.which, EXECUTABLES)), None)):
        return None
    with contextlib.suppress(OSError, subprocess.SubprocessError), tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"XDG_CONFIG_HOME": empty}
        run = subprocess.run([helix, "--health", language], cwd=empty, env=environment, capture_output=True, timeout=10)
        report = re.sub(r"\x1b\[[\d;]*m", "", run.stdout.decode(errors="replace")).partition("Configured debug")[0]
        return re.findall(r"^\s+[✓✘] ([\w.-]+): ", report, re.MULTILINE) or None
    return None


def _name_of(server: Any) -> Any:
    return server.get("name") if isinstance(server, dict) else server


def _parse(text: str) -> Any:
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise InputError(f"{_path()} is not valid TOML ({error}); it was left as it is") from None
    languages = document.get("language", [])
    valid = isinstance(languages, list) and all(
        isinstance(each, dict) and isinstance(each.get("language-servers", []), list) for each in languages
    )
    if not (valid and isinstance(document.get("language-server", {}), dict)):
        raise InputError(f"{_path()} is not laid out as Helix expects; it was left as it is")
    return document


def _with_us(text: str) -> str:
    document = _parse(text)
    servers = document.setdefault("language-server", tomlkit.table(is_super_table=True))
    servers.setdefault(NAME, {}).setdefault("command", command())
    languages = document.setdefault("language", tomlkit.aot())
    for ours in tomllib.loads(read_text(shipped("helix") / "languages.toml"))["language"]:
        name = ours["name"]
        if not any(each.get("name") == name for each in languages):
            languages.append({"name": name})
        entry = next(each for each in reversed(languages) if each.get("name") == name)
        if "language-servers" not in entry:
            entry["language-servers"] = [*(_installed_defaults(name) or ours["language-servers"][:-1]), NAME]
        elif NAME not in map(_name_of, entry["language-servers"]):
            entry["language-servers"].append(NAME)  # the last server's items rank first
    result = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", result) if "\r\n" in text else result


def text() -> str:
    return f"# Add to {_path()}, or run `lsp-ai setup helix --write`.\n{_with_us('')}"


def files() -> dict[Path, bytes]:
    return {_path(): _with_us(read_text(_path())).encode()}


def check() -> Finding:
    config = _parse(read_text(_path())).unwrap()
    server = config.get("language-server", {}).get(NAME)
    if not isinstance(server, dict):
        return Finding(None)
    names = [
        each.get("name")
        for each in config.get("language", ())
        if NAME in map(_name_of, each.get("language-servers", ()))
    ]
    if not names:
        raise InputError(f"no language in {_path()} lists lsp-ai; run `lsp-ai setup helix --write`")
    summary = f"set up for {len(names)} language{'s' * (len(names) > 1)}"
    return Finding(summary, str(server.get("command", "")), [server["config"]] if "config" in server else [])
