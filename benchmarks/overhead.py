"""What the server itself costs: time for a key, time beyond bare decoding, and CPU at rest."""

import asyncio
import itertools
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from benchmarks import instant, processes
from benchmarks.holes import Hole, cut
from benchmarks.lspclient import Client, position
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.validation import validate
from lsp_ai.controller.options import RequestOptions
from lsp_ai.engine import Engine
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

INLINE = "textDocument/inlineCompletion"
_SETTLE_S = 15
_REST_S = 10


def key_times(project: Path, seed: int, servers: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """From writing a key and its request to reading the answer. The servers, each with its settings, take turns."""
    times = defaultdict[str, list[float]](list)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "project")
        holes = cut(project, workspace, count=6, lines=3, seed=seed)
        clients = {name: instant.start(workspace, Path(folder, "site"), **each) for name, each in servers.items()}
        filler = "".join(hole.text for hole in holes).split("\n") * 20
        for hole, lines in itertools.product(holes, (2_000, 20_000)):
            padding = "\n".join(filler[: max(0, lines - hole.text.count("\n"))]) + "\n"
            for name, client in clients.items():
                times[f"{name}, {lines} lines"] += _retype(client, hole, padding)
        for client in clients.values():
            client.stop()
    return {name: instant.percentiles(taken) | {"keys": len(taken)} for name, taken in times.items()}


def _retype(client: Client, hole: Hole, padding: str) -> Iterator[float]:
    uri = client.open(hole.path, padding + hole.text)
    client.wait_for_index()
    at = position(client.texts[uri], len(padding + hole.before))
    for key in "\n".join(hole.lines):
        change = {"range": {"start": at, "end": at}, "text": key}
        at = {"line": at["line"] + (key == "\n"), "character": 0 if key == "\n" else at["character"] + 1}
        began = time.monotonic()
        client.notify("textDocument/didChange", {"textDocument": {"uri": uri}, "contentChanges": [change]})
        params = {"textDocument": {"uri": uri}, "position": at, "context": {"triggerKind": 2}}
        yield client.request(INLINE, params)[1].result()["at"] - began
        time.sleep(0.015)
    client.close_document(uri)


async def _against_bare(model: Path, project: Path, seed: int) -> dict[str, Any]:
    from lsp_ai.backends.llama_cpp.engines import WHEEL
    from lsp_ai.backends.llama_cpp.worker import libraries
    from lsp_ai.backends.llama_cpp.worker.native import MOST_BATCH_TOKENS, Native

    native = Native(libraries.load(WHEEL), model, None, 0, None)
    pairs = []
    for start in range(0, native.context_tokens // 2, MOST_BATCH_TOKENS):
        native.decode(start, [1] * MOST_BATCH_TOKENS, 0)
    filled = native.state()

    def bare(cached: int, fresh: int, output: int) -> float:
        """llama.cpp alone: as many new prompt tokens in one batch, then a step for each further token."""
        native.load(filled)
        native.truncate(cached)
        began = time.perf_counter()
        native.decode(cached, [1] * fresh, 1)
        for step in range(output - 1):
            native.decode(cached + fresh + step, [1], 1)
        return time.perf_counter() - began

    settings = validate(
        {"models": {"m": {"file_path": str(model)}}, "completion": {"predictor": False}, "stats": False}
    )
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, "project")
        holes = cut(project, workspace, count=4, lines=3, seed=seed)
        async with Engine(settings, [workspace], Terminal()) as engine:
            for hole in holes:
                document = Document.of(hole.path.as_uri(), hole.text)
                point = Point(hole.before.count("\n"), 0)
                engine.open(document)
                await engine.controller.complete(
                    document, point, RequestOptions(explicit=True)
                )  # the prompt is evaluated
                for key in "\n".join(hole.lines):
                    document, edit = document.edited(point, point, key)
                    engine.edit(document, edit)
                    began = time.perf_counter()
                    point = edit.new_end
                    answer = await engine.controller.complete(document, point, RequestOptions(explicit=False))
                    took = time.perf_counter() - began
                    passes = answer.usage.passes
                    whole, cached, output, _ = passes[-1].counted if len(passes) == 1 else (None,) * 4
                    await asyncio.sleep(0.3)  # idle work ends
                    if whole and cached and output and whole > cached:  # others needed no prompt token at all
                        pairs.append((took, bare(cached, whole - cached, output)))
    ours, theirs = (statistics.median(column) for column in zip(*pairs, strict=True))
    return {
        "answers": len(pairs),
        "p50_ms": round(1000 * ours, 1),
        "bare_p50_ms": round(1000 * theirs, 1),
        "ratio": round(ours / theirs, 2),
    }


def against_bare_decoding(model: Path, project: Path, seed: int) -> dict[str, Any]:
    with processes.own_model_process():
        return asyncio.run(_against_bare(model, project, seed))


def at_rest(options: Any, project: Path, seed: int) -> dict[str, Any]:
    """CPU time of the server and the model process, once the work that follows the last key has ended."""
    with tempfile.TemporaryDirectory() as folder, processes.own_model_process():
        workspace = Path(folder, "project")
        (hole,) = cut(project, workspace, count=1, lines=1, seed=seed)
        client = Client(["lsp-ai"], workspace, options | {"stats": False})
        uri = client.open(hole.path, hole.text)
        client.edit(uri, len(hole.before), hole.lines[0][:-4])
        client.call(INLINE, client.at(uri, len(hole.before + hole.lines[0][:-4]), invoked=False))
        used = []
        for _ in range(_SETTLE_S + _REST_S + 1):
            used.append(processes.cpu_s())
            time.sleep(1)
        ours = [psutil.Process(client.process.pid), *processes.model_processes()]
        memory = [round(process.memory_info().rss / 2**20) for process in ours]
        client.stop()
    return {
        "busy_after_last_key_s": used.index(used[-1]),
        f"cpu_in_{_REST_S}_s_ms": round(1000 * (used[-1] - used[_SETTLE_S])),
        "server_and_model_mib": memory,
    }
