"""What this CPU can do, where llama.cpp would otherwise crash on it."""

import ctypes
import sys
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")
_PF_AVX2_INSTRUCTIONS_AVAILABLE = 40


def _linux_flags() -> list[str]:
    """Empty on other systems, and on CPUs other than x86."""
    try:
        lines = _CPU_INFO.read_text(encoding="ascii", errors="replace").splitlines()
    except OSError:
        return []
    return next((line.split() for line in lines if line.startswith("flags")), [])


def lacks_avx2() -> bool:
    """False on Linux for Arm, and on a Mac: all that run macOS 13 on Intel have it."""
    if sys.platform == "win32":
        return not ctypes.windll.kernel32.IsProcessorFeaturePresent(_PF_AVX2_INSTRUCTIONS_AVAILABLE)
    flags = _linux_flags()
    return bool(flags) and "avx2" not in flags


def may_repack() -> bool:
    """Not on a CPU with AMX, for which llama.cpp would repack the weights and then crash on the first prompt.

    That is so where GCC 12 built it, whose `_tile_loadconfig` lets the optimiser drop most of the tiles' layout.
    """
    return "amx_int8" not in _linux_flags()
