"""What each client is sent."""

from types import SimpleNamespace

import pytest

from lsp_ai.server import items
from lsp_ai.server.client_capabilities import ClientCapabilities, client_capabilities
from lsp_ai.server.session import Session
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from tests.support.client import CAPABILITIES, INLINE, MENU
from tests.support.fake import FakeModel

EDITS = {"capabilities": CAPABILITIES | {"experimental": {"lspAi": {"edits": True}}}}


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def test_a_client_with_no_name_is_not_taken_for_micro():
    text = {"textDocument": {"hover": {}, "completion": {}}}
    assert client_capabilities({"capabilities": text}).menu == "word"
    assert client_capabilities({"capabilities": text | {"workspace": {}}}).menu == "standard"


def test_only_a_client_that_declares_it_gets_ids_versions_and_edits(simulate):
    def items_along(initialize):
        client = simulate(FakeModel("f(crates)").settings(), initialize=initialize)
        uri = client.open("a.py", "f(")
        (first,) = client.call(INLINE, client.at(uri, 2, explicit=False))["items"]
        client.edit(uri, 2, "c")
        return first, *client.call(INLINE, client.at(uri, 3, explicit=False))["items"]

    plain = {"insertText": "rates)", "range": span(0, 3, 3)}
    assert items_along(None)[1] == plain
    first, second = items_along(EDITS)
    assert second == plain | {"id": first["id"], "version": 2, "edits": [{"range": span(0, 3, 3), "newText": "rates)"}]}


@pytest.mark.parametrize("takes_edits", [False, True])
def test_a_suggestion_that_does_more_than_insert_goes_only_to_a_client_that_takes_edits(takes_edits):
    document, point = Document.of("file:///a.py", "😀 = old\r\nf(old)", version=3), Point(0, 7)
    plain = Suggestion.of(document, [Replacement(point, "", "er")], "m")
    both = [Replacement(Point(0, 4), "old", "new"), Replacement(Point(1, 2), "old", "a\nb")]
    rename = Suggestion.first_of([Suggestion.of(document, both, "m"), plain])
    session = Session(ClientCapabilities(takes_edits=takes_edits), *[SimpleNamespace()] * 5)
    *richer, last = items.inline(session, document, point, rename)
    edits = [{"range": span(0, 5, 8), "newText": "new"}, {"range": span(1, 2, 5), "newText": "a\r\nb"}]
    assert ([item["edits"] for item in richer], last["insertText"]) == ([edits] * takes_edits, "er")


@pytest.mark.parametrize(
    ("after", "offset", "typed", "text"),
    [
        ("", 6, "ra", "crates"),
        ("\n", 6, "ra", "crates"),
        ("\n", 6, "()", None),
        ("\n", 0, "x", None),
        ("\n", 6, "\n", None),
    ],
    ids=["at the end of the file", "on its line", "a pair", "elsewhere", "a new line"],
)
def test_a_request_keeps_up_with_typing_in_an_editor_that_sends_no_new_one(simulate, after, offset, typed, text):
    client = simulate(FakeModel("x = (crates", prefills=False).settings(), initialize={"clientInfo": {"name": "helix"}})
    uri = client.open("a.py", "x = (c" + after)
    with client.at_once():
        waiting = client.request(MENU, client.at(uri, 6))
        client.edit(uri, offset, typed)
    result = client.reply_to(waiting)["result"]
    assert (result and result["items"][0]["textEdit"]) == (text and {"range": span(0, 5, 6), "newText": text})


def test_a_request_on_one_channel_does_not_end_anothers_reply(simulate):
    client = simulate(FakeModel("f(crates)\ng(boxes)", word_s=1, prefills=False).settings())
    uri = client.open("a.py", "f(\n\nf(crates)\ng(")
    waiting = client.request(MENU, client.at(uri, 2))
    client.wait(0.5)
    assert client.suggest(uri, 16) == ["boxes)"]
    assert client.reply_to(waiting)["result"]["items"][0]["label"].startswith("crates)")
