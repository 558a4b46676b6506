"""Lay messages out with a chat template, keeping their content apart from the template's control tokens."""

import ctypes
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NoReturn

from lsp_ai.backends.llama_cpp.worker.bindings import ChatMessage, Llama
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import REFUSES_SYSTEM, ChatPrompt, Message, Part
from lsp_ai.text.strings import one_line

_FUEL = 1_000_000
_GENERATION = re.compile(r"(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})")  # marks text for training only
_CONTROL = re.compile(r"(<[^<>\s]{1,40}>|\[/?[A-Z_]{2,30}\])")
_SHIELD = "\ufdd0"  # a noncharacter, put inside marker text in a message so that it is not taken for the template's


def lay_out(messages: Sequence[Message], vocabulary: Vocabulary, template: str | None, name: str | None) -> list[Part]:
    """`name` is one of llama.cpp's built-in templates, used if there is no Jinja `template`."""
    shielded = [Message(role, _CONTROL.sub(_shield, content)) for role, content in messages]
    try:
        if template:
            text = _render(template, shielded, vocabulary)
        else:
            text = _built_in(vocabulary.llama, name or "chatml", shielded)
    except BackendError as error:
        if not (template and REFUSES_SYSTEM.search(str(error))):
            raise
        text = _render(template, ChatPrompt(tuple(shielded)).without_system().messages, vocabulary)
    parts = [Part("")]
    for index, piece in enumerate(_CONTROL.split(text)):
        if index % 2 and _SHIELD not in piece and len(vocabulary.marker(piece)) == 1:
            parts += [Part(piece, marker=True), Part("")]
        else:
            parts[-1] = Part(parts[-1].text + piece.replace(_SHIELD, ""))
    return [part for part in parts if part.text]


def _shield(match: re.Match[str]) -> str:
    return match[0][0] + _SHIELD + match[0][1:]


def _refuse(message: str) -> NoReturn:
    raise BackendError(one_line(f"the chat template refused these messages: {message}"))


def _render(template: str, messages: Sequence[Message], vocabulary: Vocabulary) -> str:
    import minijinja

    now = datetime.now()
    known = {"raise_exception": _refuse, "strftime_now": lambda layout: now.strftime(layout), "functions": ""}
    known["datetime"] = now.strftime("%b %d %Y")
    sandbox = minijinja.Environment(fuel=_FUEL, trim_blocks=True, lstrip_blocks=True, debug=False, globals=known)
    try:
        return sandbox.render_str(
            _GENERATION.sub(lambda match: match[1] + ("endif" if match[2] else "if true"), template),
            messages=[message._asdict() for message in messages],
            bos_token=vocabulary.bos_text,
            eos_token=vocabulary.eos_text,
            add_generation_prompt=True,
        )
    except minijinja.TemplateError as error:
        raise BackendError(one_line(f"the chat template failed: {error}; check `chat_template`")) from None


def _built_in(llama: Llama, name: str, messages: Sequence[Message]) -> str:
    encoded = [ChatMessage(role.encode(), content.replace("\0", "").encode()) for role, content in messages]
    chat = (ChatMessage * len(encoded))(*encoded)
    size = llama.chat_apply_template(name.encode(), chat, len(chat), True, None, 0)
    if size < 0:
        raise BackendError(one_line(f"llama.cpp has no `chat_format` named `{name}`; try chatml, llama3 or gemma"))
    buffer = ctypes.create_string_buffer(size + 1)
    llama.chat_apply_template(name.encode(), chat, len(chat), True, buffer, len(buffer))
    return buffer.value.decode(errors="replace")
