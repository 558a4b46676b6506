"""The file convention for chats."""

from lsp_ai.base.model_io import Message

OPENING, CLOSING = "\n\n<|assistant|>\n", "\n\n<|user|>\n"

_ENDS_TURN = {"user": "<|assistant|>", "assistant": "<|user|>"}


def turns(text: str, trigger: str) -> list[Message]:
    """All that follows the trigger. It opens with a user turn, and a line with the other side's marker ends a turn."""
    role, lines, found = "user", list[str](), []
    for line in text[text.find(trigger) + len(trigger) :].split("\n"):
        if _ENDS_TURN[role] in line:
            found.append(Message(role, "\n".join(lines)))
            role, lines = "assistant" if role == "user" else "user", []
        elif "<|user|>" not in line or any(map(str.strip, lines)):
            lines.append(line)
    found.append(Message(role, "\n".join(lines)))
    return [
        Message(role, content.strip("\n").lstrip(" ") if n == 0 else content.strip("\n"))
        for n, (role, content) in enumerate(found)
        if content.strip()
    ]
