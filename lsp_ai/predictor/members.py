"""Prefer the members that another language server names. Its list may be incomplete, so nothing is ruled out."""

from collections.abc import Collection, Mapping

from lsp_ai.predictor.odds import shifted
from lsp_ai.text.strings import is_word, trailing_word

_STRANGER_LOG_ODDS = -2.0
_UNSEEN_SHARE = 0.6  # of the probability that no word has, which goes to the members alike
_MOST_GUESSED = 8


class Members:
    def __init__(self, names: Collection[str], typed: str) -> None:
        begun = trailing_word(typed)
        self._rests = sorted({name[len(begun) :] for name in names if name.startswith(begun)})

    def doubted(self, word: str, probability: float) -> float:
        """Once the user has typed what begins no member, the list says nothing."""
        if not self._rests:
            return probability
        fits = any(rest.startswith(word) for rest in self._rests) if is_word(word[0]) else "" in self._rests
        return probability if fits else shifted(probability, _STRANGER_LOG_ODDS)

    def preferred(self, words: Mapping[str, float]) -> dict[str, float]:
        found = {word: self.doubted(word, probability) for word, probability in words.items()}
        unclaimed = _UNSEEN_SHARE * max(0.0, 1 - sum(found.values()))
        for rest in filter(None, self._rests):
            if rest in found or len(self._rests) <= _MOST_GUESSED:
                found[rest] = found.get(rest, 0.0) + unclaimed / len(self._rests)
        return found
