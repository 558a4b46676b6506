"""The `parameters` and `post_process` tables of a completion, action or chat."""

import difflib
import re
from functools import cached_property
from typing import Any

from pydantic import ConfigDict, Field, field_validator

from lsp_ai.config.base import Array, Mapping, Section

# The types of model that take each of these. No other does.
_TAKEN_BY = {
    **dict.fromkeys(("temperature", "top_p"), "llama_server open_ai ollama mistral_fim anthropic gemini"),
    **dict.fromkeys(("presence_penalty", "frequency_penalty"), "llama_server open_ai"),
    **dict.fromkeys(("min_tokens", "random_seed"), "mistral_fim"),
    **dict.fromkeys(("options", "keep_alive", "template"), "ollama"),
    **dict.fromkeys(("chat_template", "chat_format"), "llama_cpp"),
    "generationConfig": "gemini",
}
# These would take the place of what has been masked, or change where it goes or how the reply is read.
_OURS_TO_SET = ("prompt", "suffix", "input", "model", "raw", "echo", "n")


class Fim(Section):
    """The prompt is `start` + prefix + `middle` + suffix + `end`."""

    start: str
    """The model's prefix marker."""
    middle: str
    """The model's *suffix* marker."""
    end: str
    """The model's *middle* marker."""


class ChatMessage(Section):
    model_config = ConfigDict(extra="ignore")
    role: str
    """`system`, `user` or `assistant`."""
    content: str
    """Text with placeholders."""


class GeminiPart(Section):
    text: str
    """Text with placeholders."""


class GeminiContent(Section):
    role: str = "user"
    """`user` or `model`."""
    parts: Array[GeminiPart]
    """Joined into one message."""


class Parameters(Section):
    """Any other key goes into the body of a request to a server, as it is written."""

    model_config = ConfigDict(extra="allow")
    max_context: int | None = Field(default=None, ge=1)
    """Most tokens in a prompt. Unset, it is 1024, or from 640 to 4096 by a local model's speed."""
    max_tokens: int | None = Field(default=None, ge=1)
    """Most tokens in a reply. Unset, it is 96 for completions and 2048 for actions and chats."""
    fim: Fim | None = None
    """FIM markers. Unset, they are worked out from the model."""
    messages: Array[ChatMessage] | None = None
    """Prompt the model with these messages."""
    system: str | None = None
    """A system message."""
    temperature: float | None = Field(default=None, ge=0)
    """Unset, it is 0, or the provider's default for Anthropic and reasoning models. `llama_cpp` is always greedy."""
    top_p: float | None = Field(default=None, ge=0, le=1)
    """Sent when set."""
    presence_penalty: float | None = None
    """Sent when set, to OpenAI-like servers."""
    frequency_penalty: float | None = None
    """Sent when set, to OpenAI-like servers."""
    stop: Array[str] = Field(default=[])
    """Text that ends the reply."""
    min_tokens: int | None = None
    """Mistral only."""
    random_seed: int | None = None
    """Mistral only."""
    options: Mapping[Any] = Field(default={})
    """Ollama only: its `options`."""
    keep_alive: str | int | None = None
    """Ollama only."""
    template: str | None = None
    """Ollama only, with messages."""
    contents: Array[GeminiContent] | None = None
    """Gemini's form of `messages`."""
    systemInstruction: GeminiContent | None = None
    """Gemini's form of `system`."""
    generationConfig: Mapping[Any] = Field(default={})
    """Gemini only: its `generationConfig`."""
    chat_template: str | None = None
    """`llama_cpp` only: a Jinja template, given `messages`, `bos_token` and `eos_token`."""
    chat_format: str | None = None
    """`llama_cpp` only: the name of a llama.cpp chat template."""

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @cached_property
    def slips(self) -> dict[str, str]:
        """Other keys that are probably ours, misspelt, each with the one that was meant."""
        ours = {name.lower(): name for name in type(self).model_fields}
        close = {key: difflib.get_close_matches(key.lower()[:100], ours, 1, 0.9) for key in self.model_extra or ()}
        return {key: ours[names[0]] for key, names in close.items() if names}

    @property
    def extra(self) -> dict[str, Any]:
        """For the server."""
        pairs = (self.model_extra or {}).items()
        return {key: value for key, value in pairs if key not in self.slips and key not in _OURS_TO_SET}

    @property
    def sets_thinking(self) -> bool:
        return bool(re.search("think|reasoning|effort", str([self.extra, self.generationConfig])))

    def not_taken_by(self, kind: str) -> list[str]:
        """Those that are set, and that a built-in type of model does not get."""
        known = [key for key, kinds in _TAKEN_BY.items() if getattr(self, key) and kind not in kinds.split()]
        other = (key for key in self.model_extra or () if key not in self.slips)
        return known + [key for key in other if kind == "llama_cpp" or key in _OURS_TO_SET]

    @property
    def has_messages(self) -> bool:
        return self.messages is not None or self.contents is not None


_POSIX_CLASSES = {
    "alpha": "a-zA-Z",
    "alnum": "a-zA-Z0-9",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "space": r"\s",
    "blank": r" \t",
    "word": r"\w",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
}
_RUST_SYNTAX = re.compile(r"\\.|\(\?<(?![=!])|\[:(\w+):\]", re.DOTALL)


def compile_extractor(pattern: str) -> re.Pattern[str]:
    """Accepts Rust's spellings of named groups, end of text and POSIX classes."""

    def translate(match: re.Match[str]) -> str:
        if match[1]:
            return _POSIX_CLASSES.get(match[1], match[0])
        return {"(?<": "(?P<", r"\z": r"\Z"}.get(match[0], match[0])

    return re.compile(_RUST_SYNTAX.sub(translate, pattern))


class PostProcess(Section):
    extractor: str | None = None
    """A regular expression. Group 1 of its first match is kept. Not applied to FIM replies."""
    remove_duplicate_start: bool = True
    """Drop an opening that repeats the text before the cursor."""
    remove_duplicate_end: bool = True
    """Drop an ending that repeats the text after the cursor."""

    @field_validator("extractor")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            groups = compile_extractor(pattern).groups
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"is not a valid regular expression: {error}") from None
        if not groups:
            raise ValueError("needs a group in parentheses around the text to keep")
        return pattern

    def extract(self, reply: str) -> str | None:
        """None if the extractor finds nothing."""
        if self.extractor is None:
            return reply
        match = compile_extractor(self.extractor).search(reply)
        return match[1] if match else None
