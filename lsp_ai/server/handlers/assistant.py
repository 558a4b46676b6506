"""Rewrites and chat, for a plugin that shows the result itself."""

from collections.abc import Coroutine
from typing import Any, TypeVar

from lsp_ai.actions.assistant import Assistant, Round, Selection
from lsp_ai.base.errors import InputError
from lsp_ai.base.model_io import Message
from lsp_ai.server.params import optional, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text import diffs
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import to_lf

T = TypeVar("T")

_REMEMBERED = 16


def assistant(session: Session) -> Assistant:
    return Assistant(session.engine.settings, session.engine.runner)


def remembered(table: dict[str, T], name: str, new: T) -> T:
    """Only those that were used last are kept, so a plugin need not say when it is done with one."""
    table[name] = table.pop(name, new)
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
    return table[name]


def selection_in(session: Session, params: Any, *, needs_range: bool) -> Selection:
    document = session.document(params)
    if not document:
        raise InputError("the document is not open")
    if needs_range or params.get("range") is not None:
        return Selection(document, *session.points(document, params, "range"))
    return Selection(document, Point(0, 0), Point(0, 0))


def rewrite(session: Session, params: Any) -> Coroutine[Any, Any, Json]:
    async def answer() -> Json:
        text = await assistant(session).rewrite(selection, instruction, earlier)
        return {"text": text} | ({"diff": diffs.compared(selection.text, text)} if wants_diff else {})

    selection = selection_in(session, params, needs_range=True)
    instruction = required(params, "instruction", str)
    wants_diff = optional(params, "diff", bool)
    earlier = [
        Round(required(each, "instruction", str), to_lf(required(each, "text", str)))
        for each in optional(params, "earlier", list) or ()
    ]
    return answer()


def _messages(params: Any) -> list[Message]:
    turns = [
        Message(required(each, "role", str), required(each, "content", str))
        for each in required(params, "messages", list)
    ]
    if any(turn.role not in ("system", "user", "assistant") for turn in turns):
        raise InputError("a message's `role` must be `system`, `user` or `assistant`")
    return turns


def chat(session: Session, params: Any) -> Coroutine[Any, Any, Json]:
    """With an `id`, the turns are kept here. What the user has seen of a reply that was stopped is one too."""

    def heard(piece: str) -> None:
        pieces.append(piece)
        history[:] = [*turns, Message("assistant", "".join(pieces))]
        if token is not None:
            session.window.notify("$/progress", {"token": token, "value": {"text": piece}})

    async def answer() -> Json:
        text = await assistant(session).chat(generation, heard)
        history[:] = [*turns, Message("assistant", text)]
        return {"text": text}

    pieces: list[str] = []
    history: list[Message] = []
    name = optional(params, "id", str)
    if name is None:
        turns = _messages(params)
    else:
        if optional(params, "continues", bool) and name not in session.chats:
            session.window.say("the server has been restarted, so the model does not see the earlier messages")
        history = remembered(session.chats, name, history)
        turns = [*history, Message("user", required(params, "message", str))]
    token = optional(params, "partialResultToken", str) or optional(params, "partialResultToken", int)
    selection = selection_in(session, params, needs_range=False) if params.get("textDocument") else None
    generation = assistant(session).conversation(selection, turns)
    return answer()
