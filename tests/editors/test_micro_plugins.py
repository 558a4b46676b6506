"""Replay what micro's `lsp` and `mlsp` plugins really sent, and expect the reply that saved the right bytes."""

import json
from pathlib import Path

import pytest

from lsp_ai.text.strings import trailing_word
from tests.editors.test_saved_bytes import CASES
from tests.support import real
from tests.support.client import MENU
from tests.support.scripted import continues, says
from tests.support.waiting import until

RECORDED = Path(__file__).parent.parent / "data" / "micro"


def replay(client, plugin, case):
    """Returns the replies to come, by method."""
    messages = json.loads((RECORDED / f"{plugin}.json").read_text().replace("ROOT", str(client.root)))[case]
    replies = {}
    for message in messages:
        if "id" in message:
            replies[message["method"]] = client.request(message["method"], message["params"])
        elif message["method"] != "textDocument/didSave":
            client.notify(message["method"], message["params"])
        if MENU in replies and (case != "slow" or "size = meas" in str(message)):  # what follows came after the reply
            break
    return replies


def inserted(plugin, result, before):
    """As each plugin reads a reply. Neither may be sent an edit or a snippet."""
    if plugin == "lsp":
        (item,) = result
        assert set(item) == {"label"}
        return item["label"]
    item, word = min(result["items"], key=lambda item: item["sortText"]), trailing_word(before)
    assert not item.keys() & {"textEdit", "insertTextFormat", "additionalTextEdits"}
    assert item["filterText"].startswith(word) and item["insertText"].startswith(word)
    return item["insertText"].removeprefix(word)


@pytest.fixture(params=["lsp", "mlsp"])
def plugin(request):
    return request.param


@pytest.mark.parametrize("case", CASES)
def test_cases(start, scripted, user_settings, plugin, case):
    before, _, reply, expected = CASES[case]
    user_settings(scripted.settings())
    scripted.reply = continues(before.replace("\r", "") + reply)
    replies = replay(start(initialize=False), plugin, case)
    assert replies["initialize"].result(60)["result"]["capabilities"]["completionProvider"] == {}
    assert inserted(plugin, replies[MENU].result(60)["result"], before) == (expected or reply).replace("\r", "")


def test_typing_during_a_slow_reply(start, scripted, user_settings, plugin):
    user_settings(scripted.settings())
    scripted.reply = continues("size = measure(box) + 41", hold=True)
    replies = replay(client := start(initialize=False), plugin, "slow")
    client.messages()
    scripted.release.set()
    assert inserted(plugin, replies[MENU].result(60)["result"], "size = meas") == "ure(box) + 41"


@pytest.mark.parametrize("dead", [False, True], ids=["empty reply", "dead backend"])
def test_no_item(start, scripted, user_settings, plugin, dead):
    scripted.reply = says("")
    user_settings(
        scripted.settings(model={"completions_endpoint": f"http://127.0.0.1:{real.free_port()}"} if dead else {})
    )
    result = replay(client := start(initialize=False), plugin, "one line")[MENU].result(60)["result"]
    assert result == (None if plugin == "lsp" else {"isIncomplete": False, "items": []})
    until(lambda: len(client.messages()) == dead)


def test_the_lsp_plugin_asks_again_without_reporting_its_insertion(start, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = continues("weight = 3\ndouble = weight")
    replay(client := start(initialize=False), "lsp", "mid-word")[MENU].result(60)
    scripted.reply = continues("weight = 3\ndouble = weight * 2")

    def ask(column):
        document = {"uri": f"file://{client.root}/main.py"}
        return client.call(MENU, {"textDocument": document, "position": {"line": 1, "character": column}})

    assert ask(40) is None
    assert ask(15) == [{"label": " * 2"}]
