"""How many threads the model may use: those of the cores that are fast, allowed to us, and free just now.

llama.cpp's threads meet hundreds of times a token. One that has lost its core to a compiler stops them all for a
time slice, so one thread too many is far worse than one too few.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

WINDOW_S = 0.2  # the system counts CPU time in hundredths of a second
_MOST_THREADS = 8  # decoding is bound by memory speed, and the editor needs a core too
_WORTH_A_THREAD = 0.6  # of a core; the editor and the server take some of the rest
_TRUSTED_S = 2.0  # on a full machine, then we step back to see whether our cores are really free
_FAST_SHARE = 0.7  # of the fastest core's capacity; efficiency cores have about half


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def allowed_cpus() -> frozenset[int]:
    process = psutil.Process()
    return frozenset(process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(os.cpu_count() or 1))


def _listed(text: str) -> set[int]:
    """The kernel's `0-3,8`."""
    spans = (part.partition("-") for part in text.split(",") if part)
    return {cpu for first, _, last in spans for cpu in range(int(first), int(last or first) + 1)}


def linux_cores(cpus: frozenset[int], root: Path = Path("/")) -> int:
    """The physical cores among these CPUs, without the efficiency cores if there are others."""
    folders = {cpu: root / f"sys/devices/system/cpu/cpu{cpu}" for cpu in cpus}
    capacities = {cpu: int(_read(folder / "cpu_capacity") or 1) for cpu, folder in folders.items()}
    fast = {cpu for cpu in cpus if capacities[cpu] >= _FAST_SHARE * max(capacities.values())}
    fast = (fast - _listed(_read(root / "sys/devices/cpu_atom/cpus"))) or fast  # Intel's do not always have a capacity
    return len({_read(folders[cpu] / "topology/thread_siblings_list") or cpu for cpu in fast})


def cores_by_count(physical: int, logical: int) -> int:
    """Where only some cores have two threads, those are the fast ones."""
    return logical - physical if physical < logical < 2 * physical else physical


@cache
def _fast_cores(cpus: frozenset[int]) -> int:
    if sys.platform == "linux":
        return linux_cores(cpus)
    if sys.platform == "darwin":
        with contextlib.suppress(OSError, ValueError, subprocess.CalledProcessError):
            return int(subprocess.check_output(["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]))
    return min(len(cpus), cores_by_count(psutil.cpu_count(logical=False) or 1, psutil.cpu_count() or 1))


class Quota(NamedTuple):
    """A container's limit, which everything in it shares."""

    cores: float
    used_s: float


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """Our group and all above it. In a container, only the top one may be there. Version 2 names no controller."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def quota(root: Path = Path("/")) -> Quota | None:
    found = []
    for folder in _cgroups(root, ""):
        limit, _, period = _read(folder / "cpu.max").partition(" ")
        if limit.isdigit():
            counts = dict(line.split() for line in _read(folder / "cpu.stat").splitlines())
            found.append(Quota(int(limit) / int(period), int(counts.get("usage_usec", 0)) / 1e6))
    for folder in _cgroups(root, "cpu"):
        limit = _read(folder / "cpu.cfs_quota_us")
        if limit.isdigit():
            used_ns = int(_read(folder / "cpuacct.usage") or 0)
            found.append(Quota(int(limit) / int(_read(folder / "cpu.cfs_period_us")), used_ns / 1e9))
    return min(found, default=None)


def _whole(cores: float) -> int:
    return int(cores + 1 - _WORTH_A_THREAD)


def most_threads() -> int:
    return _most_threads(allowed_cpus(), quota())


def _most_threads(cpus: frozenset[int], limit: Quota | None) -> int:
    threads = min(_MOST_THREADS, max(_fast_cores(cpus), min(2, len(cpus))))
    return max(1, min(threads, _whole(limit.cores))) if limit else threads


class Sample(NamedTuple):
    """Running totals."""

    at_s: float
    ours_s: float
    cpus: dict[int, tuple[float, float]]  # the idle seconds and all seconds of each one that we may use
    quota: Quota | None

    @classmethod
    def of(cls, process: psutil.Process) -> "Sample":
        cpus = {}
        allowed = allowed_cpus()
        for cpu, times in enumerate(psutil.cpu_times(percpu=True)):
            if cpu in allowed:
                idle_s = sum(getattr(times, kind, 0.0) for kind in ("idle", "iowait", "steal"))
                cpus[cpu] = idle_s, idle_s + times.user + times.system + getattr(times, "nice", 0.0)
        return cls(time.monotonic(), sum(process.cpu_times()[:2]), cpus, quota())


class Load(NamedTuple):
    """In cores."""

    idle: float
    ours: float
    others: float

    @classmethod
    def between(cls, old: Sample, new: Sample) -> "Load":
        seconds = new.at_s - old.at_s
        idle = 0.0
        for cpu, (idle_s, all_s) in new.cpus.items():
            idle_before_s, all_before_s = old.cpus.get(cpu, (idle_s, all_s))
            idle += (idle_s - idle_before_s) / (all_s - all_before_s) if all_s > all_before_s else 1.0
        ours = (new.ours_s - old.ours_s) / seconds
        others = len(new.cpus) - idle - ours
        if new.quota and old.quota:
            used = (new.quota.used_s - old.quota.used_s) / seconds
            left = max(0.0, new.quota.cores - used)
            if left < idle:
                idle = left
                others = used - ours
        return cls(idle, ours, others)

    @property
    def is_contested(self) -> bool:
        """Other programs may be waiting for the cores that we use. The scheduler gives us a share regardless."""
        return self.idle < 1 - _WORTH_A_THREAD and self.others >= _WORTH_A_THREAD


class Cores:
    """Looks at the load when asked, so it costs nothing at rest."""

    def __init__(self, most: int | None, process: psutil.Process | None = None) -> None:
        """`process` is the one that runs the model, if it is not this one."""
        self._most = most
        self._process = process or psutil.Process()
        self._sample = Sample.of(self._process)
        self._free = float(len(allowed_cpus()))
        self._threads = most or most_threads()
        self._spare = True
        self._contested_s = 0.0

    def _update(self) -> None:
        if time.monotonic() - self._sample.at_s < WINDOW_S:
            return
        with contextlib.suppress(psutil.Error):  # the model's process has died, which the next request finds out
            old = self._sample
            self._sample = Sample.of(self._process)
            if self._sample.cpus:  # a sandbox may hide them
                self._follow(Load.between(old, self._sample), self._sample.at_s - old.at_s)
            cpus = frozenset(self._sample.cpus) or allowed_cpus()
            limit = self._sample.quota
            self._threads = max(1, min(self._most or _most_threads(cpus, limit), _whole(self._free)))
            self._spare = self._free >= _WORTH_A_THREAD * min(1.0, limit.cores if limit else 1.0)

    def _follow(self, load: Load, seconds: float) -> None:
        """Free is what stood idle, and what we used. Our use may have been at another's cost, so it never adds."""
        self._contested_s = self._contested_s + seconds if load.is_contested else 0.0
        ours = min(self._free, load.ours) if self._contested_s < _TRUSTED_S else 0
        self._free = load.idle + ours

    def threads(self) -> int:
        self._update()
        return self._threads

    def has_spare(self) -> bool:
        """Whether idle work would take nothing from other programs."""
        self._update()
        return self._spare
