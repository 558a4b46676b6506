"""Which files are commit messages, and which repository and index each is for."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsp_ai import git
from lsp_ai.text.documents import Document

NAMES = ("COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG")

_LANGUAGES = ("gitcommit", "git-commit")


def is_one(document: Document) -> bool:
    return document.language in _LANGUAGES or bool(document.path and document.path.name in NAMES)


def _nearest(folder: Path) -> Path | None:
    return next(filter(git.is_repository, (folder, *folder.parents)), None)


def _guesses(folder: Path, roots: Iterable[Path]) -> Iterator[Path | None]:
    with contextlib.suppress(OSError):  # a linked work tree's
        yield (folder / os.fsdecode((folder / "gitdir").read_bytes()).rstrip("\r\n")).parent
    yield folder.parent
    yield from (folder / name for name in git.named_work_trees(folder))
    yield from map(_nearest, roots)


def repository_of(message: Path | None, roots: list[Path]) -> tuple[Path, Path] | None:
    """Its work tree and its git folder. It waits for git."""
    with contextlib.suppress(git.Unreadable, OSError):
        if not (message and (message.parent / "HEAD").is_file()):  # some tools keep the message elsewhere
            top = next(filter(None, map(_nearest, [message.parent, *roots] if message else roots)), None)
            return (top, git.own_folder(top)) if top else None
        for top in _guesses(message.parent, [*roots, Path.cwd()]):
            if top and git.is_repository(top) and os.path.samefile(folder := git.own_folder(top), message.parent):
                return Path(os.path.normpath(top)), folder
    return None


def index_of(top: Path, folder: Path) -> Path:
    """`git commit -a`, or with paths, commits a temporary one. An editor that was running already is not told which."""
    told = Path(os.path.realpath(top / os.environ.get("GIT_INDEX_FILE", "")))
    if told.parent == folder and os.path.isfile(told):
        return told
    lock = folder / "index.lock"
    if not os.path.exists(lock):
        return folder / "index"
    return next(folder.glob("next-index-*.lock"), lock)
