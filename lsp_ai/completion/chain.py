"""The completion models, in the order to try them, and their work between keys."""

import asyncio
import contextlib
from dataclasses import replace

from lsp_ai.accounting.stats import Stats
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_request import ModelInfo
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion.prefilling import PrefillingReplyCache
from lsp_ai.completion.reply_cache import ReplyCache
from lsp_ai.completion.request import CompletionRequest, CompletionResult, Revised
from lsp_ai.config.settings import Completion
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.prompting.builder import PromptBuilder
from lsp_ai.prompting.style import style_of
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_ANSWER_FIRST_S = 0.002  # idle work waits until the answer is on its way


class ModelChain:
    def __init__(
        self,
        models: list[Model],
        settings: Completion,
        workspace: Workspace,
        stats: Stats,
        reporter: Reporter,
        tasks: Tasks,
    ) -> None:
        self.models = models
        self._settings = settings
        self._workspace = workspace
        self._stats = stats
        self._reporter = reporter
        self._tasks = tasks
        self._caches: dict[Model, ReplyCache] = {}

    def _cache(self, model: Model, info: ModelInfo) -> ReplyCache:
        """The way to treat a model is chosen here, once it has said what it is."""
        cache = self._caches.get(model)
        settings = self._settings
        if cache is None or cache.info != info:
            style = style_of(info, settings.parameters)
            if not style.sees_suffix:
                self._reporter.say(
                    f"{model.name}: no FIM tokens found, so it completes left to right; a FIM model does better"
                )
            builder = PromptBuilder(model, style, settings.parameters, self._workspace, settings.context)
            kind = PrefillingReplyCache if info.prefills else ReplyCache
            self._caches[model] = kind(builder, info, settings, self._stats, self._tasks)
        return self._caches[model]

    async def ready(self, model: Model) -> ReplyCache:
        return self._cache(model, await model.ready())

    @property
    def will_revise(self) -> bool:
        """Whether the first model will soon follow a hurried answer with its own."""
        return any(
            model.info and not model.error and self._cache(model, model.info).revises for model in self.models[:1]
        )

    def forget(self, uri: str) -> None:
        for cache in self._caches.values():
            cache.anchors.forget(uri)

    def known(self, request: CompletionRequest) -> CompletionResult | None:
        caches = (self._cache(model, model.info) for model in self.models if model.info)
        return next(filter(None, (cache.known(request) for cache in caches)), None)

    async def ask(self, request: CompletionRequest) -> CompletionResult:
        result = CompletionResult()
        for model in self.models:
            if model.backing_off(request.explicit):
                result = CompletionResult(reply=result.reply, error=model.error)
                continue
            try:
                result = await (await self.ready(model)).ask(request)
            except BackendError as error:
                result = CompletionResult(reply=result.reply, error=error)
            if not result.error:
                break
            self._stats.count(model.name, "requests", "errors")
        if result.error:
            return replace(result, silence=Silence(Reason.MODEL_FAILED, str(result.error)))
        return result

    async def prepare(self, model: Model, document: Document, point: Point, grow: bool) -> None:
        if not model.backing_off(explicit=False) and (model.info or model.is_local):
            with contextlib.suppress(BackendError):
                await (await self.ready(model)).prepare(document, point, grow)

    async def after_key(self, model: Model, request: CompletionRequest, revised: Revised | None) -> None:
        """Finish the answer and decode ahead, if anyone takes what is `revised`. Then evaluate the full prompt."""
        await asyncio.sleep(_ANSWER_FIRST_S)
        if model.info and not model.backing_off(explicit=False):
            if revised:
                await (await self.ready(model)).revise(request, revised)
            await asyncio.sleep(model.backend.idle_after_s)
        await self.prepare(model, request.document, request.point, grow=True)
