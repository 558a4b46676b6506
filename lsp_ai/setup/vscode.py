"""Pack the built extension with our own path in it, and have VS Code install that."""

import io
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from lsp_ai import __version__
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import find_program
from lsp_ai.setup import plugin_folder
from lsp_ai.setup.common import Finding, command, read_text, shipped
from lsp_ai.setup.receipts import Receipt
from lsp_ai.text.strings import one_line

EXECUTABLES = ("code", "code-insiders", "codium", "code-server")
KEYS = "Reload VS Code's window. Tab takes a suggestion or a next edit, Ctrl-K G rewrites, and Ctrl-K H chats."

_ID = "lsp-ai.lsp-ai"
_FILES = ("package.json", "README.md", "dist/extension.js", "dist/LICENSES.txt")
_ON_MACOS = "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code"
_WAIT_S = 120
_MANIFEST = f"""<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="lsp-ai" Version="{__version__}" Publisher="lsp-ai"/>
    <DisplayName>lsp-ai</DisplayName>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/></Assets>
</PackageManifest>
"""


def _programs() -> list[str]:
    """On Windows each is a `.cmd` file."""
    found = (find_program(name) or find_program(name, ".cmd") for name in EXECUTABLES)
    return list(filter(None, found)) or list(filter(shutil.which, [_ON_MACOS]))


def _run(program: str, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_WAIT_S,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(f"cannot run {program}: {error}") from None
    if done.returncode:
        raise InputError(f"`{Path(program).name} {arguments[0]}` failed: {one_line(done.stderr or done.stdout)}")
    return done.stdout


def _folder(program: str) -> Path | None:
    """Where it has installed the extension."""
    lines = _run(program, "--locate-extension", _ID).splitlines()
    return next((Path(line) for line in lines if Path(line).name.startswith(f"{_ID}-")), None)


def _files() -> dict[str, bytes]:
    files = {name: (shipped("vscode") / name).read_bytes() for name in _FILES}
    return files | {"command.json": json.dumps(command()).encode()}


def vsix() -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("extension.vsixmanifest", _MANIFEST)
        for name, content in _files().items():
            archive.writestr(f"extension/{name}", content)
    return data.getvalue()


def _is_current(folder: Path) -> bool:
    """VS Code adds to `package.json`, and the path may be one that the user has chosen."""
    code = Path("dist", "extension.js")
    return not plugin_folder.differs(folder, {code: (shipped("vscode") / code).read_bytes()})


def text() -> str:
    return f"`lsp-ai setup vscode --write` installs the extension with any of: {', '.join(EXECUTABLES)}.\n"


def install(receipt: Receipt) -> list[str]:
    programs = _programs()
    if not programs:
        raise InputError(
            "`code` is not on your PATH; in VS Code, run \"Shell Command: Install 'code' command in PATH\""
        )
    done = []
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "lsp-ai.vsix")
        file.write_bytes(vsix())
        for program in programs:
            folder = _folder(program)
            if not (folder and _is_current(folder) and read_text(folder / "command.json") == json.dumps(command())):
                _run(program, "--install-extension", str(file), "--force")
                done.append(f"installed the extension in {Path(program).stem}")
    return done


def remove(receipt: Receipt) -> list[str]:
    """VS Code itself would delete the folders only when it next starts."""
    done = []
    for program in _programs():
        if folder := _folder(program):
            _run(program, "--uninstall-extension", _ID)
            for each in folder.parent.glob(f"{_ID}-[0-9]*"):
                plugin_folder.remove(each)
            done.append(f"removed the extension from {Path(program).stem}")
    return done


def _usual_folders() -> list[Path]:
    homes = [Path.home() / name for name in (".vscode", ".vscode-insiders", ".vscode-oss", ".vscode-server")]
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    of_conda = [Path(program).parent.parent / "share" / "code-server" for program in _programs()]
    return [home / "extensions" for home in (*homes, data / "code-server", *of_conda)]


def _installed_in(extensions: Path) -> list[Path]:
    """A folder that its list does not name is one that it has yet to delete."""
    listed = read_text(extensions / "extensions.json")
    return [folder for folder in extensions.glob(f"{_ID}-[0-9]*") if f'{folder.name}"' in listed]


def check() -> Finding:
    """It starts no program, which would take seconds."""
    folders = [folder for home in _usual_folders() for folder in _installed_in(home)]
    if not folders:
        return Finding(None)
    if not all(map(_is_current, folders)):
        raise InputError("the extension is not this server's; run `lsp-ai setup vscode --write`")
    return Finding("the extension is installed")
