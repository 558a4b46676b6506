"""Ask the user's own Helix for its languages and their servers, which may not be those that we ship."""

import contextlib
import os
import re
import shutil
import string
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from lsp_ai.base.errors import InputError

EXECUTABLES = ("hx", "helix")


@cache
def _health(language: str) -> str:
    if helix := next(filter(None, map(shutil.which, EXECUTABLES)), None):
        with contextlib.suppress(OSError, subprocess.SubprocessError), tempfile.TemporaryDirectory() as empty:
            command = [helix, "--health", language]
            environment = os.environ | {"XDG_CONFIG_HOME": empty, "APPDATA": empty}  # without the user's settings
            run = subprocess.run(command, cwd=empty, env=environment, capture_output=True, timeout=10)
            return re.sub(r"\x1b\[[\d;]*m", "", run.stdout.decode(errors="replace"))
    return ""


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
