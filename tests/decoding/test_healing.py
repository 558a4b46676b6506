"""The weighing of boundaries, on a model that is a table."""

import math
from typing import NamedTuple

import pytest

from lsp_ai.decoding.healing import Healing

PIECES = [b"x", b"=v", b"=", b"v", b"verify", b"=value", b"e", b"er"]
X, EQUALS_V, EQUALS, V, VERIFY, EQUALS_VALUE, E, ER = range(len(PIECES))


class Table(NamedTuple):
    probabilities: dict

    def logprob(self, token):
        return math.log(self.probabilities.get(token, 1e-9))

    def covering(self, typed):
        return {PIECES[token]: each for token, each in self.probabilities.items() if PIECES[token].startswith(typed)}

    def covering_logprob(self, typed):
        return math.log(sum(self.covering(typed).values())) if self.covering(typed) else None

    def shorter(self, typed):
        return [(token, PIECES[token]) for token in self.probabilities if typed[:-1].startswith(PIECES[token])]


def healed(prompt, model, negligible=0.0):
    """Each candidate's probability given the typed text, and how often the model was asked."""
    healing = Healing(prompt, [PIECES[token] for token in prompt[1:]], negligible)
    asked = 0
    for boundary in healing.boundaries():
        asked += 1
        healing.add(boundary, Table(model[tuple(boundary.tokenization.through(prompt))]))
    found = {
        piece: round(probability * math.exp(each.shift), 3)
        for each in healing.weighed()
        for piece, probability in each.distribution.covering(each.boundary.typed).items()
    }
    return found, asked


@pytest.mark.parametrize(
    ("equals", "expected"),
    [(0.6, ({b"=v": 0.1, b"=value": 0.3, b"verify": 0.6}, 2)), (0.1, ({b"=v": 0.25, b"=value": 0.75}, 1))],
    ids=["likely", "not worth a step"],
)
def test_a_detour_finds_a_word_that_is_cut_another_way(equals, expected):
    model = {(X,): {EQUALS_V: 0.1, EQUALS_VALUE: 0.3, EQUALS: equals}, (X, EQUALS): {VERIFY: 1.0}}
    assert healed([X, EQUALS_V], model) == expected


@pytest.mark.parametrize(
    ("negligible", "expected"), [(0.0, ({b"verify": 0.99, b"e": 0.005, b"er": 0.005}, 2)), (0.02, ({b"verify": 1}, 1))]
)
def test_a_later_boundary_counts_by_the_tokens_before_it(negligible, expected):
    model = {(X,): {VERIFY: 0.99, V: 0.01}, (X, V): {E: 0.5, ER: 0.5}}
    assert healed([X, V, E], model, negligible) == expected
