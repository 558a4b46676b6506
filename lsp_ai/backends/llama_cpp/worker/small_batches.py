"""On some CPUs, two or three tokens take longer together than one by one. A key brings about that many."""

import statistics
from collections import defaultdict, deque

_MOST_TOKENS = 3
_SAMPLES = 5


class SmallBatches:
    def __init__(self) -> None:
        self._seconds: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_SAMPLES))  # by size

    def took(self, tokens: int, seconds: float) -> None:
        if tokens <= _MOST_TOKENS:
            self._seconds[tokens].append(seconds)

    def are_slower(self, tokens: int) -> bool:
        """False until both ways have been timed."""
        if not 1 < tokens <= _MOST_TOKENS:
            return False
        together, single = self._seconds[tokens], self._seconds[1]
        is_known = len(together) == len(single) == _SAMPLES
        return is_known and statistics.median(together) > tokens * statistics.median(single)
