"""Words and parts of words, with no long match to go by."""

import pytest

from lsp_ai.base import limits
from tests.support.keys import FILLER, typing
from tests.support.workspace import PREDICTOR


def typed(client, marked, keys, name="a.py"):
    return typing(client, marked, keys, name)[-1]


@pytest.mark.parametrize(
    ("marked", "keys", "start"),
    [
        ("tolerance = 3\n‸\n", "# within the tole", "rance"),
        ("tolerance = 3\n‸\n", 'print("the tole', "rance"),
        ("harbour_capacity = 3\n‸\n", "new_berth_capa", "city"),
        ("harbour_capacity = 3\n‸\n", "newBerthCapa", "city"),
        ("harbour_capacity = 3\n‸\n", "MOST_CAPA", "CITY"),
        ("größenordnung = 3\n‸\n", "x = größ", "enordnung"),
        ("tolerance = 3\ncheck(‸, strict=True)\n", "tole", "rance"),
        ("tolerance = 3\n‸\n", "x = tolr⌫", "erance"),
    ],
    ids=["comment", "string", "snake", "camel", "capitals", "accents", "mid-line", "after a typo"],
)
def test_a_word_that_stands_nearby_is_finished(simulate, marked, keys, start):
    assert typed(simulate(PREDICTOR), FILLER + marked, keys).startswith(start)


def test_the_nearer_of_two_words_wins(simulate):
    client = simulate({"completion": {"predictor": "only", "confidence": 0.2}})
    for name, far, near in [("a.py", "rance", "ration"), ("b.py", "ration", "rance")]:
        assert typed(client, f"tole{far} = 1\n{FILLER * 4}tole{near} = 2\n‸\n", "# tole", name).startswith(near)


def test_the_word_that_was_written_last_wins_wherever_it_stands(simulate):
    client = simulate(PREDICTOR)
    for name, old, new in [("a.py", "rance", "ration"), ("b.py", "ration", "rance")]:
        uri = client.open(name, f"\ntole{old} = 1\n{FILLER * 4}\n")
        for offset, key in enumerate(f"tole{new} = 2"):
            client.edit(uri, offset, key)
        for key in "# tole":
            client.edit(uri, len(client.texts[uri]), key)
        assert client.suggest(uri, len(client.texts[uri]), explicit=False)[0].startswith(new)


@pytest.mark.parametrize(
    "marked",
    ["‸", "\n\n‸\n", "x" * 100_000 + "‸", "a " * 50_000 + "‸" + " a" * 50_000, "\0 é😀_ İx\n‸", "____\n‸"],
    ids=["empty", "blank", "one long word", "one long line", "odd characters", "underscores"],
)
@pytest.mark.parametrize("keys", ["_", "İ", "a ", "😀"])
def test_any_text_gets_an_answer_on_its_line(simulate, marked, keys):
    suggestion = typed(simulate(PREDICTOR), marked, keys)
    assert "\n" not in suggestion and len(suggestion) < limits.SUGGESTION_CHARS
