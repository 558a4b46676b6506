"""Carry out an action, and put its result into a document that may have changed meanwhile."""

import asyncio
import contextlib
import textwrap
from collections.abc import Callable
from typing import Protocol

from lsp_ai.actions import catalog, chat
from lsp_ai.actions.catalog import Job
from lsp_ai.actions.generation import Generation, Generator
from lsp_ai.actions.spans import Span
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import InputError, LspAiError, Superseded
from lsp_ai.base.reporter import Reporter
from lsp_ai.cleanup import wrapping
from lsp_ai.completion.completer import Completer
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import to_lf

_ECHO_WAIT_S = 1.0  # for the editor to report our own edit back
_ECHO_LAG_S = 0.3  # behind an edit of the user's that came first
_ATTEMPTS = 20
_CHANGED = "the text changed while the model was working, so its reply is only in the log"
_STREAM_EVERY_S = 0.15


class Editor(Protocol):
    @property
    def keeps_final_newline(self) -> bool: ...

    async def apply(self, document: Document, start: Point, end: Point, text: str) -> bool:
        """False if the editor refused, as it does when it has a newer version than `document`."""


class Refused(LspAiError):
    """The result was not put into the document."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


class Runner:
    def __init__(
        self,
        workspace: Workspace,
        generator: Generator,
        completer: Completer,
        model: Callable[[str], Model],
        spans: set[Span],
        reporter: Reporter,
    ) -> None:
        self._workspace, self._generator, self._completer = workspace, generator, completer
        self._model, self._spans, self._reporter = model, spans, reporter

    def span(self, job: Job, document: Document, editor: Editor) -> Span:
        """Where the job's result goes. Call it before the document can change, and `release` it afterwards."""
        start, end = job.start, job.end
        if job.kind == "chat":
            start = end = document.end
            if editor.keeps_final_newline and end.line and not end.column:
                start = end = Point(end.line - 1, len(document.line(end.line - 1)))
        elif job.kind == "complete":
            start = end
        self._spans.add(span := Span(document.uri, start, end))
        return span

    def release(self, span: Span) -> None:
        self._spans.discard(span)

    async def result(self, job: Job, document: Document, span: Span) -> str:
        """The text for the span."""
        text = await (self._completion(span) if job.kind == "complete" else self._reply(job, document))
        if not span.intact:
            raise Refused(_CHANGED, text)
        return text

    async def perform(self, job: Job, document: Document, span: Span, editor: Editor) -> None:
        if job.kind != "chat":
            await self.write(span, await self.result(job, document, span), editor)
            return
        generation, sent, last, streaming = self._generation(job, document), "", 0.0, True
        writing: asyncio.Task[bool] | None = None
        try:
            async with contextlib.aclosing(self._generator.run(generation)) as growing:
                async for _ in growing:
                    reply = _spoken(generation.reply)
                    if streaming and reply and now_s() - last >= _STREAM_EVERY_S:
                        fresh, sent = (chat.OPENING + reply)[len(sent) :], chat.OPENING + reply
                        writing = asyncio.create_task(self.write(span, fresh, editor))
                        streaming = await asyncio.shield(writing)  # a cancel must not lose track of an edit
                        last = now_s()
        except (LspAiError, asyncio.CancelledError):
            if writing:  # leave the file ready for the next turn
                await writing
                await self.write(span, chat.CLOSING, editor)
            raise
        await self.write(span, self._chat_text(generation)[len(sent) :], editor)

    async def write(self, span: Span, text: str, editor: Editor) -> bool:
        """Replace the span, which then stands after the text. False if the editor never reported the change."""
        for _ in range(_ATTEMPTS):
            document = self._workspace.documents.get(span.uri)
            if not (document and span.intact):
                raise Refused(_CHANGED, text)
            if document.between(span.start, span.end) == text:
                return True
            span.expected = text
            span.edited.clear()
            accepted = await editor.apply(document, span.start, span.end, text)
            # Neovim says that it applied an edit even when it skipped it as stale, so only the text can tell.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(span.edited.wait(), _ECHO_WAIT_S)
                async with asyncio.timeout(_ECHO_LAG_S if accepted else 0):
                    while span.expected is not None:
                        span.edited.clear()
                        await span.edited.wait()
            if span.expected is None:
                return True
            span.expected = None
            if self._workspace.is_current(document):
                if not accepted:
                    break
                span.pass_over(text)
                return False
        raise Refused("the editor did not apply the edit, so the reply is only in the log", text)

    def _generation(self, job: Job, document: Document) -> Generation:
        turns = chat.turns(to_lf(document.text), job.trigger) if job.kind == "chat" else []
        if job.kind == "chat" and (not turns or turns[-1].role != "user"):
            raise InputError("there is nothing to answer: write a message at the end of the chat first")
        values = {
            "SELECTED_TEXT": document.between(job.start, job.end),
            "DIAGNOSTICS": "\n".join(f"line {each.start.line + 1}: {each.message}" for each in job.diagnostics),
        }
        return Generation(self._model(job.model), job.parameters, document, job.start, job.end, values, turns)

    def _chat_text(self, generation: Generation) -> str:
        if not (reply := _spoken(generation.reply)):
            raise Refused("the model's reply was empty; if it reasons first, raise `max_tokens`")
        if generation.finish == "length":
            self._reporter.say("the reply was cut off at `max_tokens`")
        return chat.OPENING + reply + chat.CLOSING

    async def _completion(self, span: Span) -> str:
        while span.intact and (document := self._workspace.documents.get(span.uri)):
            with contextlib.suppress(Superseded):
                answer = await self._completer.complete(document, span.start, explicit=True, channel="action")
                if answer.suggestion:
                    return answer.suggestion.text_at(span.start)
                raise answer.error or Refused("there is no suggestion here")
            if self._workspace.is_current(document):
                break
        raise Refused("the text changed while the model was working")

    async def _reply(self, job: Job, document: Document) -> str:
        generation = self._generation(job, document)
        async for _ in self._generator.run(generation):
            pass
        if job.kind == "chat":
            return self._chat_text(generation)
        replaces = job.start != job.end or job.kind == "built_in"
        if generation.finish == "length" and replaces:
            raise Refused("the reply was cut off, so nothing was changed; raise `max_tokens`", generation.reply)
        text = _laid_out(job, generation.reply) if job.kind == "built_in" else generation.processed(job.post_process)
        if text is None:
            raise Refused("the `extractor` found nothing in the reply, so nothing was changed", generation.reply)
        if not text.strip():
            raise Refused("the model's reply was empty, so nothing was changed")
        return text


def _spoken(reply: str) -> str:
    """Without reasoning, and without an end that might yet turn out to be the start of it."""
    text = to_lf(wrapping.without_reasoning(reply))
    return (
        ""
        if any(tag.startswith(text.strip()) for tag in ("<think>", "<thinking>", "<reasoning>"))
        else text.strip("\n").rstrip()
    )


def _laid_out(job: Job, reply: str) -> str:
    """A built-in action's code, as whole lines at the job's indentation."""
    reply = to_lf(wrapping.without_reasoning(reply))
    code = textwrap.dedent(wrapping.fenced_code(reply) or reply).strip("\n").replace("<CURSOR>", "").rstrip()
    if not code:
        return ""
    below = job.start == job.end and job.start.column > 0
    if job.title == catalog.DOCUMENT and below:  # Python: keep the docstring alone, even if the code came with it
        code = '"""' + code.split('"""')[code.count('"""') > 1] + '"""'
        head, _, rest = code.partition("\n")
        code = f"{head}\n{textwrap.dedent(rest)}" if rest else head
    # The first line sets the depth: a later one, such as a closer, may stand further out.
    depth = code[: len(code) - len(code.lstrip())]
    code = textwrap.indent(code, job.indent.removesuffix(depth))
    return code if job.start != job.end else "\n" + code if below else code + "\n"
