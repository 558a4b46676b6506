"""The cheapest way to run a key's few tokens on this machine, learnt by timing them.

A step reads all the weights for one token, so threads beyond those that saturate the memory only burn CPU. And on some
CPUs, two or three tokens take longer together than one by one.
"""

import math
import statistics
from collections import deque
from typing import NamedTuple

_MOST_TOKENS = 3
_SAMPLES = 7
_SLOWDOWN_FOR_HALF = 1.4  # that is worth it, for half the threads
_RETRY_EVERY = 24  # steps; the times go stale as the prompt and the load change


class Way(NamedTuple):
    tokens: int
    threads: int


class Pace:
    def __init__(self) -> None:
        self._seconds: dict[Way, deque[float]] = {}  # least recently timed first
        self._steps = 0

    def took(self, way: Way, seconds: float) -> None:
        if way.tokens <= _MOST_TOKENS:
            self._seconds[way] = self._seconds.pop(way, deque(maxlen=_SAMPLES))
            self._seconds[way].append(seconds)
            self._steps += way.tokens == 1

    def next_way(self, tokens: int, free_threads: int) -> Way:
        """For the first batch of so many tokens."""
        together = Way(tokens, free_threads)
        if tokens > _MOST_TOKENS:
            return together
        steps = self._steps_to_compare(free_threads)
        best = min(steps, key=self._cost)
        if tokens > 1:
            return best if self._is_timed(together) and tokens * self._cost(best) < self._cost(together) else together
        if untimed := [way for way in steps if not self._is_timed(way)]:
            return min(untimed, key=lambda way: len(self._seconds.get(way, ())))
        return best if self._steps % _RETRY_EVERY else next(way for way in self._seconds if way in steps)

    def _steps_to_compare(self, threads: int) -> list[Way]:
        """The threads are halved for as long as that pays."""
        ways = [Way(1, threads)]
        while ways[-1].threads > 1 and min(ways, key=self._cost) == ways[-1]:
            ways.append(Way(1, ways[-1].threads // 2))
        return ways

    def _is_timed(self, way: Way) -> bool:
        return len(self._seconds.get(way, ())) == _SAMPLES

    def _cost(self, way: Way) -> float:
        if not self._is_timed(way):
            return math.inf
        return statistics.median(self._seconds[way]) * math.pow(_SLOWDOWN_FOR_HALF, math.log2(way.threads))
