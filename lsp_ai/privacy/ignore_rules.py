"""What all ignore rules together hide: git's, `.ignore` and `.lspaiignore`."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from lsp_ai import git
from lsp_ai.git import Unreadable
from lsp_ai.privacy.patterns import Patterns
from lsp_ai.privacy.rule_files import OWN_IGNORE_FILE, RuleFiles, git_can_read


class IgnoreRules:
    """One batch of paths. Each name on the way to a path is judged by the repository that holds its folder."""

    def __init__(self, files: RuleFiles, governing: Callable[[Path], list[Path]]) -> None:
        """`governing` gives a folder and those above it whose git rules count."""
        self._files = files
        self._governing = governing
        self._rules: dict[tuple[Path, str], Patterns | None] = {}
        self._by_git: dict[Path, str] = {}
        self._verdicts: dict[tuple[Path, Path], tuple[str | None, bool]] = {}

    def hidden(self, paths: dict[Path, bool]) -> dict[Path, str]:
        governing = {folder: self._governing(folder) for folder in {path.parent for path in paths}}
        repositories = {each for folders in governing.values() for each in folders if git.is_repository(each)}
        # Git refuses to look past a link, and the file behind one is judged under its real name too.
        links = {each for folders in governing.values() for each in folders[:-1] if os.path.islink(each)}
        asked: dict[Path, dict[Path, None]] = defaultdict(dict)
        for path in paths:
            inner = path
            for folder in governing[path.parent]:
                if folder in repositories:
                    asked[folder][inner] = None
                if folder in repositories or folder in links:
                    inner = folder
        for repository, names in asked.items():
            try:
                self._by_git |= git.ignored(repository, list(names))
            except Unreadable as error:
                self._by_git |= dict.fromkeys(names, str(error))
        found = {}
        for path, is_folder in paths.items():
            folders = governing[path.parent]
            if reason := self._judge(path, is_folder, folders[-1] if folders else path, repositories)[0]:
                found[path] = reason
        return found

    def _judge(self, path: Path, is_folder: bool, top: Path, repositories: set[Path]) -> tuple[str | None, bool]:
        """The reason to hide it, and whether `.lspaiignore` has brought it or a folder above it back."""
        if path.parent == path:
            return None, False
        known = self._verdicts.get((path, top))
        if known is None:
            reason, is_back = self._judge(path.parent, True, top, repositories)
            try:
                if not reason and (own := self._verdict(OWN_IGNORE_FILE, path, is_folder, path.parents)) is not None:
                    reason = f"{OWN_IGNORE_FILE} matches it" if own else None
                    is_back = True
                elif not reason:
                    reason = self._by_others(path, is_folder, top, repositories, is_back)
            except Unreadable as error:
                reason = str(error)
            known = self._verdicts[path, top] = reason, is_back
        return known

    def _by_others(self, path: Path, is_folder: bool, top: Path, repositories: set[Path], is_back: bool) -> str | None:
        if top not in path.parents:
            return None
        folders = path.parents[: path.parents.index(top) + 1]
        if self._verdict(".ignore", path, is_folder, folders):
            return ".ignore matches it"
        # Git would say of all in a folder that has been brought back that it is ignored.
        if repositories.isdisjoint(folders) or is_back:
            hidden = self._verdict(".gitignore", path, is_folder, folders)
            hidden = self._verdict(".git/info/exclude", path, is_folder, folders) if hidden is None else hidden
        elif path in self._by_git:
            return self._by_git[path]
        else:
            hidden = self._verdict(".gitignore", path, is_folder, folders, only_if_git_cannot=True)
        return ".gitignore matches it" if hidden else None

    def _verdict(
        self, name: str, path: Path, is_folder: bool, folders: Iterable[Path], only_if_git_cannot: bool = False
    ) -> bool | None:
        for folder in folders:
            key = (folder, f"{name} {only_if_git_cannot}")
            if key not in self._rules:
                is_skipped = only_if_git_cannot and (not (folder / name).is_file() or git_can_read(folder / name))
                self._rules[key] = None if is_skipped else self._files.whole(folder / name)
            rules = self._rules[key]
            if rules and (verdict := rules.verdict(path.relative_to(folder).as_posix(), is_folder)) is not None:
                return verdict
        return None
