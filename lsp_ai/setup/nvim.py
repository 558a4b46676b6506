import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from lsp_ai.base.errors import InputError
from lsp_ai.setup.common import Finding, command, config_home, copies, read_text, shipped

EXECUTABLES = ("nvim",)
_OLDEST = (0, 12)


def _home() -> Path:
    return config_home("LOCALAPPDATA") / (os.environ.get("NVIM_APPNAME") or "nvim")


def _lua(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def text() -> str:
    return (
        f"-- Add to {_home() / 'init.lua'}, or run `lsp-ai setup nvim --write`.\n"
        f"vim.opt.runtimepath:append({_lua(shipped('nvim'))})\n"
        f"require('lsp-ai').setup({{ cmd = {{ {_lua(command())} }} }})\n"
    )


def files() -> dict[Path, bytes]:
    """The user's init file is not touched. The loader is for plugin managers that turn packages off."""
    loader = (
        "-- Written by `lsp-ai setup nvim --write`. Put your options in a call to require('lsp-ai').setup().\n"
        f"vim.g.lsp_ai_cmd = vim.g.lsp_ai_cmd or {{ {_lua(command())} }}\n"
        "local folder = vim.fn.stdpath('config') .. '/pack/lsp-ai/start/lsp-ai'\n"
        "vim.opt.runtimepath:append(folder)\n"
        "dofile(folder .. '/plugin/lsp-ai.lua')\n"
    )
    folder = _home() / "pack" / "lsp-ai" / "start" / "lsp-ai"
    tags = sorted(re.findall(r"\*([\w.:()-]+)\*", read_text(shipped("nvim") / "doc" / "lsp-ai.txt")))
    return copies(shipped("nvim"), folder) | {
        folder / "doc" / "tags": "".join(f"{tag}\tlsp-ai.txt\t/*{tag}*\n" for tag in tags).encode(),
        _home() / "plugin" / "lsp-ai.lua": loader.encode(),
    }


def check() -> Finding:
    loader = re.search(r'or \{ "(.*)" \}', read_text(_home() / "plugin" / "lsp-ai.lua"))
    named = next(
        (
            path
            for path in _home().rglob("*")
            if path.suffix in (".lua", ".vim") and path.is_file() and "lsp-ai" in read_text(path)
        ),
        None,
    )
    if not named:
        return Finding(None)
    if nvim := shutil.which("nvim"):
        version = re.search(rb"v(\d+)\.(\d+)", subprocess.run([nvim, "--version"], capture_output=True).stdout)
        if version and (int(version[1]), int(version[2])) < _OLDEST:
            raise InputError(f"ghost text needs Neovim 0.12, and this is {version[0].decode()}; upgrade it")
    if loader:
        return Finding("the plugin is installed; `:checkhealth lsp-ai` tests it", loader[1].replace("\\\\", "\\"))
    return Finding(f"named in {named}; `:checkhealth lsp-ai` tests it")
