"""The Rust server's own two requests, which its VS Code extension calls."""

from collections.abc import Coroutine
from contextlib import aclosing
from typing import Any

from lsp_ai.actions.generation import Generation
from lsp_ai.base.errors import InputError, SettingsError
from lsp_ai.completion.streamed import MAX_TOKENS
from lsp_ai.config.parameters import Parameters, PostProcess
from lsp_ai.config.validation import read
from lsp_ai.server.params import optional
from lsp_ai.server.session import Json, Session


def _request(session: Session, params: Any) -> tuple[Generation, PostProcess]:
    document = session.document(params)
    if not document:
        raise InputError("the document is not open")
    point = session.point(document, params, "position")
    settings = session.engine.settings
    name = optional(params, "model", str) or next(iter(settings.completion_models), "")
    try:
        own = params.get("parameters")
        parameters = settings.completion.parameters if own is None else read(Parameters, own)
        post = read(PostProcess, params.get("postProcess") or {})
    except SettingsError as error:
        raise InputError(str(error)) from None
    parameters = parameters.model_copy(update={"max_tokens": parameters.max_tokens or MAX_TOKENS})
    return Generation(session.engine.model(name), parameters, document, point, point), post


async def _run(session: Session, generation: Generation, post: PostProcess, token: str | int | None) -> Json:
    async with aclosing(session.engine.generator.run(generation)) as pieces:
        async for piece in pieces:
            if token is not None and piece:
                session.window.notify("$/progress", {"token": token, "value": {"generatedText": piece}})
    text = generation.insertion(generation.extracted(post) or "", post)
    return {"generatedText": session.with_newlines(generation.document, text)}


def generation(session: Session, params: Any) -> Coroutine[Any, Any, Json]:
    return _run(session, *_request(session, params), None)


def generation_stream(session: Session, params: Any) -> Coroutine[Any, Any, Json]:
    token = optional(params, "partialResultToken", str) or optional(params, "partialResultToken", int)
    return _run(session, *_request(session, params), token)
