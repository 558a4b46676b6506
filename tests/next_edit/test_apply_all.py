"""What "apply all" changes, what it leaves, and what it says."""

import os

import pytest

from lsp_ai.base import limits
from tests.support.workspace import write

LIB = "def «load|fetch»():\n    pass\nload()\n"
USER = "from lib import load\nload()\n"


def test_the_uses_on_a_line_are_one_offer(editing):
    editing.begin({"a.py": "«a|b» = 1\nprint(a, a + 1, x.a)\nprint(a)\n"})
    assert [edit["range"]["start"] for edit in editing.ask()] == [{"line": 1, "character": at} for at in (6, 9)]


def test_it_says_how_many_and_where(editing):
    editing.begin({"lib.py": LIB} | {f"{name}.py": USER for name in "abc"})
    assert editing.apply_all() == "changed 7 places in lib.py, a.py, b.py and 1 more"


def test_it_reaches_hundreds_of_uses_and_distant_ones(editing):
    editing.begin({"a.py": "«limit|most» = 1\n" + "f(limit)\n" * 600 + "\n" * 6000 + "g(limit)\n"})
    assert editing.apply_all() == "changed 601 places in a.py"
    assert "limit" not in editing.text


def test_it_leaves_what_is_in_doubt_and_says_so(editing):
    files = {
        "a.py": "class A:\n    def «total|price»(self):\n        self.total()\n",
        "b.py": "def f(x):\n    x.total()\n    getattr(x, 'total')\n",
    }
    editing.begin(files)
    assert editing.apply_all() == "changed 1 place in a.py; left 2 in doubt: b.py:2, b.py:3"
    assert editing.texts(files)["b.py"] == files["b.py"]


def test_it_leaves_a_use_where_the_new_name_means_something_else(editing):
    editing.begin({"a.py": "«limit|most» = 1\nprint(limit)\ndef f(most):\n    return limit + most\n"})
    assert editing.apply_all() == "changed 1 place in a.py; left 1 in doubt: a.py:4"


def test_it_leaves_the_callers_of_overloads(editing):
    code = "class A {\n  void f(int a«, int b|») {}\n  void f(String a, int b) {}\n  void g() { f(x, 2); }\n}\n"
    editing.begin({"A.java": code})
    assert editing.ask() == []


def test_it_says_when_it_has_not_looked_everywhere(editing, monkeypatch):
    monkeypatch.setattr(limits, "FILES_WITH_A_NAME", 3)
    editing.begin({"lib.py": LIB} | {f"{name}.py": USER for name in "abcd"})
    assert editing.apply_all().endswith("; more may be left, beyond the search's limits")


def test_a_file_that_is_too_large_to_parse_is_renamed_by_its_text(editing, monkeypatch):
    monkeypatch.setattr(limits, "PARSED_BYTES", 20)
    editing.begin({"a.py": "def f(«path|folder»):\n    return os.path.exists(path)\n"})
    assert editing.take_all() == "def f(folder):\n    return os.path.exists(folder)\n"


def test_a_private_file_is_never_named_or_changed(editing, tmp_path):
    editing.begin({"lib.py": LIB, "open.py": USER, "early.py": USER, "late.py": USER, ".lspaiignore": "early.py\n"})
    write(tmp_path, {".lspaiignore": "early.py\nlate.py\n"})
    editing.client.wait(2)
    assert editing.apply_all() == "changed 3 places in lib.py, open.py"


def test_a_file_that_has_changed_on_disk_is_not_edited_by_its_old_text(editing, tmp_path):
    editing.begin({"lib.py": "def «load|fetch»():\n    pass\n", "app.py": USER})
    assert editing.ask()
    write(tmp_path, {"app.py": "# Another first line.\n" + USER})
    editing.command("applyNextEdit")
    assert editing.client.messages() == ["lsp-ai: there is no next edit for the text as it is now"]


def test_a_file_as_windows_saves_it_gets_the_same_edits(editing, tmp_path):
    write(tmp_path, {"app.py": ("\ufeff" + USER.replace("\n", "\r\n")).encode()})
    editing.begin({"lib.py": LIB})
    editing.apply_all()
    assert editing.texts(["app.py"]) == {"app.py": "from lib import fetch\r\nfetch()\r\n"}


@pytest.mark.parametrize(
    ("data", "flaw"),
    [
        (f"# café\n{USER}".encode("cp1252"), "not UTF-8"),
        ("import lib\nlib.load('é')\n".encode("cp1252"), "not UTF-8"),
        ("import lib\né = lib.load()\n".encode() + b"# \xe9\n", "not UTF-8"),
        (USER.replace("\n", "\r").encode(), "CR line ends"),
        (f"# a\r# b\n{USER}".encode(), "CR line ends"),
    ],
)
def test_a_closed_file_that_editors_read_in_different_ways_is_left_and_named(editing, tmp_path, data, flaw):
    write(tmp_path, {"app.py": data, "private.py": data, "other.py": data.replace(b"load", b"unload")})
    editing.begin({"lib.py": LIB, ".lspaiignore": "private.py\n"})
    assert editing.apply_all() == f"changed 1 place in lib.py; open app.py ({flaw}) for the rest"
    assert editing.ask() == []
    editing.uri = editing.client.open("app.py", data.decode(errors="replace"))
    editing.cursor = 0
    assert "load" not in editing.take_all()


def test_such_a_file_cannot_use_a_local(editing, tmp_path):
    write(tmp_path, {"app.py": "import lib\nsize = 'é'\n".encode("cp1252")})
    editing.begin({"lib.py": "def f():\n    «size|length» = 1\n    return size\n"})
    assert editing.apply_all() == "changed 1 place in lib.py"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_file_that_is_open_through_a_link_is_edited_only_there(editing, tmp_path, link):
    write(tmp_path, {"app.py": USER})
    link(tmp_path / "app.py", tmp_path / "alias.py")
    editing.open(f"# not saved\n{USER}", "alias.py")
    editing.begin({"lib.py": LIB})
    assert editing.apply_all() == "changed 3 places in lib.py, alias.py"


def test_another_thing_of_the_name_is_offered_once_the_user_goes_to_its_declaration(editing):
    editing.begin({"a.py": "def f(«total|amount»):\n    pass\n\ndef g(total):\n    return total\n"})
    editing.cursor = editing.text.index("return")
    assert editing.ask() == []
    editing.cursor = editing.text.index("def g")
    assert editing.take_all().endswith("def g(amount):\n    return amount\n")
