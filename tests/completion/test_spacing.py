"""The space after a suggestion's last word."""

import pytest

from tests.support.keys import FILLER, typing
from tests.support.scripted import with_probabilities
from tests.support.workspace import PREDICTOR

KEYWORDS = "".join(f"{name} = yield {name}_{n}\n" for n, name in enumerate("abcdefghijklmnop"))
CALLS = KEYWORDS.replace("yield ", "yield(")


@pytest.mark.parametrize(
    ("marked", "tokens", "shown"),
    [
        ("aw‸", [("ait", 0.9), (" ", 0.9), ("box", 0.1)], ["ait "]),
        ("aw‸", [("ait", 0.9), (" ", 0.7), ("box", 0.1)], ["ait"]),
        ("aw‸", [("ait", 0.9), (" box", 0.1)], ["ait"]),
        ("aw‸", [("ait", 0.9), ("(", 0.9), ("b", 0.9), ("ox", 0.1)], ["ait("]),
        ("aw‸", [("ait", 0.32), (" ", 0.9), ("box", 0.1)], ["ait"]),
        ("aw‸", [("ait", 0.1), (" ", 1), ("box", 0.1)], []),
        ("size‸", [(" =", 0.9), (" ", 0.9), ("box", 0.1)], [" = "]),
        ("siz‸", [("e", 0.9), (" ", 0.9), ("box", 0.1)], []),
        ("f(aw‸)", [("ait", 0.9), (" ", 0.9), ("box", 0.1)], ["ait "]),
        ("aw‸ crate", [("ait", 0.9), (" ", 0.9), ("box", 0.1)], ["ait"]),
        ("f(de‸, 2)", [("pth", 0.9), (",", 0.9), (" ", 0.9), ("box", 0.1)], ["pth"]),
        ("if a:‸", [("\n    go", 0.9), ("()", 0.9), ("\n    await", 0.9), (" ", 0.9), ("box", 0.1)], ["\n    go()"]),
    ],
    ids=[
        "sure",
        "unsure",
        "in one token with an unsure word",
        "none follows",
        "too little confidence left",
        "after an unsure word",
        "worth a key only with it",
        "a scrap even with it",
        "before a closer",
        "there already",
        "after words that are there already",
        "in a block",
    ],
)
def test_a_models_space(start, scripted, marked, tokens, shown):
    scripted.reply = with_probabilities(*tokens, (".", 0.9))
    assert start(scripted.settings()).complete(marked + "\n", explicit=False) == shown


def test_the_filter_judges_a_models_space(start, scripted):
    def shown(probability):
        scripted.reply = with_probabilities(("eld", 0.99), (" ", probability), ("box", 0.001), (".", 0.9))
        return typing(start(scripted.settings(predictor=True)), f"{FILLER}z = y‸\n", "i")[0]

    assert shown(0.999) == "eld "
    assert shown(0.3) == "eld"


def test_a_word_that_overrules_the_model_brings_its_own_space(start, scripted):
    scripted.reply = with_probabilities(("ppee", 0.001), (".", 0.9))
    client = start(scripted.settings(predictor=True, confidence=0.05))
    assert typing(client, f"{FILLER}a = yield box\nz = y‸\n", "i") == ["eld "]
    assert scripted.seen


def test_the_predictors_space_follows_the_file(start):
    client = start(PREDICTOR)
    assert typing(client, f"{KEYWORDS}z = y‸\n", "i") == ["eld "]
    assert typing(client, f"{KEYWORDS}z = y‸ + 1\n", "i", "b.py") == ["eld"]
    assert typing(start(PREDICTOR), f"{CALLS}z = y‸\n", "i", "c.py") == ["eld("]


def test_an_explicit_request_gets_none(start):
    assert start(PREDICTOR).complete(f"{KEYWORDS}z = yi‸\n") == ["eld"]
