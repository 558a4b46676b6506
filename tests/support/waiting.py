import time

import psutil


def until(condition, describe=lambda: "", seconds=60):
    """Polls until the condition gives something true. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s\n{describe()}"
        time.sleep(0.02)
    return value


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def bytes_of(path):
    """None while an editor that saves by renaming has taken the file away."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
