"""A branch such as `else:` replaces the indentation that the editor has added."""

import pytest

from tests.support.client import INLINE
from tests.support.scripted import continues, says

NESTED = "def f():\n    if a:\n        if b:\n            c()\n"


def accepted(client, text, explicit, name="a.py"):
    uri = client.open(name, text)
    for item in client.call(INLINE, client.at(uri, len(text), explicit))["items"][:1]:
        client.apply({"changes": {uri: [{"range": item["range"], "newText": item["insertText"]}]}})
    return client.texts[uri]


@pytest.mark.parametrize("explicit", [True, False])
@pytest.mark.parametrize(
    ("above", "indent", "reply", "line"),
    [
        ("if a:\n    b()\n", 4, None, "else:"),
        ("if a:\n    b()\n", 4, "else:", "else:"),
        ("if a:\n    b()\n", 4, "\nelse:", "else:"),
        ("try:\n    b()\n", 4, None, "except OSError:"),
        (NESTED, 12, None, "    elif d:"),
        (NESTED, 12, "else:", "        else:"),
        ("if a:\n    b()\n", 4, "elsewhere()", "    elsewhere()"),
        ("if a:\n    b()\n", 2, "else:", "  else:"),
        ("if a:\n    if b: c()\n", 4, "else:", "    else:"),
    ],
)
def test_the_line_ends_up_at_its_depth(start, scripted, above, indent, reply, line, explicit):
    scripted.reply = says(reply) if reply else continues(above + line)
    assert accepted(start(scripted.settings()), above + " " * indent, explicit) == above + line


@pytest.mark.parametrize(
    ("name", "above", "line"),
    [
        ("a.js", "if (a) {\n    b();\n", "}"),
        ("a.c", "void f() {\n    go();\n", "done:"),
        ("a.lua", "if a then\n    b()\n", "end"),
        ("a.html", "<ul>\n    <li>a</li>\n", "</ul>"),
    ],
)
def test_a_closer_or_a_label_takes_the_cursors_line(start, scripted, name, above, line):
    scripted.reply = says(f"\n{line}\n")  # the whole line in one frame, so that no timing decides
    assert accepted(start(scripted.settings()), above + "    ", False, name) == above + line


def test_other_code_at_the_margin_is_not_offered(start, scripted):
    scripted.reply = continues("if a:\n    b()\nprint(1)")
    assert accepted(start(scripted.settings()), "if a:\n    b()\n    ", True) == "if a:\n    b()\n    "


def test_neovims_own_ghost_text_ignores_ranges_and_gets_none(start, scripted):
    scripted.reply = continues("if a:\n    b()\nelse:")
    client = start(scripted.settings(), initialize={"clientInfo": {"name": "Neovim"}})
    assert client.complete("if a:\n    b()\n    ‸") == []
    assert len(scripted.seen) == 1


def test_the_model_is_not_asked_from_the_margin_before_other_text(start, scripted):
    scripted.reply = says("")
    assert start(scripted.settings()).complete("if a:\n    b()\n    ‸c()\n") == []
    assert len(scripted.seen) == 1
