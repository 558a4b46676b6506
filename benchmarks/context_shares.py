"""How much of a full prompt should quote other code? python -m benchmarks.context_shares MODEL.gguf PROJECT

The model reads three lines that were cut out of each of some files. Every share gets the same lines.
"""

import argparse
import asyncio
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

from benchmarks.holes import cut
from benchmarks.prompt_layouts import Reader, summary
from benchmarks.prompts import full_prompt
from lsp_ai.base.model_io import RawPrompt
from lsp_ai.cli.terminal import Terminal
from lsp_ai.completion import anchor_cache
from lsp_ai.config.validation import validate
from lsp_ai.engine import Engine
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_INDEX_WAIT_S = 120


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("project", type=Path)
    parser.add_argument("--shares", type=float, nargs="+", default=[0, 0.25, 0.45])
    parser.add_argument("--holes", type=int, default=20)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    reader = Reader(args.model, args.threads)
    local = {"type": "llama_cpp", "file_path": str(args.model), "n_threads": 1}  # this copy only counts tokens
    completion = {"automatic": False, "parameters": {"max_context": 640}}
    settings = validate({"models": {"m": local}, "completion": completion, "stats": False})
    scores: dict[float, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, args.project.name)
        holes = cut(args.project, workspace, count=args.holes, lines=3, seed=0)
        async with Engine(settings, [workspace], Terminal()) as engine:
            for hole in holes:
                document = Document.of(hole.path.as_uri(), hole.text)
                engine.open(document)
                await engine.workspace.settled(_INDEX_WAIT_S)
                start = Point(hole.before.count("\n"), 0)
                for share in args.shares:
                    with patch.object(anchor_cache, "_CONTEXT_SHARE", share):
                        frozen, lead = await full_prompt(engine, settings.completion, document, start)
                    prompt = frozen.prompt(lead)
                    assert isinstance(prompt, RawPrompt)
                    scores[share].update(reader.read(prompt, "\n".join(hole.lines)))
                engine.close_document(document.uri)
    for share, score in scores.items():
        print(f"{share}: {summary(score)}")


if __name__ == "__main__":
    asyncio.run(main())
