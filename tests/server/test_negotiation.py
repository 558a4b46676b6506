"""What the specification asks of a server in its dealings with an editor."""

import pytest

from lsp_ai.accounting import stats
from tests.support.client import CAPABILITIES, INLINE, MENU
from tests.support.fake import FakeModel
from tests.support.scripted import says

HELIX = {"clientInfo": {"name": "helix"}}
ACTION = {"action_display_name": "Tidy", "model": "m", "parameters": {"system": "{SELECTED_TEXT}", "messages": []}}


@pytest.mark.parametrize("client", [HELIX, {}], ids=["helix", "any"])
def test_with_automatic_off_only_a_menu_that_the_user_opens_asks_the_model(simulate, client):
    client = simulate(
        (fake_model := FakeModel("total = add(1)", prefills=False)).settings(automatic=False), initialize=client
    )
    uri = client.open("a.py", "")
    for offset, key in enumerate("total = ad"):
        client.edit(uri, offset, key)
        client.wait(0.25 if key.isalpha() else 0.005)
        assert client.call(MENU, client.at(uri, offset + 1)) is None
    assert not fake_model.streams
    assert [item["textEdit"]["newText"] for item in client.call(MENU, client.at(uri, 10))["items"]] == ["add(1)"]


@pytest.mark.parametrize(("row", "texts"), [("add", ["add(1)"]), ("adjust", []), ("add(1)", [])])
def test_an_inline_item_goes_on_from_the_row_selected_in_the_editors_menu(simulate, row, texts):
    client = simulate(FakeModel("total = add(1)", prefills=False).settings())
    params = client.at(uri := client.open("a.py", "total = ad"), 10)
    params["context"]["selectedCompletionInfo"] = {"range": (span := client.span(uri, 8, 10)), "text": row}
    assert client.call(INLINE, params)["items"] == [{"insertText": text, "range": span} for text in texts]
    client.loop.run_until_complete(client.engine.stats.close())
    assert stats.report(stats.default_path())["m"]["shown"] == len(texts)


def test_settings_are_pulled_from_an_editor_that_offers_them(simulate):
    capabilities = CAPABILITIES | {"workspace": {"configuration": True}}
    client = simulate({"completion": {"predictor": "only"}}, initialize={"capabilities": capabilities})
    for word in ("one", "two"):
        client.answers["workspace/configuration"] = {"result": [FakeModel(f"a = {word}").settings()]}
        if word == "two":
            client.notify("workspace/didChangeConfiguration", {"settings": None})
        client.wait(1)
        assert client.complete("a = ‸", f"{word}.py") == [word]


@pytest.mark.parametrize(("answer", "kinds"), [({"result": None}, ["begin", "end"]), ({"error": {"code": 1}}, [])])
def test_progress_is_sent_only_for_a_token_that_was_accepted(simulate, answer, kinds):
    client = simulate(FakeModel("a = 1").settings())
    client.answers["window/workDoneProgress/create"] = answer
    uri = client.open("a.py", "a")
    action = client.call("textDocument/codeAction", {"textDocument": {"uri": uri}, "range": client.span(uri, 1, 1)})[0]
    client.call("workspace/executeCommand", action["command"])
    client.wait(1)
    assert client.texts[uri] == "a = 1"
    assert [each["params"]["value"]["kind"] for each in client.received if each["method"] == "$/progress"] == kinds


@pytest.mark.parametrize(
    ("editor", "chars", "is_offered"), [({}, 0, False), ({}, 1, True), (HELIX, 1, False), (HELIX, 2, True)]
)
def test_an_action_on_the_selection_is_offered_only_with_one(start, scripted, editor, chars, is_offered):
    scripted.reply = says("", chat=True)
    client = start(scripted.settings(chat=True) | {"actions": [ACTION]}, initialize=editor)
    uri = client.open("a.py", "a = 1\n")
    actions = client.call(
        "textDocument/codeAction", {"textDocument": {"uri": uri}, "range": client.span(uri, 0, chars)}
    )
    assert ("Tidy" in [action["title"] for action in actions]) == is_offered


@pytest.mark.parametrize(
    ("client", "text", "lines"),
    [(HELIX, "a\rb\r\n", ["a b\r\n", "c d"]), (HELIX, "a\r", ["a\r", "c\r", "d"]), ({}, "a\n", ["a\n", "c\r", "d"])],
    ids=["an editor that keeps it as text", "a file that has no other line end", "any other editor"],
)
def test_a_lone_cr_ends_a_line_where_the_editor_sees_one(simulate, client, text, lines):
    client = simulate(FakeModel("").settings(), initialize=client)
    uri = client.open("a.py", text)
    end = {"line": 1, "character": 0}
    change = {"range": {"start": end, "end": end}, "text": "c\rd"}
    client.notify("textDocument/didChange", {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [change]})
    client.wait(1)
    assert list(client.engine.buffers.documents[uri].lines) == lines


def test_a_hint_can_be_taken_while_the_next_is_on_its_way(simulate):
    client = simulate(FakeModel("total = add(1)", prefills=False).settings(inlay_hints=True), initialize=HELIX)
    uri = client.open("a.py", "total = ")
    params = {"textDocument": {"uri": uri}, "range": client.span(uri, 0, 0)}
    client.edit(uri, 8, "a")
    assert [hint["label"] for hint in client.call("textDocument/inlayHint", params)] == ["dd(1)"]
    client.edit(uri, 9, "d")
    with client.at_once():
        client.request("textDocument/inlayHint", params)
        client.request("workspace/executeCommand", {"command": "lsp-ai.accept"})
    client.wait(1)
    assert client.texts[uri] == "total = add(1)"
