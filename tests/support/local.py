"""A GGUF that lsp-ai runs itself."""

from lsp_ai.backends import Request
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.config.parameters import Parameters


def local(path, **completion):
    return {
        "models": {"m": {"type": "llama_cpp", "file_path": str(path), "n_threads": 1}},
        "completion": {"predictor": False} | completion,
    }


async def run(backend, prompt, max_tokens=5, draft="", **parameters):
    prompt = RawPrompt((Part(prompt),)) if isinstance(prompt, str) else prompt
    chunks = [
        chunk async for chunk in backend.stream(Request(prompt, Parameters(**parameters), max_tokens, draft=draft))
    ]
    return "".join(chunk.text for chunk in chunks), chunks[-1].counted
