"""Replay real editing, with its deletions and jumps, from a trace of github.com/josephg/editing-traces."""

import gzip
import json
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks import instant


def run(trace: Path, encoding: str, ask_every: int) -> dict[str, Any]:
    """Asks for a suggestion after every so many transactions, then reads the server's copy of the text back."""
    recorded = json.loads(gzip.decompress(trace.read_bytes()))
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "project")
        workspace.mkdir()
        client = instant.start(workspace, Path(folder, "site"), encoding)
        uri = client.open(workspace / "trace.rs", recorded["startContent"])
        times = []
        for number, transaction in enumerate(recorded["txns"]):
            cursor = 0
            for offset, deleted, inserted in transaction["patches"]:
                client.edit(uri, offset, inserted, deleted)
                cursor = offset + len(inserted)
            if number % ask_every:
                continue
            params = client.at(uri, cursor, invoked=False)
            began = time.monotonic()
            reply = client.request("textDocument/inlineCompletion", params)[1].result(60)
            if "error" in reply:
                raise RuntimeError(reply["error"])
            times.append(reply["at"] - began)
        echo = {
            "parameters": {"messages": [{"role": "user", "content": "{CODE}"}], "max_context": 10**6},
            "postProcess": {
                "extractor": "(?s)<CURSOR>(.*)",
                "remove_duplicate_start": False,
                "remove_duplicate_end": False,
            },
        }
        text = client.call("textDocument/generation", client.at(uri, 0) | echo)["generatedText"]
        client.stop()
    return {"requests": len(times), "exact": text == recorded["endContent"], **instant.percentiles(times)}
