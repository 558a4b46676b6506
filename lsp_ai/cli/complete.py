"""`lsp-ai complete`: one explicit request, through the engine that the server uses."""

import argparse
import asyncio
import json
import re
import sys

from lsp_ai.base.errors import InputError
from lsp_ai.cli import files
from lsp_ai.cli.terminal import Terminal, settings_from
from lsp_ai.completion.request import CompletionResult
from lsp_ai.config.settings import Settings
from lsp_ai.controller.options import RequestOptions
from lsp_ai.engine import Engine
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


def _open(place: str) -> tuple[Document, Point]:
    match = re.fullmatch(r"(.+):(\d{1,9}):(\d{1,9})", place, re.DOTALL)
    if not match:
        raise InputError(f"`{place}` is not FILE:LINE:COLUMN, as in main.py:12:5")
    document = files.read(match[1])
    line = int(match[2])
    column = int(match[3])
    if not 1 <= line <= len(document.lines):
        raise InputError(f"{match[1]} has no line {line}; lines run from 1 to {len(document.lines)}")
    last = len(document.line(line - 1)) + 1
    if not 1 <= column <= last:
        raise InputError(f"line {line} has no column {column}; columns run from 1 to {last}")
    return document, Point(line - 1, column - 1)


async def _complete(settings: Settings, trace: str | None, document: Document, point: Point) -> CompletionResult:
    """Unlike an editor, this waits for a download, and for the token counts that end a stream."""
    async with Engine(settings, [files.root_of(document)], Terminal(), trace=trace) as engine:
        engine.open(document)
        await engine.workspace.checked(document)
        if silence := engine.controller.why_never(document):
            raise InputError(f"no suggestions in this file: {silence.message}")
        if loading := engine.load():
            await loading
        result = await engine.controller.complete(document, point, RequestOptions(explicit=True))
        if result.reply and result.reply.task:
            await asyncio.wait([result.reply.task])
        return result


def run(args: argparse.Namespace) -> int:
    document, point = _open(args.place)
    settings = settings_from(args)
    result = asyncio.run(_complete(settings, args.trace, document, point))
    best = result.suggestion
    reply = result.reply
    text = best.text_at(point) if best else ""
    prompt = reply and reply.frozen.prompt(reply.typed).text
    if args.json:
        report = {
            "text": text.replace("\n", document.newline),
            "model": best.source if best else reply and reply.model.name,
            "format": reply and reply.frozen.style.name,
            "shape": result.usage.shape or None,
            "error": result.error and str(result.error),
            "silence": None if best else result.silence.as_json(),
            **result.usage.as_json(),
        }
        print(json.dumps(report | ({"prompt": prompt} if args.show_prompt else {}), indent=2))
    else:
        if args.show_prompt and reply:
            print(f"{prompt}\n--- end of prompt ---")
        if text:
            print(text)
        elif not result.error:
            print(f"lsp-ai: no suggestion here: {result.silence.message}", file=sys.stderr)
    # With no model asked for by name, the predictor's answer is a fair result.
    return 1 if result.error and not (best and not settings.models) else 0
