"""Find and read the source files of a workspace."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lsp_ai.base.files import decode
from lsp_ai.context.privacy import Privacy, Rules, ignored_by, is_secret
from lsp_ai.text.strings import to_lf

_SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", "bower_components"})
_TOOL_FOLDER_SIGNS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"})
_GENERATED_NAME = re.compile(
    r"\.min\.\w+$|\.map$|\.lock$|-lock\.\w+$|_pb2\w*\.pyi?$|\.pb\.\w+$|[._]generated\.|^go\.sum$"
)
_GENERATED_HEAD = re.compile(r"@generated|do not edit|auto-?generated|automatically generated|code generated", re.I)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(?:\\n|\s)+[A-Za-z0-9+/]{16}")
_MINIFIED_LINE_CHARS = 400  # on average


def _is_skipped(name: str) -> bool:
    return name.startswith(".") or name in _SKIPPED_FOLDERS


def reaches(path: Path, privacy: Privacy) -> bool:
    """Whether one file belongs with those that `walk` finds."""
    root = privacy.root_of(path)
    if not root or any(map(_is_skipped, path.relative_to(root).parts)):
        return False
    return not (privacy.reason(path) or privacy.leads_outside(path))


def walk(root: Path, privacy: Privacy) -> Iterator[Path]:
    """Regular files that are not private. Links are never followed: what they lead to inside is found anyway."""
    hidden_by, rules = privacy.walk(root, is_folder=True)
    pending: list[tuple[Path, Rules]] = [] if hidden_by else [(root, rules)]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            kinds = [(e.name, e.is_dir(follow_symlinks=False), e.is_file(follow_symlinks=False)) for e in entries]
        except OSError:
            continue
        if folder != root and any(name in _TOOL_FOLDER_SIGNS for name, _, _ in kinds):
            continue
        rules = rules + privacy.rules_in(folder)
        for name, is_folder, is_file in kinds:
            path = folder / name
            if _is_skipped(name) or ignored_by(rules, path, is_folder):
                continue
            if is_folder:
                pending.append((path, rules))
            elif is_file and not is_secret(path):
                yield path


def read(path: Path, most_bytes: int) -> str | None:
    try:
        if not path.is_file() or path.stat().st_size > most_bytes:
            return None
        text = decode(path.read_bytes())
    except OSError:
        return None
    return to_lf(text) if text else None


def is_source(name: str, text: str) -> bool:
    """Written by a person, and without a private key in it."""
    return not (
        _GENERATED_NAME.search(name)
        or _GENERATED_HEAD.search(text, 0, 400)
        or len(text) > _MINIFIED_LINE_CHARS * (text.count("\n") + 5)
        or ("PRIVATE KEY" in text and _PRIVATE_KEY.search(text))
    )
