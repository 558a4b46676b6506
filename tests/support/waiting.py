import time


def until(condition, describe=lambda: "", seconds=60):
    """Polls until the condition gives something true. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s\n{describe()}"
        time.sleep(0.02)
    return value
