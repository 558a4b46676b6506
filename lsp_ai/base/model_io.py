"""What goes to a model, and what comes back. Text in these values has LF line ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# What a server or a chat template says if it wants `ChatPrompt.without_system`.
REFUSES_SYSTEM = re.compile(
    r"(?:system (?:role|message|prompt|instruction)|developer instruction)s?\b"
    r".{0,20}(?:not|un) ?(?:supported|enabled|allowed)"
    r"|(?:not support|unsupported role)\W+(?:the\W+)?system|roles must alternate|only user and assistant roles",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Snippet:
    """Code from elsewhere, offered to the model as context."""

    path: str
    text: str
    key: str = ""  # of its file in the index
    read_at: int = 0  # on the index's count of changes


class Part(NamedTuple):
    """A piece of a raw prompt. Only a marker may become a control token."""

    text: str
    marker: bool = False


@dataclass(frozen=True, slots=True)
class RawPrompt:
    """Text to continue. It may end inside a word; the backend heals that and yields only what follows."""

    parts: tuple[Part, ...]
    stops: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


@dataclass(frozen=True, slots=True)
class InfillPrompt:
    """For an API that places the FIM markers itself."""

    prefix: str
    suffix: str

    @property
    def text(self) -> str:
        return f"{self.prefix}<CURSOR>{self.suffix}"


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True, slots=True)
class ChatPrompt:
    messages: tuple[Message, ...]
    tags: tuple[str, ...] = ()  # that look like markers, and are meant as they stand

    @property
    def text(self) -> str:
        return "\n".join(f"[{role}]\n{content}" for role, content in self.messages)

    def with_system(self, text: str) -> "ChatPrompt":
        turns = (message for message in self.messages if message.role != "system")
        return ChatPrompt((Message("system", text), *turns), self.tags)

    def without_system(self) -> "ChatPrompt":
        """Its text heads the user's first message."""
        system = [content for role, content in self.messages if role == "system"]
        turns = [message for message in self.messages if message.role != "system"]
        first = [turns.pop(0).content] if turns and turns[0].role == "user" else []
        return ChatPrompt((Message("user", "\n\n".join(system + first)), *turns), self.tags) if system else self


Prompt = RawPrompt | InfillPrompt | ChatPrompt
Finish = Literal["stop", "length", "mask"]  # the last: it was ended where it began to repeat a mask


class Counts(NamedTuple):
    """Token counts so far in one pass. None is unknown. Input includes cached; output includes reasoning."""

    input: int | None = None
    cached: int | None = None
    output: int | None = None
    reasoning: int | None = None

    def updated(self, later: "Counts") -> "Counts":
        return Counts(*(old if new is None else new for old, new in zip(self, later, strict=True)))


@dataclass(frozen=True, slots=True)
class Chunk:
    """One event of a model's reply."""

    text: str = ""
    logprob: float | None = None  # of `text`, given all that stands before it
    reasoning: str = ""
    reported: Counts | None = None  # by the server
    counted: Counts | None = None  # by us, from token ids
    finish: Finish | None = None
    shape: str = ""
    discarded: str | None = None  # the backend gave up a pass that had produced this text, and starts another
    character_logprobs: Sequence[float] = ()  # the share of `logprob` of each character of `text`, if it is known
