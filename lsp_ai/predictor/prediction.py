"""What the predictor says about the rest of a line. Each word is worked out when it is first asked for."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lsp_ai.base.model_request import Continuation
from lsp_ai.predictor import members
from lsp_ai.predictor.evidence import Evidence
from lsp_ai.predictor.network import Network

LINE_END = "\n"
SPACE = " "

_MOST_CHARS = 120
_MOST_FORKS = 8
_WORTH_A_FORK = 0.12
_WORTH_A_HINT = 0.015
_UNSEEN = 0.02  # against the words that it knows of, for all others


class Word(NamedTuple):
    """A word or punctuation mark with the space before it, and its probability given the words before it."""

    text: str
    probability: float
    is_predicted: bool = False  # by the predictor, with no model's say


def joined(words: Iterable[Word]) -> str:
    return "".join(word.text for word in words)


def likely(words: Iterable[Word], threshold: float) -> list[Word]:
    """The words up to where their joint probability falls below the threshold."""
    kept = []
    joint = 1.0
    for word in words:
        joint = joint * word.probability
        if joint < threshold:
            break
        kept.append(word)
    return kept


class Prediction:
    def __init__(self, evidence: Evidence, network: Network, member_names: Collection[str] = ()) -> None:
        """`member_names` are those that another language server allows for the name at the cursor."""
        self.evidence = evidence
        self._network = network
        self._members = members.Members(member_names, evidence.typed)
        self._after: dict[str, Mapping[str, float]] = {}

    def after(self, text: str) -> Mapping[str, float]:
        """The probability of each word once `text` is typed, likeliest first."""
        if text not in self._after:
            words, table = self.evidence.after(text)
            found = dict(zip(words, self._network.probabilities(table), strict=True))
            found = found if text else self._members.preferred(found)
            self._after[text] = dict(sorted(found.items(), key=lambda each: -each[1]))
        return self._after[text]

    def space_after(self, text: str) -> float:
        """The probability that the next word has a space before it, whichever word that is."""
        following = self.after(text)
        spaced = sum(probability for word, probability in following.items() if word.startswith(SPACE))
        return spaced / (sum(following.values()) + _UNSEEN)

    def checked(self, text: str, word: Word) -> Word:
        """A model's word after `text`, which is less likely if it is a name that the owner does not have."""
        return word if text else word._replace(probability=self._members.doubted(word.text, word.probability))

    def words(self, text: str = "") -> Iterator[Word]:
        """The likeliest way for the line to go on from `text`. The line's end is a word too."""
        while len(text) < _MOST_CHARS and not text.endswith(LINE_END) and (following := self.after(text)):
            word, probability = next(iter(following.items()))
            yield Word(word, probability, is_predicted=True)
            text += word

    def lines(self) -> Iterator[str]:
        """Whole ways for the line to go on, each from another of the continuations, likeliest first."""
        for start, _ in sorted(self.continuations, key=lambda each: -each.probability):
            yield (start + joined(likely(self.words(start), _WORTH_A_FORK))).removesuffix(LINE_END)

    @cached_property
    def continuations(self) -> tuple[Continuation, ...]:
        """Each start of the rest of the line that has a chance."""
        found: dict[str, float] = {}
        forks = [(-1.0, "")]
        for _ in range(_MOST_FORKS):
            if not forks:
                break
            _, text = heapq.heappop(forks)
            for word, probability in self.after(text).items():
                joint = found.get(text, 1.0) * probability
                if joint >= _WORTH_A_HINT and text + word not in found:
                    found[text + word] = joint
                    if joint >= _WORTH_A_FORK and word != LINE_END:
                        heapq.heappush(forks, (-joint, text + word))
        return tuple(map(Continuation._make, found.items()))
