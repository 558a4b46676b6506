"""Rewrites and chat, for a plugin that shows the result itself."""

from collections.abc import Coroutine
from typing import Any

from lsp_ai.actions import code_blocks
from lsp_ai.actions.assistant import Assistant, Round, Selection
from lsp_ai.base.errors import InputError
from lsp_ai.base.files import path_of
from lsp_ai.base.model_io import Message
from lsp_ai.server.params import optional, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text import diffs
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import to_lf


def assistant(session: Session) -> Assistant:
    return Assistant(session.engine.settings, session.engine.runner)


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

    seen = ""

    def heard(piece: str) -> None:
        nonlocal seen
        seen += piece
        history[:] = [*turns, Message("assistant", seen)]
        if token is not None:
            session.window.notify("$/progress", {"token": token, "value": {"text": piece}})

    async def answer() -> Json:
        text = await assistant(session).chat(generation, heard)
        history[:] = [*turns, Message("assistant", text)]
        return {"text": text}

    history: list[Message] = []
    name = optional(params, "id", str)
    if name is None:
        turns = _messages(params)
    else:
        if optional(params, "continues", bool) and name not in session.chats:
            session.window.say("the server has been restarted, so the model does not see the earlier messages")
        history = session.chats.setdefault(name, history)
        turns = [*history, Message("user", required(params, "message", str))]
    token = optional(params, "partialResultToken", str) or optional(params, "partialResultToken", int)
    selection = selection_in(session, params, needs_range=False) if params.get("textDocument") else None
    generation = assistant(session).conversation(selection, turns)
    return answer()


def code_block(session: Session, params: Any) -> Json:
    """The reply, or the `block` of it that the user points at, and the range that it is to be reviewed in."""
    turns = session.chats.get(required(params, "id", str), [])
    reply = optional(params, "block", str) or code_blocks.last_reply(turns)
    document, start, end = code_blocks.placed(reply, selection_in(session, params, needs_range=True))
    return {
        "range": {"start": session.position(document, start), "end": session.position(document, end)},
        "code": reply,
    }


def commit_message(session: Session, params: Any) -> Coroutine[Any, Any, Json]:
    """For an open commit message, or for the repository at `rootUri`."""

    async def answer(document: Document) -> Json:
        return {"text": await assistant(session).commit_message(document)}

    if root := path_of(optional(params, "rootUri", str) or ""):
        return answer(Document.of((root / "COMMIT_EDITMSG").as_uri(), "", "gitcommit"))
    return answer(selection_in(session, params, needs_range=False).document)
