"""Token accounting. Every count says who counted it."""

import math
import re
import time
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from lsp_ai.base.model_io import Chunk, Counts

Source = Literal["server", "client", "estimate"]
KINDS = Counts._fields
CHARS_PER_TOKEN = 4

_THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)
# A server may add start and end tokens, which we never see.
_EXPLAINED_TOKENS = 2
# Characters per token run from under 1 (emoji) to over 10 (indentation), and chat templates add tokens of their own.
_EXPLAINED_RATIO = 6
_EXPLAINED_TEMPLATE_TOKENS = 64


class Count(NamedTuple):
    tokens: int
    source: Source


def estimate(chars: int) -> int:
    return math.ceil(chars / CHARS_PER_TOKEN)


@dataclass
class Pass:
    """One call to one model. Running counts replace each other."""

    model: str
    prompt_chars: int
    reported: Counts = field(default_factory=Counts)
    counted: Counts = field(default_factory=Counts)
    text: str = ""
    reasoning_chars: int = 0
    answered: bool = False

    def server(self, kind: str) -> Count | None:
        tokens = getattr(self.reported, kind)
        if tokens is None or (kind == "reasoning" and tokens == 0 and self.own(kind)):
            return None  # servers that do not split reasoning off report it as 0
        return Count(tokens, "server")

    def own(self, kind: str) -> Count | None:
        tokens = getattr(self.counted, kind)
        if tokens is not None:
            return Count(tokens, "client")
        if not self.answered or kind == "cached":
            return None
        if kind == "reasoning":
            thinking = _THINKING.match(self.text)
            chars = self.reasoning_chars + (len(thinking[1]) if thinking else 0)
            return Count(estimate(chars), "estimate") if chars else None
        chars = self.prompt_chars if kind == "input" else len(self.text) + self.reasoning_chars
        return Count(estimate(chars), "estimate")

    def best(self, kind: str) -> Count | None:
        return self.server(kind) or self.own(kind)

    def disagrees(self, kind: str) -> bool:
        server = self.server(kind)
        own = self.own(kind)
        if not server or not own:
            return False
        theirs = server.tokens
        if kind == "output" and not self.own("reasoning"):
            theirs -= self.reported.reasoning or 0  # hidden from us
        low, high = sorted((theirs, own.tokens))
        if own.source == "client":
            return high - low > _EXPLAINED_TOKENS
        return high > low * _EXPLAINED_RATIO + _EXPLAINED_TEMPLATE_TOKENS


def _total(counts: list[Count | None]) -> Count | None:
    """A sum is only as good as its weakest term."""
    known = [count for count in counts if count]
    if not known:
        return None
    order: list[Source] = ["server", "client", "estimate"]
    return Count(sum(count.tokens for count in known), max((count.source for count in known), key=order.index))


class Usage:
    """What one request cost, over all of its passes."""

    def __init__(self) -> None:
        self.passes: list[Pass] = []
        self.shape = ""
        self._taken = 0
        self.first_token_s: float | None = None
        self.total_s = 0.0
        self._started = time.perf_counter()

    def begin(self, model: str, prompt_chars: int) -> None:
        self.passes.append(Pass(model, prompt_chars))

    def add(self, chunk: Chunk) -> None:
        current = self.passes[-1]
        self.total_s = time.perf_counter() - self._started
        if self.first_token_s is None and (chunk.text or chunk.reasoning):
            self.first_token_s = self.total_s
        current.answered = True
        current.text += chunk.text + (chunk.discarded or "")
        current.reasoning_chars += len(chunk.reasoning)
        if chunk.reported:
            current.reported = current.reported.updated(chunk.reported)
        if chunk.counted:
            current.counted = current.counted.updated(chunk.counted)
        self.shape = chunk.shape or self.shape
        if chunk.discarded is not None:
            self.begin(current.model, current.prompt_chars)

    def take_new_passes(self) -> list[Pass]:
        """Those that have not been taken before, so that each is recorded once."""
        new = self.passes[self._taken :]
        self._taken = len(self.passes)
        return new

    def count(self, kind: str) -> Count | None:
        """The best count of a kind. Estimates are never added to real counts; `flags` says when that leaves a gap."""
        counts = [each.best(kind) for each in self.passes]
        return _total([count for count in counts if count and count.source != "estimate"]) or _total(counts)

    def own(self, kind: str) -> Count | None:
        return _total([each.own(kind) for each in self.passes])

    def flags(self) -> list[str]:
        flags = []
        for kind in ("input", "output"):
            best = self.count(kind)
            for number, each in enumerate(self.passes, 1):
                server = each.server(kind)
                own = each.own(kind)
                if server and own and each.disagrees(kind):
                    flags.append(f"{kind}: the server says {server.tokens}, our {own.source} count is {own.tokens}")
                elif best and best.source != "estimate" and not server and own and own.source == "estimate":
                    flags.append(f"{kind}: pass {number} was cut before the server counted it, and is left out")
        return flags

    def as_json(self) -> dict[str, Any]:
        def shown(count: Count | None) -> dict[str, Any] | None:
            return count._asdict() if count else None

        return {
            "usage": {kind: shown(self.count(kind)) for kind in KINDS},
            "own_usage": {kind: shown(self.own(kind)) for kind in KINDS},
            "usage_flags": self.flags(),
            "passes": len(self.passes),
            "first_token_ms": None if self.first_token_s is None else round(1000 * self.first_token_s, 1),
            "total_ms": round(1000 * self.total_s, 1),
        }
