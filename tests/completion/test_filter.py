"""What is held back, and what is let through, once the model has spoken."""

import pytest

from lsp_ai.completion import worth
from lsp_ai.models.model import Model
from lsp_ai.predictor.prediction import Word
from tests.support.client import CAPABILITIES, INLINE
from tests.support.fake import FakeModel
from tests.support.keys import FILLER, typing

PLUGIN = {"capabilities": CAPABILITIES | {"experimental": {"lspAi": {"refresh": True, "edits": True}}}}
LINE = "total = measure(crates, depth)"


@pytest.mark.parametrize(
    ("words", "text", "probability"),
    [
        ({"crates": 0.5, ",": 1, " depth": 0.9}, "crates, depth", 0.5),
        ({"crates": 0.9, "\n": 0.5}, "crates", 0.9),
        ({"s": 0.8, ".": 0.5, "size": 1}, "s.size", 0.4),
        ({"s": 1, ")": 1}, "", 0),
        ({"s": 1, ")": 1, "\n": 1}, "", 0),
    ],
    ids=["a likely tail", "the line's end", "a short first word", "a scrap", "a scrap that ends the line"],
)
def test_an_offer_is_as_likely_as_the_least_of_it_that_is_worth_a_key(words, text, probability):
    offer = worth.offer([Word(*each) for each in words.items()])
    assert (offer.text, offer.probability) == (text, pytest.approx(probability))


def test_an_unsure_model_is_heard_only_where_the_predictor_agrees(simulate):
    def shown(above):
        model = FakeModel(LINE, {"asure": 0.05}, prefills=False)
        client = simulate(model.settings(predictor=True, confidence=0.2))
        return typing(client, f"{FILLER}{above}total = m‸\n", "e")[0]

    assert shown("") == ""
    assert shown("measure(boxes)\n").startswith("asure")


def test_the_predictor_overrules_an_unsure_model_but_not_a_sure_one(simulate):
    def shown(probability):
        model = FakeModel(LINE, {"asure": probability}, prefills=False)
        return typing(
            simulate(model.settings(predictor=True, confidence=0.1)),
            f"{FILLER}median = 1\nsize = median\ntotal = m‸\n",
            "e",
        )[0]

    assert (shown(0.01)[:4], shown(0.999)[:5]) == ("dian", "asure")


@pytest.mark.parametrize("predictor", [False, True])
def test_a_higher_confidence_shows_less(simulate, predictor):
    def shown(confidence):
        model = FakeModel(LINE, dict.fromkeys(["asure", "crates", " depth"], 0.9), prefills=False)
        client = simulate(model.settings(predictor=predictor, confidence=confidence))
        return len(typing(client, f"{FILLER}total = m‸\n", "e")[0])

    assert shown(0.05) > shown(0.75) >= shown(1) == 0


def test_the_last_two_characters_are_not_left_on_show(simulate):
    client = simulate(FakeModel(LINE, prefills=False).settings())
    assert typing(client, "total = measure(crates, ‸\n", "dept⌫⌫") == ["epth)", "pth)", "th)", "", "th)", "pth)"]


@pytest.mark.parametrize("prefills", [False, True])
def test_a_mended_typo_brings_the_rest(simulate, prefills):
    client = simulate(FakeModel(LINE, prefills=prefills).settings())
    assert typing(client, "total = mex‸\n", "⌫") == ["asure(crates, depth)"]
    assert typing(client, "total = mea‸\n", "⌫", "b.py") == [""]


def test_a_run_of_deletions_costs_one_paid_request(simulate):
    model = FakeModel(LINE, prefills=False)
    client = simulate(model.settings())
    uri = client.open("a.py", "total = mexxxx")
    for cursor in (13, 12, 11, 10):
        client.edit(uri, cursor, "", 1)
        reply = client.request(INLINE, client.at(uri, cursor, explicit=False))
        client.wait(0.1)
    assert client.reply_to(reply)["result"]["items"][0]["insertText"] == "asure(crates, depth)"
    assert len(model.streams) == 1


def test_a_local_model_is_left_asleep_where_nothing_would_be_shown(simulate):
    def wakes(marked, keys):
        model = FakeModel(LINE, takes_hints=True)
        client = simulate(model.settings(predictor=True, confidence=0.4))
        typing(client, FILLER + marked, keys)
        return len(model.streams)

    assert wakes("total = m‸\n", "e") == 1
    assert wakes("total = measured‸\n", "⌫⌫⌫⌫⌫⌫") < 3


def edits(client, marked, key):
    """The text once the suggestion after the key is accepted."""
    uri = client.open("a.js", marked.replace("‸", ""))
    client.edit(uri, marked.index("‸"), key)
    (item,) = client.call(INLINE, client.at(uri, marked.index("‸") + 1, explicit=False))["items"]
    client.apply({"changes": {uri: item.get("edits") or [{"range": item["range"], "newText": item["insertText"]}]}})
    return client.texts[uri]


def test_a_suggestion_goes_on_beyond_the_closers_for_an_editor_that_can_take_that(simulate):
    settings = FakeModel("if (isReady(boat)) launch();", prefills=False).settings()
    assert edits(simulate(settings, initialize=PLUGIN), "if (isReady(‸))\n", "b") == "if (isReady(boat)) launch();\n"
    assert edits(simulate(settings), "if (isReady(‸))\n", "b") == "if (isReady(boat))\n"


@pytest.mark.parametrize("prefills", [True, False])
@pytest.mark.parametrize(
    ("reply", "marked", "plain", "with_plugin"),
    [
        ("round(quotient(box), 2);", "round(‸, 2", "round(quotient(box), 2", "round(quotient(box), 2);"),
        ("round(quotient(a, 2), 2)", "round(‸, 2", "round(quotient(a, 2), 2", "round(quotient(a, 2), 2)"),
        ("round(quotient + 21 + 2)", "round(‸ + 2", "round(quotient + 21 + 2", "round(quotient + 21 + 2)"),
        ("x = quota || least;\nrun()", "x = ‸ || least", "x = quota || least", "x = quota || least;"),
        ("x = quota || least || 1\n", "x = ‸ || least", "x = quota || least", "x = quota || least"),
        ("x = quota + least * 2 + ", "x = ‸least", "x = quota + least * 2 + least", "x = quota + least * 2 + least"),
    ],
)
def test_a_reply_that_writes_the_rest_of_the_line_does_not_double_it(
    simulate, prefills, reply, marked, plain, with_plugin
):
    settings = FakeModel(reply, prefills=prefills, word_s=0).settings()
    assert edits(simulate(settings), marked + "\n", "q") == plain + "\n"
    assert edits(simulate(settings, initialize=PLUGIN), marked + "\n", "q") == with_plugin + "\n"


@pytest.mark.parametrize("initialize", [{}, PLUGIN])
@pytest.mark.parametrize("unlikely", [" digits", " mode", ")"])
def test_nor_does_one_that_is_cut_inside_the_rest_of_the_line(simulate, initialize, unlikely):
    settings = FakeModel("round(quotient, digits, mode)", {unlikely: 0.01}, word_s=0).settings()
    for rest in (", digits, mode", ", digits, mode)"):
        client = simulate(settings, initialize=initialize)
        assert edits(client, f"round(‸{rest}\n", "q") == f"round(quotient{rest}\n"


def test_a_doubtful_prediction_stands_in_only_while_the_model_reads_a_new_place(simulate, monkeypatch):
    monkeypatch.setattr(Model, "is_local", True)

    def first_words(rest_s):
        model = FakeModel(LINE, tokens_per_s=200, word_s=0.3)
        client = simulate(model.settings(predictor=True, confidence=0.05), initialize=PLUGIN)
        text = f"{FILLER}median = 1\nmember = 2\nmercy = 3\ntotal = m"
        uri = client.open("a.py", text + "\n")
        client.notify("lspAi/cursor", client.at(uri, len(text)))
        client.wait(rest_s)
        client.edit(uri, len(text), "e")
        return client.suggest(uri, len(text) + 1, explicit=False)[0]

    assert first_words(rest_s=0.01).startswith(("dian", "mber", "rcy"))
    assert first_words(rest_s=3).startswith("asure")


def test_the_later_lines_of_a_block_are_the_models_alone(simulate):
    model = FakeModel("if crates:\n    weigh(ship, dock, tide, wind)\n    stow(hold, deck, mast, keel)", prefills=False)
    client = simulate(model.settings(predictor=True))
    assert typing(client, f"{FILLER}crates = 1\nif c‸\n", "r") == [model.text.removeprefix("if cr")]


def test_after_a_deletion_only_a_surer_suggestion_is_shown(simulate):
    def shown(marked, key, probability):
        model = FakeModel(LINE, {"asure": probability}, prefills=False)
        return typing(simulate(model.settings()), marked, key)[0][:5]

    assert shown("total = m‸\n", "e", 0.5) == shown("total = mex‸\n", "⌫", 0.8) == "asure"
    assert shown("total = mex‸\n", "⌫", 0.5) == ""
