"""Ask the user's own Helix for its languages and their servers, which may not be those that we ship."""

import contextlib
import os
import re
import shutil
import string
import subprocess
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from lsp_ai.base.errors import InputError
from lsp_ai.text.strings import one_line

EXECUTABLES = ("hx", "helix")

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LANGUAGE = re.compile(rb"^\[\[language\]\]\r?\n(?:(?!\[)[^\n]{0,2000}\n){1,200}", re.MULTILINE)
# From the folder of the `hx` on the PATH, where packages that make that a launcher keep the program.
_BEHIND_A_LAUNCHER = ("../libexec/helix/hx", "../lib/helix/hx", "../libexec/bin/hx", ".hx-wrapped")
_LIMITED_IN_25_07 = ("gjs", "gts", "pkgbuild")


def _executable() -> str | None:
    return next(filter(None, map(shutil.which, EXECUTABLES)), None)


def _run_health(language: str, *, with_settings: bool) -> tuple[str, str]:
    """What it prints, and its complaints. It runs in an empty folder, away from any project's settings."""
    if helix := _executable():
        with contextlib.suppress(OSError, subprocess.SubprocessError), tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({} if with_settings else {"XDG_CONFIG_HOME": empty, "APPDATA": empty})
            run = subprocess.run(
                [helix, "--health", language],
                cwd=empty,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=10,
            )
            return _COLOUR.sub("", run.stdout), _COLOUR.sub("", run.stderr)
    return "", ""


@cache
def _health(language: str) -> str:
    return _run_health(language, with_settings=False)[0]


def complaint() -> str | None:
    """Why Helix refuses the user's `languages.toml`, if it does."""
    _, found, cause = _run_health("toml", with_settings=True)[1].partition("Error parsing user language config: ")
    return one_line(re.split(", expected |Using default", cause)[0], 160) if found else None


@cache
def _built_in_servers() -> dict[str, list[Any]]:
    """By language. The program holds its default `languages.toml` as text. Empty if that is not found."""
    launcher = Path(os.path.realpath(_executable() or "/"))
    for program in (launcher, *(launcher.parent / place for place in _BEHIND_A_LAUNCHER)):
        found = {}
        for table in _LANGUAGE.findall(program.read_bytes()) if program.is_file() else ():
            with contextlib.suppress(ValueError, KeyError):
                (language,) = tomllib.loads(table.decode())["language"]
                found[language["name"]] = language["language-servers"]
        if found:
            return found
    return {}


def with_limits(by_language: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """`--health` gives only names, though Helix withholds features from some servers.

    Where its own list cannot be read, the languages that are known to have such limits are left out.
    """
    built_in = _built_in_servers()
    if not built_in:
        return {name: servers for name, servers in by_language.items() if name not in _LIMITED_IN_25_07}
    limited = {name: each for name, each in built_in.items() if any(isinstance(server, dict) for server in each)}
    return {name: limited.get(name, servers) for name, servers in by_language.items()}


def servers(language: str) -> list[str] | None:
    """None if it does not say."""
    report = _health(language).partition("Configured debug")[0]
    if re.search(r"Configured language servers?: None", report):
        return []
    return re.findall(r"^\s+[✓✘] ([\w.-]+): ", report, re.MULTILINE) or None


def all_languages() -> dict[str, list[str]]:
    """Its table of languages cuts their names short. For an unknown one, it lists all that have the same initial."""
    with ThreadPoolExecutor() as pool:
        reports = pool.map(_health, (f"{initial}?" for initial in string.ascii_lowercase))
        names = [name for report in reports for name in re.findall(r"[\w.+-]+", report.partition("these:")[2])]
        found = {name: each for name, each in zip(names, pool.map(servers, names), strict=True) if each is not None}
    if not found:
        raise InputError("--all asks Helix for its languages; put `hx`, version 25.07 or later, on your PATH")
    return found
