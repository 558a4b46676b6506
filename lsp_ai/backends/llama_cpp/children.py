"""Start our own modules as processes, and end processes together with all that they have started."""

import contextlib
import signal
import sys
from pathlib import Path

import psutil

from lsp_ai.text.strings import one_line

_IMPORT_ROOT = Path(__file__).parents[3]


def python_command(module: str, *arguments: str) -> list[str]:
    """Runs `main(*arguments)` of a module in `worker`.

    -P keeps the working directory, which is someone's repository, off the import path.
    """
    code = f"import sys; sys.path.append(sys.argv[1]); from {__package__}.worker.{module} import main; "
    return [sys.executable, "-P", "-c", code + "main(*sys.argv[2:])", str(_IMPORT_ROOT), *arguments]


def family(process: psutil.Process) -> list[psutil.Process]:
    """A package manager, or a virtual environment on Windows, puts a launcher in front of a program."""
    with contextlib.suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def exit_cause(status: int) -> str:
    if status < 0:
        return signal.strsignal(-status) or f"signal {-status}"
    return f"status {status}"


def last_line(text: str) -> str:
    return one_line(text.strip().rpartition("\n")[2], 200)
