"""`lsp-ai setup helix --write` keeps the meaning of a `languages.toml`, however it is laid out."""

import re
import tomllib
from argparse import Namespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lsp_ai.cli import setup
from lsp_ai.setup import helix
from lsp_ai.setup.common import Declined
from lsp_ai.setup.receipts import Receipt

LAYOUTS = {
    "servers on both sides": '[language-server.a]\ncommand = "a"\n[[language]] # one\nname = "c"\n'
    '[language-server.b] # two\ncommand = "b"\n',
    "dotted keys": 'language-server.a.command = "a" # one\nuse-grammars.only = ["c"]\n',
    "servers as tables": '[[language]]\nname = "go"\n[[language.language-servers]] # one\nname = "gopls"',
    "inline": 'language = [{ name = "go" }] # one\nlanguage-server = { a = { command = "a" } }\n',
    "ours without a command": "[language-server.lsp-ai.config] # one\nstats = false\n",
}


def contains(new, old):
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and contains(new[key], old[key]) for key in old)
    return len(new) >= len(old) and all(map(contains, new, old)) if isinstance(old, list) else new == old


def assert_set_up(old, new):
    before, after = tomllib.loads(old), tomllib.loads(new)
    assert contains(after, before) and after.keys() == before.keys() | {"language", "language-server"}
    ours, own = after["language-server"]["lsp-ai"], before.get("language-server", {}).get("lsp-ai", {})
    assert ours == own | {"command": ours["command"]}
    for name in ("c", "go", "python"):
        last = [each for each in after["language"] if each["name"] == name][-1]
        assert last["language-servers"][-1] in ("lsp-ai", {"name": "lsp-ai"})
    assert sorted(re.findall(r"# \w+", new)) == sorted(re.findall(r"# \w+", old))


@pytest.fixture
def path(home):
    (home / "config" / "helix").mkdir(parents=True)
    return home / "config" / "helix" / "languages.toml"


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(cli, path, name):
    path.write_text(LAYOUTS[name])
    assert cli("setup", "helix", "--write").stderr == ""
    assert_set_up(LAYOUTS[name], path.read_text())
    assert cli("setup", "helix", "--remove").stderr == ""
    assert {each.name: each.read_text() for each in path.parent.iterdir()} == {path.name: LAYOUTS[name]}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_no_line_moves(cli, path, newline):
    lines = [
        *("# go", "[[language]]", 'name = "go"', ""),
        *("# mine", "[language-server.x]", 'command = "x"', ""),
        *("# c", "[[language]]", 'name = "c"', "auto-format = true"),
    ]
    path.write_bytes("".join(line + newline for line in lines).encode())
    assert cli("setup", "helix", "--write").stderr == ""
    written = path.read_bytes().decode().split(newline)
    assert [line for line in written if not line.startswith("language-servers")][: len(lines)] == lines


def test_a_result_that_means_something_else_is_not_written(path, monkeypatch, capsys):
    dumps = helix.tomlkit.dumps
    monkeypatch.setattr(helix.tomlkit, "dumps", lambda document: dumps(document).replace("mine", "oops"))
    path.write_text(text := '[[language]]\nname = "go"\nlanguage-servers = ["mine"]\n')
    with pytest.raises(Declined, match="left as it is"):
        setup.run(Namespace(editor="helix", write=True, remove=False, all=False))
    assert path.read_text() == text
    assert "[language-server.lsp-ai]" in capsys.readouterr().out


TOP = ['language-server.a.command = "a"', 'use-grammars.only = ["c"] # only', "language-server = {}", "language = []"]
TABLES = [
    '[language-server.b] # bee\ncommand = "b"',
    "[language-server.b.config]\nnote = '''\n[[language]]\n'''",
    '[language-server]\nc = { command = "c" }',
    '[language-server.lsp-ai]\nargs = ["--stdio"]',
    '# before\n[[language]]\nname = "c"',
    '[[language]]\nname = "go"\nlanguage-servers = [\n  "gopls", # first\n]',
    '[[language]]\n"name" = "python"\nindent.tab-width = 2 # narrow',
    '[[language.language-servers]]\nname = "x"',
    "[language.auto-pairs] # pairs\n'(' = ')'",
    '[[grammar]]\nname = "c"',
]


def is_valid(text):
    try:
        return isinstance(tomllib.loads(text).get("language", []), list)
    except tomllib.TOMLDecodeError:
        return False


def test_any_layout_keeps_its_meaning_and_comes_back_or_is_declined(path, monkeypatch):
    monkeypatch.setattr(helix.helix_defaults, "complaint", lambda: None)
    outcomes = []
    top, tables = (st.lists(st.sampled_from(each), unique=True, max_size=n) for each, n in ((TOP, 2), (TABLES, 6)))

    @settings(max_examples=60)
    @example("\n".join(TABLES[n] for n in (0, 4, 1, 8)))
    @example("\n".join(TABLES[n] for n in (4, 0, 6, 7, 1)))
    @given(st.builds(lambda top, tables: "\n".join(top + tables), top, tables).filter(is_valid))
    def check(text):
        path.write_text(text)
        try:
            helix.install(receipt := Receipt())
            assert_set_up(text, path.read_text())
            path.write_text("# edited since\n" + path.read_text())
            helix.remove(receipt)
            assert path.read_text().rstrip("\n") == ("# edited since\n" + text).rstrip("\n")
            receipt.clear_up("helix")
            outcomes.append("written")
        except Declined:
            outcomes.append("declined")

    check()
    assert outcomes.count("written") > 0.8 * len(outcomes)
