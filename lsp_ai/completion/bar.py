"""How likely words must be to be shown, to this user."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from lsp_ai.predictor.odds import shifted
from lsp_ai.predictor.prediction import Word, likely


class Bar(NamedTuple):
    threshold: float  # for the joint probability
    leniency: float = 0  # is added to the log-odds of each word

    def adapted(self, word: Word) -> Word:
        return word._replace(probability=shifted(word.probability, self.leniency))

    def passing(self, words: Iterable[Word]) -> list[Word]:
        """With their adapted probabilities."""
        return likely(map(self.adapted, words), self.threshold)

    def after_deletion(self) -> "Bar":
        """Another deletion or other text is likely to follow, so only a sure suggestion pays: 0.3 becomes 0.67."""
        return self._replace(threshold=math.cbrt(self.threshold))

    def at_least(self, threshold: float) -> "Bar":
        return self._replace(threshold=max(self.threshold, threshold))
