"""What the processes of a run cost: the editor, the servers, and a model process that is nobody's child."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from unittest.mock import patch

import psutil


@contextlib.contextmanager
def own_model_process() -> Iterator[None]:
    """So that a run finds nothing cached by an earlier one. The process ends once its folder has gone."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_RUNTIME_DIR=folder):
        yield


def model_processes() -> list[psutil.Process]:
    folder = os.environ["XDG_RUNTIME_DIR"]
    found = [each for each in psutil.process_iter(["cmdline"]) if folder in " ".join(each.info["cmdline"] or ())]
    return list({*found, *(child for each in found for child in each.children())})


def cpu_s() -> float:
    """Of all but the benchmark itself, with the helpers that they have run, such as curl."""
    total = 0.0
    for process in {*psutil.Process().children(recursive=True), *model_processes()}:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
