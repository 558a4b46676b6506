"""Answer completion requests: decide who answers, and supersede stale work."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from lsp_ai import cleanup
from lsp_ai.accounting.stats import Stats
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError, Superseded
from lsp_ai.base.reporter import Reporter
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion import confidence
from lsp_ai.completion.asking import Asker, Question
from lsp_ai.completion.idle import Idle
from lsp_ai.completion.offers import Offers
from lsp_ai.completion.pace import Pace
from lsp_ai.completion.places import Places
from lsp_ai.config.settings import Completion
from lsp_ai.context.index import key_of
from lsp_ai.context.privacy import patterns
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.suggestions.suggestion import PREDICTOR, Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import language_of
from lsp_ai.text.strings import first_line

_SITE_CHARS = 2000
_OPENING_LINES = 10  # with no cursor known, the head of a file is the best bet
_SURE = 0.9  # the predictor answers alone if this sure of its start
_EXPLICIT_GUESS_CHANCE = 0.1
_BEFORE_NEXT_KEY = 0.9  # of the user's usual gap between keys
HURRY_S = 0.1  # about the longest wait that still feels like none


@dataclass
class Answer:
    question: Question
    suggestions: list[Suggestion] = field(default_factory=list)  # best first
    error: BackendError | None = None  # why no model answered


@dataclass
class _Buffer:
    offers: Offers
    requests: dict[str, asyncio.Task[Answer]] = field(default_factory=dict)  # by channel


def _credited(verdict: confidence.Verdict, model: Model) -> Suggestion | None:
    return Suggestion(verdict.text, PREDICTOR if verdict.predicted else model.name) if verdict.text else None


class Completer:
    def __init__(
        self,
        settings: Completion,
        models: list[Model],
        workspace: Workspace,
        stats: Stats,
        reporter: Reporter,
        improved: Callable[[str], None],
    ) -> None:
        """`improved` gets a document's URI when asking again at the same cursor would give more, or better."""
        self.models = models
        self._settings, self._workspace, self._stats = settings, workspace, stats
        self._reporter = reporter
        self._tasks = Tasks()
        self._places = Places(settings, workspace, reporter, self._tasks)
        self._asker = Asker(settings, self._places, stats, self._tasks)
        self._pace = Pace()
        self._buffers: dict[str, _Buffer] = {}
        self._idle = Idle(self._asker, self._places, self._tasks, improved)
        self._disabled_languages = {language_of(name) for name in settings.disabled_languages}
        self._disabled_paths = patterns(settings.disabled_paths)

    def _buffer(self, uri: str) -> _Buffer:
        return self._buffers.get(uri) or self._buffers.setdefault(uri, _Buffer(Offers(self._stats)))

    def last_edit(self, uri: str) -> Replacement | None:
        return self._buffer(uri).offers.last_edit

    def edited(self, document: Document, edit: Replacement) -> None:
        buffer = self._buffer(document.uri)
        buffer.offers.edited(document, edit)
        self._pace.edited(edit, now_s())
        for request in buffer.requests.values():
            request.cancel()

    def dismiss(self, uri: str) -> None:
        self._buffer(uri).offers.dismiss()

    def closed(self, uri: str) -> None:
        for request in self._buffers.pop(uri).requests.values() if uri in self._buffers else ():
            request.cancel()
        self._asker.forget(uri)
        self._places.forget(uri=uri)

    async def close(self) -> None:
        await self._tasks.stop()

    def why_off(self, document: Document) -> str | None:
        if document.language in self._disabled_languages:
            return "`completion.disabled_languages` lists its language"
        if self._settings.disabled_paths and self._disabled_paths.match_file(self._workspace.label(key_of(document))):
            return "`completion.disabled_paths` matches it"
        return self._workspace.why_private(document)

    def rest(self, document: Document, point: Point | None) -> None:
        """Get a local model ready for the first key where the cursor rests. None means a file that has just opened."""
        if self.models and self.models[0].is_local and self._settings.automatic and not self.why_off(document):
            start = document.point_at(_OPENING_LINES, 0, "utf-32")
            self._idle.at_rest(self.models[0], document, point or start, grow=point is not None)

    async def complete(
        self, document: Document, point: Point, *, explicit: bool, channel: str = "", hurry_s: float | None = None
    ) -> Answer:
        """Raises `Superseded` on an edit of the document, or a newer request on the same channel.

        After `hurry_s`, a local model's words so far, or its whole lines if `explicit`, are the answer, and the
        caller asks again when told. Without it, that moment is just before the next key is due.
        """
        if not self._workspace.is_current(document):
            raise Superseded
        post = self._settings.post_process
        site = cleanup.Site(
            document.before(point, _SITE_CHARS),
            document.after(point, _SITE_CHARS),
            document.language,
            remove_duplicate_start=post.remove_duplicate_start,
            remove_duplicate_end=post.remove_duplicate_end,
        )
        revised = bool(hurry_s) and any(model.prefills and not model.error for model in self.models[:1])
        guess_chance = max(self._settings.confidence, confidence.STAND_IN_CHANCE * revised)
        question = Question(document, point, explicit, site, guess_chance)
        if reason := self.why_off(document):
            if explicit:
                self._reporter.say(f"no suggestions in {Path(key_of(document)).name}: {reason}")
            return Answer(question)
        if not (explicit or self._settings.automatic):
            return Answer(question)
        buffer, began = self._buffer(document.uri), now_s()
        if hurry_s is None and not explicit and (gap := self._pace.next_key_in_s(began)):
            hurry_s = max(HURRY_S, _BEFORE_NEXT_KEY * gap)
        if hurry_s:
            question.hurry_at = now_s() + hurry_s
        if older := buffer.requests.get(channel):
            older.cancel()
        request = buffer.requests[channel] = self._tasks.start(self._answer(question, buffer.offers))
        try:
            answer = await request
        except asyncio.CancelledError:
            self._count(self._asked(question), "requests", "cancellations")
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise Superseded from None
        finally:
            if buffer.requests.get(channel) is request:
                del buffer.requests[channel]
        if not self._workspace.is_current(document):
            raise Superseded
        if not answer.error:
            source = answer.suggestions[0].source if answer.suggestions else self._asked(question)
            self._count(source, "requests", *["cache_hits"] * question.cached)
            self._stats.answered(source, now_s() - began)
        if answer.suggestions:
            buffer.offers.show(document, point, answer.suggestions, site.rest_of_line, explicit)
        return answer

    def _asked(self, question: Question) -> str:
        return question.trail.model.name if question.trail else self.models[0].name if self.models else PREDICTOR

    def _count(self, source: str, *counters: str) -> None:
        for counter in counters:
            self._stats.add(source, counter)

    async def _answer(self, question: Question, offers: Offers) -> Answer:
        self._idle.cancel()
        document, point = question.document, question.point
        if self._settings.predictor and (
            question.site.line or not question.site.before.rstrip("\n").rpartition("\n")[2][:1].isspace()
        ):
            if question.explicit and not self.models:
                await self._workspace.settled(1.0)
            question.guess, question.hints = self._workspace.predict(document, point)
        if question.explicit:
            return await self._answer_explicit(question)
        answer = Answer(question)
        if suggestion := self._typed_through(question, offers):
            question.cached = True
        elif offers.deleting(point):
            return answer
        elif not (suggestion := self._instant(question)):
            suggestion = await self._from_models(answer)
            if suggestion is None and (answer.error or not self.models):
                suggestion = self._predicted(question, self._settings.confidence)
        if suggestion and not offers.was_dismissed(document, point, suggestion.text):
            answer.suggestions = [suggestion]
        if self.models:
            self._idle.after_key(
                question.trail.model if question.trail else self.models[0], question, offers, suggestion
            )
        return answer

    async def _answer_explicit(self, question: Question) -> Answer:
        answer, guessed = Answer(question), self._predicted(question, _EXPLICIT_GUESS_CHANCE)
        if guessed and self.models and self.models[0].downloading:
            found: list[Suggestion | None] = [guessed]
        elif block := await self._from_models(answer):
            second_opinion = self._predicted(question, self._settings.confidence)
            found = [block, replace(block, text=first_line(block.text)), second_opinion]
        else:
            found = [guessed if answer.error or not self.models else None]
        answer.suggestions = list({each.text: each for each in reversed(found) if each}.values())
        answer.suggestions.sort(key=found.index)
        return answer

    def _predicted(self, question: Question, threshold: float) -> Suggestion | None:
        text = confidence.predicted(question.guess, question.site, threshold)
        return Suggestion(text, PREDICTOR) if text else None

    def _typed_through(self, question: Question, offers: Offers) -> Suggestion | None:
        """What is on show, for as long as the keys agree with it."""
        if not (remaining := offers.remaining(question.document, question.point)):
            return None
        suggestion, rest_of_line = remaining
        text = suggestion.text
        if rest_of_line != question.site.rest_of_line:  # the editor has closed a bracket since
            text, _ = cleanup.trim(text, question.site)
        if not text:
            return None
        for model in self.models:
            if known := self._asker.known(model, question):
                if offers.gives_way(text, known.text, known.settled):
                    return _credited(known, model)
                return replace(suggestion, text=text)
        guessed = self._predicted(question, question.guess_chance)
        return guessed if guessed and offers.gives_way(text, guessed.text, False) else replace(suggestion, text=text)

    def _instant(self, question: Question) -> Suggestion | None:
        waiting = bool(self.models) and all(model.error or (model.is_local and not model.info) for model in self.models)
        sure = sum(len(word.text) for word in confidence.likely(question.guess, _SURE)) >= confidence.SHORTEST_CHARS
        if not (waiting or sure) or any(self._asker.known(model, question) for model in self.models):
            return None
        return self._predicted(question, question.guess_chance)

    async def _from_models(self, answer: Answer) -> Suggestion | None:
        question = answer.question
        for model in self.models:
            if model.resting(question.explicit):
                answer.error = model.error
                continue
            try:
                verdict = await self._asker.ask(model, question)
            except BackendError as error:
                self._count(model.name, "requests", "errors")
                answer.error = error
                continue
            answer.error = None
            return _credited(verdict, model)
        return None
