"""Which files are commit messages, and which repository and index each is for."""

import codecs
import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsp_ai.base import limits
from lsp_ai.context import git
from lsp_ai.text.documents import Document

NAMES = ("COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG")

_LANGUAGES = ("gitcommit", "git-commit")
_FILE_IN_DIFF = re.compile(rb"^(?:--- |\+\+\+ )(.+?)[\t\r]*$", re.MULTILINE)
_HEADERS = re.compile(rb"^diff --(?:git|cc|combined) .*\n(?:(?!@@|diff --).*\n){0,12}", re.MULTILINE)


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
    if not os.path.exists(lock := folder / "index.lock"):
        return folder / "index"
    return next(folder.glob("next-index-*.lock"), lock)


def quoted_files(message: Path) -> list[str] | None:
    """Those whose lines `git commit --verbose` has put into the message. None if it is too long to tell."""
    try:
        with message.open("rb") as file:
            data = file.read(4 * limits.DOCUMENT_CHARS + 1)
    except OSError:
        return []
    if len(data) > 4 * limits.DOCUMENT_CHARS:
        return None
    found = {name for headers in _HEADERS.findall(data) for name in _FILE_IN_DIFF.findall(headers)} - {b"/dev/null"}
    return sorted(map(_unquoted, found))


def _unquoted(name: bytes) -> str:
    if name.startswith(b'"'):
        with contextlib.suppress(ValueError):
            name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name.replace(b"\0", b""))
