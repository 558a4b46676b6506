"""Where files are, and whether they have changed."""

import os
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import unquote

Stamp = tuple[int, int, int, int] | None  # starts with the size; None for a file that is not there

_FILE_URI = re.compile(r"file:(?://(?P<host>[^/\\]*))?(?P<path>.*)", re.IGNORECASE | re.DOTALL)
_CELL_URI = re.compile(r"vscode-notebook-cell:(?://[^/]*)?(?P<path>/[^#]*)#.*")
_COMMIT_BOX_URI = re.compile(r"vscode-scm:.*\?rootUri=(?P<root>.+)")
_DRIVE = re.compile(r"/?([A-Za-z]):(?=[/\\]|$)")


def stamp(path: Path | str) -> Stamp:
    """It changes whenever the file does."""
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino


def find_program(name: str, ending_on_windows: str = ".exe") -> str | None:
    """Never in the working directory, which is someone's repository."""
    name += ending_on_windows if sys.platform == "win32" else ""
    found = (shutil.which(os.path.join(folder, name)) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next(filter(None, found), None)


def path_text_of(uri: str) -> str | None:
    """The path in a file URI. Not urlsplit, because micro leaves `#` and `?` unescaped."""
    match = _FILE_URI.fullmatch(uri)
    if not match:
        return None
    host = match["host"] or ""
    path = unquote(match["path"]).replace("\0", "\ufffd")
    if _DRIVE.fullmatch(host):
        path = host + path
        host = ""
    if drive := _DRIVE.match(path):
        return drive[1].upper() + ":" + path[drive.end() :].replace("\\", "/")
    return f"//{host}{path}" if host not in ("", "localhost") else path


def path_of(uri: str) -> Path | None:
    text = path_text_of(uri)
    if not text:
        return None
    # mlsp writes a space as "+".
    if "+" in text and not os.path.lexists(text) and os.path.lexists(spaced := text.replace("+", " ")):
        text = spaced
    return Path(os.path.normpath(text))


def file_of(key: str) -> Path:
    """The file whose name and ignore rules count for a document. VS Code has two that are no files."""
    if cell := _CELL_URI.fullmatch(key):
        return path_of(f"file://{cell['path']}") or Path(key)
    box = _COMMIT_BOX_URI.fullmatch(unquote(key))
    repository = box and path_of(unquote(box["root"]))
    return repository / "COMMIT_EDITMSG" if repository else Path(key)


def user_folder(kind: str) -> Path:
    """Our "config", "cache" or "state" folder. It may not exist yet."""
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")("lsp-ai", appauthor=False)
    return folder
