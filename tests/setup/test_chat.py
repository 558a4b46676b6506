"""`lsp-ai setup chat` adds a model, and changes nothing else that the settings mean."""

import json

import pytest

from lsp_ai.actions.catalog import chat_model
from lsp_ai.config import sources
from lsp_ai.config.validation import validate
from lsp_ai.setup import chat

OLLAMA = {"type": "ollama", "model": "q"}
LAYOUTS = {
    "none": ("config.toml", None),
    "comments": ("config.toml", "# mine\r\n[completion] # tuned\r\nconfidence = 0.5"),
    "one model": ("config.toml", '[models.m]\ntype = "ollama" # mine\nmodel = "q"\n'),
    "inline": ("config.toml", 'models = { m = { type = "ollama", model = "q" } } # mine\n'),
    "dotted": ("config.toml", 'models.m.type = "ollama"\nmodels.m.model = "q" # mine\n'),
    "json": ("config.json", json.dumps({"$schema": "s.json", "models": {"é#": OLLAMA}})),
    "wrapped": ("config.json", json.dumps({"lsp-ai": {"models": {"m": OLLAMA}}})),
    "empty json": ("config.json", ""),
}


def settings(editors=None):
    return validate(sources.merge(sources.read_layers(None), editors or {}))


def planted(home, name, text):
    path = home / "config" / "lsp-ai" / name
    if text is not None:
        path.parent.mkdir(parents=True)
        path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_model_that_completes_stays_the_same(cli, home, layout):
    name, text = LAYOUTS[layout]
    path, editors = planted(home, name, text), {"models": {"theirs": OLLAMA}}
    before = settings(), settings(editors)
    assert cli("setup", "chat", "--write").returncode == 0
    for old, new in zip(before, (settings(), settings(editors)), strict=True):
        assert new.completion_models == old.completion_models
        assert new.model(chat_model(new)[0]).repository == chat.MODEL["repository"]
        assert new.model_copy(update={"models": new.general_models}).model_dump() == old.model_dump()
    new = path.read_bytes().decode()
    assert [word in new for word in ("# mine", "\r\n")] == [word in (text or "") for word in ("# mine", "\r\n")]
    assert "nothing was changed" in cli("setup", "chat", "--write").stdout
    assert cli("setup", "chat", "--remove").stderr == ""
    assert {each.name: each.read_bytes().decode() for each in path.parent.glob("*")} == (
        {} if text is None else {name: text}
    )


def test_removing_it_keeps_what_the_user_has_added_since(cli, home):
    path = planted(home, "config.toml", "stats = false\n")
    cli("setup", "chat", "--write")
    path.write_text(path.read_text() + "\n[completion]\nconfidence = 0.5\n")
    cli("setup", "chat", "--remove")
    assert path.read_text() == "stats = false\n\n[completion]\nconfidence = 0.5\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [("models = [", "not valid TOML"), ("models = 3", "not a table"), ('chat_model = "m"', "already has")],
)
def test_a_file_that_cannot_take_it_is_left_alone(cli, home, text, message):
    path = planted(home, "config.toml", text)
    done = cli("setup", "chat", "--write")
    assert (done.returncode, message in done.stderr, path.read_text()) == (1, True, text)


def test_what_is_printed_can_be_pasted(cli, home):
    planted(home, "config.toml", cli("setup", "chat").stdout)
    assert chat_model(settings())[0] == "default_chat"
