"""A folder that holds a copy of one of our plugins, and nothing of the user's."""

import contextlib
import shutil
from pathlib import Path

from lsp_ai.base.errors import InputError
from lsp_ai.setup.receipts import Receipt
from lsp_ai.setup.user_file import read_bytes


def copies(source: Path) -> dict[Path, bytes]:
    """By their paths inside it."""
    return {path.relative_to(source): path.read_bytes() for path in sorted(source.rglob("*")) if path.is_file()}


def _is_the_users(folder: Path) -> bool:
    return folder.is_symlink() or (folder / ".git").exists()


def differs(folder: Path, files: dict[Path, bytes]) -> bool:
    return not _is_the_users(folder) and any(read_bytes(folder / name) != data for name, data in files.items())


def install(folder: Path, files: dict[Path, bytes], receipt: Receipt) -> list[str]:
    """What was done. Files of an older version go."""
    if _is_the_users(folder):
        raise InputError(f"{folder} is a link or a clone of yours, and was left as it is; update it, or move it away")
    try:
        if folder.is_dir() and copies(folder) == files:
            return []
        receipt.note_missing(folder)
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        for name in copies(folder).keys() - files.keys():
            (folder / name).unlink()
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    return [f"wrote the plugin to {folder}"]


def remove(folder: Path, empty_parents: int = 0) -> list[str]:
    if not folder.exists():
        return []
    if _is_the_users(folder):
        raise InputError(f"{folder} is a link or a clone of yours, and was left as it is")
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise InputError(f"cannot delete {error.filename or folder}: {error.strerror}") from None
    with contextlib.suppress(OSError):
        for parent in folder.parents[:empty_parents]:
            parent.rmdir()
    return [f"deleted {folder}"]
