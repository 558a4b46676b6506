"""Use an installed lsp-ai on Windows as a user would, in folders of its own. Run it with that installation's Python."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

ROOT = Path(__file__).absolute().parent.parent
sys.path.append(str(ROOT))
from benchmarks.lspclient import Client  # noqa: E402

PROGRAM = str(Path(sys.executable).with_name("lsp-ai.exe"))
CODE = "import os\nimport numpy a"


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROGRAM, *arguments], capture_output=True, encoding="utf-8", errors="replace")


def command_of(process: psutil.Process) -> str:
    """Empty for one that is just starting or ending."""
    try:
        return " ".join(process.cmdline())
    except (psutil.Error, OSError):
        return ""


def processes(word: str = "") -> list[psutil.Process]:
    """Those of lsp-ai, with this word in their command."""
    commands = {process: command_of(process) for process in psutil.process_iter()}
    return [
        each for each, command in commands.items() if re.search(r"lsp_ai\.|lsp-ai\.exe", command) and word in command
    ]


def until(condition: Callable[[], object], what: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"{what}: {list(map(command_of, processes()))}"
        time.sleep(0.05)


def nothing_is_left() -> None:
    until(lambda: not processes(), "processes are left", 10)


def start_editor(folder: Path) -> tuple[Client, str]:
    client = Client([PROGRAM], folder, {"completion": {"predictor": False}})
    return client, client.open(folder / "a.py", CODE)


def completes_a_line_with_granite(folder: Path) -> None:
    shutil.copy(ROOT / "tests" / "data" / "example.py", folder)
    done = run("complete", f"{folder / 'example.py'}:6:11", "--json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["text"].startswith((" number % 2 == 0", " not is_odd(number)")), report
    assert (report["model"], report["format"]) == ("default", "Granite 4"), report


def completes_for_an_editor(folder: Path) -> None:
    client, uri = start_editor(folder)
    assert client.complete(uri, len(CODE)).startswith(CODE + "s np")
    assert processes("wheel_server")
    client.stop()


def ends_when_the_editor_quits_while_the_model_loads(folder: Path) -> None:
    client, _ = start_editor(folder)
    until(lambda: processes("wheel_server"), "no server started", 120)
    client.stop()


def ends_the_server_when_the_model_process_is_killed(folder: Path) -> None:
    client, uri = start_editor(folder)
    client.complete(uri, len(CODE))
    for process in processes("worker.main"):
        if not any("worker.main" in command_of(child) for child in process.children()):  # not its launcher
            process.kill()
    until(lambda: not processes("wheel_server"), "the server is left", 10)
    client.stop()


def sets_helix_up_where_it_reads(folder: Path) -> None:
    assert run("setup", "helix", "--write").returncode == 0
    assert Path(os.environ["APPDATA"], "helix", "languages.toml").exists()
    assert not Path(os.environ["XDG_CONFIG_HOME"]).exists()


def says_that_a_server_refused_the_connection(folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    settings = folder / "down.json"
    settings.write_text(json.dumps({"models": {"m": {"type": "llama_server", "url": url}}}))
    report = run("doctor", "--config", str(settings)).stdout
    assert "connection refused" in report, report


def main() -> None:
    checks = [
        completes_a_line_with_granite,
        completes_for_an_editor,
        ends_when_the_editor_quits_while_the_model_loads,
        ends_the_server_when_the_model_process_is_killed,
        sets_helix_up_where_it_reads,
        says_that_a_server_refused_the_connection,
    ]
    with tempfile.TemporaryDirectory() as home:
        for name in ("APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "XDG_CONFIG_HOME"):
            os.environ[name] = str(Path(home, name))
        for check in checks:
            folder = Path(home, check.__name__)
            folder.mkdir()
            check(folder)
            nothing_is_left()
            print("ok:", check.__name__.replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
