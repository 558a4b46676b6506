"""Prompts made of messages: the user's own templates, and ours for models that only chat."""

import re
from collections.abc import Mapping, Sequence

from lsp_ai.base.model_io import ChatPrompt, Message
from lsp_ai.config.parameters import Parameters

CURSOR = "<CURSOR>"

_PLACEHOLDER = re.compile(r"\{([A-Z_]+)\}")
_COMPLETE = (
    Message(
        "system",
        f"You are a code completion engine. The user sends a file with {CURSOR} in it. Reply with exactly the text "
        f"to insert at {CURSOR}: at most a few lines, indented like the file. Do not repeat the text before or "
        "after it, explain, or use Markdown. If nothing fits, reply with nothing.",
    ),
    Message("user", f"File area.py (python):\ndef area(width, height):\n    return wid{CURSOR}\n"),
    Message("assistant", "th * height"),
    Message("user", f"File log.js (javascript):\nfor (const name of names) {{\n  console.log({CURSOR});\n}}\n"),
    Message("assistant", "name"),
    Message("user", "{CONTEXT}File {FILE} ({LANGUAGE}):\n{CODE}"),
)


def configured(parameters: Parameters) -> list[Message]:
    """The messages in the settings, whichever provider's keys they are under."""
    messages = [Message("system", parameters.system)] if parameters.system else []
    if instruction := parameters.systemInstruction:
        messages.append(Message("system", "".join(part.text for part in instruction.parts)))
    messages += [Message(message.role, message.content) for message in parameters.messages or ()]
    for content in parameters.contents or ():
        role = "assistant" if content.role == "model" else content.role
        messages.append(Message(role, "".join(part.text for part in content.parts)))
    return messages


def for_completion(parameters: Parameters) -> list[Message]:
    messages = configured(parameters)
    if any(message.role != "system" for message in messages):
        return messages
    return [*(messages or _COMPLETE[:1]), *_COMPLETE[1:]]


def substituted(messages: Sequence[Message], values: Mapping[str, str]) -> ChatPrompt:
    """One pass, so a placeholder inside the user's code stays text. Other braces survive."""

    def value(match: re.Match[str]) -> str:
        return values.get(match[1], match[0])

    return ChatPrompt(tuple(Message(role, _PLACEHOLDER.sub(value, content)) for role, content in messages))
