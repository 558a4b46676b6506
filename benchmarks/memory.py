"""The memory of our processes while several editors are in use."""

import contextlib
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks import processes, typist
from benchmarks.holes import cut

_EDITORS = 3
_REST_S = 10


def _pss_mib(found: list[psutil.Process]) -> int:
    return round(float(sum(each.memory_full_info().pss for each in found)) / 2**20)


def _in_use() -> dict[str, int]:
    family = psutil.Process().children(recursive=True)
    servers = [each for each in family if each.name() != "nvim"]
    models = processes.model_processes()
    return {"pss_mib": _pss_mib(servers + models), "servers_mib": _pss_mib(servers), "model_mib": _pss_mib(models)}


def run(launch: typist.Launch, project: Path, seed: int) -> dict[str, Any]:
    """Each editor has its own copy of the project, and has had three lines typed into it."""
    by_editors = {}
    with tempfile.TemporaryDirectory() as folder, processes.own_model_process(), contextlib.ExitStack() as stack:
        for number in range(_EDITORS):
            workspace = Path(folder, str(number))
            (hole,) = cut(project, workspace, count=1, lines=3, seed=seed + number)
            editor = launch(workspace)
            stack.callback(editor.stop)
            editor.open(hole)
            time.sleep(typist.START_S)
            for row, line in enumerate(hole.lines):
                typist.retype(editor, line, row == 0, typist.Score(), patient=False)
            time.sleep(_REST_S)
            by_editors[str(number + 1)] = _in_use()
    return by_editors
