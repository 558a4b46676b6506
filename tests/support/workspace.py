"""Projects on disk, and asking once they are indexed."""

import subprocess

from tests.support import real
from tests.support.waiting import until

PREDICTOR = {"completion": {"predictor": "only"}}
KNOWN = "berth = harbour.allocate(vessel, tide)\n" * 2
ASKED = "berth = harbour.al‸\n"
REST = ["locate(vessel, tide)"]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def indexed(client, marked=ASKED, name="main.py"):
    uri = client.open(name, marked.replace("‸", ""))
    until(lambda: not client.call("lspAi/status", {})["indexing"])
    return client.suggest(uri, marked.index("‸"))


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run([real.program("git"), *identity, *arguments], cwd=folder, check=True, capture_output=True)
