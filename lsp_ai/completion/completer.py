"""Take completion requests, end those that have gone stale, and keep what is on show in each document."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lsp_ai import postprocess
from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import Superseded
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion import branches, candidates, choice, closers
from lsp_ai.completion.blending import STAND_IN_PROBABILITY
from lsp_ai.completion.chain import ModelChain
from lsp_ai.completion.request import CompletionRequest, CompletionResult, RequestOptions
from lsp_ai.completion.typing_rate import TypingRate
from lsp_ai.config.settings import NO_MODEL_COMPLETES, Completion
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.predictor.prediction import Prediction
from lsp_ai.suggestions.shown import Shown
from lsp_ai.suggestions.suggestion import PREDICTOR
from lsp_ai.suggestions.switches import Switches
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import language_of

_OPENING_LINES = 10  # with no cursor known, the head of a file is the best bet
_BEFORE_NEXT_KEY = 0.9  # of the user's usual gap between keys
_INDEX_WAIT_S = 1.0
_INSTANT_S = 0.1  # about the longest wait that still feels like none


@dataclass
class _Buffer:
    shown: Shown
    rest_of_line: str = ""  # when that was shown
    last_change: Replacement | None = None
    requests: dict[str, asyncio.Task[CompletionResult]] = field(default_factory=dict)  # by channel


class Completer:
    def __init__(
        self,
        settings: Completion,
        models: list[Model],
        workspace: Workspace,
        stats: Stats,
        reporter: Reporter,
        switches: Switches,
        improved: Callable[[str], None],
    ) -> None:
        """`improved` gets a document's URI when asking again at the same cursor would give more, or better."""
        self.models = models
        self._settings = settings
        self._workspace = workspace
        self._stats = stats
        self._reporter = reporter
        self._improved = improved
        self._switches = switches
        self._tasks = Tasks()
        self._typing_rate = TypingRate()
        self._chain = ModelChain(models, settings, workspace, stats, reporter, self._tasks)
        self._buffers: dict[str, _Buffer] = {}
        self._idle: asyncio.Task[None] | None = None
        self._disabled_languages = {language_of(name) for name in settings.disabled_languages}

    def _buffer(self, uri: str) -> _Buffer:
        return self._buffers.get(uri) or self._buffers.setdefault(uri, _Buffer(Shown(self._stats)))

    def last_change(self, uri: str) -> Replacement | None:
        return self._buffer(uri).last_change

    def edited(self, change: Replacement, before: Document, after: Document) -> None:
        buffer = self._buffer(after.uri)
        buffer.last_change = change
        shown = buffer.shown
        shown.follow(change, before, after)
        if shown.suggestion and change.start < shown.suggestion.replacements[0].start:
            shown.suggestion = None  # it would still fit, but was made to follow other text
        self._typing_rate.edited(change, now_s())
        for request in buffer.requests.values():
            request.cancel()

    def is_showing(self, uri: str) -> bool:
        shown = self._buffer(uri).shown
        return bool(shown.suggestion and shown.text_at(shown.suggestion.replacements[0].old_end))

    def dismiss(self, uri: str) -> None:
        self._buffer(uri).shown.dismissed = True

    def turned_off(self) -> None:
        self._set_idle_work(None)
        for uri, buffer in self._buffers.items():
            if self._switches.is_off(uri):
                buffer.shown.suggestion = None
                for request in buffer.requests.values():
                    request.cancel()

    def _is_automatic(self, document: Document) -> bool:
        return self._settings.automatic and not self._switches.is_off(document.uri)

    def closed(self, uri: str) -> None:
        for request in self._buffer(uri).requests.values():
            request.cancel()
        del self._buffers[uri]
        self._chain.forget(uri)

    async def close(self) -> None:
        await self._tasks.stop()

    def why_off(self, document: Document) -> str | None:
        if document.language in self._disabled_languages:
            return "`completion.disabled_languages` lists its language"
        return self._workspace.why_private(document)

    def prepare(self, document: Document, point: Point | None) -> None:
        """Get a local model ready for the first key where the cursor rests. None means a file that has just opened."""

        async def work() -> None:
            await self._workspace.checked(document)
            if not self.why_off(document):
                start = point or document.point_at(_OPENING_LINES, 0, "utf-32")
                await self._chain.prepare(self.models[0], document, start, grow=point is not None)

        if self.models and self.models[0].is_local and self._is_automatic(document):
            self._set_idle_work(work())

    def _set_idle_work(self, work: Coroutine[Any, Any, None] | None) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = self._tasks.start(work) if work else None

    async def complete(self, document: Document, point: Point, options: RequestOptions) -> CompletionResult:
        """Raises `Superseded` on an edit of the document, or a newer request on the same channel.

        After `patience_s`, a local model's words so far, or its whole lines if `explicit`, are the answer, and the
        caller asks again when told. Without it, that moment is just before the next key is due.
        """
        explicit = options.explicit
        channel = options.channel
        await self._workspace.checked(document)
        if not self._workspace.buffers.is_current(document):
            raise Superseded
        reason = self.why_off(document)
        if reason and explicit:
            self._reporter.say(f"no suggestions in {Path(document.key).name}: {reason}")
        if reason or not (explicit or self._is_automatic(document)):
            return CompletionResult()
        if not self.models and self._settings.predictor != "only":
            self._reporter.say(NO_MODEL_COMPLETES)
        requests = self._buffer(document.uri).requests
        began_s = now_s()
        if older := requests.get(channel):
            older.cancel()
        self._set_idle_work(None)
        requests[channel] = self._tasks.start(self._answer(document, point, options))
        try:
            result = await requests[channel]
        except asyncio.CancelledError:
            self._stats.count(self._source(CompletionResult()), "requests", "cancellations")
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            raise Superseded from None
        if not self._workspace.buffers.is_current(document):
            raise Superseded
        if not result.error:
            source = self._source(result)
            self._stats.count(source, "requests", *["cache_hits"] * result.cached)
            self._stats.answered(source, now_s() - began_s)
        return result

    def _source(self, result: CompletionResult) -> str:
        working = (model.name for model in sorted(self.models, key=lambda model: bool(model.error)))
        return result.suggestion.source if result.suggestion else next(working, PREDICTOR)

    async def _answer(self, document: Document, point: Point, options: RequestOptions) -> CompletionResult:
        if options.explicit and not self.models:
            await self._workspace.settled(_INDEX_WAIT_S)
        request = self._request(document, point, options.explicit, options.patience_s)
        buffer = self._buffer(document.uri)
        if options.wants_others:
            on_show = buffer.shown.suggestion.candidates if buffer.shown.suggestion else ()
            known = [new for each in on_show if (new := request.suggest(each.text_at(point), each.source))]
            result = CompletionResult(await candidates.gather(request, self._chain, known))
        elif options.explicit:
            result = await choice.for_explicit(request, self._chain, self._settings.confidence)
        else:
            result = await self._answer_key(request, buffer, options.takes_edits)
        if options.may_dedent and (options.explicit or not buffer.shown.was_dismissed_at(point)):
            result = await branches.with_branch(request, result, self._chain)
        if result.suggestion and options.can_show and not options.can_show(document, point, result.suggestion):
            result = replace(result, suggestion=None)
        shown = result.suggestion and buffer.shown.show(result.suggestion, point, asked_for=options.explicit)
        if shown and result.closers:
            shown = closers.around(shown, result.closers, request)
        elif shown:
            buffer.rest_of_line = request.site.rest_of_line
        return replace(result, suggestion=shown, usage=request.usage)

    def _request(self, document: Document, point: Point, explicit: bool, patience_s: float | None) -> CompletionRequest:
        post = self._settings.post_process
        site = postprocess.CursorContext.around(
            document, point, point, post.remove_duplicate_start, post.remove_duplicate_end
        )
        awaits_indentation = not site.line and site.before.rstrip("\n").rpartition("\n")[2][:1].isspace()
        predicts = self._settings.predictor and not awaits_indentation
        prediction = self._workspace.predict(document, point) if predicts else Prediction()
        least_probability = max(
            self._settings.confidence, STAND_IN_PROBABILITY if patience_s and self._chain.will_revise else 0
        )
        if not patience_s and not explicit and (gap_s := self._typing_rate.next_key_in_s(now_s())):
            patience_s = max(_INSTANT_S, _BEFORE_NEXT_KEY * gap_s)
        deadline_s = patience_s and now_s() + patience_s
        return CompletionRequest(document, point, explicit, site, prediction, least_probability, deadline_s, Usage())

    async def _answer_key(self, request: CompletionRequest, buffer: _Buffer, takes_edits: bool) -> CompletionResult:
        change = buffer.last_change
        is_deleting = change and not change.inserted and change.start == request.point
        result = choice.typed_through(request, self._chain, buffer.shown, buffer.rest_of_line, takes_edits)
        if not result and is_deleting:
            return CompletionResult()
        result = result or await choice.for_key(request, self._chain, self._settings.confidence)
        text = request.text_of(result.suggestion)

        def offer(later: CompletionResult) -> None:
            nonlocal text
            if buffer.shown.should_replace(text, request.text_of(later.suggestion), later.is_final):
                text = request.text_of(later.suggestion)
                self._improved(request.document.uri)

        if self.models:
            model = result.reply.model if result.reply else self.models[0]
            self._set_idle_work(self._chain.after_key(model, request, offer if text else None))
        return replace(result, suggestion=None) if buffer.shown.was_dismissed(text, request.point) else result
