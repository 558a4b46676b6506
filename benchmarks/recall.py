"""What a context source puts into the prompt: how much of the missing line is there for the model to copy?"""

import asyncio
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.lines import rounds
from lsp_ai.cli.terminal import Terminal
from lsp_ai.completion.places import Places
from lsp_ai.config.validation import validate
from lsp_ai.context.lexical import NAME
from lsp_ai.documents import Document
from lsp_ai.engine import Engine
from lsp_ai.values import Point


async def _run(project: Path, options: Any, seed: int) -> dict[str, Any]:
    settings, names, whole = validate(options | {"stats": False}), list[bool](), list[bool]()
    with tempfile.TemporaryDirectory() as folder:
        for workspace, tasks in rounds(str(project), Path(folder), 100, seed):
            async with Engine(settings, [workspace], Terminal()) as engine:
                places = Places(settings.completion, engine.workspace, engine.reporter, engine.tasks)
                for hole, column in tasks:
                    line, point = hole.lines[0], Point(hole.before.count("\n"), column)
                    engine.open(document := Document.of(hole.path.as_uri(), hole.before + line[:column] + hole.after))
                    spot = await places.spot(engine.completer.models[0], document, point)
                    prompt = (await places.frame(spot, explicit=True)).prompt(spot.typed).text
                    present = set(NAME.findall(prompt))
                    names += [name[0] in present for name in NAME.finditer(line) if name.end() > column]
                    whole.append(line.strip() in prompt)
                    # The line is then written and its file stays open, so later places have edits and open files.
                    engine.edit(*document.edited(point, point, line[column:]))
    return {
        "names_percent": round(100 * statistics.mean(names), 1),
        "whole_line_percent": round(100 * statistics.mean(whole), 1),
    }


def run(project: Path, options: Any, seed: int) -> dict[str, Any]:
    return asyncio.run(_run(project, options, seed))
