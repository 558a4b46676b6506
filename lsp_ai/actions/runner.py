"""Carry out an action."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from lsp_ai.actions import chat
from lsp_ai.actions.catalog import COMMIT, Job
from lsp_ai.actions.generation import Generation, Generator
from lsp_ai.actions.replies import check
from lsp_ai.actions.replies.place import Place
from lsp_ai.actions.target import Editor, Refused, Target
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import InputError, LspAiError, Superseded
from lsp_ai.base.reporter import Reporter
from lsp_ai.models.model import Model
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import to_lf

_STREAM_EVERY_S = 0.15
_FENCED = re.compile(r"`{3,}[\w-]*\n(.*)\n`{3,}", re.DOTALL)


@dataclass
class Runner:
    buffers: Buffers
    generator: Generator
    complete: Callable[[Document, Point], Awaitable[str]]
    model: Callable[[str], Model]
    reporter: Reporter

    async def result(self, job: Job, document: Document, target: Target) -> str:
        return await (self._completion(target) if job.kind == "complete" else self.reply(job, document))

    async def perform(self, job: Job, document: Document, target: Target, editor: Editor) -> None:
        if job.kind == "chat":
            await self.converse(self._generation(job, document), target, editor)
        else:
            await target.write(await self.result(job, document, target), editor)

    async def converse(self, generation: Generation, target: Target, editor: Editor) -> None:
        """Stream the reply into a chat's file."""
        sent = ""
        last = 0.0
        streaming = True
        writing: asyncio.Task[bool] | None = None
        try:
            async with contextlib.aclosing(self.generator.run(generation)) as growing:
                async for _ in growing:
                    if streaming and now_s() - last >= _STREAM_EVERY_S and (reply := generation.spoken()):
                        fresh = target.rest_of(chat.OPENING + reply, sent)
                        sent = chat.OPENING + reply
                        writing = asyncio.create_task(target.write(fresh, editor))
                        streaming = await asyncio.shield(writing)  # a cancel must not lose track of an edit
                        last = now_s()
        except (LspAiError, asyncio.CancelledError):
            if writing:  # leave the file ready for the next turn
                await writing
                await target.write(chat.CLOSING, editor)
            raise
        await target.write(target.rest_of(self._chat_text(generation), sent), editor)

    def _generation(self, job: Job, document: Document) -> Generation:
        turns = chat.turns(to_lf(document.text), job.trigger) if job.kind == "chat" else []
        if job.kind == "chat" and (not turns or turns[-1].role != "user"):
            raise InputError("there is nothing to answer: write a message at the end of the chat first")
        values = {
            "SELECTED_TEXT": document.between(job.start, job.end),
            "DIAGNOSTICS": "\n".join(f"line {each.start.line + 1}: {each.message}" for each in job.diagnostics),
        }
        return Generation(self.model(job.model), job.parameters, document, job.start, job.end, values, turns)

    def _chat_text(self, generation: Generation) -> str:
        return chat.OPENING + self.chat_reply(generation) + chat.CLOSING

    def chat_reply(self, generation: Generation) -> str:
        reply = generation.spoken()
        if not reply:
            raise Refused("the model's reply was empty; if it reasons first, raise `max_tokens`")
        if generation.finish == "length":
            self.reporter.say("the reply was cut off at `max_tokens`")
        elif generation.finish == "mask":
            self.reporter.say("the reply was ended where it quoted a masked key or password")
        return reply

    async def _completion(self, target: Target) -> str:
        while target.is_intact:
            document = self.buffers.documents[target.uri]
            point = target.start
            with contextlib.suppress(Superseded):
                if text := await self.complete(document, point):
                    await asyncio.to_thread(check.still_parses, document, Replacement(point, "", text))
                    return text
                raise Refused("there is no suggestion here")
            if self.buffers.is_current(document):
                break
        raise Refused("the text changed while the model was working")

    async def reply(self, job: Job, document: Document) -> str:
        if job.title == COMMIT and not await self.generator.has_staged_changes(document):
            raise Refused("no change that a model may see is staged")
        generation = self._generation(job, document)
        async for _ in self.generator.run(generation):
            pass
        if job.kind == "chat":
            return self._chat_text(generation)
        if job.kind == "configured" and job.start == job.end:
            return await self._insertion(job, generation)
        generation.check_is_whole("raise `max_tokens`")
        if job.title == COMMIT:
            return _commit_message(generation)
        indent = job.indent if job.start == job.end else None
        place = Place(document, job.start, job.end, job.task, indent)
        text = await asyncio.to_thread(check.replacement, _extracted(job, generation), place)
        if text == place.selected:
            raise Refused("the model changed nothing", generation.reply)
        return text

    async def _insertion(self, job: Job, generation: Generation) -> str:
        """An action of the user's own that goes on from the cursor, as a completion does."""
        generation.check_has_no_mask()
        place = Place(generation.document, job.start, job.end, job.task)
        answer = _extracted(job, generation)
        code = await asyncio.to_thread(check.code_in, answer, place) if generation.style.kind == "chat" else answer
        text = generation.insertion(code, job.post_process)
        if not text.strip():
            raise Refused("the model's reply was empty, so nothing was changed")
        await asyncio.to_thread(check.still_parses, generation.document, Replacement(job.start, "", text))
        return text


def _commit_message(generation: Generation) -> str:
    """It ends its line, unless it goes on an empty one."""
    answer = generation.answer().strip()
    fenced = _FENCED.fullmatch(answer)
    message = (fenced[1] if fenced else answer).strip()
    if not message:
        raise Refused("the model's reply was empty, so nothing was changed")
    return message + "\n" if generation.document.line(0).strip() else message


def _extracted(job: Job, generation: Generation) -> str:
    text = generation.extracted(job.post_process)
    if text is None:
        raise Refused("the `extractor` found nothing in the reply, so nothing was changed", generation.reply)
    return text
