"""`lsp-ai setup EDITOR --remove`, and upgrading over an older plugin."""

import os

import pytest

from tests.setup.test_editors import OWN
from tests.support.workspace import PREDICTOR, write

USERS = {
    "helix": {"helix/languages.toml": "\ufeff" + OWN.replace("\n", "\r\n").rstrip(), "helix/languages.toml.bak": "old"},
    "micro": {"micro/settings.json": "{}", "micro/plug/other/main.lua": "-- mine"},
    "nvim": {"nvim/init.lua": "-- mine", "nvim/pack/other/start/x/plugin/x.lua": "-- mine"},
}
PLUGIN_FILES = {"micro": "micro/plug/lspai/main.lua", "nvim": "nvim/pack/lsp-ai/start/lsp-ai/lua/lsp-ai/init.lua"}


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("has_settings", [True, False])
@pytest.mark.parametrize("editor", USERS)
def test_it_leaves_what_was_there_before(cli, home, editor, has_settings):
    write(home / "config", USERS[editor] if has_settings else {"other/file": ""})
    before = everything(home / "config")
    for _ in range(2):
        assert cli("setup", editor, "--write").stdout.splitlines()[-1].count("Tab" if editor != "helix" else "Ctrl-x")
    assert everything(home / "config") != before
    assert cli("setup", editor, "--remove").stderr == ""
    assert everything(home / "config") == before
    assert not list(home.rglob("setup-*.json"))
    assert "not set up" in cli("setup", editor, "--remove").stdout


@pytest.mark.parametrize("has_a_receipt", [True, False], ids=["set up by this release", "by an older one"])
def test_what_the_user_has_changed_in_helix_since_stays(cli, home, has_a_receipt):
    write(home / "config", {"helix/languages.toml": OWN})
    path = home / "config" / "helix" / "languages.toml"
    cli("setup", "helix", "--write")
    if not has_a_receipt:
        next(home.rglob("setup-helix.v1.json")).unlink()
    text = path.read_text().replace("tab-width = 3", "tab-width = 8").replace('"] }, "lsp-ai"]', '"] }, "lsp-ai", "x"]')
    path.write_text(text.replace('name = "go"\n', 'name = "go"\nauto-format = true\n'))
    assert cli("setup", "helix", "--remove").stderr == ""
    own = OWN.replace("tab-width = 3", "tab-width = 8").replace('"] }]', '"] }, "x"]')
    assert path.read_text() == own + '\n[[language]]\nname = "go"\nauto-format = true\n'


def test_a_receipt_of_version_1_is_read(cli, home):
    write(home, {"config/helix/languages.toml.bak": "", "state/lsp-ai/setup-helix.v1.json": "{}"})
    backup = home / "config" / "helix" / "languages.toml.bak"
    receipt = f'{{"created": [], "backups": ["{backup.as_posix()}"]}}'
    write(home, {"state/lsp-ai/setup-helix.v1.json": receipt})
    cli("setup", "helix", "--remove")
    assert not backup.exists()


@pytest.mark.parametrize("editor", PLUGIN_FILES)
def test_an_older_plugin_is_noticed_and_replaced_whole(cli, home, user_settings, editor):
    user_settings(PREDICTOR)
    cli("setup", editor, "--write")
    current = everything(home / "config")
    file = home / "config" / PLUGIN_FILES[editor]
    file.write_text("-- older")
    file.with_name("gone.lua").write_text("-- older")
    assert (
        f"FAIL  {editor}: the plugin is not this server's; run `lsp-ai setup {editor} --write`" in cli("doctor").stdout
    )
    cli("setup", editor, "--write")
    assert everything(home / "config") == current


@pytest.mark.parametrize("flag", ["--write", "--remove"])
def test_a_clone_of_the_users_in_the_plugins_place_is_left_alone(cli, home, flag):
    write(home / "config", {"micro/plug/lspai/.git/HEAD": "", "micro/plug/lspai/main.lua": "-- mine"})
    before = everything(home / "config")
    assert "left as it is" in cli("setup", "micro", flag).stderr
    assert everything(home / "config") == before


OURS = {"refresh": True, "edits": True, "jumps": True, "longMessages": True, "status": True}


@pytest.mark.parametrize(
    ("name", "declared", "mender"),
    [
        ("Neovim", OURS, "nvim"),
        ("micro-lspai", {"refresh": True, "edits": True, "version": "1.9.0"}, "micro"),
        ("Visual Studio Code", {"status": True}, "vscode"),
        ("Neovim", OURS | {"version": "10.0.0"}, None),
        ("Neovim", {"refresh": True}, None),
    ],
)
def test_the_server_notices_a_plugin_that_is_older(simulate, name, declared, mender):
    capabilities = {"experimental": {"lspAi": declared}}
    client = simulate(PREDICTOR, initialize={"clientInfo": {"name": name}, "capabilities": capabilities})
    assert [message.rpartition("; ")[2] for message in client.messages()] == (
        [f"run `lsp-ai setup {mender} --write`"] if mender else []
    )


@pytest.mark.parametrize("place", [".vscode", "conda/share/code-server"])
def test_doctor_notices_an_old_extension(cli, home, user_settings, monkeypatch, place):
    user_settings(PREDICTOR)
    listed = '[{"relativeLocation": "lsp-ai.lsp-ai-1.0.0"}]'
    write(home / place / "extensions", {"lsp-ai.lsp-ai-1.0.0/dist/extension.js": "old", "extensions.json": listed})
    write(home, {"conda/bin/code-server": ""})
    (home / "conda" / "bin" / "code-server").chmod(0o755)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(home / "conda" / "bin"), prepend=os.pathsep)
    assert "run `lsp-ai setup vscode --write`" in next(
        line for line in cli("doctor").stdout.splitlines() if "FAIL" in line
    )
