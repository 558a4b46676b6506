"""Status, off and on, and settings that change under a running server."""

import json

import pytest

from lsp_ai.base.errors import BackendError
from tests.support.client import CAPABILITIES, MENU
from tests.support.editing import Editing
from tests.support.fake import FakeModel
from tests.support.local import local
from tests.support.scripted import as_json, says
from tests.support.waiting import until

HELIX = {"clientInfo": {"name": "helix"}}
WITH_STATUS = {"capabilities": CAPABILITIES | {"experimental": {"lspAi": {"status": True}}}}


def turn(client, way, *uris):
    client.call("workspace/executeCommand", {"command": f"lsp-ai.{way}", "arguments": [{"uri": each} for each in uris]})


def status(client, uri=None):
    return client.call("lspAi/status", {"textDocument": {"uri": uri}} if uri else {})


def was_told(client):
    """Since the last call."""
    client.wait(2)
    methods, client.received = [each["method"] for each in client.received], []
    return "lspAi/statusChanged" in methods


def test_off_and_on_for_one_document_or_all(simulate):
    client = simulate(FakeModel("a = one").settings())
    a, b = (client.open(name, "a = ") for name in ("a.py", "b.py"))

    def are_on():
        found = [bool(client.suggest(uri, 4, explicit=False)) for uri in (a, b)]
        assert found == [status(client, uri)["off"] is None for uri in (a, b)]
        return found

    turn(client, "off", a)
    assert (are_on(), status(client)["off"]) == ([False, True], None)
    turn(client, "off")
    assert (are_on(), status(client)["off"]) == ([False, False], "it is turned off")
    assert client.suggest(a, 4) == ["one"]
    turn(client, "on", b)
    assert are_on() == [False, True]
    turn(client, "on")
    assert are_on() == [True, True]
    refusal = client.reply_to(client.request("workspace/executeCommand", {"command": "lsp-ai.off", "arguments": [a]}))
    assert (refusal["error"]["message"], are_on()) == ("`uri` must be a string", [True, True])


def test_off_stops_next_edits(simulate):
    user = Editing(client := simulate({"completion": {"predictor": "only"}}))
    uri = user.open("def load(a):\n    return a\n\n\nx = load(1)\ny = load(2)\n")
    user.retype("load", "fetch_all")
    turn(client, "off", uri)
    assert user.ask() == []
    turn(client, "on", uri)
    assert user.ask()


def test_the_model_is_loaded_for_the_first_document_that_is_not_off(simulate, monkeypatch):
    monkeypatch.setattr("lsp_ai.models.model.Model.is_local", True)
    client = simulate((fake_model := FakeModel("a = one")).settings())

    def state():
        client.wait(5)
        return status(client)["models"][0]["state"]

    assert state() == "idle"
    client.open(".env", "a = ")
    assert state() == "idle"
    turn(client, "off")
    uri = client.open("a.py", "a = ")
    client.notify("lspAi/cursor", client.at(uri, 4))
    assert (state(), fake_model.sent) == ("idle", "")
    turn(client, "on")
    assert state() == "ready" and fake_model.prefilled


def test_status_says_why_a_document_is_off(simulate, tmp_path):
    (tmp_path / ".lspaiignore").write_text("hidden.py\n")
    client = simulate(FakeModel().settings(disabled_languages=["markdown"]))
    assert [status(client, client.open(name, ""))["off"] for name in ("a.py", "a.md", "hidden.py", ".env")] == [
        None,
        "`completion.disabled_languages` lists its language",
        ".lspaiignore matches it",
        "it usually holds secrets",
    ]
    assert "does not have it open" in status(client, "file:///never.py")["off"]
    assert status(simulate(FakeModel().settings(automatic=False)))["off"] == "`completion.automatic` is false"


@pytest.mark.parametrize("declares", [True, False])
def test_a_client_that_declares_it_hears_of_changes_and_of_no_key(simulate, declares):
    fake_model = FakeModel("a = one two")
    client = simulate(fake_model.settings(), initialize=WITH_STATUS if declares else None)
    uri = client.open("a.py", "a = ")
    client.suggest(uri, 4)
    assert was_told(client) == declares
    client.edit(uri, 4, "o")
    assert client.suggest(uri, 5, explicit=False) and not was_told(client)
    fake_model.error = BackendError("no key")
    client.edit(uri, 5, "x")
    client.suggest(uri, 6)
    assert was_told(client) == declares
    assert status(client)["models"] == [{"name": "m", "state": "error", "error": "no key"}]
    turn(client, "off")
    assert was_told(client) == declares


def test_check_tries_the_sessions_own_models_with_none_of_the_users_code(start, scripted, models, user_settings):
    user_settings({"models": {"other": {"type": "llama_cpp", "file_path": "/nowhere.gguf"}}})
    settings = scripted.settings(fallback=["real"], parameters={"max_tokens": 4, "fim": None})
    settings["models"]["real"] = local(models["plain"])["models"]["m"]
    client = start(settings)
    client.open("a.py", "def add(a, b):\n    return private_sum(a, b)\n")
    scripted.reply = as_json({"error": {"message": "bad key"}}, 401)
    hosted, real = client.call("lspAi/check", {})["models"]
    assert (hosted["name"], hosted["ok"], real["name"], real["ok"]) == ("m", False, "real", True), real
    assert "bad key" in hosted["message"] and "llama_cpp" in real["message"]
    assert "private_sum" not in json.dumps(scripted.seen[-1].body)


def test_in_helix_off_is_an_action_and_leaves_only_the_menu_that_is_asked_for(simulate):
    client = simulate((fake_model := FakeModel("total = add(1)", prefills=False)).settings(), initialize=HELIX)
    uri = client.open("a.py", "total")

    def choose(title):
        params = {"textDocument": {"uri": uri}, "range": client.span(uri, 0, 1)}
        (action,) = (each for each in client.call("textDocument/codeAction", params) if each["title"] == title)
        client.call("workspace/executeCommand", action["command"])

    choose("Turn lsp-ai off in this file")
    assert client.messages() == ["lsp-ai: automatic suggestions are off in this file"]
    assert client.call(MENU, client.at(uri, 5)) is None  # as on entering insert mode
    for offset, key in enumerate(" = ad", 5):
        client.edit(uri, offset, key)
        client.wait(0.25)
        assert client.call(MENU, client.at(uri, offset + 1)) is None
    assert not fake_model.streams
    assert client.call(MENU, client.at(uri, 10))["items"]
    choose("Turn lsp-ai on in all files")
    client.edit(uri, 10, "d")
    assert client.call(MENU, client.at(uri, 11))["items"]


def test_the_users_file_applies_when_it_is_created_replaced_broken_and_mended(simulate, user_settings):
    client = simulate({"completion": {"predictor": False}}, initialize=WITH_STATUS)
    path = user_settings(FakeModel("a = one").settings())
    uri = client.open("a.py", "a = ")
    assert client.suggest(uri, 4) == ["one"]

    def after_a_pause():
        client.wait(1)
        return client.suggest(uri, 4, explicit=False)

    path.with_name("new").write_text(json.dumps(FakeModel("a = two").settings()))
    path.with_name("new").replace(path)
    assert after_a_pause() == ["two"]
    for broken, error in (
        ("{", "not valid JSON"),
        (json.dumps(FakeModel("a = no").settings(confidence=7)), "confidence"),
    ):
        was_told(client)
        path.write_text(broken)
        assert after_a_pause() == after_a_pause() == ["two"]
        (message,) = client.messages()
        assert error in message and error in status(client)["settingsError"] and was_told(client)
    user_settings(FakeModel("a = three").settings())
    assert (after_a_pause(), status(client)["settingsError"]) == (["three"], None)


def test_a_file_that_is_empty_in_the_middle_of_a_save_changes_nothing(simulate, user_settings):
    path = user_settings(settings := FakeModel().settings())
    client = simulate({"completion": {"automatic": False}})
    for halfway in (lambda: path.write_text(""), path.unlink):
        halfway()
        assert status(client)["models"][0]["name"] == "m"
        user_settings(settings)
        client.wait(5)
    assert client.messages() == []
    path.unlink()
    status(client)
    client.wait(1)
    assert list(client.engine.settings.models) == []


def test_the_editors_settings_wait_for_a_broken_file_to_be_mended(simulate, user_settings):
    path = user_settings(settings := FakeModel("a = one").settings())
    client = simulate(None)
    path.write_text("{")
    client.notify("workspace/didChangeConfiguration", {"settings": {"completion": {"automatic": False}}})
    assert status(client)["off"] is None
    user_settings(settings)
    assert status(client)["off"] == "`completion.automatic` is false"


def test_a_config_file_behind_a_link_applies_too(spawn, scripted, tmp_path):
    scripted.reply = says("1")
    (real := tmp_path / "real.json").write_text(json.dumps(scripted.settings(disabled_languages=["python"])))
    (tmp_path / "link.json").symlink_to(real)
    client = spawn(args=["--config", "link.json"])
    uri = client.open("a.py", "a = ")
    assert client.suggest(uri, 4) == []
    real.write_text(json.dumps(scripted.settings()))
    assert until(lambda: client.suggest(uri, 4)) == ["1"]
