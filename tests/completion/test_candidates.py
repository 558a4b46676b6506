"""Other suggestions for the same cursor, and a suggestion that goes around a closer."""

import pytest

from tests.support import tables
from tests.support.client import CAPABILITIES, INLINE, MENU
from tests.support.local import local
from tests.support.scripted import as_json, continues, says

WITH_EDITS = {"capabilities": CAPABILITIES | {"experimental": {"lspAi": {"edits": True}}}}


def candidates(client, uri, offset):
    return [item["insertText"] for item in client.call("lspAi/candidates", client.at(uri, offset))["items"]]


@pytest.mark.library
def test_a_local_model_gives_its_next_likeliest_ways(start, tmp_path):
    texts = {"top = max(values)\n": 8, "top = min[lowest]\n": 3, "top = sum + 1\n": 2, "top = len\n": 1}
    client = start(local(tables.write("qwen2", texts, tmp_path / "table.gguf"), context=[]))
    uri = client.open("a.py", "top =\n")
    wanted = [" max(values)", " min[lowest]", " sum + 1"]
    assert candidates(client, uri, 5) == wanted
    client.edit(uri, 5, " mi")
    assert client.suggest(uri, 8, explicit=False) == ["n[lowest]"]


def test_a_server_is_sampled_only_when_asked_and_mere_variants_are_dropped(start, scripted):
    scripted.in_turn(*map(says, ["size(box)", "size( box )", "size(box).real", "len(box)\nmore()", "area"]))
    client = start(scripted.settings())
    uri = client.open("a.py", "n = \n")
    assert client.suggest(uri, 4, explicit=False) == ["size(box)"] and len(scripted.seen) == 1
    assert candidates(client, uri, 4) == ["size(box)", "len(box)", "area"]
    assert [seen.body["temperature"] for seen in scripted.seen] == [0, 0.8, 0.8, 0.8, 0.8]


def test_the_workspace_stands_in_for_a_model_that_fails(start, scripted):
    scripted.reply = as_json({"error": "bad key"}, 401)
    client = start(scripted.settings(predictor=True))
    text = "log.write(first)\nlog.write(second, 2)\nlog.write(first)\nlog.write("
    assert candidates(client, client.open("a.py", text), len(text)) == ["second, 2)", "first)"]  # longer match first


def test_a_private_file_has_none(start, scripted):
    client = start(scripted.settings())
    assert (candidates(client, client.open(".env", "KEY="), 4), scripted.seen) == ([], [])


def test_helix_gets_them_as_rows_when_it_asks_again(start, scripted):
    scripted.in_turn(*map(says, ["size(box)", "len(box)", "area"]))
    client = start(scripted.settings(), initialize={"clientInfo": {"name": "helix"}})
    at = client.at(client.open("a.py", "n = \n"), 4)
    first, second = ([item["label"] for item in client.call(MENU, at)["items"]] for _ in range(2))
    assert (first, second) == (["AI size(box)"], ["AI size(box)", "AI len(box)", "AI area"])


@pytest.mark.parametrize(
    ("whole", "keys", "wanted"),
    [
        ("def fib(n):\n    return n", ["()"], ["n", ":\n    return n"]),
        ("def fib(n, m):\n    return n", ["()", "n"], [", m", ":\n    return n"]),
        ("def fib():\n    return 1", ["()"], [":\n    return 1"]),
        ("def fib(a=[1], b=2): ...", ["()", "a", "=", "[]"], ["1", ", b=2", ": ..."]),
        ('def fib(a="x)", b=2)', ["()", "a", "=", '""'], ["x)", ", b=2"]),
    ],
)
def test_a_suggestion_goes_around_the_closers_that_the_editor_adds(start, scripted, whole, keys, wanted):
    scripted.reply = continues(whole)
    client = start(scripted.settings(), initialize=WITH_EDITS)
    uri = client.open("a.py", "def fib\n")
    client.suggest(uri, 7)
    for offset, key in enumerate(keys, 7):
        client.edit(uri, offset, key)
        edits = client.call(INLINE, client.at(uri, offset + 1, explicit=False))["items"][0]["edits"]
    assert [edit["newText"] for edit in edits] == wanted
    client.apply({"changes": {uri: edits}})
    assert client.texts[uri] == whole + "\n"


def test_a_block_is_given_inside_a_pair(start, scripted):
    scripted.reply = continues(whole := "def fib(n: int):\n    return n")
    client = start(scripted.settings(), initialize=WITH_EDITS)
    uri = client.open("a.py", "def fib()\n")
    client.apply({"changes": {uri: client.call(INLINE, client.at(uri, 8))["items"][0]["edits"]}})
    assert client.texts[uri] == whole + "\n"
