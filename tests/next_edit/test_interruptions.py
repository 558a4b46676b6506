"""An offer outlasts saving, formatting, reloading and detours, and none of those teaches anything."""

import pytest

from tests.support.workspace import write

CODE = "x=1\ndef f(size):\n    y = 'a'\n    print(size)\n    return size\n"
FORMATTED = 'x = 1\n\n\ndef f(length):\n    y = "a"\n    print(size)\n    return size\n'


@pytest.fixture
def renaming(editing):
    editing.open(CODE)
    editing.retype("(size", "(length")
    assert editing.ask()
    return editing


def by_hunks(editing):
    for old, new in [("'a'", '"a"'), ("x=1\n", "x = 1\n\n\n")]:
        editing.client.edit(editing.uri, editing.text.index(old), new, len(old))


def all_at_once(editing):
    editing.client.edit(editing.uri, 0, FORMATTED, len(editing.text))


def by_reopening(editing):
    editing.client.notify("textDocument/didClose", {"textDocument": {"uri": editing.uri}})
    editing.open(FORMATTED)


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("formatter", [by_hunks, all_at_once, by_reopening])
def test_a_rename_goes_on_after_a_formatter(renaming, formatter, is_saved):
    formatter(renaming)
    if is_saved:
        renaming.save()
    renaming.cursor = 0
    assert renaming.take_all() == FORMATTED.replace("size", "length")


def test_a_formatter_is_no_example(editing):
    editing.open("".join(f"call('name', {n})\n" for n in range(4)))
    for _ in range(2):
        editing.client.edit(editing.uri, editing.text.index("'name'"), '"name"', 6)
    assert editing.ask() == []


TRIES = "get(a, tries=3)\nget(b, tries=3)\nget(c, tries=3)\n"


@pytest.mark.parametrize("is_a_reload", [True, False])
def test_a_reload_is_no_edit_of_the_users(editing, tmp_path, is_a_reload):
    write(tmp_path, {"a.py": TRIES})
    editing.open(TRIES)
    editing.client.wait(1)
    if is_a_reload:
        write(tmp_path, {"a.py": TRIES.replace("3", "5", 1)})
    editing.client.edit(editing.uri, TRIES.index("3"), "5", 1)
    if not is_a_reload:
        editing.save()
    assert bool(editing.ask()) is not is_a_reload


def test_what_was_thrown_away_by_reopening_is_no_edit(renaming):
    renaming.client.notify("textDocument/didClose", {"textDocument": {"uri": renaming.uri}})
    renaming.open(CODE)
    assert renaming.ask() == []


def test_it_is_offered_from_any_other_file(renaming):
    home = renaming.uri
    renaming.open("# Notes\n", "notes.md")
    assert [edit["textDocument"]["uri"] for edit in renaming.ask()] == [home]


def test_a_rename_that_was_passed_by_falls_quiet_until_it_is_asked_for(editing):
    editing.open("def f(size):\n" + "    print(size)\n" * 5 + "a = 1\nb = 1\n")
    editing.retype("(size", "(length")
    for old, new in [("a = 1", "a()"), ("b = 1", "b.c")]:
        assert editing.ask()
        editing.retype(old, new)
    assert editing.ask() == []
    editing.take(editing.ask(explicit=True))
    assert "size" not in editing.take_all()


def test_a_long_rename_outlasts_the_history(editing):
    editing.open("def f(size):\n" + "    print(size)\n" * 60 + "def g(size):\n    print(size)\n")
    editing.retype("(size", "(length")
    while edits := editing.ask():
        editing.take(edits)
    assert editing.text.count("size") == 2


def test_moved_arguments_are_not_moved_back_once_their_file_is_closed(editing, tmp_path):
    editing.begin({"a.py": "def move(«x, y|y, x»):\n    pass\n", "b.py": "from a import move\nmove(1, 2)\n"})
    home = editing.uri
    assert editing.take_all() == "from a import move\nmove(2, 1)\n"
    editing.save()
    editing.client.notify("textDocument/didClose", {"textDocument": {"uri": editing.uri}})
    editing.client.wait(3)
    editing.uri = home
    assert editing.ask() == []
