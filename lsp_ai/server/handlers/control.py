"""Off and on, and what the user can ask about the server."""

from collections.abc import Callable
from typing import Any

from lsp_ai.server.capabilities import OFF, ON
from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document

ROUTES: dict[str, Callable[[Session, Any], Any]] = {}
COMMANDS = (OFF, ON)


def code_actions(session: Session, document: Document) -> list[Json]:
    return []


def execute(session: Session, command: str, params: Any) -> None:
    return None
