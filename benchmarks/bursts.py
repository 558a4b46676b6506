"""The time for a key while the workspace changes under it, against its usual time in the same run."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import instant
from benchmarks.holes import cut

_EVENTS = 5000
_CHANGING_BYTES = 4_000_000
_KEY_S = 0.05
_ROUNDS = 3
_REWRITE = """
import sys, time
while True:
    rows = (f"row_{n} = measure({n}, {time.time()})\\n" for n in range(int(sys.argv[2]) // 45))
    open(sys.argv[1], "w").write("".join(rows))
    print(flush=True)
    time.sleep(1)
"""


def run(project: Path, seed: int) -> dict[str, Any]:
    """The conditions take turns. The backend answers at once, so all of the time is the server's."""
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "project")
        holes = cut(project, workspace, count=_ROUNDS, lines=3, seed=seed)
        subprocess.run(["git", "init", "--quiet", workspace], check=True)
        client = instant.start(workspace, Path(folder, "site"), predictor=True)

        def announce(paths: list[Path], kind: int = 2) -> None:
            changes = [{"uri": path.as_uri(), "type": kind} for path in paths]
            client.notify("workspace/didChangeWatchedFiles", {"changes": changes})

        for turn, hole in enumerate(holes):

            def type_during(name: str, between_keys: Callable[[int], None], hole: Any = hole) -> None:
                uri = client.open(hole.path, hole.text)
                for count, key in enumerate("\n".join(hole.lines)):
                    between_keys(count)
                    time.sleep(_KEY_S)
                    began = time.monotonic()
                    offset = len(hole.before) + count
                    client.edit(uri, offset, key)
                    reply = client.request("textDocument/inlineCompletion", client.at(uri, offset + 1, invoked=False))
                    times.setdefault(name, []).append(reply[1].result()["at"] - began)
                client.close_document(uri)

            client.open(hole.path, hole.text)
            client.wait_for_index()
            type_during("usual", lambda _: None)

            files = [workspace / f"burst{turn}" / str(n // 100) / f"module_{n}.py" for n in range(_EVENTS)]
            for number, file in enumerate(files):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("".join(f"def step_{number}_{n}(value):\n    return value + {n}\n" for n in range(10)))
            type_during("5,000 events", lambda count, files=files: announce(files, 1) if not count else None)  # type: ignore[misc]
            client.wait_for_index()

            large = workspace / "large.py"
            command = [sys.executable, "-c", _REWRITE, str(large), str(_CHANGING_BYTES)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
                assert writer.stdout and writer.stdout.readline()
                type_during("a changing 4 MB file", lambda count, large=large: announce([large] * (count % 10 == 0)))  # type: ignore[misc]
                writer.kill()
            large.unlink()
            announce([large], 3)

            words = itertools.islice(itertools.cycle(hole.text.split()), 100_000)
            neighbour = client.open(workspace / "long.py", hole.text + f"{' '.join(words)}\n" * 3)
            client.wait_for_index()
            type_during("long lines next door", lambda _: None)
            client.close_document(neighbour)
        client.stop()
    return {name: instant.percentiles(taken) | {"keys": len(taken)} for name, taken in times.items()}
