"""Wires the parts together and holds their state. The server and the command line both drive it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.trace import Trace
from lsp_ai.actions.generation import Generation, Generator
from lsp_ai.actions.runner import Runner
from lsp_ai.backends.base import Host
from lsp_ai.base.errors import InputError
from lsp_ai.base.masking import mask
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion.source import CompletionSource
from lsp_ai.completion.streamed import MAX_TOKENS
from lsp_ai.config import validation
from lsp_ai.config.parameters import Parameters
from lsp_ai.config.settings import NO_MODEL_COMPLETES, Settings
from lsp_ai.context.workspace import Workspace
from lsp_ai.controller.controller import Configuration, Controller
from lsp_ai.controller.options import RequestOptions
from lsp_ai.models.model import Model
from lsp_ai.next_edit.rewriting import Rewriter
from lsp_ai.next_edit.source import NextEditSource
from lsp_ai.prompting.formats import MARKERS
from lsp_ai.suggestions.silence import Reason
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.sources import Sources

if TYPE_CHECKING:
    from lsp_ai.backends.embeddings import Embedder

_REMEMBERED_NOTICES = 500
_SAMPLE = Document.of("untitled:sample.py", "def add(a, b):\n    return\n\n\nprint(add(1, 2))\n", "python")
_SAMPLE_CURSOR = Point(1, 10)


class _Once:
    """Says each notice once. Errors are not held back here: a model repeats one only after it has worked again."""

    def __init__(self, reporter: Reporter, progressed: Callable[[], None]) -> None:
        self._reporter = reporter
        self._progressed = progressed
        self._said = dict[str, None]()

    def say(self, message: str, *, error: bool = False) -> None:
        if error or message not in self._said:
            self._said = dict.fromkeys([*self._said, message][-_REMEMBERED_NOTICES:])
            self._reporter.say(mask(message), error=error)

    def progress(self, title: str, percent: int | None) -> None:
        self._reporter.progress(title, percent)
        self._progressed()


class Engine:
    def __init__(
        self,
        settings: Settings,
        roots: list[Path],
        reporter: Reporter,
        *,
        trace: str | None = None,
        changed: Callable[[], None] = lambda: None,
    ) -> None:
        """`changed` is called when the state of a model, or the reason why a document is off, may be another."""
        self.changed = changed
        self.reporter = _Once(reporter, changed)
        self.settings_error: str | None = None  # about the settings as last read, in force or not
        self.stats = Stats()
        self.tasks = Tasks()
        self.buffers = Buffers()
        self._roots = roots
        self._trace_flag = trace
        self.controller = Controller(self.buffers, self.stats, self.reporter)
        self._host = Host(self.reporter, Trace(self.reporter), changed)
        self._models: dict[str, Model] = {}
        self.embedder: Embedder | None = None
        self.workspace = self._new_workspace(settings)
        self._apply(settings)

    def configure(self, settings: Settings) -> None:
        """Models whose settings are the same stay loaded."""
        if settings == self.settings:
            return
        retired: list[Any] = [self.completion, self._next_edit]
        for name, model in list(self._models.items()):
            used = name in settings.models or name in settings.completion_models
            if not used or settings.model(name) != model.settings:
                retired.append(self._models.pop(name))
        paths_differ = settings.completion.disabled_paths != self.settings.completion.disabled_paths
        if paths_differ or settings.memory != self.settings.memory:
            retired += filter(None, (self.workspace, self.embedder))
            self.workspace = self._new_workspace(settings)
        for each in retired:
            self.tasks.start(each.close())
        self._apply(settings)
        self._warm_up()
        self.changed()

    def turn(self, uri: str | None, *, off: bool) -> None:
        """Switch automatic suggestions for one document, or for all."""
        self.controller.turn(uri, off=off)
        if not off:
            self._warm_up()
        self.changed()

    def why_quiet(self, document: Document | None) -> str | None:
        """Why typing brings no suggestions in the document, or in any. The workspace must have checked it."""
        if document:
            if silence := self.controller.why_not_unasked(document):
                return silence.message
        elif self.controller.switches.all_off:
            return Reason.TURNED_OFF.value
        elif not self.settings.completion.automatic:
            return Reason.NOT_AUTOMATIC.value
        return None if self.completion.models or self.settings.completion.predictor else NO_MODEL_COMPLETES

    def set_roots(self, roots: list[Path]) -> None:
        self._roots = roots
        self.workspace.set_roots(roots)
        self.changed()

    def _new_workspace(self, settings: Settings) -> Workspace:
        self.embedder = None
        if store := settings.memory.vector_store:
            from lsp_ai.backends import embeddings

            self.embedder = embeddings.Embedder(store.embedding_model, self._host.trace)
        return Workspace(self.buffers, self._roots, settings, self.reporter, self.embedder)

    def _apply(self, settings: Settings) -> None:
        self.settings = settings
        self.stats.enabled = settings.stats
        self._host.trace.path = self._trace_flag or settings.trace
        for warning in validation.warnings(settings):
            self.reporter.say(warning)
        models = [self.model(name) for name in settings.completion_models]
        self.completion = CompletionSource(settings.completion, models, self.workspace, self.stats, self.reporter)
        rewriter = None
        if settings.next_edit.model:
            model = self.model(settings.next_edit.model)
            rewriter = Rewriter(model, settings.next_edit, self.workspace, settings.completion.context, self.stats)
        controller = self.controller
        self._next_edit = NextEditSource(rewriter, self.workspace, controller.tracker.rejections, controller.why_off)
        controller.configure(Configuration(settings, self.workspace, self.completion, self._next_edit))
        self.generator = Generator(self.workspace, settings.completion.context, self.stats)
        self.runner = Runner(self.buffers, self.generator, self._complete_here, self.model, self.reporter)

    async def _complete_here(self, document: Document, point: Point) -> str:
        result = await self.controller.complete(document, point, RequestOptions(explicit=True, channel="action"))
        if result.error and not result.suggestion:
            raise result.error
        return result.suggestion.text_at(point) if result.suggestion else ""

    def model(self, name: str) -> Model:
        if name not in self._models:
            if name not in self.settings.models and name not in self.settings.completion_models:
                raise InputError(f"there is no model named `{name}` in `models`")
            self._models[name] = Model(name, self.settings.model(name), self._host, MARKERS, self._why_withheld)
        return self._models[name]

    def _why_withheld(self, sources: Sources) -> str | None:
        """A model outlives a workspace, so it asks here."""
        return self.workspace.why_withheld(sources)

    def load(self) -> asyncio.Task[Any] | None:
        """Start to load a local completion model, so that the first key need not wait for it."""
        first = next(iter(self.completion.models), None)
        return first.start() if first and first.is_local and not first.info else None

    def warm_up(self, document: Document) -> None:
        """A document that may get suggestions is the model's first use."""

        async def load() -> None:
            await self.workspace.checked(document)
            if document.uri in self.buffers.documents and not self.controller.why_off(document):
                self.load()

        self.tasks.start(load())
        self.controller.prepare(document, None)

    def _warm_up(self) -> None:
        for document in self.buffers.documents.values():  # the last one used is the one prepared for
            self.warm_up(document)

    async def try_model(self, name: str, parameters: Parameters) -> Generation:
        """Have it complete a sample, with none of the user's code."""
        brief = parameters.model_copy(update={"max_tokens": min(parameters.max_tokens or MAX_TOKENS, MAX_TOKENS)})
        generation = Generation(self.model(name), brief, _SAMPLE, _SAMPLE_CURSOR, _SAMPLE_CURSOR)
        async for _ in Generator(self.workspace, (), self.stats).run(generation):
            pass
        if not generation.reply.strip():
            raise InputError("its reply was empty; check that `fim` suits the model, and see the prompt with --trace")
        return generation

    def open(self, document: Document) -> None:
        self.close_document(document.uri)
        self.buffers.documents[document.uri] = document
        self.workspace.opened(document)
        self.controller.opened(document)

    def edit(self, after: Document, change: Replacement) -> None:
        before = self.buffers.edit(after, change)
        if not change.changes_nothing:
            self.workspace.edited(change, before, after)
            self.controller.edited(change, before, after)

    def close_document(self, uri: str) -> None:
        if document := self.buffers.close(uri):
            self.workspace.closed(document)
            self.controller.closed(uri)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        parts = (
            self.controller,
            self.completion,
            self._next_edit,
            *self._models.values(),
            self.workspace,
            self.embedder,
        )
        for part in filter(None, parts):
            await part.close()
        await self.tasks.stop()
        await self.stats.close()
