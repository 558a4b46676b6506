"""Find text for the cursor, from the predictor or a model. It knows nothing of the screen."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace

from lsp_ai import postprocess
from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.base.clock import now_s
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion import branches, candidates, confidence
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.blending import STAND_IN_PROBABILITY
from lsp_ai.completion.chain import ModelChain
from lsp_ai.completion.request import CompletionRequest, CompletionResult, Revised
from lsp_ai.completion.worth import unless_scrap
from lsp_ai.config.settings import Completion
from lsp_ai.context.workspace import Workspace
from lsp_ai.git import commit_messages
from lsp_ai.models.model import Model
from lsp_ai.predictor.prediction import LINE_END, joined, likely
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import PREDICTOR, Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import first_line

_SURE = 0.8  # the predictor answers alone if this sure of its start
_WORTH_A_ROW = 0.35  # beside the model's answer to an explicit request
_OPENING_LINES = 10  # with no cursor known, the head of a file is the best bet
_OPENING_S = 0.4  # by then a plugin has said where the cursor is
_INDEX_WAIT_S = 1.0
_AFTER_DELETION_S = 0.2  # another may follow, and a request to this model may cost money


def _predicted(request: CompletionRequest, bar: Bar) -> CompletionResult:
    verdict = confidence.predicted(request.prediction, request.context, bar)
    return request.result(verdict._replace(is_final=True), PREDICTOR)


def _is_sure(request: CompletionRequest) -> bool:
    words = likely(request.prediction.words(), _SURE) if request.prediction else []
    return bool(unless_scrap(joined(words).removesuffix(LINE_END)))


class CompletionSource:
    def __init__(
        self, settings: Completion, models: list[Model], workspace: Workspace, stats: Stats, reporter: Reporter
    ) -> None:
        self.models = models
        self._settings = settings
        self._workspace = workspace
        self._tasks = Tasks()
        self.chain = ModelChain(models, settings, workspace, stats, reporter, self._tasks)

    async def close(self) -> None:
        await self._tasks.stop()

    async def request(
        self,
        document: Document,
        point: Point,
        *,
        explicit: bool,
        patience_s: float | None,
        takes_revisions: bool,
        deleted: str = "",
        leniency: float = 0,
        members: Collection[str] = (),
    ) -> CompletionRequest:
        """With the predictor's opinion in it. `leniency` is what has been learnt about the user, in log-odds."""
        deadline_s = now_s() + patience_s if patience_s else None
        if explicit and not self.models:
            await self._workspace.settled(_INDEX_WAIT_S)
        post = self._settings.post_process
        context = postprocess.CursorContext.around(
            document, point, point, post.remove_duplicate_start, post.remove_duplicate_end
        )
        line_above = context.before.rstrip("\n").rpartition("\n")[2]
        awaits_indentation = not context.line and line_above[:1].isspace()
        prediction = None
        if self._settings.predictor and not awaits_indentation:
            prediction = self._workspace.predict(document, point, members)
        bar = Bar(self._settings.confidence, leniency)
        bar = bar.after_deletion() if deleted else bar
        is_revised = takes_revisions and self.chain.will_revise
        predictor_bar = bar.at_least(STAND_IN_PROBABILITY) if is_revised else bar
        may_hurry = is_revised and not explicit and not commit_messages.is_one(document)
        return CompletionRequest(
            document, point, explicit, context, prediction, bar, predictor_bar, deadline_s, Usage(), deleted, may_hurry
        )

    def at_hand(self, request: CompletionRequest) -> CompletionResult:
        """What can be said without waiting."""
        known = self.chain.known(request)
        if known:
            return replace(known, cached=True, reply=None)
        return replace(_predicted(request, request.predictor_bar), is_final=False, cached=True)

    async def for_key(self, request: CompletionRequest) -> CompletionResult:
        if not self.models:
            return _predicted(request, request.bar)
        none_is_ready = all(model.error or (model.is_local and not model.info) for model in self.models)
        if (none_is_ready or _is_sure(request)) and not self.chain.known(request):
            predicted = _predicted(request, request.predictor_bar)
            if predicted.suggestion:
                return predicted
        if self.chain.will_revise and confidence.is_hopeless(request.prediction, request.context, request.bar):
            return CompletionResult(silence=Silence(Reason.LOW_CONFIDENCE))
        if request.deleted and not self.chain.will_revise and not self.chain.known(request):
            await asyncio.sleep(_AFTER_DELETION_S)
        result = await self.chain.ask(request)
        if result.error:
            return replace(result, suggestion=_predicted(request, request.bar).suggestion)
        return result

    async def for_explicit(self, request: CompletionRequest) -> CompletionResult:
        """The model's whole reply, with its first line and the predictor's opinion as alternatives."""
        predicted = request.result(confidence.foreseen(request.prediction, request.context), PREDICTOR)
        if not self.models or (predicted.suggestion and self.models[0].downloading):
            return predicted
        result = await self.chain.ask(request)
        block = result.suggestion
        if not block:
            return replace(result, suggestion=predicted.suggestion) if result.error else result
        line = request.suggest(first_line(request.text_of(block)), block.source)
        is_likely = _predicted(request, Bar(_WORTH_A_ROW)).suggestion
        by_text: dict[str, Suggestion] = {}
        for each in filter(None, (block, line, predicted.suggestion if is_likely else None)):
            by_text.setdefault(request.text_of(each), each)
        return replace(result, suggestion=Suggestion.first_of(list(by_text.values())))

    async def others(self, request: CompletionRequest, known: Sequence[Suggestion]) -> CompletionResult:
        """Those `known` come first."""
        here = (request.suggest(request.text_of(each), each.source) for each in known)
        return CompletionResult(await candidates.gather(request, self.chain, list(filter(None, here))))

    async def dedented(self, request: CompletionRequest, result: CompletionResult) -> CompletionResult:
        return await branches.with_branch(request, result, self.chain)

    async def after_key(self, request: CompletionRequest, result: CompletionResult, revised: Revised | None) -> None:
        """Use the pause before the next key. `revised` gets what more the model has to say."""
        if self.models:
            model = result.reply.model if result.reply else self.models[0]
            await self.chain.after_key(model, request, revised)

    async def prepare(self, document: Document, point: Point | None) -> None:
        """Get the model ready for a key where the cursor rests. None means a file that has just opened."""
        if not point:
            await asyncio.sleep(_OPENING_S)
        start = point or document.point_at(_OPENING_LINES, 0, "utf-32")
        await self.chain.prepare(self.models[0], document, start, grow=point is not None)
