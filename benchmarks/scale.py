"""The predictor on a large workspace: its time, its memory, and whether it answers while it indexes."""

import random
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.holes import is_code
from benchmarks.instant import percentiles
from benchmarks.lspclient import Client
from lsp_ai.context.crawl import is_source, read


def fill(folder: Path, source: Path, lines: int = 1_000_000) -> tuple[list[Path], int]:
    """`source` is any folder with that many lines of Python, such as a large site-packages."""
    files = list[Path]()
    total = 0
    for path in sorted(source.rglob("*.py")):
        if total < lines and (text := read(path, 1_000_000).text) and is_source(path.name, text):
            files.append(folder / f"{len(files)}.py")
            files[-1].write_text(text, encoding="utf-8")
            total += text.count("\n")
    return files, total


def run(source: Path, seed: int) -> dict[str, Any]:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        files, total = fill(Path(folder), source)
        client = Client(["lsp-ai"], Path(folder), {"completion": {"predictor": "only"}, "stats": False})
        server = psutil.Process(client.process.pid)

        def type_a_line() -> list[float]:
            path = rng.choice(files)
            text = path.read_text(encoding="utf-8")
            line = rng.choice([*filter(is_code, text.split("\n"))] or [""])
            start = text.find(line)
            times = []
            uri = client.open(path, text.replace(line, "", 1))
            for offset, key in enumerate(line, start):
                client.edit(uri, offset, key)
                params = client.at(uri, offset + 1, invoked=False)
                began = time.monotonic()
                took = client.request("textDocument/inlineCompletion", params)[1].result()["at"] - began
                times += [took] if line[: offset - start].strip() else []
                time.sleep(0.01)
            client.close_document(uri)
            return times

        began = time.monotonic()
        while_indexing = list[float]()
        peak = 0
        client.open(files[0], files[0].read_text(encoding="utf-8"))
        while client.call("lspAi/status", {})["indexing"]:
            while_indexing += type_a_line()
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.1)
        indexing_s = time.monotonic() - began
        afterwards = [took for _ in range(40) for took in type_a_line()]
        peak = max(peak, server.memory_info().rss)
        client.stop()
    return {
        "lines": total,
        "indexing_s": round(indexing_s),
        "while_indexing": percentiles(while_indexing),
        "afterwards": percentiles(afterwards),
        "peak_mb": round(peak / 1e6),
    }
