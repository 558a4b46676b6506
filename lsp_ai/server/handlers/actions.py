"""Code actions. They run as a command that ends in `workspace/applyEdit`, or on resolve for editors without that."""

import asyncio
import itertools
from collections.abc import Awaitable
from dataclasses import replace
from functools import partial
from typing import Any

from lsp_ai.actions import catalog
from lsp_ai.actions.catalog import Diagnostic, Job
from lsp_ai.actions.conversation import Choices
from lsp_ai.actions.target import Refused, Target
from lsp_ai.base.errors import InputError, LspAiError
from lsp_ai.server.capabilities import ACCEPT, CANCEL, RUN, SET_UP_CHAT
from lsp_ai.server.handlers import control, conversations, next_edit, running, settings
from lsp_ai.server.handlers.completion import accept_hint
from lsp_ai.server.params import optional, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text.buffers import Mark
from lsp_ai.text.documents import Document

_GET_A_CHAT_MODEL = "Rewrite, fix, chat… (download a chat model, 1.1 GB)"
_AUTOMATIC = 2
_ids = itertools.count(1)


def _jobs(session: Session, document: Document, data: Any) -> list[Job]:
    diagnostics = [
        Diagnostic(*session.points(document, each, "range"), message)
        for each in optional(data, "diagnostics", list) or ()
        if (message := optional(each, "message", str)) and optional(each, "range", dict)
    ]
    start, end = session.points(document, data, "range")
    has_selection = len(document.between(start, end)) > session.client.cursor_chars
    jobs = catalog.offered(session.engine.settings, document, start, end, diagnostics)
    return [job for job in jobs if has_selection or not job.needs_selection]


def _choices(session: Session, document: Document, params: Any) -> Choices:
    start, end = session.points(document, params, "range")
    if conversation := conversations.of(session, document):
        return conversation.choices(start.line)
    if not catalog.chat_model(session.engine.settings):
        return {_GET_A_CHAT_MODEL: partial(settings.set_up_chat, session)}
    return conversations.choices(session, document, start, end) if session.client.has_no_plugin else {}


def code_action(session: Session, params: Any) -> Awaitable[list[Json]] | list[Json]:
    async def answer(document: Document) -> list[Json]:
        workspace = session.engine.workspace
        await workspace.checked(document)
        if workspace.why_private(document):  # they would only be refused
            return [] if only else control.code_actions(session, document)
        wants_edits = session.client.next_edit_hints and (not only or "quickfix" in only)
        edits = await next_edit.code_actions(session, document, cursor) if wants_edits else []
        return edits + actions

    document = session.document(params)
    if not document:
        return []
    is_for_a_light_bulb = optional(params, "context.triggerKind", int) == _AUTOMATIC
    only = optional(params, "context.only", list) or (["quickfix"] if is_for_a_light_bulb else None)
    cursor = session.point(document, params, "range.start")
    actions = [each for each in _actions(session, document, params) if not only or each.get("kind") in only]
    return actions if conversations.of(session, document) else answer(document)  # our own file counts as private


def _actions(session: Session, document: Document, params: Any) -> list[Json]:
    span = required(params, "range", dict)
    found = optional(params, "context.diagnostics", list) or []
    diagnostics = [
        {"range": optional(each, "range", dict), "message": optional(each, "message", str)}
        for each in found
        if optional(each, "source", str) != "lsp-ai"
    ]
    place: Json = {"text_document": {"uri": document.uri}, "range": span} | (
        {"diagnostics": diagnostics} if diagnostics else {}
    )
    actions: list[Json] = []
    session.choices = _choices(session, document, params)
    for job in [] if conversations.of(session, document) else _jobs(session, document, place):
        data = place | {"id": _remember(session, document, job)}
        action: Json = {"title": job.title, "data": data} | ({"kind": "quickfix"} if job.title == catalog.FIX else {})
        if session.client.applies_edits:
            action["command"] = {"title": job.title, "command": RUN, "arguments": [{"title": job.title, "data": data}]}
        actions.append(action)
    actions += [
        {"title": title, "command": {"title": title, "command": RUN, "arguments": [{"choice": title}]}}
        for title in session.choices
    ]

    if session.actions:
        actions.append({"title": "Stop the running action", "command": {"title": "Stop", "command": CANCEL}})
    return actions + control.code_actions(session, document)


def _remember(session: Session, document: Document, job: Job) -> int:
    """Its range follows the user's edits until it is chosen."""
    number = next(_ids)
    mark = None if job.kind == "chat" else Mark(session.engine.buffers, document, job.start, job.end)
    session.listed[number] = job, mark
    return number


def _as_it_stands(session: Session, title: str, number: int, document: Document) -> Job:
    job, mark = session.listed.get(number, (None, None))
    if not job or (mark and not mark.is_intact):
        session.window.say(f"{title}: the text has changed since the menu opened; ask again", error=True)
        raise Refused("the text has changed since the action was offered")
    if mark:
        return replace(job, start=mark.start, end=mark.end)
    return replace(job, start=document.point_at(*job.start, "utf-32"), end=document.point_at(*job.end, "utf-32"))


def _prepare(session: Session, action: Any) -> tuple[Job, Document, Target]:
    title = required(action, "title", str)
    uri = required(action, "data.text_document.uri", str)
    document = session.engine.buffers.documents.get(uri)
    if not document:
        raise InputError("the action's document is not open")
    if number := optional(action, "data.id", int):  # a client of the Rust server may build the data itself
        job = _as_it_stands(session, title, number, document)
    elif found := [job for job in _jobs(session, document, action["data"]) if job.title == title]:
        job = found[0]
    else:
        raise InputError(f"there is no action `{title}` here")
    return (
        job,
        document,
        Target(session.engine.buffers, document, *job.place(document, session.client.keeps_final_newline)),
    )


def resolve(session: Session, params: Any) -> Awaitable[Json] | Json:
    """An action has a command or gets an edit, never both: VS Code would apply the one and then run the other."""
    if optional(params, "command", dict):
        return dict(params)
    job, document, target = _prepare(session, params)

    async def work() -> Json:
        now, replacement = target.replacement(await session.engine.runner.result(job, document, target))
        edits = session.text_edits(now, [replacement])
        return {**params, "edit": {"changes": {document.uri: edits}}}

    return running.start(session, job.title, work())


async def _outcome_shown(task: asyncio.Task[Any]) -> None:
    """The user has had a message about a failure; an error reply would make it two."""
    try:
        await task
    except LspAiError:
        return


def execute_command(session: Session, params: Any) -> Awaitable[None] | None:
    command = required(params, "command", str)
    if command in next_edit.COMMANDS:
        return next_edit.execute(session, command, params)
    if command in control.COMMANDS:
        control.execute(session, command, params)
        return None
    if command == SET_UP_CHAT:
        settings.set_up_chat(session)
        return None
    if command == ACCEPT:
        return accept_hint(session)
    if command == CANCEL:
        for task in session.actions.values():
            task.cancel()
        return None
    if command != RUN:
        raise InputError(f"there is no command `{command}`")
    action = next(iter(required(params, "arguments", list)), None)
    if title := optional(action, "choice", str):
        if title not in session.choices:
            raise InputError(f"there is no action `{title}` here")
        session.choices[title]()
        return None
    job, document, target = _prepare(session, action)
    session.listed.pop(optional(action, "data.id", int) or 0, None)  # it runs once
    task = running.start(session, job.title, session.engine.runner.perform(job, document, target, session))
    if not session.client.waits_for_commands:  # elsewhere an open request lets `$/cancelRequest` stop the work
        return None
    reply = asyncio.create_task(_outcome_shown(task))
    reply.add_done_callback(lambda _: task.cancel())  # even if it is cancelled before it starts
    return reply


def cancel_progress(session: Session, params: Any) -> None:
    if task := session.actions.get(required(params, "token", str)):
        task.cancel()
