"""`lsp-ai setup`."""

import subprocess
import tomllib

import pytest

from tests.support import real
from tests.support.scripted import says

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


@pytest.mark.real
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


@pytest.mark.real
def test_all_covers_every_language_and_keeps_each_ones_servers(cli, home):
    helix = real.program("hx")

    def health(language):
        return subprocess.run([helix, "--health", language], capture_output=True, text=True).stdout

    (path := home / "config" / "helix" / "languages.toml").parent.mkdir(parents=True)
    path.write_text(OWN + '[[language]]\nname = "mine"\nscope = "text.mine"\nfile-types = ["mine"]\n')
    assert cli("setup", "helix", "--all", "--write").returncode == 0
    theirs = {"toml": "taplo", "yaml": "yaml-language-server", "json": "vscode-json", "python": "pyright"}
    for language in ("git-commit", "sql", "beancount", "mine", *theirs):
        assert "lsp-ai" in (report := health(language)) and theirs.get(language, "") in report, language
    servers = {each["name"]: each["language-servers"] for each in tomllib.loads(path.read_text())["language"]}
    assert servers["gjs"][0] == {"name": "typescript-language-server", "except-features": ["format", "diagnostics"]}
    assert {"name": "bash-language-server", "except-features": ["diagnostics"]} in servers["pkgbuild"]
    assert "nothing was changed" in cli("setup", "helix", "--all", "--write").stdout
    assert "only for Helix" in cli("setup", "micro", "--all").stderr


@pytest.mark.real
@pytest.mark.parametrize("mistake", ['language-server = { command = "x" }', "indent = 4"])
def test_a_file_that_helix_rejects_is_not_called_set_up(cli, home, user_settings, mistake):
    real.program("hx")
    user_settings({"completion": {"predictor": "only"}})
    (path := home / "config" / "helix" / "languages.toml").parent.mkdir(parents=True)
    path.write_text(f'[[language]]\nname = "go"\n{mistake}\n')
    written = cli("setup", "helix", "--write")
    assert written.returncode == 1 and "Helix ignores all of" in written.stderr
    assert "Helix ignores all of" in cli("doctor").stdout


def test_doctor_says_why_a_file_gets_no_suggestions(cli, scripted, user_settings, tmp_path):
    user_settings(scripted.settings(disabled_languages=["rust"]))
    scripted.reply = says(" a + b")
    cli("setup", "helix", "--write")
    for name, text in {".lspaiignore": "old/\n", "a.rs": "", "a.sql": "", "old/a.py": "", ".env": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for name, why in {"a.rs": "disabled_languages", "old/a.py": ".lspaiignore", ".env": "secret"}.items():
        done = cli("doctor", name)
        assert done.returncode == 1 and why in done.stdout.partition("FAIL  file:")[2].partition("\n")[0], done.stdout
    done = cli("doctor", "my file.py")
    assert done.returncode == 0 and "ok    file:" in done.stdout and "--all" not in done.stdout
    assert "does not start lsp-ai for sql; run `lsp-ai setup helix --all --write`" in cli("doctor", "a.sql").stdout
    assert "cannot read gone.py" in cli("doctor", "gone.py").stderr
