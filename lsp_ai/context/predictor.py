"""Predict the rest of the line with no model: earlier occurrences of the text before the cursor vote, word by word."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from lsp_ai.context.matches import Match
from lsp_ai.text import WORD, is_word, trailing_word
from lsp_ai.values import Word

# Turns `_features` into log-odds. benchmarks/calibrate.py fits these; docs/quality.md names the code it used.
WEIGHTS = (-2.76, 0.87, 0.82, 0.79, 0.07, -1.44, 0.0, 0.76, 0.05, -0.11, -0.47, -0.32)

_LENGTH_POWER = 2.5
_NEAR_BONUS, _NEAR_FADE_LINES, _RECENT_BONUS = 4.0, 25, 1.5
_HOPELESS = 0.03


@dataclass(slots=True)
class _Voter:
    length: int
    rest: str
    favour: float

    @property
    def weight(self) -> float:
        return float(self.favour * self.length**_LENGTH_POWER)


def _favour(match: Match, line: int, recent: Collection[str]) -> float:
    if match.near:
        return _RECENT_BONUS + _NEAR_BONUS / (1 + abs(match.line - line) / _NEAR_FADE_LINES)
    return _RECENT_BONUS if match.key in recent else 1.0


def _features(word: str, backers: list[_Voter], voters: list[_Voter], typed: str, first: bool) -> tuple[float, ...]:
    share = sum(voter.weight for voter in backers) / sum(voter.weight for voter in voters)
    longest = max(voter.length for voter in backers)
    name, partial = is_word(word[-1]), len(trailing_word(typed))
    finishing = is_word(word[0]) and partial > 0
    return (
        1.0,
        math.log((share + 0.02) / (1.02 - share)),
        math.log(longest),
        math.log(len(backers)),
        math.log(max(voter.favour for voter in backers)),
        len(backers) / len(voters),
        float(name),
        float(finishing),
        math.log(partial) if finishing else 0.0,
        float(first),
        float(not typed.strip()),
        math.log(len(word)),
    )


def votes(
    matches: Sequence[Match], typed: str, line: int, recent: Collection[str]
) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Each winning word, with the evidence for it."""
    voters = [_Voter(m.length, m.continuation, _favour(m, line, recent)) for m in matches]
    first = True
    while voters:
        camps: dict[str, list[_Voter]] = {}
        for voter in voters:
            word = WORD.match(voter.rest)
            camps.setdefault(word[0] if word else "", []).append(voter)
        winner, backers = max(camps.items(), key=lambda camp: sum(voter.weight for voter in camp[1]))
        if not winner:  # the line ends here
            return
        yield winner, _features(winner, backers, voters, typed, first)
        for voter in backers:
            voter.length, voter.rest = voter.length + len(winner), voter.rest[len(winner) :]
        voters, typed, first = backers, typed + winner, False


def predict(matches: Sequence[Match], typed: str, line: int, recent: Collection[str]) -> list[Word]:
    words, joint = [], 1.0
    for text, features in votes(matches, typed, line, recent):
        chance = 1 / (1 + math.exp(-sum(w * x for w, x in zip(WEIGHTS, features, strict=True))))
        if (joint := joint * chance) < _HOPELESS:
            break
        words.append(Word(text, chance))
    return words
