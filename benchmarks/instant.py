"""A backend that takes no time, so that what is left to measure is the server."""

import os
import statistics
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.lspclient import Client
from lsp_ai.backends import Backend, ChatPrompt, Chunk, ModelInfo, Request


class Instant(Backend):
    """Completes with a fixed line, token by token, and answers a chat with its last message."""

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        return ModelInfo("qwen2.5-coder", raw=True, chat=True)

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        if isinstance(request.prompt, ChatPrompt):
            yield Chunk(request.prompt.messages[-1].content)
        else:
            for token in ("result", ".", "append", "(", "item", ")"):
                yield Chunk(token, logprob=-0.1)
        yield Chunk(finish="stop")


def start(workspace: Path, site: Path, encoding: str = "utf-16", **completion: Any) -> Client:
    """The real server, with this backend registered through a package in `site`."""
    info = site / "instant-1.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Name: instant\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[lsp_ai.backends]\ninstant = benchmarks.instant:Instant\n")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(site), str(Path(__file__).parent.parent)]),
        "XDG_STATE_HOME": str(site),
    }
    return Client(
        ["lsp-ai"],
        workspace,
        {"models": {"m": {"type": "instant"}}, "completion": completion},
        encoding=encoding,
        env=environment,
    )


def percentiles(seconds: Sequence[float]) -> dict[str, Any]:
    return {
        "p50_ms": round(1000 * statistics.median(seconds), 2),
        "p95_ms": round(1000 * statistics.quantiles(seconds, n=20)[-1], 2),
    }
