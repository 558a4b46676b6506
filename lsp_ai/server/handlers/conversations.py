"""Rewrites and chat for an editor without plugins: open a conversation's file, and pass on what happens to it."""

import asyncio
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from lsp_ai.actions.assistant import Selection
from lsp_ai.actions.conversation import Choices, Conversation, Host
from lsp_ai.actions.review_page import HOW_TO_SEND, PROMPT, ReviewPage
from lsp_ai.actions.target import Target
from lsp_ai.base.errors import LspAiError
from lsp_ai.privacy.judge import CONVERSATION_FOLDER
from lsp_ai.server.handlers import running, sync
from lsp_ai.server.handlers.assistant import assistant
from lsp_ai.server.params import optional
from lsp_ai.server.session import Session
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import one_line

REWRITE = "Rewrite by an instruction…"
CHAT = "Chat about this code…"
_OPENING_S = 10.0


async def _hold(session: Session, subject: Target, document: Document, title: str, code: str | None) -> None:
    """The file lasts until its buffer is closed, or the server ends. A rewrite may begin with `code` to review."""
    workspace = session.engine.workspace
    ends_with_line_break = subject.text and not subject.end.column
    last = subject.end.line if ends_with_line_break else subject.end.line + 1
    await workspace.checked(document)
    if reason := workspace.why_private(document):
        return session.window.say(f"this file is never sent to a model: {reason}", error=True)
    lines = f"lines {subject.start.line + 1}-{last}" if last > subject.start.line + 1 else f"line {last}"
    name = "rewrite" if title == REWRITE else "chat"
    heading = f"# {name.title()}: {one_line(workspace.label(document.key))}, {lines}"
    review = ReviewPage(heading) if title == REWRITE else None
    if review and code:
        selection = Selection(document, subject.start, subject.end)
        if not await review.review.ask(assistant(session), selection, "the chat's code", whole_lines=False, code=code):
            return session.window.say("the file has that code already")
        review.shown.append(review.review.lines)
    text = review.text("") if review else f"{heading}\n\n{HOW_TO_SEND}\n\n{PROMPT}\n\n"
    with tempfile.TemporaryDirectory(prefix=CONVERSATION_FOLDER, ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"{name}.md")
        path.write_text(text, encoding="utf-8", newline="\n")
        start = partial(running.start, session)
        buffers = session.engine.buffers
        host = Host(buffers, session, partial(assistant, session), session.window.say, start, partial(_review, session))
        conversation = session.conversations[path] = Conversation(host, path, subject, review)
        cursor = {"line": text.count("\n") - 1, "character": 0}
        params = {"uri": path.as_uri(), "selection": {"start": cursor, "end": cursor}}
        try:
            if not optional(await session.window.ask("window/showDocument", params), "success", bool):
                session.window.say(f"open {path} to go on")
            session.engine.tasks.start(_check_attached(session, conversation))
            await conversation.is_closed.wait()
        finally:
            conversation.stop()
            del session.conversations[path]


async def _check_attached(session: Session, conversation: Conversation) -> None:
    await asyncio.sleep(_OPENING_S)
    if not (conversation.page or conversation.is_closed.is_set()):
        session.window.say("that file does not reach the server; add lsp-ai to the servers of Markdown", error=True)


def _review(session: Session, selection: Selection, code: str) -> None:
    subject = Target(session.engine.buffers, *selection)
    session.engine.tasks.start(_open(session, subject, selection.document, REWRITE, code))


async def _open(session: Session, subject: Target, document: Document, title: str, code: str | None = None) -> None:
    try:
        await _hold(session, subject, document, title, code)
    except LspAiError as error:
        session.window.say(str(error), error=True)
    except OSError as error:
        session.window.say(f"cannot write a temporary file: {error.strerror or error}; TMPDIR moves it", error=True)


def of(session: Session, document: Document | None) -> Conversation | None:
    return session.conversations.get(document.path) if document and document.path else None


def choices(session: Session, document: Document, start: Point, end: Point) -> Choices:
    """Without a selection, a rewrite is of the cursor's line."""

    def choice(title: str, first: Point, last: Point) -> Callable[[], object]:
        subject = Target(session.engine.buffers, document, first, last)
        return lambda: session.engine.tasks.start(_open(session, subject, document, title))

    if len(document.between(start, end)) > session.client.cursor_chars:
        return {title: choice(title, start, end) for title in (REWRITE, CHAT)}
    line = Point(start.line, 0), Point(start.line, len(document.line(start.line)))
    return {REWRITE: choice(REWRITE, *line), CHAT: choice(CHAT, start, start)}


def did_save(session: Session, params: Any) -> None:
    sync.did_save(session, params)
    if conversation := of(session, session.document(params)):
        conversation.saved()


def did_close(session: Session, params: Any) -> None:
    if conversation := of(session, session.document(params)):
        conversation.is_closed.set()
    sync.did_close(session, params)
