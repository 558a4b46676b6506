import json
import os
import re
from pathlib import Path
from typing import Any

from lsp_ai.base.errors import InputError
from lsp_ai.config import sources
from lsp_ai.setup import plugin_folder
from lsp_ai.setup.common import Finding, command, read_text, shipped
from lsp_ai.setup.receipts import Receipt

EXECUTABLES = ("micro",)
KEYS = "Restart micro. Tab takes a suggestion, and Alt-j a next edit. `help lspai` has the rest."

_COMMAND = Path("command.lua")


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


def install(receipt: Receipt) -> list[str]:
    files = plugin_folder.copies(shipped("micro"))
    files[_COMMAND] = files[_COMMAND].replace(b'"lsp-ai"', json.dumps(command(), ensure_ascii=False).encode())
    return plugin_folder.install(_folder(), files, receipt)


def remove(receipt: Receipt) -> list[str]:
    return plugin_folder.remove(_folder())


def _is_outdated() -> bool:
    files = plugin_folder.copies(shipped("micro"))
    del files[_COMMAND]
    return plugin_folder.differs(_folder(), files)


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
        if _is_outdated():
            raise InputError("the plugin is not this server's; run `lsp-ai setup micro --write`")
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
