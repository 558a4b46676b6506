"""What happens from key to key."""

import pytest

from tests.support.client import INLINE
from tests.support.fake import FakeModel
from tests.support.scripted import HOLD, Reply, continues, says, with_probabilities
from tests.support.waiting import until

REPEATED = "total = measure(crates, depth)\n" * 3


def test_typing_through_and_backspacing_come_from_the_cache(start, scripted):
    scripted.reply = says("crates, depth")
    client = start(scripted.settings())
    uri = client.open("a.py", "measure()\n")
    assert client.suggest(uri, 8, explicit=False) == ["crates, depth"]
    for offset, key in enumerate("cra", 8):
        client.edit(uri, offset, key)
        assert client.suggest(uri, offset + 1, explicit=False) == ["crates, depth"[offset - 7 :]]
    client.edit(uri, 10, "", 1)
    assert client.suggest(uri, 10, explicit=False) == ["ates, depth"]
    assert len(scripted.seen) == 1


def test_a_suggestion_grows_only_at_its_last_word_while_the_user_types_along(start, scripted):
    # The last token brings the words that the cut falls in, so that they are at hand.
    scripted.reply = with_probabilities(("crates", 0.4), (",", 1), (" depth", 0.8), (", tide)", 0.5))
    client = start(scripted.settings(confidence=0.3))
    uri, shown = client.open("a.py", "measure(\n"), []
    for offset, key in enumerate("crates, d", 8):
        shown += client.suggest(uri, offset, explicit=False)
        client.edit(uri, offset, key)
    assert shown[:7] == ["crates, depth"[size:] for size in range(7)]
    assert shown[7] == " depth, tide)"


def test_a_bracket_that_the_editor_closes_is_not_offered_again(start, scripted):
    scripted.reply = continues("x = f(a, b)")
    client = start(scripted.settings())
    uri = client.open("a.py", "x = f\n")
    assert client.suggest(uri, 5, explicit=False) == ["(a, b)"]
    client.edit(uri, 5, "()")
    assert client.suggest(uri, 6, explicit=False) == ["a, b"]


def test_the_prompt_only_grows_at_its_end(start, scripted):
    client = start(scripted.settings(context=[]))
    uri = client.open("a.py", "a = 1\n\nz = 9\n")
    for offset, key in enumerate("f(1)\ng(", 6):
        client.edit(uri, offset, key)
        client.suggest(uri, offset + 1, explicit=False)
    assert scripted.seen[-1].body["prompt"] == "<|fim_prefix|>a = 1\n<|fim_suffix|>\nz = 9\n<|fim_middle|>f(1)\ng("
    client.edit(uri, 0, "b")
    client.suggest(uri, 14)
    assert scripted.seen[-1].body["prompt"].startswith("<|fim_prefix|>ba = 1\nf(1)\n<")


@pytest.mark.parametrize("ending", ["cancel", "edit", "newer request", "close"])
def test_a_stale_request_is_answered_at_once_and_its_work_stops(start, scripted, ending):
    scripted.in_turn(says(HOLD), says("new"))
    client = start(scripted.settings())
    uri = client.open("a.py", "f()\ng()\n")
    stale = client.request(INLINE, client.at(uri, 2))
    until(lambda: scripted.seen)
    if ending == "cancel":
        client.notify("$/cancelRequest", {"id": stale.id})
    elif ending == "edit":
        client.edit(uri, 0, "x")
    elif ending == "close":
        client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
    else:
        assert client.suggest(uri, 6) == ["new"]
    reply = stale.result(20)
    assert reply["error"]["code"] == -32800 if ending == "cancel" else reply["result"] is None
    until(lambda: scripted.seen[0].hung_up, seconds=20)


def test_the_cut_falls_at_a_word_boundary_and_the_stream_is_hung_up(start, scripted):
    scripted.reply = with_probabilities(("cra", 0.9), ("tes", 0.9), (",", 0.9), (" de", 0.9), ("pth", 0.2))
    assert start(scripted.settings()).complete("measure(‸\n", explicit=False) == ["crates, "]
    until(lambda: scripted.seen[0].hung_up)


def test_a_block_is_offered_unasked_only_where_one_starts(start, scripted):
    scripted.reply = continues("def f():\n    a = 1\n    return a")
    client = start(scripted.settings(context=[]))
    assert client.complete("def f():\n    ‸\n", explicit=False) == ["a = 1\n    return a"]
    assert client.complete("def f():\n    ‸\n    b = 2\n", "b.py", explicit=False) == ["a = 1"]
    assert client.complete("def f():\n    ‸\n    b = 2\n", "c.py") == ["a = 1\n    return a", "a = 1"]


def test_it_is_quiet_after_a_dismissal(start, scripted):
    scripted.reply = says("crates")
    client = start(scripted.settings())
    uri = client.open("b.py", "f()\n")
    assert client.suggest(uri, 2, explicit=False) == ["crates"]
    client.notify("lspAi/dismiss", {"textDocument": {"uri": uri}})
    client.edit(uri, 2, "c")
    assert client.suggest(uri, 3, explicit=False) == []
    assert client.suggest(uri, 3)


def test_it_can_be_turned_off(start, scripted):
    scripted.reply = says("crates")
    client = start(scripted.settings(disabled_languages=["markdown"], disabled_paths=["vendor/"], automatic=False))
    assert (
        client.complete("f(‸)", "a.md")
        == client.complete("f(‸)", "vendor/a.py")
        == client.complete("f(‸)", explicit=False)
        == []
    )
    assert not scripted.seen
    assert client.complete("f(‸)") == ["crates"]


def test_a_sure_predictor_answers_a_key_but_the_model_answers_first_when_asked(start, scripted):
    scripted.reply = says("boxes)")
    client = start(scripted.settings(predictor=True))
    uri = client.open("a.py", REPEATED)
    for key in "total = measure(cr":
        client.edit(uri, len(client.texts[uri]), key)
    assert (client.suggest(uri, len(client.texts[uri]), explicit=False), scripted.seen) == (["ates, depth)"], [])
    assert client.complete(REPEATED + "total = measure(‸", "b.py") == ["boxes)", "crates, depth)"]


def test_the_predictor_stands_in_for_a_dead_model(start, scripted):
    scripted.reply = Reply([], 500)
    assert start(scripted.settings(predictor=True)).complete(REPEATED + "total = measure(‸") == ["crates, depth)"]
    assert start(scripted.settings(predictor=False)).complete(REPEATED + "total = measure(‸") == []


def test_a_stop_that_the_backend_ignores_still_ends_the_reply(simulate):
    model = FakeModel("total = measure(crates) + more", prefills=False)
    client = simulate(model.settings(parameters={"stop": [" +"]}))
    assert client.complete("total = m‸\n") == ["easure(crates)"]
