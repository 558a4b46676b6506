"""All that differs for a model which keeps its prompts on this machine, where asking again costs next to nothing."""

import asyncio
import contextlib
from dataclasses import replace

from lsp_ai.accounting.usage import Usage
from lsp_ai.base.clock import now_s
from lsp_ai.completion import confidence
from lsp_ai.completion.anchor import AnchoredCursor
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.reply_cache import ReplyCache
from lsp_ai.completion.request import CompletionRequest, CompletionResult, Revised
from lsp_ai.completion.streamed import StreamedReply, request_for
from lsp_ai.prompting.frozen import FrozenPrompt

_REVISE_EVERY_S = 0.03
_LOOK_AHEAD_SHARE = 0.1  # of the confidence threshold


class PrefillingReplyCache(ReplyCache):
    revises = True

    async def _ask(self, request: CompletionRequest) -> CompletionResult:
        """Where a hurried prompt gives nothing, the key waits for a longer one."""
        result = await super()._ask(request)
        cursor = None if result.suggestion or result.error else self.anchors.find(request.document, request.point)
        if not (cursor and cursor.anchor.is_hurried):
            return result
        await self.anchors.lengthened(cursor, self._prefill)
        return await super()._ask(request)

    async def _watch(
        self, reply: StreamedReply, cursor: AnchoredCursor, request: CompletionRequest
    ) -> CompletionResult:
        """At the soft deadline, the words so far are the answer."""
        with reply.watched():
            while not (result := self._judge(reply, cursor, request)).is_final and reply.running:
                deadline_s = request.soft_deadline_s if result.suggestion else None
                if deadline_s and now_s() >= deadline_s:
                    break
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline_s):
                        await reply.changed()
            if result.suggestion and not request.explicit:
                reply.linger()  # for `revise`
        return result

    def _is_worth_joining(self, reply: StreamedReply) -> bool:
        """Asking again would abort the batch that the model is on."""
        return reply.running

    def _resume(self, reply: StreamedReply, request: CompletionRequest) -> bool:
        can_go_on = not reply.finish and not request.explicit and self._style.kind == "raw"
        if can_go_on:
            self._run(reply, request)
        return can_go_on

    def _evaluated_prompts(self, uri: str) -> list[FrozenPrompt]:
        return [each.prompt for each in self.anchors.of(uri) if each.prompt and not each.is_hurried]

    async def _prefill(self, prompt: FrozenPrompt, typed: str) -> None:
        if self._style.kind == "raw":
            await self._model.prefill(request_for(prompt, typed), prompt.sources)

    async def revise(self, request: CompletionRequest, revised: Revised) -> None:
        request = replace(request, usage=Usage())
        while (result := await self.ask(replace(request, soft_deadline_s=now_s() + _REVISE_EVERY_S))).reply:
            await revised(result)
            if result.is_final or not result.reply.running:
                return await self._look_ahead(result.reply, request)

    async def _look_ahead(self, reply: StreamedReply, request: CompletionRequest) -> None:
        """Decode a little past what is on show, into the next line too, for the keys that will follow it."""
        cursor = self.anchors.find(request.document, request.point)
        if not (cursor and reply.has_probabilities and reply.agrees_with(cursor.typed)):
            return
        prompt_needs_the_time = cursor.anchor.prompt is not cursor.anchor.full_prompt
        if prompt_needs_the_time or not self._model.backend.has_spare_core:
            return
        context = self._cursor_context(request)
        bar = Bar(request.bar.threshold * _LOOK_AHEAD_SHARE)

        def is_far_enough() -> bool:
            return confidence.confident(reply, cursor.typed, context, None, bar, any_lines=True).is_final

        if not is_far_enough() and (reply.running or self._resume(reply, request)):
            with reply.watched():
                while reply.running and not is_far_enough():
                    await reply.changed()
