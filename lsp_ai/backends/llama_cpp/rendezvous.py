"""Where the editors of one user find the process of a model that they share."""

import contextlib
import hashlib
import json
import os
import socket
import stat
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsp_ai.base.files import stamp, user_folder

PROTOCOL = 1  # of the messages between a server and a model process
_LOADED_WITH = ("file_path", "repository", "name", "n_ctx", "n_gpu_layers", "n_threads")
_HUB_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT")


def private_folder() -> Path:
    """Raises OSError unless only this user can enter it."""
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets on Windows")
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    is_usable = os.path.isabs(runtime) and os.access(runtime, os.W_OK)  # after `su`, it is the other user's
    folder = Path(runtime, "lsp-ai") if is_usable else Path(tempfile.gettempdir(), f"lsp-ai-{os.getuid()}")
    with contextlib.suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder that only you can enter")
    return folder


def address(order: Mapping[str, Any]) -> Path:
    """The same for all who would start the same process. So after an upgrade, old and new editors do not meet."""
    settings = order["settings"]
    code = [PROTOCOL, sys.prefix, *map(stamp, sorted(Path(__file__).parent.rglob("*.py"))), order["engine"]]
    path = settings["file_path"]
    source = stamp(path) if path else [user_folder("cache"), *map(os.getenv, _HUB_VARIABLES)]
    machine = [socket.gethostname(), os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]]  # or container
    facts = json.dumps([code, source, machine, [settings[key] for key in _LOADED_WITH]], default=str)
    return private_folder() / f"{hashlib.sha256(facts.encode()).hexdigest()[:16]}.sock"


def log_of(address: Path) -> Path:
    """The process's standard error."""
    return address.with_suffix(".log")


def http_socket_of(address: Path) -> Path:
    """Where the server that it has started listens."""
    return address.with_suffix(".http.sock")
