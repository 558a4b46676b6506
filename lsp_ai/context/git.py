"""Ask git what it ignores, without letting a repository's own config run a program."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lsp_ai.base.files import find_program
from lsp_ai.text.strings import one_line

_TIMEOUT_S = 20
# Reading the index would start the file system monitor, and a partial clone would fetch a missing .gitignore.
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# Of an editor that git has started, the other variables would point at that repository.
_INHERITED = re.compile(r"(?!GIT_)|GIT_CONFIG")
_UNREADABLE = re.compile(
    r"^warning: (?:unable to access|ignoring excessively large pattern file:?) '?(.*?)(?:':|$)", re.M
)


class Unreadable(Exception):
    """Some of the rules cannot be read. The message completes "the file is not used because"."""


def is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git" / "HEAD")


def _run(repository: Path, *arguments: str, given: bytes = b"") -> tuple[list[str], str]:
    """The fields of its output, and its warnings."""
    if not (program := find_program("git")):
        raise Unreadable("git is not on the PATH, so what it ignores is unknown; install git")
    environment = {name: value for name, value in os.environ.items() if _INHERITED.match(name)} | _ENVIRONMENT
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(os.path.realpath(repository))
    command = [program, *_OPTIONS, "-C", str(repository), *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=environment, timeout=_TIMEOUT_S)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise Unreadable(f"git did not say what it ignores ({type(error).__name__}); try `git status` there") from None
    complaint = done.stderr.decode(errors="replace")
    if done.returncode not in (0, 1):
        cause = one_line(complaint.removeprefix("fatal: ").partition("\n")[0], 120)
        raise Unreadable(f"git cannot say what it ignores ({cause}); try `git status` there")
    return os.fsdecode(done.stdout).split("\0")[:-1] if "-z" in arguments else [os.fsdecode(done.stdout)], complaint


def ignored(repository: Path, paths: Sequence[Path]) -> dict[Path, str]:
    """Those of the paths that are not to be used, with the reason. None may lie in a repository further in."""
    names = {f"./{path.relative_to(repository).as_posix()}": path for path in paths}  # `:a` alone would be magic
    given = b"".join(os.fsencode(name) + b"\0" for name in names)
    fields, complaint = _run(repository, "check-ignore", "-z", "--stdin", given=given)
    reasons = {names[name]: "git ignores it" for name in fields}
    for file in map(Path, _UNREADABLE.findall(complaint)):
        folder = repository / file.parent if file.name == ".gitignore" and not file.is_absolute() else repository
        reason = f"git cannot read {file}, which may list it; make that a readable file"
        reasons |= {path: reason for path in paths if folder in path.parents}
    return reasons


def rule_files(repository: Path) -> list[Path]:
    """The files whose change may change what git ignores, apart from each folder's `.gitignore`."""
    asked = [word for name in ("info/exclude", "config", "HEAD") for word in ("--git-path", name)]
    (own,), _ = _run(repository, "rev-parse", *asked)
    settings, _ = _run(repository, "config", "-z", "--show-origin", "--list")
    excludes, _ = _run(repository, "config", "-z", "--path", "--get", "core.excludesFile")
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    usual: list[Path | str] = [
        config / "ignore",
        config / "config",
        os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"),
    ]
    origins = [origin.removeprefix("file:") for origin in settings[::2] if origin.startswith("file:")]
    return list(dict.fromkeys(repository / name for name in (*own.splitlines(), *origins, *excludes, *usual) if name))
