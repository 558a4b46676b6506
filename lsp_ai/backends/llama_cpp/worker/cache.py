"""Evaluate tokens, reusing the KV state of several recent places and the logits of recent positions."""

import time
from collections.abc import Generator, MutableMapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.native import MOST_BATCH_TOKENS, Logits, Native, State
from lsp_ai.backends.llama_cpp.worker.pace import Pace, Way
from lsp_ai.base.errors import BackendError
from lsp_ai.decoding.spelling import MOST_OPTIONS
from lsp_ai.text.strings import common_prefix_length

# A long batch costs less for each token, but a key that cannot use it aborts it, or waits for it on a GPU.
_SHORT_BATCH_S = 0.06
_LONG_BATCH_S = 0.4
_SMALLEST_BATCH_TOKENS = 8
_SPARE_TOKENS = 128  # a place's tail is overwritten up to this length; a longer one is another place, worth keeping
_MOST_PARKED = 8
_PARKED_BYTES = 384 * 1024 * 1024
_REMEMBERED_ROWS = 48
_CHECKPOINT_STEP_TOKENS = 8
_LONGEST_UNSAVED_TOKENS = 128
_MOST_CHECKPOINTS = 6
_NEGLIGIBLE_LOGITS = 6.0  # below the highest


def log_sum(logits: Logits) -> float:
    most = logits.max()
    return float(most + np.log(np.exp(logits - most).sum()))


def leading(logits: Logits, within: float = _NEGLIGIBLE_LOGITS) -> NDArray[np.intp]:
    """The places of the highest ones, in no order."""
    places = np.flatnonzero(logits >= logits.max() - within)
    if len(places) > MOST_OPTIONS:
        places = places[logits[places].argpartition(-MOST_OPTIONS)[-MOST_OPTIONS:]]
    return places


@dataclass
class Row:
    """What the model expects at one position."""

    logits: Logits
    leading: list[int]
    log_total: float

    @classmethod
    def of(cls, logits: Logits) -> "Row":
        return cls(logits.copy(), leading(logits).tolist(), log_sum(logits))

    def logprob(self, token: int) -> float:
        return float(self.logits[token]) - self.log_total


@dataclass(eq=False)
class _Place:
    tokens: list[int] = field(default_factory=list)
    checkpoints: dict[int, State] = field(default_factory=dict)  # by length, for a model that cannot rewind

    def copy(self) -> "_Place":
        return _Place(self.tokens.copy(), self.checkpoints.copy())


class Cache:
    """The model holds one place. The others are parked, and cost memory only for the tokens that they have."""

    def __init__(self, native: Native) -> None:
        self.native = native
        self.tokens_per_s: float | None = None
        self.evaluating: list[int] = []  # all that the model will hold once the batch in flight is done
        self._pace = Pace()
        self._current = _Place()
        self._parked: dict[_Place, State] = {}  # least recently used first
        self._vacated: State | None = None  # where the current place was parked
        self._rows: MutableMapping[tuple[int, ...], Row] = LRUCache(_REMEMBERED_ROWS)

    def row(self, tokens: Sequence[int]) -> Row | None:
        """The row after these tokens, if it was computed lately."""
        return self._rows.get(tuple(tokens))

    def _places(self) -> list[_Place]:
        return [self._current, *reversed(self._parked)]

    def held(self, tokens: list[int]) -> int:
        return max(common_prefix_length(place.tokens, tokens) for place in self._places())

    def reusable(self, tokens: list[int]) -> int:
        """How many of them need not be evaluated again to go on from there."""
        return max(self._reach(place, tokens) for place in self._places())

    def _reach(self, place: _Place, tokens: list[int]) -> int:
        shared = common_prefix_length(place.tokens, tokens)
        if self.native.rewinds or shared == len(place.tokens):
            return shared
        return max((length for length in place.checkpoints if length <= shared), default=0)

    def _rewind(self, length: int) -> None:
        place = self._current
        native = self.native
        if not native.rewinds:
            length = max((each for each in place.checkpoints if each <= length), default=0)
            length = length if length and native.load(place.checkpoints[length], recurrent=True) else 0
        length = native.truncate(length)
        del place.tokens[length:]
        place.checkpoints = {each: state for each, state in place.checkpoints.items() if each <= length}

    def _checkpoint(self, first_output: int) -> int:
        """Save the state if this is a length for it. Returns the next such one: just before what a key may change."""
        length = len(self._current.tokens)
        saved = self._current.checkpoints
        due = (first_output - _CHECKPOINT_STEP_TOKENS // 2) // _CHECKPOINT_STEP_TOKENS * _CHECKPOINT_STEP_TOKENS
        is_due = length == due or due > length >= max(saved, default=0) + _LONGEST_UNSAVED_TOKENS
        if length and is_due and length not in saved:
            saved[length] = self.native.state(recurrent=True)
            if len(saved) > _MOST_CHECKPOINTS:
                older = [0, *saved][:-2]
                gaps = {later: later - earlier for earlier, later in pairwise(older)}
                del saved[min(gaps, key=gaps.__getitem__)]
        return due

    def evaluate(self, tokens: list[int], outputs: int, *, urgent: bool = False) -> Generator[None, None, None]:
        """Make `row` know the last `outputs` positions. Yields between batches, where other work may run."""
        first_output = len(tokens) - outputs
        while outputs or self.held(tokens) < len(tokens):
            self._go_to(tokens[:first_output])
            start = len(self._current.tokens)
            end = min(len(tokens), start + self._batch_tokens(_SHORT_BATCH_S))
            if urgent:  # the next key may change the last tokens, so those still go in a short batch
                end = max(end, min(start + self._batch_tokens(_LONG_BATCH_S), first_output - _SMALLEST_BATCH_TOKENS))
            if end >= first_output:  # the outputs go in one batch, with the tokens just before them
                end = len(tokens) if len(tokens) - start <= MOST_BATCH_TOKENS else first_output
            if not self.native.rewinds and start < (due := self._checkpoint(first_output)):
                end = min(end, due)
            way = self._pace.next_way(end - start, self.native.cores.threads())
            end = start + way.tokens
            last = end == len(tokens)
            self.evaluating = tokens[:end]
            began = time.perf_counter()
            try:
                rows = self.native.decode(start, tokens[start:end], max(0, end - first_output), way.threads)
            except BackendError:
                self._rewind(0)
                raise
            finally:
                self.evaluating = []
            if rows is None:
                self._rewind(start)
            else:
                self._current.tokens += tokens[start:end]
                self._measure(way, time.perf_counter() - began, has_output=bool(rows))
                for length, logits in enumerate(rows, first_output + 1):
                    self._rows[tuple(tokens[:length])] = Row.of(logits)
                first_output += len(rows)
                if last:
                    return
            yield

    def _batch_tokens(self, seconds: float) -> int:
        fitting = int((self.tokens_per_s or 0) * seconds) // _SMALLEST_BATCH_TOKENS * _SMALLEST_BATCH_TOKENS
        return min(MOST_BATCH_TOKENS, max(_SMALLEST_BATCH_TOKENS, fitting))

    def _measure(self, way: Way, seconds: float, *, has_output: bool) -> None:
        if has_output:
            self._pace.took(way, seconds)
        if way.tokens >= _SMALLEST_BATCH_TOKENS:
            speed = way.tokens / seconds
            self.tokens_per_s = 0.8 * (self.tokens_per_s or speed) + 0.2 * speed

    def _go_to(self, tokens: list[int]) -> None:
        """Make the model hold as long a start of `tokens` as can be had, and nothing else."""
        reaches = {place: self._reach(place, tokens) for place in self._places()}
        place = max(reaches, key=reaches.__getitem__)
        shared = reaches[place]
        is_worth_keeping = len(place.tokens) - shared > min(_SPARE_TOKENS, 2 * shared)
        state = self._parked.pop(place, None)
        if state and is_worth_keeping:
            self._parked[place] = state
        if (state or is_worth_keeping) and self._current.tokens:
            self._park()
        if state:
            self._current = place.copy() if self.native.load(state) else _Place()
            self._vacated = None if is_worth_keeping else state
        if shared != len(self._current.tokens):
            self._rewind(min(shared, len(self._current.tokens)))

    def _park(self) -> None:
        parked = self._parked
        parked[self._current.copy()] = self.native.state(over=self._vacated)
        self._vacated = None
        while len(parked) > _MOST_PARKED or (len(parked) > 1 and sum(map(len, parked.values())) > _PARKED_BYTES):
            del parked[next(iter(parked))]
