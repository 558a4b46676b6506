"""What setting up any editor needs."""

import itertools
import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsp_ai.base import encoding
from lsp_ai.base.errors import InputError
from lsp_ai.setup.receipts import Receipt
from lsp_ai.setup.user_file import read_bytes
from lsp_ai.text.strings import without_surrogates


class Declined(InputError):
    """The user's file is valid, but we cannot add to it without changing what it means."""


@dataclass
class Finding:
    """What `doctor` learns about one editor."""

    summary: str | None  # None if it is not set up
    command: str | None = None
    settings: list[dict[str, Any]] = field(default_factory=list)  # what it passes to the server
    languages: list[str] = field(default_factory=list)  # if it starts the server only for some


def shipped(editor: str) -> Path:
    """A wheel holds a copy of the repository's `editors` folder."""
    here = Path(__file__).parent
    return next(filter(Path.is_dir, (here / "editors" / editor, here.parent.parent / "editors" / editor)))


def config_home(on_windows: str, *, xdg_on_windows: bool = True) -> Path:
    """These editors use ~/.config on macOS too. `on_windows` is the variable that names the folder there."""
    folder = os.environ.get("XDG_CONFIG_HOME")
    if sys.platform == "win32" and not (folder and xdg_on_windows):
        folder = os.environ.get(on_windows)
    return Path(folder or os.path.expanduser("~/.config"))


def command() -> str:
    """How an editor can start this very installation. One in a virtual environment is not always on the PATH."""
    own = shutil.which("lsp-ai", path=os.path.dirname(sys.executable))
    return own if own and sys.prefix != sys.base_prefix else "lsp-ai" if shutil.which("lsp-ai") else own or "lsp-ai"


def read_text(path: Path) -> str:
    """To look for something in. Bytes that are not UTF-8 match nothing."""
    return without_surrogates(encoding.decode(read_bytes(path)))


def write(path: Path, data: bytes, receipt: Receipt | None) -> list[str]:
    """What was done, if anything. With a receipt, the old file is kept beside it. A link stays a link."""
    real = Path(os.path.realpath(path))
    note = ""
    partial = real.with_name(f"{real.name}.{os.getpid()}.partial")
    try:
        if real.exists() and real.read_bytes() == data:
            return []
        if receipt:
            receipt.note_missing(real)
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            if real.exists():
                shutil.copymode(real, partial)
            if real.exists() and receipt:
                names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
                backup = shutil.copy2(real, next(name for name in names if not os.path.lexists(name)))
                receipt.backups.append(str(backup))
                note = f" (the old one is {Path(backup).name})"
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return [f"wrote {path}{note}"]


def first_backup(receipt: Receipt) -> bytes | None:
    """The user's file as it was before we came. Empty if there was none, and None if that is not known."""
    had_none = any(not Path(each).is_dir() for each in receipt.created)
    if had_none:
        return b""
    backup = next(map(Path, receipt.backups), None)
    return read_bytes(backup) if backup and backup.exists() else None


def put_back(path: Path, data: bytes, receipt: Receipt) -> list[str]:
    """A file that we made goes, once nothing is left in it."""
    if str(os.path.realpath(path)) in receipt.created and not data.strip():
        os.remove(os.path.realpath(path))
        return [f"deleted {path}"]
    write(path, data, None)
    return [f"took lsp-ai out of {path}"]
