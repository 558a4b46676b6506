"""Stand in for a build: processes that spin while something else is measured."""

import subprocess
import sys
import time
from collections.abc import Callable

import psutil


def beside_spinners(count: int, measure: Callable[[], dict[str, float]]) -> dict[str, float]:
    """Adds how much of a core each spinner still got."""
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        began = time.monotonic()
        figures = measure()
        used_s = sum(sum(psutil.Process(spinner.pid).cpu_times()[:2]) for spinner in spinners)
        figures["cpu_s"] = round(figures["cpu_s"] - used_s, 1)
        return figures | {"spinner_cpu_percent": round(100 * used_s / count / (time.monotonic() - began), 1)}
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
