"""The interface that every backend implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lsp_ai.accounting.trace import Trace
from lsp_ai.accounting.usage import estimate
from lsp_ai.base.model_io import Chunk, Prompt, RawPrompt
from lsp_ai.base.reporter import Reporter
from lsp_ai.predictor.prediction import Continuation

if TYPE_CHECKING:  # the model process imports this module, and has no use for pydantic
    from lsp_ai.config.parameters import Parameters


@dataclass(frozen=True)
class Host:
    """What the engine lends to a backend."""

    reporter: Reporter
    trace: Trace
    changed: Callable[[], None] = lambda: None  # to be called when a model's state may be another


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


class Backend(ABC):
    remote = False  # prompts leave this machine, so keys in them are masked and the rate is limited
    downloading = False
    needs_restart = False  # a process of its own has ended, and `describe` will start another
    idle_after_s = 0.0  # the pause in typing that `prefill` waits for, if a key cannot interrupt it
    prefill_tokens_per_s: float | None = None
    has_spare_core = True  # idle work would take nothing from the user's other programs

    def __init__(self, settings: Any, host: Host) -> None:
        self.settings = settings
        self.host = host

    @abstractmethod
    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        """Load or reach the model. Called again after the backend has been unavailable."""

    @abstractmethod
    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """The reply, with a `finish` in one of its chunks. Closing the generator stops the work."""

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [estimate(len(text)) for text in texts]

    async def prefill(self, request: Request) -> None:
        """Evaluate a prompt ahead of its use. Cancelling keeps what was done."""
        return

    async def close(self) -> None:
        return
