import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from lsp_ai.base.errors import InputError
from lsp_ai.setup import plugin_folder
from lsp_ai.setup.common import Finding, command, config_home, read_text, shipped, write
from lsp_ai.setup.receipts import Receipt

EXECUTABLES = ("nvim",)
KEYS = "Restart Neovim. Tab takes a suggestion or a next edit, and Alt-\\ asks for one. `:help lsp-ai` has the rest."

_LOADER_HEAD = "-- Written by `lsp-ai setup nvim --write`."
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


def _folder() -> Path:
    return _home() / "pack" / "lsp-ai" / "start" / "lsp-ai"


def _loader() -> Path:
    """For plugin managers that turn packages off."""
    return _home() / "plugin" / "lsp-ai.lua"


def _has_our_loader() -> bool:
    return read_text(_loader()).startswith(_LOADER_HEAD)


def install(receipt: Receipt) -> list[str]:
    """The user's init file is not touched."""
    loader = (
        f"{_LOADER_HEAD} Put your options in a call to require('lsp-ai').setup().\n"
        f"vim.g.lsp_ai_cmd = vim.g.lsp_ai_cmd or {{ {_lua(command())} }}\n"
        "local folder = vim.fn.stdpath('config') .. '/pack/lsp-ai/start/lsp-ai'\n"
        "vim.opt.runtimepath:append(folder)\n"
        "dofile(folder .. '/plugin/lsp-ai.lua')\n"
    )
    if _loader().exists() and not _has_our_loader():
        raise InputError(f"{_loader()} is a file of yours, and was left as it is; give it another name")
    tags = sorted(re.findall(r"\*([\w.:()-]+)\*", read_text(shipped("nvim") / "doc" / "lsp-ai.txt")))
    index = "".join(f"{tag}\tlsp-ai.txt\t/*{tag}*\n" for tag in tags)
    files = plugin_folder.copies(shipped("nvim")) | {Path("doc", "tags"): index.encode()}
    return plugin_folder.install(_folder(), files, receipt) + write(_loader(), loader.encode(), receipt)


def remove(receipt: Receipt) -> list[str]:
    done = plugin_folder.remove(_folder(), empty_parents=2)
    if _has_our_loader():
        _loader().unlink()
        done.append(f"deleted {_loader()}")
    if named := _file_that_names_us():
        done.append(f"{named} is yours, and still names lsp-ai")
    return done


def _file_that_names_us() -> Path | None:
    scripts = (path for path in _home().rglob("*") if path.suffix in (".lua", ".vim") and path.is_file())
    return next((path for path in scripts if "lsp-ai" in read_text(path)), None)


def check() -> Finding:
    loader = re.search(r'or \{ "(.*)" \}', read_text(_loader()))
    named = _file_that_names_us()
    if not named:
        return Finding(None)
    if nvim := shutil.which("nvim"):
        version = re.search(rb"v(\d+)\.(\d+)", subprocess.run([nvim, "--version"], capture_output=True).stdout)
        if version and (int(version[1]), int(version[2])) < _OLDEST:
            raise InputError(f"ghost text needs Neovim 0.12, and this is {version[0].decode()}; upgrade it")
    if loader and plugin_folder.differs(_folder(), plugin_folder.copies(shipped("nvim"))):
        raise InputError("the plugin is not this server's; run `lsp-ai setup nvim --write`")
    if loader:
        return Finding("the plugin is installed; `:checkhealth lsp-ai` tests it", loader[1].replace("\\\\", "\\"))
    return Finding(f"named in {named}; `:checkhealth lsp-ai` tests it")
