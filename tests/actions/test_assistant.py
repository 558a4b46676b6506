"""`lspAi/rewrite` and `lspAi/chat`."""

import re

import pytest

from tests.actions.test_actions import listed, run
from tests.privacy.test_privacy import KEYS
from tests.support.scripted import HOLD, says
from tests.support.waiting import until
from tests.support.workspace import PREDICTOR

REWRITE, CHAT = "lspAi/rewrite", "lspAi/chat"
HI = [{"role": "user", "content": "Why?"}]


@pytest.fixture
def client(start, scripted):
    return start({"models": {"default_chat": scripted.settings(chat=True)["models"]["m"]}} | PREDICTOR)


def selecting(client, marked, name="a.py"):
    head, selected, tail = re.split("[«»]", marked)
    uri = client.open(name, head + selected + tail)
    place = {"textDocument": {"uri": uri}, "range": client.span(uri, len(head), len(head + selected))}
    return place | {"instruction": "tidy {CODE}", "messages": HI}


def refusal(client, method, params):
    return client.request(method, params).result(120)["error"]["message"]


def sent(seen):
    return "\n".join(message["content"] for message in seen.body["messages"])


def test_a_rewrite_fits_the_place_of_its_selection(client, scripted):
    for name, marked, reply, text in [
        ("a.py", "é = '😀'; «a=1»\n", "Sure:\n```python\na = 1\n```\nDone.", "a = 1"),
        ("a.py", "if x:\r\n«    a=1\r\n    b=2\r\n»end()", "a = 1\r\nb = 2", "    a = 1\n    b = 2\n"),
        ("a.py", "if x:\n    «a=1\n    b=2»\n", "```\n    a = 1\n    b = 2\n```", "a = 1\n    b = 2"),
        ("a.py", "if x:\n    «a=1\n    b=2»\n", "a = 1\nb = 2", "a = 1\n    b = 2"),
        ("a.py", "if x:\n    «»\n", "```\na = 1\nb = 2\n```", "a = 1\n    b = 2"),
        ("a.py", "«»end()\n", "a = 1", "a = 1\n"),
        ("a.md", "«Use:\n```\nf\n```»", "````text\nCall:\n```\nf\n```\n````", "Call:\n```\nf\n```"),
    ]:
        scripted.reply = says(reply, chat=True)
        assert client.call(REWRITE, selecting(client, marked, name)) == {"text": text}
    assert [message for message in client.received if message["method"] == "workspace/applyEdit"] == []


def test_a_refinement_sees_the_code_and_the_rounds_before_it(client, scripted):
    scripted.reply = says("keep()\nnewest()", chat=True)
    earlier = [{"instruction": "first wish", "text": "draft()"}]
    params = selecting(client, "above()\n«keep()\nold()»\nbelow()\n") | {"earlier": earlier, "diff": True}
    assert client.call(REWRITE, params)["diff"] == [" keep()", "-old()", "+newest()"]
    assert re.search(r"(?s)above.*below.*keep\(\)\nold.*first wish.*draft.*tidy \{CODE}", sent(scripted.seen[0]))


def test_a_bad_reply_or_request_is_refused_in_one_line(client, scripted):
    params = selecting(client, "«a=1»")
    for scripted.reply, message in [
        (says("a =", chat=True, finish="length"), "cut off"),
        (says("```\n```", chat=True), "empty"),
        (says("a = 1", chat=True, finish="abort"), "abort"),
    ]:
        assert message in refusal(client, REWRITE, params)
    scripted.seen.clear()
    for method, change, message in [
        (REWRITE, {"instruction": " "}, "instruction is empty"),
        (REWRITE, {"earlier": [{}]}, "`instruction` must be"),
        (REWRITE, {"textDocument": {"uri": "file:///closed.py"}}, "not open"),
        (REWRITE, selecting(client, f"«{'a = 1' * 50_000}»", "big.py"), "over the limit"),
        (REWRITE, selecting(client, "«A=1»", ".env"), "never sent"),
        (CHAT, selecting(client, "«A=1»", ".env"), "never sent"),
        (CHAT, {"messages": []}, "nothing to answer"),
        (CHAT, {"messages": [{"role": "cat", "content": "hi"}]}, "`role` must be"),
    ]:
        assert message in refusal(client, method, params | change)
    assert scripted.seen == []


def test_a_key_is_masked_in_a_chat_and_stops_a_rewrite(start, scripted, monkeypatch):
    """The other host is a name that only our own proxy is ever asked for."""
    monkeypatch.setenv("http_proxy", scripted.url)
    scripted.reply = says("Fine.", chat=True)
    model = {"type": "open_ai", "model": "m", "chat_endpoint": "http://models.invalid/v1/chat/completions"}
    client = start({"models": {"default_chat": model}} | PREDICTOR)
    params = selecting(client, f"login('{KEYS[1][:9]}«{KEYS[1][9:]}', port)»\n")
    assert "holds a key" in refusal(client, REWRITE, params)
    assert client.call(CHAT, params) == {"text": "Fine."}
    assert "port" in sent(scripted.seen[0]) and KEYS[1][-8:] not in sent(scripted.seen[0])


@pytest.mark.parametrize("method", [REWRITE, CHAT])
def test_cancelling(client, scripted, method):
    scripted.reply = says(HOLD, chat=True)
    running = client.request(method, selecting(client, "«a=1»"))
    until(lambda: scripted.seen)
    client.notify("$/cancelRequest", {"id": running.id})
    assert running.result(60)["error"]["code"] == -32800
    until(lambda: scripted.seen[0].hung_up)


def test_a_chat_streams_and_sees_the_code(client, scripted):
    def pieces():
        return [each["params"]["value"]["text"] for each in client.received if each["params"].get("token") == 7]

    scripted.reply = says("<think>hm</think>", "One", HOLD, "\n", "two\n", chat=True)
    running = client.request(CHAT, selecting(client, "above()\n«chosen()»\n") | {"partialResultToken": 7})
    until(pieces)
    scripted.release.set()
    assert running.result(60)["result"] == {"text": "One\ntwo"}
    assert pieces() == ["One", "\ntwo"]
    assert re.search(r"(?s)a\.py.*above.*selection.*chosen.*Why\?$", sent(scripted.seen[0]))
    assert client.call(CHAT, {"messages": HI}) == {"text": "One\ntwo"}
    assert "above" not in sent(scripted.seen[1])


def test_without_a_chat_model_one_line_says_how_to_get_one_and_an_action_gets_it(start):
    client = start(PREDICTOR)
    params, advice = selecting(client, "«a=1»"), "run `lsp-ai setup chat --write`"
    assert advice in refusal(client, REWRITE, params) and advice in refusal(client, CHAT, params)
    (why,) = (each for title, each in listed(client, params["textDocument"]["uri"]).items() if "chat model" in title)
    assert client.call("lspAi/status", {})["chatModel"] is None
    run(client, why).result(60)
    assert client.call("lspAi/status", {})["chatModel"] == "default_chat"


def test_a_real_model_reads_the_selection_and_refuses_one_that_its_context_cannot_hold(start, models):
    model = {"type": "llama_cpp", "file_path": str(models["plain"]), "n_ctx": 512}
    client = start({"models": {"default_chat": model}} | PREDICTOR)
    question = [{"role": "user", "content": "Which animal is in the selection?"}]
    params = selecting(client, "«animal = 'giraffe'»\n") | {"messages": question}
    assert "giraffe" in client.call(CHAT, params)["text"].lower()
    assert "too large" in refusal(client, REWRITE, selecting(client, "«" + "total = total + 1\n" * 40 + "»"))
