"""What the user's own ignore rules hide, with a project's rules left out, so that no `!` in a clone can undo them.

A project's rules are the lines that are committed. Without git, they are all the rules inside the workspace.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from lsp_ai import git
from lsp_ai.git import Unreadable
from lsp_ai.privacy.patterns import Patterns
from lsp_ai.privacy.rule_files import OWN_IGNORE_FILE, RuleFiles

_BY_GIT = "your own git rules ignore it"


class OwnRules:
    """For one batch of files."""

    def __init__(self, files: RuleFiles, roots: Sequence[Path], excludes_of: Callable[[Path], Sequence[Path]]) -> None:
        """`excludes_of` gives a repository's `info/exclude`, and the user's global file of rules."""
        self._files = files
        self._roots = roots
        self._excludes_of = excludes_of
        self._home = Path(os.path.expanduser("~"))
        self._rules: dict[tuple[Path, Path | None], Patterns | None] = {}
        self._repositories: dict[Path, Path | None] = {}
        self._verdicts: dict[tuple[Path, Path], str | None] = {}

    def hidden(self, tops: dict[Path, Path]) -> dict[Path, str]:
        """Of files, each with the highest folder whose git rules count, those that are hidden, with the reason."""
        reasons = {file: reason for file, top in tops.items() if (reason := self._judge(file, False, top))}
        by_repository = defaultdict(list)
        for file, reason in reasons.items():
            if reason == _BY_GIT and (repository := self._repository_of(file.parent)):
                by_repository[repository].append(file)
        for repository, files in by_repository.items():
            try:
                tracked = git.tracked(repository, files)
            except Unreadable:
                continue
            for file in tracked:  # as in git, no rule of its own applies to these
                del reasons[file]
        return reasons

    def _judge(self, path: Path, is_folder: bool, top: Path) -> str | None:
        if path.parent == path:
            return None
        if (path, top) not in self._verdicts:
            reason = self._judge(path.parent, True, top)
            if reason in (None, _BY_GIT):  # git's would not hold for a tracked file, so a firmer one is looked for
                try:
                    reason = self._by_own_name(path, is_folder, top) or reason
                except Unreadable as error:
                    reason = str(error)
            self._verdicts[path, top] = reason
        return self._verdicts[path, top]

    def _by_own_name(self, path: Path, is_folder: bool, top: Path) -> str | None:
        own = self._verdict(OWN_IGNORE_FILE, path, is_folder, path.parents)
        if own is None:
            return self._by_others(path, is_folder, top)
        return f"your own {OWN_IGNORE_FILE} matches it" if own else None

    def _by_others(self, path: Path, is_folder: bool, top: Path) -> str | None:
        if top not in path.parents:
            return None
        folders = path.parents[: path.parents.index(top) + 1]
        if self._verdict(".ignore", path, is_folder, folders):
            return "your own .ignore matches it"
        repository = self._repository_of(path.parent)
        if repository in folders:
            folders = folders[: folders.index(repository) + 1]
        verdict = self._verdict(".gitignore", path, is_folder, folders)
        for file in self._excludes_of(repository) if repository else ():
            if verdict is None and repository and (rules := self._excluded_by(file)):
                verdict = rules.verdict(path.relative_to(repository).as_posix(), is_folder)
        return _BY_GIT if verdict else None

    def _excluded_by(self, file: Path) -> Patterns | None:
        if (file, None) not in self._rules:
            self._rules[file, None] = self._files.as_git_reads(file) if file.is_file() else None
        return self._rules[file, None]

    def _verdict(self, name: str, path: Path, is_folder: bool, folders: Sequence[Path]) -> bool | None:
        for folder in folders:
            key = folder / name, self._repository_of(path.parent)
            if key not in self._rules:
                self._rules[key] = self._own_lines(*key) if os.path.lexists(folder / name) else None
            rules = self._rules[key]
            if rules and (verdict := rules.verdict(path.relative_to(folder).as_posix(), is_folder)) is not None:
                return verdict
        return None

    def _own_lines(self, file: Path, clone: Path | None) -> Patterns | None:
        """`clone` holds the path that is judged. Rules above it are not its own."""
        if repository := self._repository_of(file.parent):
            return self._files.uncommitted(file, repository)
        is_in_workspace = any(map(file.is_relative_to, self._roots))
        if is_in_workspace and not clone:
            return None
        return self._files.whole(file)

    def _repository_of(self, folder: Path) -> Path | None:
        """One of dotfiles, at the home folder, is the user's own."""
        if folder not in self._repositories:
            if folder != self._home and git.is_repository(folder):
                self._repositories[folder] = folder
            else:
                self._repositories[folder] = self._repository_of(folder.parent) if folder.parent != folder else None
        return self._repositories[folder]
