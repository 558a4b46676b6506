"""Changes that look like the start of a refactoring, and guesses that the names' meaning speaks against."""

import pytest

from lsp_ai.next_edit import finder
from lsp_ai.next_edit.vetting import Vetting
from tests.support.editing import after


@pytest.fixture
def search(editing, monkeypatch):
    """The last search after the marked change, with every guess let through to its vetting."""
    attempts = []
    run = finder._Attempt.next
    monkeypatch.setattr(finder._Attempt, "next", lambda self: attempts.append(self) or run(self))

    def search(name, marked):
        editing.begin({name: marked})
        editing.ask()
        return attempts[-1]

    return search


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("a.py", "def f():\n    total = 1\n    «count|total» = 2\n    return count\n"),
        ("a.js", "export default class {\n  «area|size»() {}\n}\nfunction f(shape) { shape.area() }\n"),
        ("a.yaml", "«port|address» = 1\nother: port + 1\n"),
        ("a.kt", "val «size = f(a, 1, b, 2, c)|area = f(d, 1, e, 2, g)»\nprint(size)\n"),
        ("a.html", "<div>\n  <«div|nav»>A</nav>\n</div>\n"),
    ],
    ids=["merged into an earlier one", "a member of no known type", "a data file", "written anew", "a tag mended"],
)
def test_it_begins_no_refactoring(search, name, marked):
    attempt = search(name, marked)
    assert [place for each in attempt._refactorings() for places in each.places() for place in places] == []


@pytest.mark.parametrize(
    ("name", "marked", "refused_line"),
    [
        ("a.html", "<«b|i»>one</b>\n<p>text</p>\n<b>two</b>\n", 2),
        ("a.kt", "val «size|area» = 1\nprint(size)\n", 1),
        ("a.js", "show(«size|area»)\nsave({ size })\n", 1),
        ("a.py", "send(«a, b|b, a»)\nsock.send(c, d)\n", 1),
        ("a.py", "def f(send):\n    send(«a, b|b, a»)\ndef g(send):\n    send(c, d)\n", 3),
    ],
    ids=["another element", "left to the rename", "a shorthand", "a method, not a function", "another callee"],
)
def test_a_guess_is_refused(search, name, marked, refused_line):
    attempt = search(name, marked)
    vetting = Vetting(attempt._context, attempt._respellings, attempt._signatures, attempt._unparsed)
    there = [each.candidate for each in attempt._guesses(0) if each.candidate.replacement.start.line == refused_line]
    assert {vetting.allows(each, is_at_cursor=False) for each in there} == {False}


def test_a_variable_takes_no_entry_of_the_docstring_along(editing):
    marked = 'def f(**more):\n    """\n    :param size: of it\n    """\n    «size|area» = 1\n    return «size|area»\n'
    editing.begin({"a.py": marked})
    editing.apply_all()
    assert editing.text == after(marked)


def test_a_rename_is_forgotten_after_four_others(editing):
    editing.open("".join(f"old_{n} = 1\nprint(old_{n})\n\n" for n in range(5)))
    for n in range(5):
        editing.retype(f"old_{n} = ", f"{'abcde'[n] * 4} = ")
    assert editing.take_all().count("print(old_") == 1
