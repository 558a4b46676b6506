"""The one judge of which files may never enter a prompt, the index, the edit history or the predictor."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import unquote

from lsp_ai import git
from lsp_ai.base import encoding, limits
from lsp_ai.base.files import Stamp, stamp
from lsp_ai.git import Unreadable, commit_messages
from lsp_ai.privacy import patches
from lsp_ai.privacy.disabled import DisabledPaths
from lsp_ai.privacy.ignore_rules import IgnoreRules
from lsp_ai.privacy.own_rules import OwnRules
from lsp_ai.privacy.rule_files import IGNORE_FILES, RuleFiles
from lsp_ai.privacy.secret_files import is_secret, originals

CONVERSATION_FOLDER = "lsp-ai-talk-"  # how the name of one starts

_UNSAVED = "untitled:"
_DISABLED = "`completion.disabled_paths` matches it"
_PATCH_ENDINGS = (".patch", ".diff")


def _saved_text(path: Path) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return encoding.decode(file.read(4 * limits.DOCUMENT_CHARS))
    return ""


class Privacy:
    """Used from several threads. All but `root_of` and `rules_stamp` may wait for git."""

    def __init__(self, roots: list[Path], disabled_paths: Sequence[str] = ()) -> None:
        self.roots = roots
        self._disabled = DisabledPaths(disabled_paths)
        self._files = RuleFiles()
        self._git_files: dict[Path, dict[Path, Stamp]] = {}  # by repository
        self._excludes: dict[Path, list[Path]] = {}  # the same

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if path.is_relative_to(root)), None)

    def leads_outside(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return bool(self.root_of(path)) and not any(real.is_relative_to(os.path.realpath(root)) for root in self.roots)

    def reason(self, path: Path, text: str = "") -> str | None:
        """Why the file is private: under its own name, that of the file it links to, or for what its text quotes."""
        if str(path).startswith(_UNSAVED):  # by the name or path that it is to be saved under
            path = Path(unquote(str(path).removeprefix(_UNSAVED)).replace("\0", ""))
        if path.parent.name.startswith(CONVERSATION_FOLDER):
            return "only the chat model reads it"
        if patches.NAMELESS.fullmatch(path.name):
            return "git does not say which file this hunk is from"
        if not path.is_absolute():  # a URI of another scheme, of which only the name can tell
            return self._by_name(path) or self.for_quoting(path, text)
        names = dict.fromkeys((path, Path(os.path.realpath(path))), False)
        by_name = next(filter(None, map(self._by_name, names)), None)
        if reason := by_name or next(iter(self.hidden(names).values()), None):
            return reason
        if path.name in commit_messages.NAMES or path.name.endswith(_PATCH_ENDINGS):
            text += "\n" + _saved_text(path)  # the user may have deleted a hunk's header since
        return self.for_quoting(path, text)

    def _by_name(self, path: Path) -> str | None:
        if is_secret(path):
            return "it usually holds secrets"
        return _DISABLED if self._disabled.covers(path, self.roots) else None

    def for_quoting(self, path: Path, text: str) -> str | None:
        """Why a file with this text is private, if that holds the diff of a private file."""
        quoted = patches.quoted_files(text)
        if not quoted:
            return None
        is_message = path.name in commit_messages.NAMES
        if not self._quotes_private(path, quoted, is_message):
            return None
        reason = "it shows the diff of a file that is, or may be, private"
        return f"{reason}; commit without `--verbose`" if is_message else reason

    def _quotes_private(self, path: Path, quoted: list[str], is_message: bool) -> bool:
        bare = [name.partition("/")[2] for name in quoted if "/" in name]  # git's config sets a prefix, or none
        if any(is_secret(Path(name)) for name in quoted):
            return True
        repository = commit_messages.repository_of(path if path.is_absolute() else None, self.roots)
        top = repository[0] if repository else self.root_of(path) or next(iter(self.roots), None)
        if not top or (is_message and not repository):
            return is_message or any(self._by_name(Path(name)) for name in (*quoted, *bare))
        whole = [name for name in quoted if name[1:2] != "/" or os.path.lexists(top / name[0])]
        if repository and is_message:
            with contextlib.suppress(Unreadable):
                return bool(self.private_in(top, [*bare, *whole]))
            return True
        files = [Path(os.path.normpath(top / name)) for name in (*bare, *whole)]
        return bool(self.hidden(dict.fromkeys(files, False)))

    def private_in(self, repository: Path, names: Collection[str]) -> set[str]:
        """Of names as git gives them. A file that an ignore rule lists counts, even though it has been added."""
        paths = {name: repository / name for name in names}
        outside = {name for name, path in paths.items() if ".." in path.parts or repository not in path.parents}
        inside = [path for name, path in paths.items() if name not in outside]
        hidden = self.hidden(dict.fromkeys(inside, False)) | git.ignored(repository, inside, even_if_tracked=True)
        return outside | {name for name, path in paths.items() if is_secret(path) or path in hidden}

    def rules_stamp(self, folder: Path) -> tuple[object, ...]:
        """Of all that decides about the files in the folder."""
        stamps: list[object] = []
        for each in (folder, *folder.parents):
            head = os.path.join(each, "")
            stamps += [os.path.lexists(head + ".git"), *(stamp(head + name) for name in IGNORE_FILES)]
            stamps += map(stamp, self._git_files.get(each, ()))
        return tuple(stamps)

    def learn_sources(self, folder: Path) -> None:
        """Find out where git keeps its rules, so that `rules_stamp` covers them."""
        for each in filter(git.is_repository, self._governing(folder)):
            known = self._git_files.get(each)
            if known is None or any(stamp(file) != then for file, then in known.items()):
                with contextlib.suppress(Unreadable):
                    sources = git.rule_sources(each)
                    self._excludes[each] = sources.excludes
                    self._git_files[each] = {file: stamp(file) for file in sources.all}

    def _excludes_of(self, repository: Path) -> list[Path]:
        if repository not in self._excludes:
            self.learn_sources(repository)
        return self._excludes.get(repository, [])

    def hidden(self, paths: dict[Path, bool]) -> dict[Path, str]:
        """Of paths, each with whether it is a folder, those that rules or settings hide, with the reason."""
        copied = {
            path: [path.with_name(name) for name in originals(path.name)]
            for path, is_folder in paths.items()
            if not is_folder
        }
        found = self._ruled_out({name: False for names in copied.values() for name in names} | paths)
        for path, names in copied.items():
            # A rule for a bare name is often one for a program that is built, as `tool` is beside `tool.1`.
            original = next((name for name in names if name in found and "." in name.name), None)
            if original and path not in found:
                found[path] = f"it seems to be a copy of {original.name}, and {found[original]}"
        return {path: reason for path, reason in found.items() if path in paths}

    def _ruled_out(self, paths: dict[Path, bool]) -> dict[Path, str]:
        found = IgnoreRules(self._files, self._governing).hidden(paths)
        files = [path for path, is_folder in paths.items() if not is_folder and path not in found]
        found |= {path: _DISABLED for path in files if self._disabled.covers(path, self.roots)}
        governing = {folder: self._governing(folder) for folder in {path.parent for path in files}}
        tops = {path: (governing[path.parent] or [path])[-1] for path in files if path not in found}
        return found | OwnRules(self._files, self.roots, self._excludes_of).hidden(tops)

    def _governing(self, folder: Path) -> list[Path]:
        """The folder and those above it whose git rules count: up to the repository that holds the workspace."""
        home = Path(os.path.expanduser("~"))  # a repository of dotfiles there often ignores everything
        folders = [folder, *folder.parents]
        top = next((each for each in reversed(folders) if each in self.roots), folder)
        top = next((each for each in (top, *top.parents) if each != home and os.path.lexists(each / ".git")), top)
        return [each for each in folders[: folders.index(top) + 1] if each != home]
