"""Start a server from the model process, which stays beside it and takes it along when it exits."""

import contextlib
import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from lsp_ai.backends.llama_cpp import children, cpu
from lsp_ai.backends.llama_cpp.engines import LocalEngine
from lsp_ai.backends.llama_cpp.worker.editors import Editor, Json
from lsp_ai.backends.llama_cpp.worker.load_errors import CannotLoad, is_error
from lsp_ai.backends.llama_cpp.worker.orphans import tie_children
from lsp_ai.backends.llama_cpp.worker.wheel_server import LISTENING
from lsp_ai.base.errors import BackendError

HOST = "127.0.0.1"
SLOTS = 2  # so that a chat does not hold completions up
_POLL_S = 0.05
_KEPT_ERRORS = 4


@dataclass(frozen=True)
class Options:
    model: str
    host: str  # or the path of a Unix socket, where only the user can get
    context_tokens: int  # of all slots together
    threads: int
    gpu_layers: int
    slots: int = SLOTS
    prompt_cache_mib: int = 256  # its default is 8 GiB

    @property
    def socket(self) -> str | None:
        return None if self.host == HOST else self.host


class _Endpoint(NamedTuple):
    pid: int
    url: str
    socket: str | None

    def is_healthy(self) -> bool:
        transport = httpx.HTTPTransport(uds=self.socket, verify=False)  # plain HTTP, so no certificates are loaded
        with contextlib.suppress(httpx.HTTPError), httpx.Client(transport=transport, trust_env=False) as client:
            return client.get(f"{self.url}/health").is_success
        return False


def _command(engine: LocalEngine, options: Options) -> list[str]:
    if not engine.executable:
        return children.python_command("wheel_server", json.dumps(asdict(options)))
    flags = {
        "--model": options.model,
        "--host": options.host,
        "--port": 0,  # a port that we chose could be taken by another program first, which would get the code
        "--parallel": options.slots,
        "--ctx-size": options.context_tokens,
        "--threads": options.threads,
        "--n-gpu-layers": options.gpu_layers,
    }
    return [engine.executable, *(str(word) for flag in flags.items() for word in flag)]


def _environment(options: Options, key: str) -> dict[str, str]:
    """Options that not every release has go here, since an unknown flag would stop it. So does the key, out of `ps`."""
    theirs = ("LLAMA_ARG_", "LLAMA_LOG_", "LLAMA_API_KEY")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    environment |= {
        "LLAMA_ARG_CACHE_RAM": str(options.prompt_cache_mib),
        "LLAMA_ARG_FLASH_ATTN": "auto" if options.gpu_layers else "off",
        "LLAMA_ARG_ENDPOINT_SLOTS": "1",  # by which we tell whether it has hung
        "LLAMA_ARG_UI": "0",
        "LLAMA_ARG_WEBUI": "0",
    }
    if not options.socket:
        environment["LLAMA_API_KEY"] = key
    if not options.gpu_layers:
        environment["LLAMA_ARG_DEVICE"] = "none"
    if not cpu.may_repack():
        environment["LLAMA_ARG_NO_REPACK"] = "1"
    return environment


class Server:
    def __init__(self, engine: LocalEngine, options: Options, key: str) -> None:
        """Returns once it has loaded the model."""
        self._options = options
        self._errors: list[str] = []
        self._last_line = ""
        self._announced: _Endpoint | None = None
        if options.socket:
            Path(options.socket).unlink(missing_ok=True)
        try:
            self._process = psutil.Popen(
                _command(engine, options),
                cwd=engine.folder,
                env=_environment(options, key),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                preexec_fn=tie_children(),
            )
        except OSError as error:
            raise BackendError(f"cannot run {engine.executable}: {error.strerror}; install llama.cpp again") from None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._endpoint = self._wait_until_healthy()

    def _read(self) -> None:
        for data in self._process.stdout:
            line = data.decode(errors="replace").strip()
            self._last_line = line or self._last_line
            if line.startswith(LISTENING):
                pid, _, url = line.removeprefix(LISTENING).partition(" ")
                self._announced = self._at(int(pid), url)
            elif is_error(line) and len(self._errors) < _KEPT_ERRORS:
                self._errors.append(line)

    def _at(self, pid: int, url: str) -> _Endpoint:
        socket = self._options.socket
        return _Endpoint(pid, f"http://{HOST}" if socket else url, socket)

    def _endpoints(self) -> Iterator[_Endpoint]:
        """The wheel's server says where it listens. The log of a llama-server differs from release to release."""
        if self._announced:
            yield self._announced
        socket = self._options.socket
        for process in children.family(self._process):
            with contextlib.suppress(psutil.Error, OSError):
                for connection in process.net_connections("unix" if socket else "tcp4"):
                    if socket and connection.laddr == socket:
                        yield self._at(process.pid, "")
                    elif not socket and connection.status == psutil.CONN_LISTEN:
                        yield self._at(process.pid, f"http://{HOST}:{connection.laddr.port}")

    def _wait_until_healthy(self) -> _Endpoint:
        while self._process.poll() is None:
            for endpoint in self._endpoints():
                if endpoint.is_healthy():
                    return endpoint
            time.sleep(_POLL_S)
        self._reader.join(1)
        ending = children.last_line(self._last_line) or self.wait()
        raise CannotLoad(Path(self._options.model), self._errors, ending)

    def describe(self, order: Json) -> Json:
        return self._endpoint._asdict()

    def receive(self, editor: Editor, message: Json) -> None:
        """Requests go to the server itself. A call here only says that one is under way."""

    def wait(self) -> str:
        """Until it ends. Returns how."""
        return children.exit_cause(self._process.wait())
