"""What a model is asked, and what it says of itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lsp_ai.base.model_io import Prompt, RawPrompt

if TYPE_CHECKING:  # the model process imports this module, and has no use for pydantic
    from lsp_ai.config.parameters import Parameters


class Continuation(NamedTuple):
    """How the text before the cursor went on somewhere else, to the end of that line."""

    text: str
    weight: float  # of its vote, against those of the others
    places: int  # how many went on this way
    matched: int  # the most bytes before the cursor that are the same in one of them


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
    takes_hints: bool = False  # weighs a request's `hints`, in its text and its probabilities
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
