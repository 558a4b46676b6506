"""Each missing suggestion has a named cause."""

import json
import logging
import re
from pathlib import Path

import pytest

from lsp_ai.backends import BackendError
from lsp_ai.suggestions.silence import Reason
from tests.support.client import INLINE
from tests.support.editing import Editing
from tests.support.fake import FakeModel
from tests.support.scripted import says
from tests.support.workspace import PREDICTOR

LINE = "total = measure(crates)"

# The file, its text, what the model does, the settings for completion, and the reason.
CASES = [
    (".env", "total = ‸", {}, {}, "private_file"),
    ("a.py", "total = ‸", {}, {"disabled_languages": ["python"]}, "disabled_language"),
    ("a.py", "total = ‸", {}, {"automatic": False}, "not_automatic"),
    ("a.py", "total = ‸", {"error": BackendError("it broke")}, {}, "model_failed"),
    ("a.py", "total = zq‸", {}, {"predictor": "only"}, "no_prediction"),
    ("a.py", "total = measure(crates)‸", {}, {}, "empty_reply"),
    ("a.py", "total = measure(crates‸)", {}, {}, "out_of_place"),
    ("a.py", "total = ‸", {"probabilities": {"measure": 0.01}}, {}, "low_confidence"),
    ("a.py", "total = measure(crate‸", {}, {}, "too_short"),
    ("a.py", "total = ‸", {"text": "total = measure(crates]"}, {}, "breaks_parse"),
    ("a.py", "total = ‸", {}, {}, None),
]


def silence(client, uri, key="silence"):
    found = client.call("lspAi/status", {"textDocument": {"uri": uri}})[key]
    return found and found["reason"]


@pytest.mark.parametrize(("name", "marked", "model", "settings", "reason"), CASES, ids=[str(row[-1]) for row in CASES])
def test_the_status_and_the_log_name_it(simulate, caplog, name, marked, model, settings, reason):
    caplog.set_level(logging.DEBUG, "lsp_ai.controller")
    client = simulate(FakeModel(**{"text": LINE, "prefills": False} | model).settings(**settings))
    assert bool(client.complete(marked, name, explicit=False)) == (reason is None)
    assert silence(client, (client.root / name).as_uri()) == reason
    assert re.findall(r"no completion at \S+ (\w+)", caplog.text) == ([reason] if reason else [])


def test_what_the_user_does_is_named_and_a_suggestion_clears_it(simulate):
    client = simulate(FakeModel(LINE, prefills=False).settings())
    uri = client.open("a.py", "total = m")

    def after_asking():
        client.suggest(uri, len(client.texts[uri]), explicit=False)
        return silence(client, uri)

    client.edit(uri, 8, "", 1)
    assert after_asking() == "deleting"
    client.edit(uri, 8, "m")
    assert after_asking() is None
    client.notify("lspAi/dismiss", {"textDocument": {"uri": uri}})
    assert after_asking() == "rejected"
    client.call("workspace/executeCommand", {"command": "lsp-ai.off"})
    assert after_asking() == "turned_off"


def test_a_dismissal_outlives_a_change_of_settings(simulate):
    client = simulate(FakeModel(LINE, prefills=False).settings())
    uri = client.open("a.py", "total = ")
    assert client.suggest(uri, 8, explicit=False) == ["measure(crates)"]
    client.notify("lspAi/dismiss", {"textDocument": {"uri": uri}})
    client.notify("workspace/didChangeConfiguration", {"settings": {"stats": False}})
    assert client.suggest(uri, 8, explicit=False) == []


def test_a_dismissed_next_edit_is_named_and_outlives_a_change_of_settings(simulate):
    client = simulate(PREDICTOR)
    editing = Editing(client)
    uri = editing.open("def f(total):\n    return total + 1\n")
    assert (editing.ask(), silence(client, uri, "nextEditSilence")) == ([], "no_edit")
    editing.retype("total", "amount")
    assert editing.ask() and silence(client, uri, "nextEditSilence") is None
    client.call("workspace/executeCommand", {"command": "lsp-ai.dismissNextEdit"})
    client.notify("workspace/didChangeConfiguration", {"settings": {"stats": False}})
    assert (editing.ask(), silence(client, uri, "nextEditSilence")) == ([], "rejected")
    client.notify("workspace/didChangeConfiguration", {"settings": {"next_edit": {"enabled": False}}})
    assert (editing.ask(), silence(client, uri, "nextEditSilence")) == ([], "next_edits_off")


def test_the_command_gives_it(cli, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = says(")")
    assert Reason.OUT_OF_PLACE.value in cli("complete", "my file.py:1:13").stderr
    assert json.loads(cli("complete", "my file.py:1:13", "--json").stdout)["silence"]["reason"] == "out_of_place"


def test_the_manual_lists_every_reason():
    page = (Path(__file__).parents[2] / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
    assert [reason.name for reason in Reason if f"`{reason.name.lower()}`" not in page] == []


def test_a_request_for_text_that_has_changed_asks_no_model_and_shows_nothing(simulate):
    model = FakeModel(LINE, prefills=False)
    client = simulate(model.settings())
    uri = client.open("a.py", "total = ")
    with client.at_once():
        stale = client.request(INLINE, client.at(uri, 8))
        client.edit(uri, 0, "# ")
    assert (client.reply_to(stale)["result"], model.streams) == (None, [])


def test_turning_one_file_on_leaves_the_work_for_another_alone(simulate):
    model = FakeModel(tokens_per_s=300)
    client = simulate(model.settings())
    text = "".join(f"step_{n} = {n}\n" for n in range(400))
    client.suggest(client.open("a.py", text), len(text), explicit=False)
    client.wait(0.1)
    client.call("workspace/executeCommand", {"command": "lsp-ai.on"})
    client.wait(10)
    assert model.prefilled[-1].ended
