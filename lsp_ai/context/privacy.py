"""Which files may never enter a prompt, the index or the predictor."""

import contextlib
import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import unquote

from lsp_ai.base import limits
from lsp_ai.base.files import Stamp, decode, stamp
from lsp_ai.context import commit_messages, git
from lsp_ai.context.git import Unreadable
from lsp_ai.context.patterns import Patterns

TALK_FOLDER = "lsp-ai-talk-"  # how the name of one starts
OWN_IGNORE_FILE = ".lspaiignore"
IGNORE_FILES = (".gitignore", ".ignore", OWN_IGNORE_FILE)

_UNSAVED = "untitled:"
_SECRET_PATTERNS = """
    .env .env.* .env-* .env_* *.env .envrc .flaskenv .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk
    *.gpg *.kdbx *.ovpn *.keytab id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc _netrc .npmrc .pypirc .pgpass .my.cnf
    .s3cfg .boto .htpasswd .git-credentials .vault-token .dockercfg *.tfvars *.tfvars.json *.tfstate *.tfstate.*
    kubeconfig *.kubeconfig service?account*.json client_secret*.json auth.json .*_history *.secret *.secrets
"""
# secrets.yaml holds secrets; secrets.py is code about them.
_SECRET_DATA = (
    r"(?:.*[._-])?(?:secrets?|credentials?|passwords?)"
    r"(?:(?:[._-].*)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties|enc))?\Z"
)
_SECRET_NAME = re.compile("|".join([*map(fnmatch.translate, _SECRET_PATTERNS.split()), _SECRET_DATA]), re.IGNORECASE)
_SECRET_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".azure", ".password-store", ".secrets"})
_SECRET_PLACES = ("/.docker/config.json", "/gh/hosts.yml", "/.git/config", "/lsp-ai/config.toml", "/lsp-ai/config.json")


def is_secret(path: Path) -> bool:
    return bool(
        _SECRET_NAME.match(path.name)
        or _SECRET_FOLDERS.intersection(path.parts)
        or path.as_posix().endswith(_SECRET_PLACES)
    )


def _is_utf_8(file: Path) -> bool:
    """Git reads nothing else, and PowerShell writes UTF-16."""
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return b"\0" not in stream.read(4)
    return True


class Privacy:
    """Used from several threads. All but `root_of` and `rules_stamp` may wait for git."""

    def __init__(self, roots: list[Path]) -> None:
        self.roots = roots
        self._patterns: dict[Path, tuple[Stamp, Patterns]] = {}
        self._git_files: dict[Path, dict[Path, Stamp]] = {}  # by repository

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if path.is_relative_to(root)), None)

    def leads_outside(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return bool(self.root_of(path)) and not any(real.is_relative_to(os.path.realpath(root)) for root in self.roots)

    def reason(self, path: Path) -> str | None:
        """Why the file is private, under its own name or that of the file it links to."""
        if str(path).startswith(_UNSAVED):  # by the name or path that it is to be saved under
            path = Path(unquote(str(path).removeprefix(_UNSAVED)).replace("\0", ""))
        if path.parent.name.startswith(TALK_FOLDER):
            return "only the chat model reads it"
        on_disk = path.is_absolute()  # else it is a URI of another scheme, and only its name can tell
        names = dict.fromkeys((path, Path(os.path.realpath(path)) if on_disk else path), False)
        if any(map(is_secret, names)):
            return "it usually holds secrets"
        reason = next(iter(self.hidden(names).values()), None) if on_disk else None
        return reason or (self._for_its_diff(path) if on_disk and path.name in commit_messages.NAMES else None)

    def _for_its_diff(self, message: Path) -> str | None:
        if (quoted := commit_messages.quoted_files(message)) == []:
            return None
        if quoted and (repository := commit_messages.repository_of(message, self.roots)):
            top = repository[0]
            # Git's config sets the prefix before each name, or takes it away.
            bare = [name.partition("/")[2] for name in quoted if "/" in name]
            whole = [name for name in quoted if name[1:2] != "/" or os.path.lexists(top / name[0])]
            with contextlib.suppress(Unreadable):
                if not self.private_in(top, [*bare, *whole]):
                    return None
        return "it shows the diff of a file that is, or may be, private; commit without `--verbose`"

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
                    self._git_files[each] = {file: stamp(file) for file in git.rule_files(each)}

    def hidden(self, paths: dict[Path, bool]) -> dict[Path, str]:
        """Of paths, each with whether it is a folder, those that ignore rules hide, with the reason."""
        return _Inquiry(self).hidden(paths)

    def _governing(self, folder: Path) -> list[Path]:
        """The folder and those above it whose git rules count: up to the repository that holds the workspace."""
        home = Path(os.path.expanduser("~"))  # a repository of dotfiles there often ignores everything
        folders = [folder, *folder.parents]
        top = next((each for each in reversed(folders) if each in self.roots), folder)
        top = next((each for each in (top, *top.parents) if each != home and os.path.lexists(each / ".git")), top)
        return [each for each in folders[: folders.index(top) + 1] if each != home]

    def _read(self, file: Path) -> Patterns | None:
        if not os.path.lexists(file):
            return None
        now, known = stamp(file), self._patterns.get(file)
        if not (known and known[0] == now):
            text = None
            if now and now[0] <= limits.SETTINGS_BYTES and file.is_file():
                with contextlib.suppress(OSError):
                    text = decode(file.read_bytes())
            if text is None:
                raise Unreadable(f"{file} may list it, and cannot be read; make that a text file that you can read")
            known = self._patterns[file] = now, Patterns(re.split(r"\r\n?|\n", text))
        return known[1]


class _Inquiry:
    """One batch of paths. Each name on the way to a path is judged by the repository that holds its folder."""

    def __init__(self, privacy: Privacy) -> None:
        self._privacy = privacy
        self._rules: dict[tuple[Path, str], Patterns | None] = {}
        self._by_git: dict[Path, str] = {}
        self._verdicts: dict[tuple[Path, Path], tuple[str | None, bool]] = {}

    def hidden(self, paths: dict[Path, bool]) -> dict[Path, str]:
        governing = {folder: self._privacy._governing(folder) for folder in {path.parent for path in paths}}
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
        if (known := self._verdicts.get((path, top))) is None:
            reason, is_back = self._judge(path.parent, True, top, repositories)
            try:
                if not reason and (own := self._verdict(OWN_IGNORE_FILE, path, is_folder, path.parents)) is not None:
                    reason, is_back = f"{OWN_IGNORE_FILE} matches it" if own else None, True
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
            if (key := (folder, f"{name} {only_if_git_cannot}")) not in self._rules:
                is_skipped = only_if_git_cannot and (not (folder / name).is_file() or _is_utf_8(folder / name))
                self._rules[key] = None if is_skipped else self._privacy._read(folder / name)
            rules = self._rules[key]
            if rules and (verdict := rules.verdict(path.relative_to(folder).as_posix(), is_folder)) is not None:
                return verdict
        return None
