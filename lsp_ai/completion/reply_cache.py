"""One model's answer for one cursor: from a reply that we have, one that is streaming, or a new one."""

from dataclasses import replace

from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.base.errors import BackendError, ContextOverflow
from lsp_ai.base.model_request import ModelInfo
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion import confidence
from lsp_ai.completion.anchor import AnchoredCursor
from lsp_ai.completion.anchor_cache import AnchorCache
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.request import CompletionRequest, CompletionResult, Revised
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.config.settings import Completion
from lsp_ai.git import commit_messages
from lsp_ai.postprocess import CursorContext
from lsp_ai.predictor.prediction import joined, likely
from lsp_ai.prompting.builder import PromptBuilder
from lsp_ai.prompting.frozen import FrozenPrompt
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_DRAFT_PROBABILITY = 0.5  # on a CPU, a draft token costs half a step


class ReplyCache:
    """For a model where each request costs: it is asked once, waited for, and left alone between keys.

    `PrefillingReplyCache` extends `_ask`, and overrides the methods from `_watch` on.
    """

    revises = False

    def __init__(
        self, builder: PromptBuilder, info: ModelInfo, settings: Completion, stats: Stats, tasks: Tasks
    ) -> None:
        self.info = info
        self._model = builder.model
        self._style = builder.style
        self._settings = settings
        self._stats = stats
        self._tasks = tasks
        # Hints quote the workspace unmasked, so they stay on this machine.
        self._takes_hints = info.takes_hints and not self._model.backend.remote
        self.anchors = AnchorCache(builder, info, self._takes_hints and bool(settings.predictor), tasks)

    def known(self, request: CompletionRequest) -> CompletionResult | None:
        """What the reply last used says, without waiting. None if the keys have left it."""
        cursor = self.anchors.find(request.document, request.point)
        reply = cursor and next((each for each in cursor.anchor.replies if each.has_begun), None)
        return self._judge(reply, cursor, request) if cursor and reply and reply.agrees_with(cursor.typed) else None

    async def ask(self, request: CompletionRequest) -> CompletionResult:
        while isinstance((result := await self._ask(request)).error, ContextOverflow):
            if not self.anchors.shrink():
                return replace(result, error=self._model.failed(BackendError(str(result.error))))
        return result

    async def another(self, request: CompletionRequest, avoid: tuple[str, ...]) -> str:
        """A line, or the block that it opens, however unsure. It begins in none of these ways, if the model obeys."""
        cursor = self.anchors.cursor(request.document, request.point)
        prompt = await self._prompt(cursor, explicit=False)
        context = self._cursor_context(request)
        reply = StreamedReply(
            self._model, prompt, cursor.typed, cursor.closers, context, self._settings.post_process, ()
        )
        usage = Usage()
        task = reply.run(self._tasks, usage, with_probabilities=False, draft="", avoid=avoid)
        task.add_done_callback(lambda _: self._stats.used(usage))
        with reply.watched():
            while (
                not (verdict := confidence.confident(reply, cursor.typed, context, None, Bar(0))).is_final
                and reply.running
            ):
                await reply.changed()
        return verdict.text if verdict.is_final else ""

    async def prepare(self, document: Document, point: Point, grow: bool) -> None:
        """For the next key at this cursor."""
        cursor = self.anchors.cursor(document, point)
        if cursor.anchor.is_hurried:
            cursor = await self.anchors.lengthened(cursor, self._prefill)
        elif not cursor.anchor.replies:
            await self._prefill(await self._prompt(cursor, explicit=False), cursor.typed)
            cursor.anchor.is_prefilled = True
        if grow and self.anchors.is_worth_growing(cursor.anchor):
            await self.anchors.grow(cursor, self._prefill)

    async def _ask(self, request: CompletionRequest) -> CompletionResult:
        cursor = self.anchors.cursor(request.document, request.point, request.explicit, request.may_hurry)
        prediction = request.prediction if self._takes_hints and not request.explicit else None
        hints = prediction.continuations if prediction else ()
        old = next((each for each in cursor.anchor.replies if self._serves(each, cursor, request)), None)
        # Each key brings new hints. Weighing them costs little, as the model still has its logits for an old reply.
        has_newer_hints = old and hints and old.typed != cursor.typed
        if old and not has_newer_hints and (result := await self._reuse(old, cursor, request)):
            return result
        prompt = await self._prompt(cursor, request.explicit)
        post = self._settings.post_process
        reply = StreamedReply(
            self._model, prompt, cursor.typed, cursor.closers, self._cursor_context(request), post, hints
        )
        cursor.anchor.replies.appendleft(reply)
        self._run(reply, request)
        return await self._watch(reply, cursor, request)

    def _serves(self, reply: StreamedReply, cursor: AnchoredCursor, request: CompletionRequest) -> bool:
        if not reply.agrees_with(cursor.typed):
            return False
        if not request.explicit:
            return reply.has_begun or self._is_worth_joining(reply)
        saw_everything = reply.frozen is cursor.anchor.full_prompt and reply.closers == cursor.closers
        is_models_own = not reply.hints
        return reply.has_begun and saw_everything and is_models_own

    async def _reuse(
        self, reply: StreamedReply, cursor: AnchoredCursor, request: CompletionRequest
    ) -> CompletionResult | None:
        """None if a new reply would do better."""
        cursor.anchor.replies.remove(reply)
        cursor.anchor.replies.appendleft(reply)
        result = self._judge(reply, cursor, request)
        if result.is_final:
            result = replace(result, cached=True)
        elif reply.running or self._resume(reply, request):
            result = await self._watch(reply, cursor, request)
        broke_off = not result.is_final and not reply.running
        # Once the user has typed into a word, the model may be surer of it than it was.
        may_say_more_now = reply.typed != cursor.typed and (request.explicit or reply.has_probabilities)
        is_useless = broke_off or (may_say_more_now and not result.suggestion)
        return None if is_useless and not result.error else result

    async def _prompt(self, cursor: AnchoredCursor, explicit: bool) -> FrozenPrompt:
        """A key takes what is ready. An explicit request waits for the full prompt, as does a commit message."""
        anchor = cursor.anchor
        if explicit or commit_messages.is_one(cursor.document):
            anchor.prompt = await self.anchors.full_prompt(cursor)
        elif not anchor.prompt:
            anchor.prompt = await self.anchors.quick_prompt(cursor, self._evaluated_prompts(anchor.uri))
        return anchor.prompt

    def _cursor_context(self, request: CompletionRequest) -> CursorContext:
        style = self._style
        chat = style.kind == "chat"
        infill = style.kind == "infill"
        return replace(
            request.context, chat=chat, infill=infill, sees_suffix=style.sees_suffix, stops=style.format.stops
        )

    def _judge(self, reply: StreamedReply, cursor: AnchoredCursor, request: CompletionRequest) -> CompletionResult:
        if reply.error:
            return CompletionResult(reply=reply, error=reply.error)
        context = self._cursor_context(request)
        prediction = request.prediction
        if request.explicit:
            verdict = confidence.whole(reply, cursor.typed, context)
        elif reply.has_begun:
            verdict = confidence.confident(reply, cursor.typed, context, prediction, request.bar)
        else:
            bar = request.bar if cursor.anchor.is_cold else request.predictor_bar
            verdict = confidence.predicted(prediction, context, bar)
        return replace(request.result(verdict, self._model.name), reply=reply)

    def _run(self, reply: StreamedReply, request: CompletionRequest) -> None:
        for anchor in self.anchors.of(request.document.uri):
            for other in anchor.replies:
                other.abandon()
        predicted = request.prediction.words() if request.prediction and self._takes_hints and not reply.text else ()
        draft = joined(likely(predicted, _DRAFT_PROBABILITY)).removesuffix("\n")
        task = reply.run(self._tasks, request.usage, with_probabilities=not request.explicit, draft=draft)
        task.add_done_callback(lambda _: self._stats.used(request.usage))

    async def _watch(
        self, reply: StreamedReply, cursor: AnchoredCursor, request: CompletionRequest
    ) -> CompletionResult:
        with reply.watched():
            while not (result := self._judge(reply, cursor, request)).is_final and reply.running:
                await reply.changed()
        return result

    def _is_worth_joining(self, reply: StreamedReply) -> bool:
        """Whether a key waits for a reply that has no text yet."""
        return False

    def _resume(self, reply: StreamedReply, request: CompletionRequest) -> bool:
        """Whether a reply that was stopped is now going on."""
        return False

    def _evaluated_prompts(self, uri: str) -> list[FrozenPrompt]:
        return []

    async def _prefill(self, prompt: FrozenPrompt, typed: str) -> None:
        return

    async def revise(self, request: CompletionRequest, revised: Revised) -> None:
        """Let the model finish with a cursor that has had its first answer."""
