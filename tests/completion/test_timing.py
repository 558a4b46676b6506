"""Deadlines and the work between keys, with a fake model on a virtual clock."""

import pytest

from lsp_ai.backends import BackendError
from lsp_ai.models.model import Model
from tests.support.client import CAPABILITIES, INLINE
from tests.support.fake import BATCH_CHARS, FakeModel

PLUGIN = {"capabilities": CAPABILITIES | {"experimental": {"lspAi": {"refresh": True}}}}
LINE = "total = measure(crates, depth, tide)"
LONG = "".join(f"step_{n} = value + {n}\n" for n in range(400))


def refreshes(client):
    return sum(message["method"] == "lspAi/refresh" for message in client.received)


def key(client, uri, text):
    """Types at the end of the document, and asks there."""
    client.edit(uri, len(client.texts[uri]), text)
    return client.suggest(uri, len(client.texts[uri]), explicit=False)


def test_a_plugin_gets_the_first_words_after_30_ms_and_is_sent_the_rest(simulate):
    client = simulate(FakeModel(LINE, word_s=0.008).settings(), initialize=PLUGIN)
    uri = client.open("a.py", "total ")
    assert client.timed(lambda: key(client, uri, "=")) == ([" measure("], 0.03)
    client.wait(1)
    pushed = [message["params"] for message in client.received if message["method"] == "lspAi/refresh"]
    item = {"insertText": LINE[7:], "range": client.span(uri, 7, 7)}
    assert pushed[-1] == {"uri": uri, "version": 2, "position": item["range"]["start"], "items": [item]}
    assert client.timed(lambda: client.suggest(uri, 7, explicit=False)) == ([LINE[7:]], 0)


@pytest.mark.parametrize("event", ["a key", "a dismissal"])
def test_no_later_words_are_sent_after(simulate, event):
    client = simulate(FakeModel(LINE, word_s=0.018).settings(), initialize=PLUGIN)
    uri = client.open("a.py", "total ")
    key(client, uri, "=")
    if event == "a key":
        client.edit(uri, 7, " ")
    else:
        client.notify("lspAi/dismiss", {"textDocument": {"uri": uri}})
    client.wait(1)
    assert refreshes(client) == 0


def test_a_model_that_is_paid_by_the_request_is_waited_for_and_gets_no_idle_work(simulate):
    fake_model = FakeModel(LINE, word_s=0.04, prefills=False)
    client = simulate(fake_model.settings(), initialize=PLUGIN)
    assert key(client, client.open("a.py", LONG + "total "), "=") == [LINE[7:]]
    client.wait(60)
    assert (len(fake_model.streams), fake_model.prefilled, refreshes(client)) == (1, [], 0)


def test_a_plain_client_is_answered_just_before_its_next_key(simulate):
    client = simulate(FakeModel(LINE, word_s=0.08).settings())
    uri = client.open("a.py", "")
    for offset, text in enumerate("total "):
        client.edit(uri, offset, text)
        client.wait(0.2)
    assert client.timed(lambda: key(client, uri, "=")) == ([" measure("], 0.18)


@pytest.mark.parametrize(("busy", "ahead"), [(False, True), (True, False)], ids=["quiet", "busy"])
def test_the_next_line_is_decoded_ahead_if_a_core_is_free(simulate, busy, ahead):
    fake_model = FakeModel(f"{LINE}\nprint(total)", busy=busy, word_s=0.04)
    client = simulate(fake_model.settings(), initialize=PLUGIN)
    uri = client.open("a.py", "x = 1\nto")
    for text in "tal":
        key(client, uri, text)
        client.wait(1)
    texts, seconds = client.timed(lambda: key(client, uri, f"{LINE[5:]}\npr"))
    assert (texts[0][:3], seconds == 0) == ("int", ahead)


def test_the_full_prompt_is_read_between_keys_and_takes_over_when_it_is_ready(simulate):
    fake_model = FakeModel(tokens_per_s=300)
    client = simulate(fake_model.settings(context=[]))
    uri = client.open("a.py", LONG)
    key(client, uri, "a")
    client.wait(0.5)
    key(client, uri, "b")
    assert [call.ended for call in fake_model.prefilled] == [False]
    client.wait(10)
    _, seconds = client.timed(lambda: key(client, uri, "c"))
    first, second, third = (len(call.prompt) for call in fake_model.streams)
    assert first + 1 == second < third / 2
    assert seconds < 0.01
    assert fake_model.read_chars <= second + third + BATCH_CHARS  # the aborted work was kept


def test_a_slow_model_gets_a_small_prompt_for_keys_and_the_full_one_after_a_pause_or_when_asked(simulate):
    def prompt_tokens(tokens_per_s, pause_s, explicit=False):
        fake_model = FakeModel(tokens_per_s=tokens_per_s)
        client = simulate(fake_model.settings(context=[]))
        key(client, uri := client.open("a.py", LONG), "a")
        client.wait(pause_s)
        client.edit(uri, len(LONG) + 1, "b")
        client.suggest(uri, len(LONG) + 2, explicit)
        return len(fake_model.streams[-1].prompt) / 4

    assert 250 < prompt_tokens(100, 4) <= 384
    assert all(
        384 < size <= 640 for size in (prompt_tokens(100, 20), prompt_tokens(100, 0, True), prompt_tokens(400, 4))
    )


def test_a_key_that_agrees_joins_the_running_reply(simulate):
    fake_model = FakeModel(LINE, word_s=1, prefills=False)
    client = simulate(fake_model.settings())
    uri = client.open("a.py", "total = measure(")
    first = client.request(INLINE, client.at(uri, 16, explicit=False))
    client.wait(1.5)
    assert key(client, uri, "c") == ["rates, depth, tide)"]
    assert (first.result(0)["result"], len(fake_model.streams)) == (None, 1)


def test_a_reply_that_nobody_waits_for_is_stopped(simulate):
    fake_model = FakeModel(LINE, word_s=1)
    client = simulate(fake_model.settings())
    waiting = client.request(INLINE, client.at(client.open("a.py", "total = measure("), 16))
    client.wait(1.5)
    client.notify("$/cancelRequest", {"id": waiting.id})
    client.wait(60)
    assert [call.written for call in fake_model.streams] == ["crates"]


def test_the_rest_of_a_reply_is_asked_for_from_where_it_was_left(simulate):
    fake_model = FakeModel(LINE, {"crates": 0.6, " depth": 0.4}, busy=True)
    client = simulate(fake_model.settings())
    uri = client.open("a.py", "total = measure")
    assert key(client, uri, "(") == ["crates,"]
    client.wait(1)
    assert key(client, uri, "crates, de")[0] == "pth, tide)"
    assert fake_model.streams[1].prompt.startswith(fake_model.streams[0].prompt + "crates, de")


def test_with_hints_a_slow_model_reads_its_full_prompt_only_where_the_user_stays(simulate):
    def reads_it(tokens_per_s, places, keys):
        fake_model = FakeModel(tokens_per_s=tokens_per_s, takes_hints=True)
        client = simulate(fake_model.settings(context=[], predictor=True))
        for place in range(places):
            uri = client.open(f"{place}.py", LONG)
            for number in range(keys):
                key(client, uri, chr(0x100 + number))
                client.wait(0.2)
            client.wait(30)
        return any(len(call.prompt) / 4 > 384 for call in fake_model.prefilled)

    assert (reads_it(200, 1, 140), reads_it(200, 3, 60), reads_it(500, 1, 1)) == (True, False, True)


def test_the_same_words_are_not_pushed_twice(simulate):
    client = simulate(FakeModel(LINE, word_s=0.1).settings(), initialize=PLUGIN)
    key(client, client.open("a.py", "total "), "=")
    client.wait(5)
    pushed = [message["params"]["items"] for message in client.received if message["method"] == "lspAi/refresh"]
    texts = [items[0]["insertText"] for items in pushed]
    assert texts[-1] == LINE[7:] and len(set(texts)) == len(texts)


def test_where_a_model_fails_the_predictor_answers_a_key(simulate):
    model = FakeModel(LINE, prefills=False, error=BackendError("it broke"))
    client = simulate(model.settings(predictor=True))
    assert client.complete(f"{LINE}\ntotal = mea‸", explicit=False)[0].startswith("sure")
    assert model.streams


@pytest.mark.parametrize("reports_cursor", [True, False])
def test_the_head_of_a_file_that_opens_is_read_only_if_no_cursor_is_reported(simulate, monkeypatch, reports_cursor):
    monkeypatch.setattr(Model, "is_local", True)
    model = FakeModel()
    client = simulate(model.settings())
    client.suggest(client.open("first.py", "x = "), 4)
    text = "".join(f"line_{n} = {n}\n" for n in range(900))
    uri = client.open("long.py", text)
    client.wait(0.25)
    if reports_cursor:
        client.notify("lspAi/cursor", client.at(uri, len(text)))
    client.wait(5)
    assert any("line_9 = 9" in call.prompt for call in model.prefilled) != reports_cursor
    assert any("line_899" in call.prompt for call in model.prefilled) == reports_cursor


def test_a_plain_client_is_sent_no_later_words(simulate, caplog):
    client = simulate(FakeModel(LINE, word_s=0.08).settings())
    uri = client.open("a.py", "")
    for offset, text in enumerate("total "):
        client.edit(uri, offset, text)
        client.wait(0.2)
    assert key(client, uri, "=") == [" measure("]
    client.wait(2)
    assert (refreshes(client), caplog.get_records("call")) == (0, [])


def after_a_jump(simulate, model, initialize=PLUGIN):
    """The first key at a place, the time to its answer, and the size of each prompt since."""
    client = simulate(model.settings(context=[]), initialize=initialize)
    client.complete("x = ‸", "first.py")
    model.streams.clear()
    uri = client.open("a.py", LONG + "total ")
    texts, seconds = client.timed(lambda: key(client, uri, "="))
    client.wait(1)
    key(client, uri, "=")
    return texts, seconds, [len(call.prompt) for call in model.streams]


def test_after_a_jump_a_plugin_is_answered_from_a_short_prompt_and_then_from_a_longer_one(simulate):
    texts, seconds, (first, *_, last) = after_a_jump(simulate, FakeModel(LINE, tokens_per_s=250))
    assert texts and seconds < 0.3
    assert last > 2 * first


@pytest.mark.parametrize(
    ("tokens_per_s", "busy", "initialize"),
    [(250, False, {}), (1000, False, PLUGIN), (250, True, PLUGIN)],
    ids=["no plugin", "a fast model", "no core to lengthen it on"],
)
def test_no_prompt_is_that_short_with(simulate, tokens_per_s, busy, initialize):
    *_, sizes = after_a_jump(simulate, FakeModel(LINE, tokens_per_s=tokens_per_s, busy=busy), initialize)
    assert min(sizes) > 400


def test_where_the_short_prompt_gives_nothing_the_key_waits_for_the_longer(simulate, monkeypatch):
    words = FakeModel.words
    monkeypatch.setattr(
        FakeModel, "words", lambda self, request: words(self, request) * (len(request.prompt.text) > 400)
    )
    texts, _, sizes = after_a_jump(simulate, FakeModel(LINE, tokens_per_s=250))
    assert texts and sizes[0] < 400
