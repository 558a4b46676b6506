"""Settings are UTF-8, or UTF-16 by its mark. Anything else is named, and nothing that it might protect is sent."""

import json
import subprocess

import pytest
import tomlkit

from tests.support.scripted import says
from tests.support.waiting import until
from tests.support.workspace import write


@pytest.fixture
def settings_text(scripted):
    scripted.reply = says("1")
    return tomlkit.dumps(scripted.settings(disabled_paths=["privé/"]))


@pytest.fixture
def folder(home):
    return home / "config" / "lsp-ai"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read(start, folder, settings_text, encoding):
    write(folder, {"config.toml": settings_text.encode(encoding)})
    client = start()
    assert (client.complete("a = ‸", "privé/a.py"), client.complete("a = ‸")) == ([], ["1"])


@pytest.mark.parametrize("saved", ["a stray byte", "cp1252", "utf-16-le", "utf-32"])
def test_anything_else_is_named_and_sends_nothing(start, scripted, folder, settings_text, saved):
    data = settings_text.encode() + b"# caf\xe9\n" if saved == "a stray byte" else settings_text.encode(saved)
    line = data[: data.index(b"\0" if b"\0" in data else b"\xe9")].count(b"\n") + 1
    write(folder, {"config.toml": data})
    client = start()
    assert client.complete("a = ‸", "privé/a.py") == []
    assert f"line {line} of {folder / 'config.toml'} is not UTF-8" in client.messages()[0]
    assert scripted.seen == []
    run = subprocess.run(["lsp-ai", "setup", "chat", "--write"], capture_output=True, text=True)
    assert (run.returncode, (folder / "config.toml").read_bytes()) == (1, data)


@pytest.mark.parametrize("fault", ["encoding", "syntax", "type"])
def test_old_settings_do_not_stay_if_the_new_ones_may_have_added_a_guard(start, scripted, folder, settings_text, fault):
    write(folder, {"config.toml": tomlkit.dumps(scripted.settings())})
    client = start()
    assert client.complete("a = ‸") == ["1"]
    broken = {
        "encoding": settings_text.encode("cp1252"),
        "syntax": settings_text.replace('"privé/"', "privé/"),
        "type": settings_text.replace('["privé/"]', "7"),
    }
    write(folder, {"config.toml": broken[fault]})
    until(lambda: client.call("lspAi/status", {})["settingsError"])
    scripted.seen.clear()
    uri = client.open("privé/a.py", "a = ")
    client.suggest(uri, 4)
    client.request("textDocument/generation", client.at(uri, 4) | {"model": "m"}).result(60)
    assert scripted.seen == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.toml", '# café\r\nstats = false\ntrace = "privé"\n\n\n'),
        ("config.json", '{\r\n\t"stats":false,   "trace": "priv\\u00e9"\n}'),
        ("config.json", '{"models": {\n    "m": {"file_path": "é.gguf"}}}\n'),
    ],
)
def test_setup_chat_only_adds_lines(folder, name, text, encoding):
    write(folder, {name: text.encode(encoding)})
    subprocess.run(["lsp-ai", "setup", "chat", "--write"], check=True)
    data = (folder / name).read_bytes()
    new = data.decode(encoding)
    lines = iter(new.splitlines(keepends=True))
    assert all(line in lines for line in text.splitlines(keepends=True))
    assert new.encode(encoding) == data
    assert "default_chat" in (json.loads(new) if name.endswith("json") else tomlkit.parse(new))["models"]


def test_a_suggestion_is_printed_whole_in_any_locale(scripted, user_settings, tmp_path, monkeypatch):
    user_settings(scripted.settings())
    scripted.reply = says("'é→'")
    write(tmp_path, {"a.py": "# \x1b[31mred\x1b[0m\na = \n"})
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    monkeypatch.setenv("PYTHONCOERCECLOCALE", "0")
    assert subprocess.check_output(["lsp-ai", "complete", "a.py:2:5"], cwd=tmp_path) == "'é→'\n".encode()
