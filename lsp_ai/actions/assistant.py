"""Rewrite a selection by an instruction, and talk about the code. Neither changes a document."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import NamedTuple

from lsp_ai.accounting.usage import estimate
from lsp_ai.actions import catalog
from lsp_ai.actions.generation import MAX_TOKENS, Generation
from lsp_ai.actions.replies import check
from lsp_ai.actions.replies.place import Place
from lsp_ai.actions.runner import Runner
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import ContextOverflow, InputError
from lsp_ai.base.model_io import Message
from lsp_ai.config.parameters import Parameters
from lsp_ai.config.settings import Settings
from lsp_ai.git import commit_messages
from lsp_ai.models.model import Model
from lsp_ai.text.diffs import fence_for
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.languages import PROSE
from lsp_ai.text.strings import to_lf

_MOST_SELECTED_CHARS = 200_000
_SHORT_REPLY_CHARS = 4000
_LONG_REPLY_EVERY_S = 0.15  # each look at a reply reads all of it
_NOWHERE = Document.of("untitled:chat", "")

_EDITS_PROSE = "You edit the text in the file {FILE}. Reply with the new text only, in no fence. Do not explain."
_SELECTED = "The selection, which starts at <CURSOR>:\n{FENCE}{FENCE_NAME}\n{SELECTED_TEXT}\n{FENCE}\n\n"
_EARLIER = "The instructions so far:\n{EARLIER}\n\nThe result so far:\n{FENCE}{FENCE_NAME}\n{DRAFT}\n{FENCE}\n\n"
_REWRITE = "Instruction: {INSTRUCTION}\n\nReply with all that should replace the selection, and nothing around it."
_INSERT = "Instruction: {INSTRUCTION}\n\nReply with only what should be inserted at <CURSOR>."
_TALKS = "You help a programmer in their editor. Answer briefly, in Markdown."
_SEES = "They are in {FILE} ({LANGUAGE}), with the cursor at <CURSOR>:\n```\n{CODE}\n```\n\n"


class Selection(NamedTuple):
    document: Document
    start: Point
    end: Point

    @property
    def text(self) -> str:
        text = self.document.between(self.start, self.end)
        if len(text) > _MOST_SELECTED_CHARS:
            raise InputError(f"the selection is over the limit of {_MOST_SELECTED_CHARS:,} characters; select less")
        return text

    def with_indentation(self) -> tuple["Selection", str]:
        """And the indentation that was added. A model indents a line as the file does, so it gets that too."""
        head = self.document.line(self.start.line)[: self.start.column]
        head = "" if head.strip() or self.start == self.end else head
        return Selection(self.document, Point(self.start.line, self.start.column - len(head)), self.end), head


class Round(NamedTuple):
    instruction: str
    text: str


@dataclass(frozen=True)
class Assistant:
    settings: Settings
    runner: Runner

    def _model(self, system: str, *asked: str) -> tuple[Model, Parameters]:
        chatting = catalog.chat_model(self.settings)
        if not chatting:
            raise InputError(catalog.NO_CHAT_MODEL)
        return self.runner.model(chatting[0]), catalog.with_prompt(chatting[1], system, *asked)

    async def rewrite(self, selection: Selection, instruction: str, earlier: Sequence[Round] = ()) -> str:
        """What should replace the selection."""
        document = selection.document
        whole, head = selection.with_indentation()
        own = whole.text
        draft = earlier[-1].text if earlier else ""
        is_prose = document.language in PROSE
        asked = catalog.AROUND
        if own:
            asked += _SELECTED
        if earlier:
            asked += _EARLIER
        asked += _REWRITE if own else _INSERT
        model, parameters = self._model(_EDITS_PROSE if is_prose else catalog.EDITS_CODE, asked)
        if not instruction.strip():
            raise InputError("the instruction is empty; say what to change")
        most_tokens = max(MAX_TOKENS, 2 * estimate(max(len(own), len(draft))))
        values = _fence(document, own + draft) | {
            "INSTRUCTION": instruction.strip(),
            "EARLIER": "\n".join(f"- {each.instruction}" for each in earlier),
            "DRAFT": head + draft if earlier else "",
        }
        parameters = parameters.model_copy(update={"max_tokens": most_tokens})
        generation = Generation(model, parameters, *whole, values, purpose="rewrite")
        await self._run(generation, lambda: None)
        generation.check_is_whole("select less")
        return await self.fitted(selection, generation.answer())

    async def fitted(self, selection: Selection, reply: str) -> str:
        """The reply's code for the selection, if it passes the check."""
        whole, head = selection.with_indentation()
        text = await asyncio.to_thread(check.replacement, to_lf(reply), Place(*whole, "rewrite"))
        return text.removeprefix(head) if text.startswith(head) else text.lstrip(" \t")

    async def commit_message(self, document: Document) -> str:
        job = catalog.commit_job(self.settings, document)
        if not job:
            is_one = commit_messages.is_one(document)
            raise InputError(catalog.NO_CHAT_MODEL if is_one else "this file is no commit message")
        return await self.runner.reply(job, document)

    def conversation(self, selection: Selection | None, turns: Sequence[Message]) -> Generation:
        own = selection.text if selection else ""
        system = _TALKS + "\n\n{CONTEXT}"
        if selection:
            system += _SEES
        if own:
            system += _SELECTED
        model, parameters = self._model(system.rstrip())
        if not turns or turns[-1].role != "user" or not turns[-1].content.strip():
            raise InputError("there is nothing to answer; write a message first")
        place = selection or Selection(_NOWHERE, _NOWHERE.end, _NOWHERE.end)
        return Generation(model, parameters, *place, _fence(place.document, own), turns, purpose="talk")

    async def chat(self, generation: Generation, heard: Callable[[str], None]) -> str:
        """`heard` gets the reply piece by piece. If its start turns out to have been reasoning, the rest follows it."""
        sent = ""
        last_s = 0.0

        def pass_on(text: str) -> None:
            nonlocal sent, last_s
            if not sent.startswith(text):
                heard(text[len(sent) :] if text.startswith(sent) else "\n\n" + text)
                sent = text
                last_s = now_s()

        def grown() -> None:
            if len(sent) < _SHORT_REPLY_CHARS or now_s() - last_s >= _LONG_REPLY_EVERY_S:
                pass_on(generation.spoken())

        await self._run(generation, grown)
        reply = self.runner.chat_reply(generation)
        pass_on(reply)
        return reply

    async def _run(self, generation: Generation, grown: Callable[[], None]) -> None:
        try:
            async with aclosing(self.runner.generator.run(generation)) as pieces:
                async for _ in pieces:
                    grown()
        except ContextOverflow:
            what = "selection" if generation.selected else "message"
            raise InputError(f"the {what} is too large for the model's context; use a smaller one") from None


def _fence(document: Document, text: str) -> dict[str, str]:
    """A model answers in the fence that it was shown, and in prose only one named `text` is taken off."""
    return {"FENCE": fence_for(text), "FENCE_NAME": "text" if document.language in PROSE else ""}
