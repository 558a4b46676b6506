"""From the probabilities of tokens to the probabilities of text, whichever way a vocabulary cuts it.

Qwen spells a closing bracket as `)`, `)\\n`, `)\\n\\n`, `),` and dozens more. No one of them need be likely for the
bracket to be sure. So the next token is chosen word by word, and a character has the probability of all that spell it.
"""

import codecs
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lsp_ai.base.model_io import Chunk, Part
from lsp_ai.text.strings import common_prefix_length

END = b"\xff"  # the text of a token that ends the reply; UTF-8 has no such byte
MOST_OPTIONS = 64

_WORD = re.compile(rb"\r?\n|[^\S\r\n]*(?:[\w\x80-\xff]+|\S)|[^\S\r\n]+|\r")
_LEAST_PROBABILITY = 1e-300


class Option(NamedTuple):
    """A token that may come next."""

    text: bytes  # what it adds; empty if it only spells what is there already
    probability: float
    before: Sequence[int] = ()  # the tokens that it follows
    token: int | None = None
    bonus: float = 0.0  # for being hinted at. It counts in the choice, but not in the probability that is reported

    @property
    def weight(self) -> float:
        return self.probability + self.bonus

    def scaled(self, factor: float) -> "Option":
        return self._replace(probability=self.probability * factor, bonus=self.bonus * factor)

    @property
    def tokens(self) -> list[int]:
        assert self.token is not None
        return [*self.before, self.token]


def typed_parts(parts: Sequence[Part]) -> tuple[Sequence[Part], list[str]]:
    """A prompt's head, and the texts after it that the user may still be typing, to be tokenized one by one."""
    if not parts or parts[-1].marker:
        return parts, []
    text = parts[-1].text
    # The last space of an indentation belongs to the token of the word that will follow it.
    typed = [text[:-1], text[-1]] if text.endswith((" ", "\t")) else [text]
    return parts[:-1], typed


@lru_cache(4096)
def _words(text: bytes) -> tuple[bytes, ...]:
    """The end of the reply ends the line too, so the two first count together against any more text on it."""
    if text == END:
        return b"\n", END
    words = []
    for word in _WORD.findall(text):
        words += [b"\n", b"\n"] if word.endswith(b"\n") else [word]
    return tuple(words)


def likeliest(options: Sequence[Option]) -> Option:
    """Of those that start with the likeliest word, one that goes on with the likeliest second word, and so on."""
    depth = 0
    while True:
        best = max(options, key=lambda option: option.weight)
        if 2 * best.weight >= sum(option.weight for option in options):
            return best
        camps: dict[tuple[bytes, ...], list[Option]] = defaultdict(list)
        for option in options:
            camps[_words(option.text)[depth : depth + 1]].append(option)
        word, options = max(camps.items(), key=lambda camp: sum(option.weight for option in camp[1]))
        if not word:
            return max(options, key=lambda option: option.weight)
        depth += 1


class Speller:
    """Follows one reply. A token that was passed over stays an option for as long as the text agrees with it."""

    def __init__(self) -> None:
        self._longer: list[Option] = []
        self._share = 1.0  # of the text's probability, that of the tokens which end just where it does
        self._decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        self._owed_logprob = 0.0  # of the bytes of an unfinished character

    @property
    def inside_character(self) -> bool:
        return bool(self._decoder.getstate()[0])

    def options(self, following: Sequence[Option]) -> list[Option]:
        """Those that follow the last token, then the longer ones from before, all with probabilities given the text."""
        return [*(option.scaled(self._share) for option in following), *self._longer]

    def take(self, chosen: Option, options: Sequence[Option]) -> Chunk:
        if chosen.text == END:
            return Chunk(logprob=0.0, finish="stop")
        size = len(chosen.text)
        probabilities = [1.0] + [0.0] * size  # of each start of the text, by its length
        for option in options:
            if option.text[:1] == chosen.text[:1]:
                for length in range(1, common_prefix_length(option.text, chosen.text) + 1):
                    probabilities[length] += option.probability
        probabilities = [max(_LEAST_PROBABILITY, probability) for probability in probabilities]
        agreeing = [
            option._replace(text=option.text[size:]).scaled(1 / probabilities[-1])
            for option in options
            if option.text.startswith(chosen.text)
        ]
        self._longer = [option for option in agreeing if option.text]
        self._share = sum(option.probability for option in agreeing if not option.text)
        text = ""
        logprobs = []
        for index in range(size):
            self._owed_logprob += min(0.0, math.log(probabilities[index + 1] / probabilities[index]))
            if character := self._decoder.decode(chosen.text[index : index + 1]):
                text += character
                logprobs.append(self._owed_logprob)
                self._owed_logprob = 0.0
        return Chunk(text, sum(logprobs), character_logprobs=tuple(logprobs))
