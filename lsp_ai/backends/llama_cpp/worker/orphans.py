"""Have the system end a server when the model process ends, even if that is killed outright.

macOS has no such means. There the model process ends its children as it exits, and so does whoever kills it.
"""

import ctypes
import signal
import sys
from collections.abc import Callable

_SET_PARENT_DEATH_SIGNAL = 1
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("user_time_limits", ctypes.c_int64 * 2),
        ("limit_flags", ctypes.c_uint32),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_process_limit", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


def tie_children() -> Callable[[], object] | None:
    """Call it before starting a child. Returns the child's `preexec_fn`."""
    before_exec = None
    if sys.platform == "win32":
        # Children inherit the job, and its only handle closes with this process.
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = _JobLimits(limit_flags=_KILL_ON_JOB_CLOSE)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
    elif sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl  # looked up here, since the loader's lock may be held across the fork

        def before_exec() -> object:
            return prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)

    return before_exec
