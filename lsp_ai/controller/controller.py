"""A key's whole path. The editor reports a change and asks; a source answers; `decide` rules; the tracker records.

The controller outlives a change of settings, which only replaces its sources.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Coroutine
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from lsp_ai.accounting.stats import Stats
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import Superseded
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion.request import CompletionRequest, CompletionResult
from lsp_ai.completion.source import CompletionSource
from lsp_ai.config.settings import NO_MODEL_COMPLETES, Settings
from lsp_ai.context.workspace import Workspace
from lsp_ai.controller import closers
from lsp_ai.controller.decide import Decision, Hide, Keep, Screen, Show, decide
from lsp_ai.controller.members import MemberLookup
from lsp_ai.controller.options import EditOptions, RequestOptions
from lsp_ai.controller.switches import Switches
from lsp_ai.controller.tracker import Tracker
from lsp_ai.controller.typing_rate import TypingRate
from lsp_ai.next_edit.choice import AllEdits
from lsp_ai.next_edit.other_servers import Relay
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.source import NextEditSource
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import PREDICTOR, Suggestion
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import language_of

_BEFORE_NEXT_KEY = 0.9  # of the user's usual gap between keys
_INSTANT_S = 0.1  # about the longest wait that still feels like none

_Answer = tuple[CompletionRequest, CompletionResult]


@dataclass(frozen=True)
class Configuration:
    """All that the settings decide."""

    settings: Settings
    workspace: Workspace
    completion: CompletionSource
    next_edit: NextEditSource


class Controller:
    _config: Configuration

    def __init__(self, buffers: Buffers, stats: Stats, reporter: Reporter) -> None:
        self.tracker = Tracker(buffers, stats)
        self.switches = Switches()
        self.last_changes: dict[str, Replacement] = {}  # by URI
        self._buffers = buffers
        self._stats = stats
        self._reporter = reporter
        self._typing_rate = TypingRate()
        self._tasks = Tasks()
        self._members = MemberLookup(self._tasks)
        self._requests: dict[str, dict[str, asyncio.Task[_Answer]]] = defaultdict(dict)  # by URI and channel
        self._idle_work: asyncio.Task[None] | None = None

    # 1. The editor reports a change.

    def edited(self, change: Replacement, before: Document, after: Document) -> None:
        self.last_changes[after.uri] = change
        self._typing_rate.edited(change, now_s())
        self.tracker.follow(change, before, after)
        self._cancel_requests(after.uri)
        self._config.next_edit.stop_rewriting()

    # 2. It asks for a completion.

    async def complete(self, document: Document, point: Point, options: RequestOptions) -> CompletionResult:
        """Raises `Superseded` on an edit of the document, or a newer request on the same channel."""
        try:
            result = await self._complete(document, point, options)
        except Superseded:
            self.tracker.answered("completion", document.uri, point, Silence(Reason.SUPERSEDED))
            raise
        self.tracker.answered("completion", document.uri, point, None if result.suggestion else result.silence)
        return result

    async def _complete(self, document: Document, point: Point, options: RequestOptions) -> CompletionResult:
        await self._config.workspace.checked(document)
        if not self._buffers.is_current(document):
            raise Superseded
        silence = self.why_never(document) if options.explicit else self.why_not_unasked(document)
        if silence:
            if options.explicit:
                self._reporter.say(f"no suggestions in {Path(document.key).name}: {silence.message}")
            return CompletionResult(silence=silence)
        source = self._config.completion
        if not source.models and self._config.settings.completion.predictor != "only":
            self._reporter.say(NO_MODEL_COMPLETES)

        began_s = now_s()
        request, result = await self._until_superseded(document, options, self._ask(document, point, options))
        screen = self._screen(request, options)
        decision = decide(request, result, screen, options)
        suggestion = self._show(request, decision, screen, options)
        self._count(result, suggestion, now_s() - began_s)

        if not options.explicit:
            revised = partial(self._revised, request, options) if suggestion else None
            self._set_idle_work(source.after_key(closers.unseen(request, options), result, revised))
        silence = decision.silence if isinstance(decision, Hide) else Silence(Reason.OUT_OF_PLACE)
        return replace(result, suggestion=suggestion, silence=silence, usage=request.usage)

    # 3. A source answers.

    async def _ask(self, document: Document, point: Point, options: RequestOptions) -> _Answer:
        source = self._config.completion
        request = await source.request(
            document,
            point,
            explicit=options.explicit,
            patience_s=self._patience_s(options),
            takes_revisions=options.patience_s is not None,
            deleted=self._deleted_at(document, point),
            leniency=self.tracker.adaptation.log_odds,
            members=self._members_at(document, point, options),
        )
        screen = self._screen(request, options)
        if options.wants_others:
            on_show = self.tracker.completions[document.uri].suggestion
            result = await source.others(request, on_show.candidates if on_show else ())
        elif options.explicit:
            result = await self._block(request, options)
        elif screen.suggestion:  # the key agrees with it, so nothing is waited for
            result = source.at_hand(closers.unseen(request, options))
        else:
            result = await source.for_key(closers.unseen(request, options))
        if options.may_dedent and (options.explicit or not screen.is_dismissed):
            result = await source.dedented(request, result)
        return request, result

    async def _block(self, request: CompletionRequest, options: RequestOptions) -> CompletionResult:
        """Inside a pair that the editor has closed, the model would stop at the closer. So it does not see that."""
        source = self._config.completion
        passed = closers.to_pass(request, options)
        if not passed:
            return await source.for_explicit(request)
        opened, _ = request.document.edited(request.point, request.point.after(passed), "")
        result = await source.for_explicit(replace(closers.unseen(request, options), document=opened))
        block = result.suggestion and request.suggest(request.text_of(result.suggestion), result.suggestion.source)
        return replace(result, suggestion=block)

    def _deleted_at(self, document: Document, point: Point) -> str:
        change = self.last_changes.get(document.uri)
        return change.removed if change and not change.inserted and change.start == point else ""

    def _members_at(self, document: Document, point: Point, options: RequestOptions) -> Collection[str]:
        is_wanted = self._config.settings.completion.predictor and not options.explicit
        return self._members.known(options.relay, document, point) if options.relay and is_wanted else ()

    def _patience_s(self, options: RequestOptions) -> float | None:
        if options.patience_s or options.explicit:
            return options.patience_s
        gap_s = self._typing_rate.next_key_in_s(now_s())
        return max(_INSTANT_S, _BEFORE_NEXT_KEY * gap_s) if gap_s else None

    # 4. `decide` has ruled, and the tracker records what goes to the editor.

    def _screen(self, request: CompletionRequest, options: RequestOptions) -> Screen:
        return self.tracker.completions[request.document.uri].screen(request, options.takes_edits)

    def _show(
        self, request: CompletionRequest, decision: Decision, screen: Screen, options: RequestOptions
    ) -> Suggestion | None:
        if isinstance(decision, Hide):
            return None
        shown = self.tracker.completions[request.document.uri]
        if isinstance(decision, Keep) and screen.closers:
            kept = shown.show(decision.suggestion, request.point, None, asked_for=False)
            return closers.around(kept, screen.closers, request)
        if passed := closers.passed_by(decision.suggestion, request, options):
            whole = shown.show(decision.suggestion, request.point, "", asked_for=options.explicit)
            return closers.around(whole, passed, request)
        return shown.show(decision.suggestion, request.point, request.context.rest_of_line, asked_for=options.explicit)

    # 5. Until the next key the model writes on, and what is better is pushed.

    async def _revised(self, request: CompletionRequest, options: RequestOptions, result: CompletionResult) -> None:
        if not options.push:
            return
        if options.may_dedent and result.suggestion:
            result = await self._config.completion.dedented(request, result)
        shown = self.tracker.completions[request.document.uri]
        if not shown.suggestion or shown.is_dismissed or not self._buffers.is_current(request.document):
            return
        screen = self._screen(request, options)
        decision = decide(request, result, screen, options)
        if not isinstance(decision, Show) or decision.suggestion.replacements == shown.suggestion.replacements:
            return
        if suggestion := self._show(request, decision, screen, options):
            options.push(request.document, request.point, suggestion)

    def prepare(self, document: Document, point: Point | None) -> None:
        """Get a local model ready where the cursor rests. None means a file that has just opened."""

        async def work() -> None:
            await self._config.workspace.checked(document)
            if not self.why_not_unasked(document):
                await source.prepare(document, point)

        source = self._config.completion
        if source.models and source.models[0].is_local:
            self._set_idle_work(work())

    # 6. After a pause, the editor asks for a next edit.

    async def next_edit(self, document: Document, cursor: Point, options: EditOptions) -> ProposedEdit | None:
        """It fits its document as that is now."""
        await self._config.workspace.checked(document)
        found = self._why_no_edits(document, options) or await self._edit_by_rules(document, cursor, options)
        if isinstance(found, Silence) and options.asks_the_model and not self._why_no_edits(document, options):
            found = await self._config.next_edit.by_model(document, cursor) or found
        if isinstance(found, ProposedEdit) and not self.is_current(found.document):
            found = Silence(Reason.SUPERSEDED)
        return self._show_edit(document, cursor, self._why_no_edits(document, options) or found, options)

    async def all_edits_like(self, edit: ProposedEdit, relay: Relay | None) -> AllEdits:
        return await self._config.next_edit.all_like(edit, relay)

    def opened(self, document: Document) -> None:
        if self._config.settings.next_edit.enabled:
            self._config.next_edit.opened(document)

    def cursor_rests(self, document: Document, point: Point, relay: Relay | None) -> None:
        async def ask_the_other_server(relay: Relay) -> None:
            await self._config.workspace.checked(document)
            if not self._why_no_edits(document, EditOptions()):
                self._config.next_edit.cursor_rests(relay, document, point)

        self.prepare(document, point)
        if relay:
            self._tasks.start(ask_the_other_server(relay))

    def is_current(self, document: Document) -> bool:
        """One that is not open must still be on disk as the index has it."""
        if any(each.key == document.key for each in self._buffers.documents.values()):
            return self._buffers.is_current(document)
        return self._config.workspace.has_on_disk(document)

    async def _edit_by_rules(self, document: Document, cursor: Point, options: EditOptions) -> ProposedEdit | Silence:
        self._config.workspace.paused(document)
        rest = self.tracker.next_edit.conclude(self._last_edit())
        if rest and rest.document.uri == document.uri:
            return rest
        return await self._config.next_edit.by_rules(
            document, cursor, explicit=options.explicit, elsewhere=options.elsewhere, relay=options.relay
        )

    def _show_edit(
        self, document: Document, cursor: Point, found: ProposedEdit | Silence, options: EditOptions
    ) -> ProposedEdit | None:
        if isinstance(found, ProposedEdit) and options.can_show and not options.can_show(found.suggestion):
            found = Silence(Reason.EDITOR_CANNOT_SHOW)
        if isinstance(found, Silence):
            self.tracker.answered("next edit", document.uri, cursor, found)
            return None
        self.tracker.answered("next edit", document.uri, cursor, None)
        return self.tracker.next_edit.show(found, self._last_edit())

    def _last_edit(self) -> object:
        """The same for as long as the user goes on with one edit."""
        edits = self._config.workspace.history.edits
        return next((edit.number for edit in reversed(edits) if not edit.is_layout), None)

    # Where nothing is offered. The workspace must have checked the document.

    def why_never(self, document: Document) -> Silence | None:
        """Not even on request."""
        disabled = self._config.settings.completion.disabled_languages
        if document.language in map(language_of, disabled):
            return Silence(Reason.DISABLED_LANGUAGE)
        reason = self._config.workspace.why_private(document)
        return Silence(Reason.PRIVATE_FILE, reason) if reason else None

    def why_off(self, document: Document) -> Silence | None:
        if silence := self.why_never(document):
            return silence
        return Silence(Reason.TURNED_OFF) if self.switches.is_off(document.uri) else None

    def why_not_unasked(self, document: Document) -> Silence | None:
        if silence := self.why_off(document):
            return silence
        return None if self._config.settings.completion.automatic else Silence(Reason.NOT_AUTOMATIC)

    def _why_no_edits(self, document: Document, options: EditOptions) -> Silence | None:
        if not self._config.settings.next_edit.enabled:
            return Silence(Reason.NEXT_EDITS_OFF)
        if not self._buffers.is_current(document):
            return Silence(Reason.SUPERSEDED)
        return self.why_off(document) if options.explicit else self.why_not_unasked(document)

    # Starting and stopping work.

    def configure(self, config: Configuration) -> None:
        self._config = config
        self.tracker.adaptation.store(config.settings.stats)
        self._set_idle_work(None)
        for uri in self._buffers.documents:
            self._withdraw(uri)

    def turn(self, uri: str | None, *, off: bool) -> None:
        """Switch automatic suggestions for one document, or for all."""
        self.switches.turn(uri, off=off)
        if not off:
            return
        self._set_idle_work(None)
        for each in filter(self.switches.is_off, self._buffers.documents):
            self._withdraw(each)

    def closed(self, uri: str) -> None:
        self._cancel_requests(uri)
        self._requests.pop(uri, None)
        self.last_changes.pop(uri, None)
        self.tracker.closed(uri)
        self._config.completion.chain.forget(uri)

    async def close(self) -> None:
        await self._tasks.stop()
        await self.tracker.adaptation.close()

    async def _until_superseded(
        self, document: Document, options: RequestOptions, work: Coroutine[Any, Any, _Answer]
    ) -> _Answer:
        requests = self._requests[document.uri]
        if older := requests.get(options.channel):
            older.cancel()
        self._set_idle_work(None)
        task = self._tasks.start(work)
        requests[options.channel] = task
        try:
            answer = await task
        except asyncio.CancelledError:
            self._stats.count(self._answering_model(), "requests", "cancellations")
            caller = asyncio.current_task()
            if caller and caller.cancelling():
                raise
            raise Superseded from None
        if not self._buffers.is_current(document):
            raise Superseded
        return answer

    def _withdraw(self, uri: str) -> None:
        self.tracker.completions[uri].withdraw()
        self._cancel_requests(uri)

    def _cancel_requests(self, uri: str) -> None:
        for request in self._requests[uri].values():
            request.cancel()

    def _set_idle_work(self, work: Coroutine[Any, Any, None] | None) -> None:
        if self._idle_work:
            self._idle_work.cancel()
        self._idle_work = self._tasks.start(work) if work else None

    def _count(self, result: CompletionResult, suggestion: Suggestion | None, seconds: float) -> None:
        if result.error:  # counted where it happened
            return
        source = suggestion.source if suggestion else self._answering_model()
        self._stats.count(source, "requests")
        if result.cached:
            self._stats.count(source, "cache_hits")
        self._stats.answered(source, seconds)

    def _answering_model(self) -> str:
        models = self._config.completion.models
        working = [model for model in models if not model.error] or models
        return working[0].name if working else PREDICTOR
