"""Start llama-server from the model process, which stays beside it and takes it along when it exits."""

import contextlib
import ctypes
import http.client
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

from lsp_ai.backends.llama_cpp.engines import Gpu, may_repack, server_folder
from lsp_ai.backends.llama_cpp.worker.editors import Editor, Json
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

HOST = "127.0.0.1"
_SLOTS = 2  # so that a chat does not hold completions up
_PROMPT_CACHE_MIB = 256  # its default is 8 GiB
_POLL_S = 0.05
_SET_PARENT_DEATH_SIGNAL = 1


def _end_with_parent() -> None:
    """Also if the parent is killed outright."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _environment(key: str, offloads: bool) -> dict[str, str]:
    """Options that not every release has go here, since an unknown flag would stop it. So does the key, out of `ps`."""
    options = ("LLAMA_ARG_", "LLAMA_LOG_", "LLAMA_API_KEY")
    theirs = {name: value for name, value in os.environ.items() if not name.startswith(options)}
    return theirs | {
        **({"LLAMA_API_KEY": key} if key else {}),
        **({} if may_repack() else {"LLAMA_ARG_NO_REPACK": "1"}),
        "LLAMA_ARG_CACHE_RAM": str(_PROMPT_CACHE_MIB),
        "LLAMA_ARG_FLASH_ATTN": "auto" if offloads else "off",
        "LLAMA_ARG_ENDPOINT_SLOTS": "0",
        "LLAMA_ARG_UI": "0",
        "LLAMA_ARG_WEBUI": "0",
    }


class Server:
    def __init__(self, order: Mapping[str, Any], path: Path, gpu: Gpu, address: Path | None) -> None:
        """It listens on the Unix socket at `address`, where only the user can get, or else on a port, with a key."""
        self._address, self._found = address, Json()
        if address:
            address.unlink(missing_ok=True)
        settings, executable, self._path = order["settings"], order["executable"], path
        offloads = gpu.present and settings["n_gpu_layers"] != 0
        flags = {
            "--model": path,
            "--host": address or HOST,
            "--port": 0,  # a port that we chose could be taken by another program first, which would get the code
            "--parallel": _SLOTS,
            "--ctx-size": _SLOTS * (settings["n_ctx"] or (8192 if offloads else 4096)),
            "--threads": order["threads"],
            "--n-gpu-layers": settings["n_gpu_layers"] if offloads else 0,
        }
        try:
            self._process = subprocess.Popen(
                [executable, *(str(word) for flag in flags.items() for word in flag)],
                cwd=server_folder(executable),
                env=_environment("" if address else order["key"], offloads),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                preexec_fn=_end_with_parent if sys.platform == "linux" else None,
            )
        except OSError as error:
            raise BackendError(f"cannot run {executable}: {error.strerror}; install llama.cpp again") from None
        self.pid, self._error, self._last_line = self._process.pid, "", ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._process.stdout
        for data in self._process.stdout:
            self._last_line = data.decode(errors="replace").strip() or self._last_line
            if "error" in self._last_line or "failed" in self._last_line:
                self._error = self._error or self._last_line

    def family(self) -> list[psutil.Process]:
        """A package manager may put a launcher in front of it."""
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            return [process, *process.children(recursive=True)]
        return []

    def describe(self, order: Json) -> Json:
        return self._found

    def receive(self, editor: Editor, message: Json) -> None:
        """Requests go to the server itself. A call here only says that one is under way."""

    def wait_until_listening(self) -> None:
        """Which is when the model has loaded."""
        while self._process.poll() is None:
            for process in self.family():
                with contextlib.suppress(psutil.Error, OSError, http.client.HTTPException):
                    if place := self._healthy_place(process):
                        self._found = place | {"pid": process.pid}
                        return
            time.sleep(_POLL_S)
        self._reader.join(1)
        cause = one_line((self._error or self._last_line).rpartition("model: ")[2], 120) or self.wait()
        raise BackendError(f"llama-server cannot load {self._path} ({cause}); check the file, or update llama.cpp")

    def _healthy_place(self, process: psutil.Process) -> Json | None:
        for each in process.net_connections("unix" if self._address else "tcp4"):
            if self._address and each.laddr == str(self._address) and _is_healthy(socket.AF_UNIX, each.laddr):
                return {"url": f"http://{HOST}", "socket": each.laddr}
            if each.status == psutil.CONN_LISTEN and _is_healthy(socket.AF_INET, (HOST, each.laddr.port)):
                return {"url": f"http://{HOST}:{each.laddr.port}", "socket": None}
        return None

    def wait(self) -> str:
        """Until it ends. Returns how."""
        status = self._process.wait()
        return f"signal {-status}" if status < 0 else f"status {status}"

    def kill(self) -> None:
        for process in self.family() if self._process.returncode is None else ():
            with contextlib.suppress(psutil.Error):
                process.kill()
        if self._address:
            with contextlib.suppress(OSError):
                self._address.unlink()


def _is_healthy(family: int, address: str | tuple[str, int]) -> bool:
    with contextlib.closing(http.client.HTTPConnection(HOST)) as connection:
        connection.sock = socket.socket(family)
        connection.sock.settimeout(5)
        connection.sock.connect(address)
        connection.request("GET", "/health")
        return connection.getresponse().status == http.client.OK
