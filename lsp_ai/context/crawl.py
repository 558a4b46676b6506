"""Find and read the source files of a workspace."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from lsp_ai.base.encoding import Source, decode_source
from lsp_ai.base.secrets import private_keys
from lsp_ai.privacy.judge import Privacy
from lsp_ai.privacy.secret_files import is_secret

_SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", "bower_components"})
_TOOL_FOLDER_SIGNS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"})
_GENERATED_NAME = re.compile(
    r"\.min\.\w+$|\.map$|\.lock$|-lock\.\w+$|_pb2\w*\.pyi?$|\.pb\.\w+$|[._]generated\.|^go\.sum$"
)
_GENERATED_HEAD = re.compile(r"@generated|do not edit|auto-?generated|automatically generated|code generated", re.I)
_BATCH_PATHS = 500  # that git is asked about at once
_MINIFIED_LINE_CHARS = 400  # on average


def _is_skipped(name: str) -> bool:
    return name.startswith(".") or name in _SKIPPED_FOLDERS


def is_in_reach(path: Path, privacy: Privacy) -> bool:
    """Whether `walk` would come to the file, if no ignore rule hides it."""
    root = privacy.root_of(path)
    if not root or any(map(_is_skipped, path.relative_to(root).parts)) or is_secret(path):
        return False
    return os.path.realpath(path) == os.path.join(os.path.realpath(root), path.relative_to(root))


def _entries(folder: Path, is_root: bool, is_wanted: Callable[[str], bool]) -> dict[Path, bool]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        if not is_root and any(entry.name in _TOOL_FOLDER_SIGNS for entry in entries):
            return {}
        return {
            folder / entry.name: is_folder
            for entry in entries
            if not _is_skipped(entry.name)
            if (is_folder := entry.is_dir(follow_symlinks=False))
            or (is_wanted(entry.name) and entry.is_file(follow_symlinks=False))
        }
    except OSError:
        return {}


def walk(root: Path, privacy: Privacy, is_wanted: Callable[[str], bool]) -> Iterator[tuple[Path, object]]:
    """Regular files that are not private, each with the stamp of the rules that said so.

    Links are never followed: what they lead to inside is found anyway.
    """
    pending = deque([root])
    while pending:
        batch = dict[Path, bool]()
        stamps = {}
        while pending and len(batch) < _BATCH_PATHS:
            folder = pending.popleft()
            if entries := _entries(folder, folder == root, is_wanted):
                privacy.learn_sources(folder)
                stamps[folder] = privacy.rules_stamp(folder)
                batch |= entries
        items = list(batch.items())
        for start in range(0, len(items), 2 * _BATCH_PATHS):
            part = dict(items[start : start + 2 * _BATCH_PATHS])
            hidden = privacy.hidden(part)
            for path, is_folder in part.items():
                if is_folder and path not in hidden:
                    pending.append(path)
                elif path not in hidden and not is_secret(path):
                    yield path, stamps[path.parent]


def read(path: Path, most_bytes: int) -> Source:
    """A file that cannot be read, or is too large, has no text."""
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size <= most_bytes:
            return decode_source(path.read_bytes())
    return Source("")


def is_source(name: str, text: str) -> bool:
    """Written by a person, and without a private key in it."""
    return not (
        _GENERATED_NAME.search(name)
        or _GENERATED_HEAD.search(text, 0, 400)
        or len(text) > _MINIFIED_LINE_CHARS * (text.count("\n") + 5)
        or (private_keys.is_labelled_in(text) and private_keys.spans(text))
    )
