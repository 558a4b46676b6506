"""The interface that every backend implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lsp_ai.accounting.trace import Trace
from lsp_ai.accounting.usage import estimate
from lsp_ai.base.model_io import Chunk
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.base.reporter import Reporter


@dataclass(frozen=True)
class Host:
    """What the engine lends to a backend."""

    reporter: Reporter
    trace: Trace
    changed: Callable[[], None] = lambda: None  # to be called when a model's state may be another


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
