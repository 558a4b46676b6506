"""Ask git what it ignores and what it holds, without letting a repository's own config run a program."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lsp_ai.base.files import find_program
from lsp_ai.text.strings import one_line

_TIMEOUT_S = 20
_MOST_ARGUMENTS = 50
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


class Change(NamedTuple):
    """Of one staged file. A side has no blob where the file is missing, or is a submodule."""

    status: str
    old_name: str
    new_name: str
    old_blob: str | None
    new_blob: str | None


def is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git" / "HEAD")


def _call(repository: Path, arguments: Sequence[str], given: bytes, index: Path | None = None) -> tuple[bytes, str]:
    """Its output, and its warnings."""
    program = find_program("git")
    if not program:
        raise Unreadable("git is not on the PATH, so what it ignores is unknown; install git")
    environment = {name: value for name, value in os.environ.items() if _INHERITED.match(name)} | _ENVIRONMENT
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(os.path.realpath(repository))
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
    command = [program, *_OPTIONS, "-C", str(repository), *arguments]

    try:
        done = subprocess.run(command, input=given, capture_output=True, env=environment, timeout=_TIMEOUT_S)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise Unreadable(f"git did not say what it ignores ({type(error).__name__}); try `git status` there") from None
    complaint = done.stderr.decode(errors="replace")
    if done.returncode not in (0, 1):
        cause = one_line(complaint.removeprefix("fatal: ").partition("\n")[0], 120)
        raise Unreadable(f"git cannot say what it ignores ({cause}); try `git status` there")
    return done.stdout, complaint


def _run(repository: Path, *arguments: str, given: bytes = b"", index: Path | None = None) -> tuple[list[str], str]:
    """The fields of its output, and its warnings."""
    output, complaint = _call(repository, arguments, given, index)
    text = os.fsdecode(output)
    fields = text.split("\0")[:-1] if "-z" in arguments else [text]
    return fields, complaint


def ignored(repository: Path, paths: Sequence[Path], *, even_if_tracked: bool = False) -> dict[Path, str]:
    """Those of the paths that are not to be used, with the reason. None may lie in a repository further in."""
    names = {f"./{path.relative_to(repository).as_posix()}": path for path in paths}  # `:a` alone would be magic
    given = b"".join(os.fsencode(name) + b"\0" for name in names)
    options = ["-z", "--stdin", *["--no-index"] * even_if_tracked]
    fields, complaint = _run(repository, "check-ignore", *options, given=given)
    reasons = {names[name]: "git ignores it" for name in fields}
    for file in map(Path, _UNREADABLE.findall(complaint)):
        folder = repository / file.parent if file.name == ".gitignore" and not file.is_absolute() else repository
        reason = f"git cannot read {file}, which may list it; make that a readable file"
        reasons |= {path: reason for path in paths if folder in path.parents}
    return reasons


class RuleSources(NamedTuple):
    """Apart from each folder's `.gitignore`."""

    excludes: list[Path]  # the user's own rules: the repository's `info/exclude`, and the global file
    all: list[Path]  # whose change may change what git ignores


def rule_sources(repository: Path) -> RuleSources:
    asked = [word for name in ("info/exclude", "config", "HEAD") for word in ("--git-path", name)]
    (own,), _ = _run(repository, "rev-parse", *asked)
    settings, _ = _run(repository, "config", "-z", "--show-origin", "--list")
    configured, _ = _run(repository, "config", "-z", "--path", "--get", "core.excludesFile")
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    usual: list[Path | str] = [
        config / "ignore",
        config / "config",
        os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"),
    ]
    origins = [origin.removeprefix("file:") for origin in settings[::2] if origin.startswith("file:")]
    names = (*own.splitlines(), *origins, *configured, *usual)
    excludes = [own.splitlines()[0], *(configured or usual[:1])]
    return RuleSources(
        [repository / name for name in excludes if name],
        list(dict.fromkeys(repository / name for name in names if name)),
    )


def own_folder(repository: Path) -> Path:
    """Its `.git` folder, or the one that its `.git` file leads to."""
    return Path(_run(repository, "rev-parse", "--absolute-git-dir")[0][0].removesuffix("\n"))


def named_work_trees(folder: Path) -> list[str]:
    """As a submodule's git folder has in its config."""
    return _run(folder, "config", "-z", "--file", str(folder / "config"), "--get", "core.worktree")[0]


def staged(repository: Path, index: Path) -> list[Change]:
    """Only names and ids, for which no diff driver or filter runs."""
    options = ("--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-textconv", "--no-color", "-M", "-l200")
    fields = iter(_run(repository, "diff", "--cached", *options, index=index)[0])
    changes = []
    for header in fields:
        old_mode, new_mode, old, new, status = header.removeprefix(":").split()
        names = [next(fields) for _ in range(2 if status[0] in "RC" else 1)]
        old_blob, new_blob = (
            None if mode in ("000000", "160000") else blob for mode, blob in ((old_mode, old), (new_mode, new))
        )
        changes.append(Change(status[0], names[0], names[-1], old_blob, new_blob))
    return changes


def blobs(repository: Path, ids: Sequence[str], most_bytes: int) -> dict[str, bytes]:
    """As they are stored. Larger and missing ones are left out."""
    listing, _ = _call(repository, ["cat-file", "--batch-check"], "".join(f"{each}\n" for each in ids).encode())
    rows = [row for line in listing.decode().splitlines() if len(row := line.split()) == 3]
    sizes = {blob: int(size) for blob, _, size in rows if int(size) <= most_bytes}
    output, _ = _call(repository, ["cat-file", "--batch"], "".join(f"{each}\n" for each in sizes).encode())
    found = {}
    done = 0
    for blob, size in sizes.items():
        start = output.find(b"\n", done) + 1
        found[blob] = output[start : start + size]
        done = start + size + 1
    return found


def subjects(repository: Path, count: int) -> list[str]:
    """Newest first."""
    options = ("-z", "--no-show-signature", "--no-notes", "--no-merges", "--encoding=UTF-8", "--format=%s")
    return _run(repository, "log", *options, f"-{count}", "--ignore-missing", "HEAD", "--")[0]


def committed(repository: Path, file: Path) -> bytes:
    """As HEAD has it. Empty if that lacks it."""
    name = os.fsencode(file.relative_to(repository).as_posix())
    if b"\n" in name:  # git cannot be asked, so none of it counts as the user's
        return file.read_bytes()
    header, _, data = _call(repository, ["cat-file", "--batch"], b"HEAD:" + name + b"\n")[0].partition(b"\n")
    return b"" if header.endswith(b" missing") else data


def tracked(repository: Path, paths: Sequence[Path]) -> list[Path]:
    names = {path.relative_to(repository).as_posix(): path for path in paths}
    # A long list would not fit on a command line.
    asked = [f":(literal){name}" for name in names] if len(names) <= _MOST_ARGUMENTS else []
    listed, _ = _run(repository, "ls-files", "-z", "--", *asked)
    return [names[name] for name in set(listed) if name in names]
