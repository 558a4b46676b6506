"""`lsp-ai setup`."""

import subprocess
import tomllib

import pytest

from tests.support import real

OWN = """# my own notes
[language-server.pyright]
command = "pyright-langserver" # keep me

[[language]]
name = "python"
language-servers = [{ name = "pyright", except-features = ["format"] }]

[[language]]
name = "rust"
auto-format = false

[language.indent]
tab-width = 3
unit = "   "
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_setup_keeps_the_users_helix_settings(cli, home, line_end):
    (path := home / "config" / "helix" / "languages.toml").parent.mkdir(parents=True)
    path.write_bytes(own := OWN.replace("\n", line_end).encode())
    assert cli("setup", "helix", "--write").returncode == 0
    text = path.read_bytes().decode()
    languages = {each["name"]: each for each in tomllib.loads(text)["language"]}
    assert languages["python"]["language-servers"] == [{"name": "pyright", "except-features": ["format"]}, "lsp-ai"]
    assert (languages["rust"]["language-servers"], languages["rust"]["indent"]["tab-width"]) == (
        ["rust-analyzer", "lsp-ai"],
        3,
    )
    assert "# my own notes" in text and "# keep me" in text and text.count("\n") == text.count(line_end)
    assert path.with_name("languages.toml.bak").read_bytes() == own
    health = subprocess.run(
        [real.program("hx"), "--health", "go"], capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout
    assert "gopls" in health and "lsp-ai" in health
    assert "nothing was changed" in cli("setup", "helix", "--write").stdout


def test_setup_leaves_a_broken_file_alone(cli, home):
    (path := home / "config" / "helix" / "languages.toml").parent.mkdir(parents=True)
    path.write_text("[[language")
    assert "not valid TOML" in cli("setup", "helix", "--write").stderr
    assert path.read_text() == "[[language"


@pytest.mark.parametrize("editor", ["helix", "micro", "nvim"])
def test_setup_prints_or_writes_once_and_doctor_sees_it(cli, scripted, user_settings, home, editor):
    user_settings(scripted.settings())

    def files():
        return {path: path.stat().st_mtime_ns for path in (home / "config" / editor).rglob("*")}

    assert "lsp-ai" in cli("setup", editor).stdout and not files()
    cli("setup", editor, "--write")
    written = files()
    cli("setup", editor, "--write")
    assert files() == written
    assert f"ok    {editor}:" in cli("doctor").stdout
