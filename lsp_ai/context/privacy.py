"""Which files may never enter a prompt, the index or the predictor."""

import contextlib
import fnmatch
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from lsp_ai.base import limits
from lsp_ai.base.files import decode

OWN_IGNORE_FILE = ".lspaiignore"
IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore", OWN_IGNORE_FILE)  # a later one overrules an earlier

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

Rules = list[tuple[str, Path, GitIgnoreSpec]]  # the ignore file's name, the folder that it governs, its patterns


def is_secret(path: Path) -> bool:
    return bool(
        _SECRET_NAME.match(path.name)
        or _SECRET_FOLDERS.intersection(path.parts)
        or path.as_posix().endswith(_SECRET_PLACES)
    )


def patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Like git, passes over a line that is no pattern."""
    valid: list[Any] = []
    for line in lines:
        with contextlib.suppress(ValueError, re.error):
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(valid)


def ignored_by(rules: Rules, path: Path, is_folder: bool) -> str | None:
    """Looks at the path's own name only. The caller has checked the folders above it."""
    for own in (True, False):  # a deeper .gitignore cannot bring back what .lspaiignore hides
        for name, folder, spec in reversed(rules):
            if (name == OWN_IGNORE_FILE) == own:
                verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
                if verdict is not None:
                    return name if verdict else None
    return None


class Privacy:
    """Used from several threads; at worst two of them read the same ignore file."""

    def __init__(self, roots: list[Path]) -> None:
        self.roots = roots
        self.generation = 0  # rises when an ignore file is seen to have changed
        self._specs: dict[Path, tuple[tuple[int, int] | None, GitIgnoreSpec | None]] = {}

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if path.is_relative_to(root)), None)

    def reason(self, path: Path) -> str | None:
        """Why the file is private, under its own name or that of the file it links to."""
        on_disk = path.is_absolute()  # else it is a URI of another scheme, and only its name can tell
        for each in dict.fromkeys((path, Path(os.path.realpath(path)) if on_disk else path)):
            if is_secret(each):
                return "it usually holds secrets"
            if on_disk and (name := self.walk(each)[0]):
                return f"{name} matches it"
        return None

    def leads_outside(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return bool(self.root_of(path)) and not any(real.is_relative_to(os.path.realpath(root)) for root in self.roots)

    def walk(self, path: Path, is_folder: bool = False) -> tuple[str | None, Rules]:
        """The ignore file that hides the path or a folder above it, and the rules in force around it."""
        folders = [path, *path.parents] if is_folder else list(path.parents)
        # A repository of dotfiles in the home folder often ignores everything.
        home = Path(os.path.expanduser("~"))
        repository = next((each for each in folders if each != home and os.path.exists(each / ".git")), None)
        top = repository or self.root_of(path) or path.parent
        rules: Rules = []
        for folder, child in zip(reversed(path.parents), [*reversed(path.parents), path][1:], strict=True):
            rules += self.rules_in(folder, only_own=folder == home or not folder.is_relative_to(top))
            if name := ignored_by(rules, child, is_folder or child != path):
                return name, rules
        return None, rules

    def rules_in(self, folder: Path, only_own: bool = False) -> Rules:
        files = {name: folder / name for name in ([OWN_IGNORE_FILE] if only_own else IGNORE_FILES)}
        if not only_own and os.path.exists(folder / ".git"):
            config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
            files = {"git's global ignore file": config / "git" / "ignore"} | files
        return [(name, folder, spec) for name, file in files.items() if (spec := self._spec(file))]

    def _spec(self, file: Path) -> GitIgnoreSpec | None:
        try:
            stat = file.stat() if file.is_file() else None
            stamp = stat and (stat.st_mtime_ns, stat.st_size)
            known = self._specs.get(file)
            if known and known[0] == stamp:
                return known[1]
            spec = None
            if stamp:
                with file.open("rb") as stream:
                    spec = patterns((decode(stream.read(limits.SETTINGS_BYTES)) or "").splitlines())
        except (OSError, ValueError):
            return None
        self.generation += known is not None
        self._specs[file] = stamp, spec
        return spec
