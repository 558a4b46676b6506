import json
import os
import re
from pathlib import Path
from typing import Any

from lsp_ai.base.errors import InputError
from lsp_ai.config import sources
from lsp_ai.setup.common import Finding, command, copies, read_text, shipped

EXECUTABLES = ("micro",)


def _home() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Path(os.environ.get("MICRO_CONFIG_HOME") or Path(base, "micro"))


def _folder() -> Path:
    return _home() / "plug" / "lspai"


def text() -> str:
    return (
        f"Copy {shipped('micro')} to {_folder()}, or run `lsp-ai setup micro --write`.\n"
        "That plugin runs beside your other language server. If you copy it yourself, add to settings.json:\n\n"
        f'    "lspai.command": {json.dumps(command())}\n\n'
        "To use micro's `lsp` plugin instead, in place of your other server:\n\n"
        '    "lsp.server": "python=lsp-ai --use-separate-log-file"\n'
    )


def files() -> dict[Path, bytes]:
    plugin = copies(shipped("micro"), _folder())
    path = _folder() / "command.lua"
    return plugin | {path: plugin[path].replace(b'"lsp-ai"', json.dumps(command(), ensure_ascii=False).encode())}


def _setting(text: str, name: str) -> Any:
    """micro's settings are JSON5, so only the string that we want is parsed."""
    found = re.search(
        rf'^(?!\s*//).*?"{re.escape(name)}"\s*:\s*("(?:[^"\\\n]|\\["\\/bfnrt]|\\u\w{{4}})*")', text, re.MULTILINE
    )
    return found and json.loads(found[1], strict=False)


def check() -> Finding:
    settings = read_text(_home() / "settings.json")
    stock = re.findall(r"([\w+]+)=(\S*lsp-ai)\b", _setting(settings, "lsp.server") or "")
    passed = [
        sources.parse(value.encode(), f"lsp.{kind}")
        for kind, _ in stock
        if (value := _setting(settings, f"lsp.{kind}"))
    ]
    if default := re.search(r'= (".*")', read_text(_folder() / "command.lua")):
        if file := _setting(settings, "lspai.config"):
            passed.append(sources.read_file(Path(os.path.expanduser(file))))
        return Finding(
            "the lspai plugin is installed",
            _setting(settings, "lspai.command") or default[1][1:-1].replace("\\\\", "\\"),
            passed,
        )
    if stock and not (_home() / "plug" / "lsp").exists():
        raise InputError(
            "`lsp.server` names lsp-ai, but the `lsp` plugin is not installed; run `lsp-ai setup micro --write`"
        )
    return Finding("set up through the `lsp` plugin", stock[0][1], passed) if stock else Finding(None)
