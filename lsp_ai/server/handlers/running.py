"""Slow work that the user has asked for."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from lsp_ai.actions.target import Refused
from lsp_ai.base.errors import LspAiError
from lsp_ai.server.session import Session


def start(session: Session, title: str, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """With progress, a way to cancel, and one message: its failure, or the text that it returns.

    That comes after the progress has ended, which clears Helix's message line.
    """
    token = session.window.begin(title, cancellable=True)
    task = session.engine.tasks.start(work)
    session.actions[token] = task

    def finish(_: object) -> None:
        del session.actions[token]
        session.window.end(token)
        error = None if task.cancelled() else task.exception()
        if not (task.cancelled() or error) and isinstance(task.result(), str):
            session.window.say(task.result())
        if isinstance(error, Refused) and error.text:
            session.window.log(f"{title}:\n{error.text}")
        if isinstance(error, LspAiError) and not error.just_shown:
            session.window.say(f"{title}: {error}", error=True)

    task.add_done_callback(finish)
    return task
