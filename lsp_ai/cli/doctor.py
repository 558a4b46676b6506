"""`lsp-ai doctor`: check the settings, each model and each editor, and say how to fix what is wrong."""

import argparse
import asyncio
import shutil
import time
from collections.abc import Iterator

from lsp_ai import __version__
from lsp_ai.base import limits
from lsp_ai.base.errors import InputError, LspAiError
from lsp_ai.base.masking import mask
from lsp_ai.cli import files
from lsp_ai.cli.terminal import Terminal, salvaged
from lsp_ai.config import sources
from lsp_ai.config.parameters import Parameters
from lsp_ai.config.settings import NO_MODEL_COMPLETES, Action, Chat, Settings
from lsp_ai.engine import Engine
from lsp_ai.setup import helix, micro, nvim, vscode
from lsp_ai.text.documents import Document
from lsp_ai.text.languages import language_of
from lsp_ai.text.strings import one_line


class _Report(Terminal):
    failed = False

    def __init__(self) -> None:
        super().__init__()
        self._mistakes: set[str] = set()

    def settings(self, args: argparse.Namespace, subject: str, *layers: sources.Table) -> Settings:
        """What works of them. Each mistake is reported once."""
        settings, mistakes = salvaged(args, layers)
        for mistake in map(str, mistakes):
            if mistake not in self._mistakes:
                self._mistakes.add(mistake)
                self.line("FAIL", subject, mistake)
        return settings

    def line(self, mark: str, subject: str, text: object) -> None:
        self.failed = self.failed or mark == "FAIL"
        print(f"{mark:4}  {subject}: {mask(str(text))}", flush=True)

    def say(self, message: str, *, error: bool = False) -> None:
        if not error:  # an error is raised too, and reported where it is caught
            print(f"note  {message}", flush=True)


def _uses(settings: Settings) -> dict[str, Parameters]:
    """Each model, with the parameters of its first use."""
    others: list[Action | Chat] = [*settings.actions, *settings.chats]
    uses = dict.fromkeys(settings.models, Parameters())
    for use in reversed(others):
        as_chat = isinstance(use, Chat) and not use.parameters.has_messages
        uses[use.model] = use.parameters.model_copy(update={"messages": []}) if as_chat else use.parameters
    return uses | dict.fromkeys(settings.completion_models, settings.completion.parameters)


async def _check_model(engine: Engine, name: str, parameters: Parameters, report: _Report) -> None:
    model = engine.model(name)
    subject = f"model {name}"
    await model.ready()
    began = time.perf_counter()
    generation = await engine.try_model(name, parameters)
    seconds = time.perf_counter() - began
    usage = generation.usage
    model.info = None  # Ollama knows the memory only once it has loaded the model
    info = await model.ready()
    report.line("ok", subject, f"{model.settings.type}, {info.name or 'unnamed'}")
    if info.engine:
        report.line("", "engine", info.engine)
    report.line("", "FIM format", generation.style.name)
    report.line("", "reply shape", usage.shape or "the backend's own")
    report.line("", "completion", f"{one_line(generation.reply, 50)!r} in {1000 * seconds:.0f} ms")
    counts = (f"{kind} {count.tokens} ({count.source})" for kind in ("input", "output") if (count := usage.count(kind)))
    report.line("", "tokens", "; ".join([", ".join(counts), *usage.flags()]))
    memory = f"{info.memory_bytes / limits.MIB:,.0f} MiB" if info.memory_bytes else "the server does not say"
    report.line("", "memory", memory)
    if not generation.style.sees_suffix:
        report.line("note", subject, "no FIM tokens found, so it completes left to right; a FIM model does better")


async def _check_models(settings: Settings, trace: str | None, report: _Report) -> None:
    if not settings.completion_models and settings.completion.predictor != "only":
        report.line("note", "completion", NO_MODEL_COMPLETES)
    async with Engine(settings.model_copy(update={"stats": False}), [], report, trace=trace) as engine:
        for name, parameters in _uses(settings).items():
            try:
                await _check_model(engine, name, parameters, report)
            except LspAiError as error:
                report.line("FAIL", f"model {name}", error)
            await engine.model(name).close()
        if engine.embedder:
            try:
                report.line("ok", "embeddings", f"{len(await engine.embedder.embed('sample'))} dimensions")
            except LspAiError as error:
                report.line("FAIL", "embeddings", error)


async def _check_file(settings: Settings, document: Document, report: _Report) -> None:
    async with Engine(settings.model_copy(update={"stats": False}), [files.root_of(document)], report) as engine:
        engine.open(document)
        await engine.workspace.checked(document)
        if reason := engine.why_quiet(document):
            report.line("FAIL", "file", f"typing brings no suggestions in it: {reason}")
        else:
            report.line("ok", "file", f"it gets suggestions, as {document.language or 'plain text'}")


def _check_editors(args: argparse.Namespace, document: Document | None, report: _Report) -> Iterator[Settings]:
    """Yields the settings that editors pass to the server."""
    for name, editor in {"helix": helix, "micro": micro, "nvim": nvim, "vscode": vscode}.items():
        try:
            finding = editor.check()
            if finding.command is not None and not shutil.which(finding.command):
                raise InputError(f"it runs `{finding.command}`, which is not found; put lsp-ai's full path there")
            passed = [
                report.settings(args, name, sources.as_table(layer, "its settings")) for layer in finding.settings
            ]
        except LspAiError as error:
            report.line("FAIL", name, error)
            continue
        if finding.summary:
            report.line("ok", name, finding.summary)
        elif any(map(shutil.which, editor.EXECUTABLES)):
            report.line("note", name, f"not set up; run `lsp-ai setup {name} --write`")
        if document and finding.languages and document.language not in map(language_of, finding.languages):
            advice = f"run `lsp-ai setup {name} --all --write`"
            report.line("note", name, f"it does not start lsp-ai for {document.language or 'plain text'}; {advice}")
        yield from passed


def run(args: argparse.Namespace) -> int:
    report = _Report()
    print(f"lsp-ai {__version__}")
    document = files.read(args.file) if args.file else None
    paths = [str(path) for path in (sources.user_file(), args.config) if path]
    try:
        own = report.settings(args, "settings")
    except LspAiError as error:
        report.line("FAIL", "settings", error)
        return 1
    if not report.failed:
        report.line("ok", "settings", ", ".join(paths) or "no file")
    passed = list(_check_editors(args, document, report))
    # The default model is not fetched for someone whose editor names another.
    checked = [own] if own.models or not passed else []
    if not (args.config or args.model):
        checked += passed
    for index, settings in enumerate(checked or [own]):
        if settings not in checked[:index]:
            if document:
                asyncio.run(_check_file(settings, document, report))
            asyncio.run(_check_models(settings, args.trace, report))
    return int(report.failed)
