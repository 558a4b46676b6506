"""What can run a GGUF on this machine: llama-cpp-python if it is installed, or else a llama-server."""

import importlib.util
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from lsp_ai.base.files import find_program

NO_ENGINE = "nothing here can run a model; put llama.cpp's `llama-server` on the PATH, or install our `local` extra"

_PROBE_S = 30
_CPU_INFO = Path("/proc/cpuinfo")
_DEVICE = re.compile(r"^ +(?!BLAS|CPU)\w+: (.+) \(\d+ MiB", re.MULTILINE)
# The list does not say which devices are integrated, so only well-known others count as dedicated.
_DEDICATED = re.compile(r"NVIDIA|Tesla|Quadro|Radeon\S* (?:RX|PRO|AI)\b(?! Vega)|Instinct|Arc\S* [AB]\d{3}\b|Apple M\d")


class Gpu(NamedTuple):
    present: bool = False
    dedicated: bool = False


def has_library() -> bool:
    return bool(importlib.util.find_spec("llama_cpp"))


def may_repack() -> bool:
    """Not on a CPU with AMX, for which llama.cpp would repack the weights and then crash on the first prompt.

    That is so where GCC 12 built it, whose `_tile_loadconfig` lets the optimiser drop most of the tiles' layout.
    """
    try:
        return b"amx_int8" not in _CPU_INFO.read_bytes()
    except OSError:
        return True


def find_server() -> str | None:
    return find_program("llama-server")


def server_folder(executable: str) -> Path:
    """To run it in. It loads libraries from its working directory too."""
    return Path(executable).parent


def listed_gpu(devices: str) -> Gpu:
    """From the output of `llama-server --list-devices`."""
    names = _DEVICE.findall(devices)
    return Gpu(bool(names), any(map(_DEDICATED.search, names)))


def server_gpu(executable: str) -> Gpu:
    try:
        listed = subprocess.run(
            [executable, "--list-devices"],
            cwd=server_folder(executable),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_S,
        )
    except (OSError, subprocess.TimeoutExpired):  # starting it will say why
        return Gpu()
    return listed_gpu(listed.stdout.decode(errors="replace"))
