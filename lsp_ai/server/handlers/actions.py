"""Code actions. They run as a command that ends in `workspace/applyEdit`, or on resolve for editors without that."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any

from lsp_ai.actions import catalog
from lsp_ai.actions.catalog import Diagnostic, Job
from lsp_ai.actions.runner import Refused
from lsp_ai.actions.spans import Span
from lsp_ai.base.errors import InputError, LspAiError
from lsp_ai.server.capabilities import ACCEPT, CANCEL, RUN
from lsp_ai.server.handlers.completion import accept_hint
from lsp_ai.server.params import optional, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document


def _jobs(session: Session, document: Document, data: Any) -> list[Job]:
    diagnostics = [
        Diagnostic(*session.points(document, each, "range"), message)
        for each in optional(data, "diagnostics", list) or ()
        if (message := optional(each, "message", str)) and optional(each, "range", dict)
    ]
    return catalog.offered(session.engine.settings, document, *session.points(document, data, "range"), diagnostics)


def code_action(session: Session, params: Any) -> list[Json]:
    document, span = session.document(params), required(params, "range", dict)
    only = optional(params, "context.only", list)
    if not document:
        return []
    found = optional(params, "context.diagnostics", list) or []
    diagnostics = [
        {"range": optional(each, "range", dict), "message": optional(each, "message", str)} for each in found
    ]
    data = {"text_document": {"uri": document.uri}, "range": span} | (
        {"diagnostics": diagnostics} if diagnostics else {}
    )
    session.listed = document
    actions: list[Json] = []
    for job in _jobs(session, document, data):
        action: Json = {"title": job.title, "data": data} | ({"kind": "quickfix"} if job.title == catalog.FIX else {})
        if session.client.applies_edits:
            action["command"] = {"title": job.title, "command": RUN, "arguments": [{"title": job.title, "data": data}]}
        actions.append(action)
    if session.actions:
        actions.append({"title": "Stop the running action", "command": {"title": "Stop", "command": CANCEL}})
    return [action for action in actions if not only or action.get("kind") in only]


def _prepare(session: Session, action: Any) -> tuple[Job, Document, Span]:
    title, uri = required(action, "title", str), required(action, "data.text_document.uri", str)
    if not (document := session.engine.workspace.documents.get(uri)):
        raise InputError("the action's document is not open")
    if not (job := next((job for job in _jobs(session, document, action["data"]) if job.title == title), None)):
        raise InputError(f"there is no action `{title}` here")
    listed = session.listed
    if listed and listed.uri == uri and listed.lines is not document.lines and job.kind != "chat":
        # The range is from when the menu was made.
        old = next((each for each in _jobs(session, listed, action["data"]) if each.title == title), job)
        if listed.lines[: old.end.line + 1] != document.lines[: job.end.line + 1]:
            session.window.say(f"{title}: the text has changed since the menu opened; ask again", error=True)
            raise Refused("the text has changed since the action was offered")
    return job, document, session.engine.runner.span(job, document, session)


def _start(session: Session, job: Job, span: Span, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """With progress, a way to cancel, and one message if it fails."""
    token, task = session.window.begin(job.title, cancellable=True), session.engine.tasks.start(work)
    session.actions[token] = task

    def finish(_: object) -> None:
        session.engine.runner.release(span)
        del session.actions[token]
        session.window.end(token)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Refused) and error.text:
            session.window.log(f"{job.title}:\n{error.text}")
        if isinstance(error, LspAiError) and not error.just_shown:
            session.window.say(f"{job.title}: {error}", error=True)

    task.add_done_callback(finish)
    return task


def resolve(session: Session, params: Any) -> Awaitable[Json] | Json:
    if optional(params, "command.command", str) == CANCEL:
        return dict(params)
    job, document, span = _prepare(session, params)

    async def work() -> Json:
        text = await session.engine.runner.result(job, document, span)
        now = session.engine.workspace.documents[document.uri]
        action = {key: value for key, value in params.items() if key != "command"}
        return action | {"edit": session.workspace_edit(now, span.start, span.end, text, versioned=False)}

    return _start(session, job, span, work())


async def _outcome_shown(task: asyncio.Task[Any]) -> None:
    """The user has had a message about a failure; an error reply would make it two."""
    try:
        await task
    except LspAiError:
        return


def execute_command(session: Session, params: Any) -> Awaitable[None] | None:
    command = required(params, "command", str)
    if command == ACCEPT:
        return accept_hint(session)
    if command == CANCEL:
        for task in session.actions.values():
            task.cancel()
        return None
    if command != RUN:
        raise InputError(f"there is no command `{command}`")
    job, document, span = _prepare(session, next(iter(required(params, "arguments", list)), None))
    task = _start(session, job, span, session.engine.runner.perform(job, document, span, session))
    # Helix gives up on any request after 20 s. Elsewhere an open request lets `$/cancelRequest` stop the work.
    if session.client.editor == "helix":
        return None
    reply = asyncio.create_task(_outcome_shown(task))
    reply.add_done_callback(lambda _: task.cancel())  # even if it is cancelled before it starts
    return reply


def cancel_progress(session: Session, params: Any) -> None:
    if task := session.actions.get(required(params, "token", str)):
        task.cancel()
