"""An action asks once and edits once, and never on text that has changed."""

import re

import pytest

from tests.actions.test_actions import listed, run
from tests.support.scripted import says
from tests.support.workspace import PREDICTOR

FIX, OBEY, DOCUMENT = "Fix this diagnostic", "Do what this comment says", "Write the docstring"


@pytest.fixture
def client(start, scripted):
    return start({"models": {"default_chat": scripted.settings(chat=True)["models"]["m"]}} | PREDICTOR)


def offered(client, marked, title, name="a.py"):
    head, selected, tail = re.split("[«»]", marked)
    uri = client.open(name, head + selected + tail)
    span = len(head), len(head + selected)
    diagnostics = [{"range": client.span(uri, *span), "message": "wrong"}] if title == FIX else []
    return uri, listed(client, uri, span, diagnostics)[title]


def test_an_action_with_a_command_resolves_to_itself_and_runs_once(client, scripted):
    scripted.reply = says("go()", chat=True)
    uri, action = offered(client, "«»# go\n", OBEY)
    assert client.call("codeAction/resolve", action) == action
    assert scripted.seen == []
    for _ in range(2):
        run(client, action).result(60)
    assert (client.texts[uri], len(scripted.seen)) == ("# go\ngo()\n", 1)


def test_another_menu_meanwhile_does_not_bring_the_old_range_back(client, scripted):
    scripted.reply = says("b = 2", chat=True)
    uri, action = offered(client, "a = 1\n«b = two»\nc = 3\n", FIX)
    client.edit(uri, 0, "top()\n")
    listed(client, uri, (6, 11), [{"range": client.span(uri, 6, 11), "message": "hovered"}])
    run(client, action).result(60)
    assert client.texts[uri] == "top()\na = 1\nb = 2\nc = 3\n"


def test_a_client_that_cannot_be_sent_edits_gets_its_edit_by_resolving(start, scripted):
    scripted.reply = says("go()", chat=True)
    settings = {"models": {"default_chat": scripted.settings(chat=True)["models"]["m"]}} | PREDICTOR
    client = start(settings, initialize={"capabilities": {}})
    uri, action = offered(client, "«»# go\n", OBEY)
    resolved = client.call("codeAction/resolve", action)
    client.apply(resolved["edit"])
    assert ("command" in resolved, client.texts[uri]) == (False, "# go\ngo()\n")


@pytest.mark.parametrize(
    ("marked", "reply", "result"),
    [
        ("x = 0\r\n«a=1\nb = 2\nc = 3»", "a = 1\nb = 2\nc = 3", "x = 0\r\na = 1\nb = 2\nc = 3"),
        ("«a=1\nb = 2\r\nc=3»\n", "a = 1\nb = 2\nc = 3", "a = 1\nb = 2\r\nc = 3\n"),
    ],
)
def test_lines_keep_their_ends(client, scripted, marked, reply, result):
    scripted.reply = says(reply, chat=True)
    uri, action = offered(client, marked, FIX)
    original = client.apply

    def last_first(edit):
        """As editors do, since all of an edit's ranges are of the old text."""
        for change in edit["documentChanges"]:
            change["edits"].reverse()
        return original(edit)

    client.apply = last_first
    run(client, action).result(60)
    assert (client.texts[uri], client.messages()) == (result, [])


@pytest.mark.parametrize(
    ("name", "marked", "title", "reply", "message"),
    [
        ("a.py", "«y = half(x)»\n", FIX, "The code is already correct.", "says: The code is already correct."),
        ("a.py", "«y = half(x)»\n", FIX, "y = half(x)", "changed nothing"),
        ("a.py", "«»def f():\n    pass\n", DOCUMENT, "I'm sorry, I can't.", "says: I'm sorry"),
        ("a.py", "«»def f():\n    pass\n", DOCUMENT, "def f():\n    pass", "no docstring"),
        ("a.rs", "«»fn f() {}\n", DOCUMENT, "fn f() -> u8 { 1 }", "no doc comment"),
        ("a.py", "«»# sort them\n", OBEY, "# your code here", "placeholder"),
    ],
)
def test_a_refusal_changes_nothing_and_says_why(client, scripted, name, marked, title, reply, message):
    scripted.reply = says(reply, chat=True)
    uri, action = offered(client, marked, title, name)
    run(client, action).result(60)
    assert client.versions[uri] == 1
    assert [message in shown for shown in client.messages()] == [True]


def test_a_doc_comment_and_new_code_come_without_what_is_there_already(client, scripted):
    for name, marked, title, reply, result in [
        ("a.rs", "«»fn f() {}\n", DOCUMENT, "/// Rests.\nfn f() { }", "/// Rests.\nfn f() {}\n"),
        (
            "a.py",
            "def f():\n«»    # go\n    end()\n",
            OBEY,
            "# go\ngo()\nend()",
            "def f():\n    # go\n    go()\n    end()\n",
        ),
    ]:
        scripted.reply = says(reply, chat=True)
        uri, action = offered(client, marked, title, name)
        run(client, action).result(60)
        assert client.texts[uri] == result


def test_complete_here_does_not_break_a_file_that_parsed(start, scripted):
    scripted.reply = says("1 +")
    client = start(scripted.settings())
    uri, action = offered(client, "f(«»)\n", "Complete here")
    run(client, action).result(60)
    assert client.texts[uri] == "f()\n"
    assert ["no longer parse" in shown for shown in client.messages()] == [True]
