"""What can run a GGUF on this machine, and which of those is best."""

import importlib.util
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lsp_ai.backends.llama_cpp.children import exit_cause, last_line, python_command
from lsp_ai.base.errors import BackendError
from lsp_ai.base.files import find_program

COMPILED = "llama-cpp-python"
WHEEL = "xllamacpp"
WHEEL_SERVER = "xllamacpp-server"
LLAMA_SERVER = "llama-server"

ALL_LAYERS = 1000
LIST_DEVICES = "--list-devices"

_PROBE_S = 60  # Metal compiles its shaders the first time
_DEVICE = re.compile(r"^ +(?!BLAS|CPU)\w+: (.+) \(\d+ MiB", re.MULTILINE)
# The list does not say which devices are integrated, so only well-known others count as dedicated.
_DEDICATED = re.compile(r"NVIDIA|Tesla|Quadro|Radeon\S* (?:RX|PRO|AI)\b(?! Vega)|Instinct|Arc\S* [AB]\d{3}\b|Apple M\d")


class Gpu(NamedTuple):
    present: bool = False
    dedicated: bool = False


@dataclass(frozen=True)
class LocalEngine:
    name: str
    executable: str | None = None  # of a llama-server

    @property
    def is_server(self) -> bool:
        return self.name in (WHEEL_SERVER, LLAMA_SERVER)

    @property
    def folder(self) -> Path | None:
        """To run it in. A llama-server loads libraries from its working directory too."""
        return Path(self.executable).parent if self.executable else None

    def problem(self) -> str | None:
        """Why it cannot run here. A library is tried in a child, as one built for another CPU may crash on loading."""
        if self.name == LLAMA_SERVER:
            return None if self.executable else "there is no `llama-server` on the PATH"
        try:
            run = self._ask()
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{self.name} could not be tried ({type(error).__name__})"
        if run.returncode == 0:
            return None
        return last_line(run.stdout) or f"{self.name} crashed on loading ({exit_cause(run.returncode)})"

    def gpu(self) -> Gpu:
        try:
            listed = self._ask(LIST_DEVICES).stdout
        except (OSError, subprocess.TimeoutExpired):  # starting it will say why
            return Gpu()
        if self.executable:
            return listed_gpu(listed)
        return Gpu(present="present" in listed, dedicated="dedicated" in listed)

    def _ask(self, *flags: str) -> subprocess.CompletedProcess[str]:
        command = [self.executable] if self.executable else python_command("probe", self.name)
        return subprocess.run(
            [*command, *flags],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PROBE_S,
        )


class Choice(NamedTuple):
    engine: LocalEngine
    notice: str | None = None  # why it is not a better one


def listed_gpu(devices: str) -> Gpu:
    """From the output of `llama-server --list-devices`."""
    names = _DEVICE.findall(devices)
    return Gpu(bool(names), any(map(_DEDICATED.search, names)))


def gpu_layers(setting: int | None) -> int:
    """On an Intel Mac, Metal gives nonsense or GPU errors, so it is used only if the user asks."""
    if setting is not None:
        return setting
    return 0 if is_intel_mac() else ALL_LAYERS


def is_intel_mac() -> bool:
    return sys.platform == "darwin" and platform.machine() != "arm64"


def _libraries() -> Iterator[LocalEngine]:
    """Best first. Whoever installed the compiled one built it for this machine."""
    if importlib.util.find_spec("llama_cpp"):
        yield LocalEngine(COMPILED)
    yield LocalEngine(WHEEL_SERVER if sys.platform == "win32" else WHEEL)  # Windows' wheel exports no C functions


def choose(wanted: str | None, layers: int) -> Choice:
    """It blocks while the libraries are tried. Raises BackendError if nothing can run a model."""
    server = LocalEngine(LLAMA_SERVER, find_program("llama-server"))
    if wanted:
        engine = server if wanted == LLAMA_SERVER else LocalEngine(wanted)
        if problem := engine.problem():
            raise BackendError(f"{problem}; or remove `engine` from the settings")
        return Choice(engine)

    problems = []
    for library in _libraries():
        if problem := library.problem():
            problems.append(problem)
            continue
        engine = server if _only_server_has_gpu(server, library, layers) else library
        return Choice(engine, f"using {engine.name}, since {problems[0]}" if problems else None)

    if server.executable:
        return Choice(server, f"using the `llama-server` on the PATH, since {problems[0]}")
    raise BackendError(f"nothing here can run a model: {problems[0]}; or put llama.cpp's `llama-server` on the PATH")


def _only_server_has_gpu(server: LocalEngine, library: LocalEngine, layers: int) -> bool:
    """The wheel comes with every install, and must not displace a llama-server that was built for a graphics card."""
    if not server.executable or layers == 0 or library.name == COMPILED:
        return False
    return server.gpu().dedicated and not library.gpu().present
