"""`lsp-ai complete`: one explicit request, through the engine that the server uses."""

import argparse
import asyncio
import json
import os
import re
import sys
from pathlib import Path

from lsp_ai.base import limits
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import decode
from lsp_ai.cli.terminal import Terminal, settings_from
from lsp_ai.completion.pipeline import Answer
from lsp_ai.config.settings import Settings
from lsp_ai.engine import Engine
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


def _open(place: str) -> tuple[Document, Point]:
    if not (match := re.fullmatch(r"(.+):(\d{1,9}):(\d{1,9})", place, re.DOTALL)):
        raise InputError(f"`{place}` is not FILE:LINE:COLUMN, as in main.py:12:5")
    path, line, column = Path(os.path.abspath(match[1])), int(match[2]), int(match[3])
    try:
        with path.open("rb") as file:
            text = decode(file.read(4 * limits.DOCUMENT_CHARS + 8))
    except OSError as error:
        raise InputError(f"cannot read {match[1]}: {error.strerror}") from None
    if text is None:
        raise InputError(f"{match[1]} is a binary file")
    document = Document.of(path.as_uri(), text)
    if not 1 <= line <= len(document.lines):
        raise InputError(f"{match[1]} has no line {line}; lines run from 1 to {len(document.lines)}")
    last = len(document.line(line - 1)) + 1
    if not 1 <= column <= last:
        raise InputError(f"line {line} has no column {column}; columns run from 1 to {last}")
    return document, Point(line - 1, column - 1)


def _root(path: Path) -> Path:
    """The repository around the file, else the working directory if the file is in it, else the file's folder."""
    repository = next((folder for folder in path.parents if os.path.exists(folder / ".git")), None)
    return repository or (Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)


async def complete(engine: Engine, document: Document, point: Point) -> Answer:
    """Unlike an editor, this waits for a download, and for the token counts that end a stream."""
    engine.open(document)
    if reason := engine.completer.why_off(document):
        raise InputError(f"no suggestions in this file: {reason}")
    for model in engine.completer.models[:1]:
        if model.is_local and not model.info:
            await model.start()
    answer = await engine.completer.complete(document, point, explicit=True)
    if (trail := answer.question.trail) and trail.task:
        await asyncio.wait([trail.task])
    return answer


async def _run(settings: Settings, trace: str | None, document: Document, point: Point) -> Answer:
    assert document.path
    async with Engine(settings, [_root(document.path)], Terminal(), trace=trace) as engine:
        return await complete(engine, document, point)


def run(args: argparse.Namespace) -> int:
    document, point = _open(args.place)
    settings = settings_from(args)
    answer = asyncio.run(_run(settings, args.trace, document, point))
    best, trail, usage = next(iter(answer.suggestions), None), answer.question.trail, answer.question.usage
    if args.json:
        report = {
            "text": best.text.replace("\n", document.newline) if best else "",
            "model": best.source if best else trail and trail.model.name,
            "format": trail and trail.frame.style.name,
            "shape": usage.shape or None,
            "error": answer.error and str(answer.error),
            **usage.as_json(),
        }
        print(json.dumps(report | ({"prompt": trail and trail.prompt.text} if args.show_prompt else {}), indent=2))
    else:
        if args.show_prompt and trail:
            print(f"{trail.prompt.text}\n--- end of prompt ---")
        if best:
            print(best.text)
        elif not answer.error:
            print("lsp-ai: no suggestion here", file=sys.stderr)
    # With no model asked for by name, the predictor's answer is a fair result.
    return 1 if answer.error and not (best and not settings.models) else 0
