"""The file convention for chats."""

from lsp_ai.base.model_io import Message

OPENING = "\n\n<|assistant|>\n"
CLOSING = "\n\n<|user|>\n"

_ENDS_TURN = {"user": "<|assistant|>", "assistant": "<|user|>"}


def turns(text: str, trigger: str) -> list[Message]:
    """All that follows the trigger. It opens with a user turn, and a line with the other side's marker ends a turn."""
    role = "user"
    lines = list[str]()
    found = []
    for line in text[text.find(trigger) + len(trigger) :].split("\n"):
        if _ENDS_TURN[role] in line:
            found.append(Message(role, "\n".join(lines)))
            role = "assistant" if role == "user" else "user"
            lines = []
        elif "<|user|>" not in line or any(map(str.strip, lines)):
            lines.append(line)
    found.append(Message(role, "\n".join(lines)))
    return [
        Message(role, content.strip("\n").lstrip(" ") if n == 0 else content.strip("\n"))
        for n, (role, content) in enumerate(found)
        if content.strip()
    ]
