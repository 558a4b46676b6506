"""Evaluate tokens, reusing the KV state of several recent places and the logits of recent positions."""

import time
from collections.abc import Generator, MutableMapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.worker.native import MOST_BATCH_TOKENS, Logits, Native
from lsp_ai.backends.spelling import MOST_OPTIONS
from lsp_ai.text.strings import common_prefix_length

# A long batch costs less for each token, but a key that cannot use it aborts it, or waits for it on a GPU.
_SHORT_BATCH_S, _LONG_BATCH_S = 0.06, 0.4
_SMALLEST_BATCH_TOKENS = 8
_SPARE_TOKENS = 128  # a slot's tail is overwritten up to this length; a longer one is another place, worth keeping
_WORTH_COPYING_TOKENS = 32
_REMEMBERED_ROWS = 48
_CHECKPOINT_STEP_TOKENS, _LONGEST_UNSAVED_TOKENS, _MOST_CHECKPOINTS = 8, 128, 6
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
class _Slot:
    number: int
    tokens: list[int] = field(default_factory=list)
    checkpoints: dict[int, bytes] = field(default_factory=dict)  # by length, for a model that cannot rewind


class Cache:
    def __init__(self, native: Native) -> None:
        self.native = native
        self.tokens_per_s: float | None = None
        self.evaluating: list[int] = []  # all that the slot will hold once the batch in flight is done
        self._slots = [_Slot(number) for number in range(native.slots)]  # least recently used first
        self._rows: MutableMapping[tuple[int, ...], Row] = LRUCache(_REMEMBERED_ROWS)

    def row(self, tokens: Sequence[int]) -> Row | None:
        """The row after these tokens, if it was computed lately."""
        return self._rows.get(tuple(tokens))

    def held(self, tokens: list[int]) -> int:
        return max(common_prefix_length(slot.tokens, tokens) for slot in self._slots)

    def reusable(self, tokens: list[int]) -> int:
        """How many of them need not be evaluated again to go on from there."""
        return max(self._reach(slot, tokens) for slot in self._slots)

    def _reach(self, slot: _Slot, tokens: list[int]) -> int:
        shared = common_prefix_length(slot.tokens, tokens)
        if self.native.rewinds or shared == len(slot.tokens):
            return shared
        return max((length for length in slot.checkpoints if length <= shared), default=0)

    def _rewind(self, slot: _Slot, length: int) -> None:
        if self.native.rewinds:
            length = self.native.truncate(slot.number, length)
        elif length := max((each for each in slot.checkpoints if each <= length), default=0):
            length = self.native.restore(slot.number, length, slot.checkpoints[length])
        else:
            self.native.truncate(slot.number, 0)
        del slot.tokens[length:]
        slot.checkpoints = {each: state for each, state in slot.checkpoints.items() if each <= length}

    def _checkpoint(self, slot: _Slot, first_output: int) -> int:
        """Save the state if this is a place for it. Returns the next such place: just before what a key may change."""
        length, saved = len(slot.tokens), slot.checkpoints
        place = (first_output - _CHECKPOINT_STEP_TOKENS // 2) // _CHECKPOINT_STEP_TOKENS * _CHECKPOINT_STEP_TOKENS
        is_due = length == place or place > length >= max(saved, default=0) + _LONGEST_UNSAVED_TOKENS
        if length and is_due and length not in saved:
            saved[length] = self.native.recurrent_state(slot.number)
            if len(saved) > _MOST_CHECKPOINTS:
                del saved[min(pairwise([0, *saved][:-2]), key=lambda pair: pair[1] - pair[0])[1]]
        return place

    def evaluate(self, tokens: list[int], outputs: int, *, urgent: bool = False) -> Generator[None, None, None]:
        """Make `row` know the last `outputs` positions. Yields between batches, where other work may run."""
        first_output = len(tokens) - outputs
        while outputs or self.held(tokens) < len(tokens):
            slot = self._claim(tokens[:first_output])
            start = len(slot.tokens)
            end = min(len(tokens), start + self._batch_tokens(_SHORT_BATCH_S))
            if urgent:  # the next key may change the last tokens, so those still go in a short batch
                end = max(end, min(start + self._batch_tokens(_LONG_BATCH_S), first_output - _SMALLEST_BATCH_TOKENS))
            if end > first_output:  # the outputs go in one batch
                end = len(tokens) if len(tokens) - start <= MOST_BATCH_TOKENS else first_output
            if not self.native.rewinds and start < (place := self._checkpoint(slot, first_output)):
                end = min(end, place)
            last = end == len(tokens)
            self.evaluating, began = tokens[:end], time.perf_counter()
            rows = self.native.decode(slot.number, start, tokens[start:end], outputs if last else 0)
            self.evaluating = []
            if rows is None:
                self._rewind(slot, start)
            else:
                slot.tokens += tokens[start:end]
                self._measure(end - start, time.perf_counter() - began)
                for length, logits in enumerate(rows, first_output + 1):
                    self._rows[tuple(tokens[:length])] = Row.of(logits)
                if last:
                    return
            yield

    def _batch_tokens(self, seconds: float) -> int:
        fitting = int((self.tokens_per_s or 0) * seconds) // _SMALLEST_BATCH_TOKENS * _SMALLEST_BATCH_TOKENS
        return min(MOST_BATCH_TOKENS, max(_SMALLEST_BATCH_TOKENS, fitting))

    def _measure(self, tokens: int, seconds: float) -> None:
        if tokens >= _SMALLEST_BATCH_TOKENS:
            speed = tokens / seconds
            self.tokens_per_s = 0.8 * (self.tokens_per_s or speed) + 0.2 * speed

    def _claim(self, tokens: list[int]) -> _Slot:
        """A slot that holds as long a start of `tokens` as can be had, and nothing else."""
        matches = ((self._reach(slot, tokens), slot) for slot in reversed(self._slots))
        shared, slot = max(matches, key=lambda match: match[0])
        lost = len(slot.tokens) - shared
        if lost > min(_SPARE_TOKENS, 2 * shared):
            source, slot = slot, self._slots[0]
            if slot is not source:
                copied = shared >= _WORTH_COPYING_TOKENS and self.native.copy(source.number, slot.number)
                if not copied:
                    shared = self.native.truncate(slot.number, 0)
                slot.tokens, slot.checkpoints = (
                    (source.tokens.copy(), source.checkpoints.copy()) if copied else ([], {})
                )
        if shared < len(slot.tokens):
            self._rewind(slot, shared)
        self._slots.remove(slot)
        self._slots.append(slot)
        return slot
