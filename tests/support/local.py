"""A GGUF that lsp-ai runs itself."""

import os

import psutil

from lsp_ai.backends import Request
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.config.parameters import Parameters


def local(path, **completion):
    return {
        "models": {"m": {"type": "llama_cpp", "file_path": str(path), "n_threads": 1}},
        "completion": {"predictor": False} | completion,
    }


def shared_processes():
    """The model processes that this test's editors have started."""
    start = os.environ["XDG_RUNTIME_DIR"] + "/"
    found = (each for each in psutil.process_iter(["cmdline"]) if "-P" in (each.info["cmdline"] or ()))
    return [each for each in found if each.info["cmdline"][-1].startswith(start)]


async def run(backend, prompt, max_tokens=5, draft="", **parameters):
    prompt = RawPrompt((Part(prompt),)) if isinstance(prompt, str) else prompt
    chunks = [
        chunk async for chunk in backend.stream(Request(prompt, Parameters(**parameters), max_tokens, draft=draft))
    ]
    return "".join(chunk.text for chunk in chunks), chunks[-1].counted
