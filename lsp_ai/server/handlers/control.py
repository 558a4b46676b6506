"""Off and on, and what the user can ask about the server."""

import asyncio
from collections.abc import Callable
from typing import Any

from lsp_ai.base.errors import LspAiError
from lsp_ai.base.masking import mask
from lsp_ai.models.model import Model
from lsp_ai.server.capabilities import OFF, ON
from lsp_ai.server.handlers import next_edit
from lsp_ai.server.params import optional, required
from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document
from lsp_ai.text.strings import one_line

COMMANDS = (OFF, ON)
_SHOWN_CHARS = 50


def code_actions(session: Session, document: Document) -> list[Json]:
    def action(command: str, where: str, *arguments: Json) -> Json:
        title = f"Turn lsp-ai {'off' if command == OFF else 'on'} {where}"
        return {"title": title, "command": {"title": title, "command": command, "arguments": list(arguments)}}

    if not session.client.has_no_plugin:
        return []
    switches = session.engine.controller.switches
    command = ON if switches.is_off(document.uri) else OFF
    return [action(command, "in this file", {"uri": document.uri}), action(command, "in all files")]


def execute(session: Session, command: str, params: Any) -> None:
    arguments = optional(params, "arguments", list)
    uri = required(arguments[0], "uri", str) if arguments else None
    session.engine.turn(uri, off=command == OFF)
    next_edit.switched(session)
    if session.client.has_no_plugin:
        where = "this file" if uri else "all files"
        session.window.say(f"automatic suggestions are {'off' if command == OFF else 'on'} in {where}")


async def check(session: Session, params: Any) -> Json:
    async def tried(model: Model) -> Json:
        if model.downloading:
            return {"name": model.name, "ok": False, "message": "it is still downloading; try again afterwards"}
        try:
            generation = await engine.try_model(model.name, engine.settings.completion.parameters)
        except LspAiError as error:
            return {"name": model.name, "ok": False, "message": mask(str(error))}
        what = f"{model.settings.type}, {(model.info and model.info.name) or 'unnamed'}"
        reply = f"{one_line(generation.reply, _SHOWN_CHARS)!r} in {1000 * generation.usage.total_s:.0f} ms"
        return {"name": model.name, "ok": True, "message": mask(f"{what}: {reply}")}

    engine = session.engine
    return {"models": await asyncio.gather(*map(tried, engine.completion.models))}


ROUTES: dict[str, Callable[[Session, Any], Any]] = {"lspAi/check": check}
