"""What a model is asked, and what it says of itself."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lsp_ai.base.model_io import Prompt, RawPrompt

if TYPE_CHECKING:  # the model process imports this module, and has no use for pydantic
    from lsp_ai.config.parameters import Parameters

_UNFORESEEN = 0.02  # the probability of a text for reasons that no hint knows


class Continuation(NamedTuple):
    """A start of the rest of the line, and how likely the predictor finds it. It may include the line's end."""

    text: str
    probability: float


def continuations_after(hints: Iterable[Continuation], text: str) -> tuple[Continuation, ...]:
    """What is left of the hints that agree with the text, and how likely each is now."""
    agreeing = [hint for hint in hints if hint.text.startswith(text)]
    if not (text and agreeing):
        return tuple(agreeing)
    given = min(1.0, max(hint.probability for hint in agreeing) + _UNFORESEEN)
    longer = (hint for hint in agreeing if hint.text != text)
    return tuple(Continuation(hint.text[len(text) :], hint.probability / given) for hint in longer)


@dataclass(frozen=True)
class ModelInfo:
    name: str = ""
    raw: bool = False  # takes a RawPrompt
    infill: bool = False  # takes an InfillPrompt
    chat: bool = False  # takes a ChatPrompt
    markers: frozenset[str] | None = None  # those that are single tokens; None if the server cannot tell
    context_tokens: int | None = None
    prefills: bool = False  # `prefill` works, and idle work costs nobody anything
    memory_bytes: int | None = None
    takes_hints: bool = False  # weighs a request's `hints` in choosing its text; its probabilities stay its own
    avoids: bool = False  # heeds a request's `avoid`
    process_id: int | None = None  # with another one, all that was prefilled is gone
    engine: str | None = None  # that runs a `llama_cpp` model


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    parameters: Parameters
    max_tokens: int
    background: bool = False  # an action or chat, which yields to completions
    probabilities: bool = False  # log-probabilities are wanted
    draft: str = ""  # a guess at the reply, which may speed decoding but never changes it
    cache_key: str = ""  # the same for prompts that start alike
    hints: tuple[Continuation, ...] = ()
    avoid: tuple[str, ...] = ()  # the reply starts with none of these, and goes the likeliest other way

    @property
    def stops(self) -> list[str]:
        own = self.prompt.stops if isinstance(self.prompt, RawPrompt) else ()
        return list(dict.fromkeys((*self.parameters.stop, *own)))
