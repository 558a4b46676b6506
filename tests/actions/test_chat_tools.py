"""A chat looks things up, its code is reviewed, and a commit gets its message."""

import pytest

from tests.support.scripted import says
from tests.support.workspace import git, write

FILES = {
    "http.py": "def get_content_type(name):\n    return guess(name)\n",
    **{f"view{n}.py": "x = 1\n" * 40 + f"kind_{n} = get_content_type(path)\n" for n in range(4)},
    "docs/design.md": "The harbour has two gates.\n",
    "vault.py": "kind = get_content_type('hidden')\n",
    ".lspaiignore": "vault.py\n",
}


@pytest.fixture
def client(start, scripted, tmp_path):
    write(tmp_path, FILES)
    scripted.reply = says("Yes.", chat=True)
    return start(scripted.settings(chat=True, automatic=False))


def prompt(scripted):
    return "\n".join(message["content"] for message in scripted.seen[-1].body["messages"])


def asking(client, message, text="total = 1\n", cursor=0):
    uri = client.open("main.py", text)
    return {"id": "1", "message": message, "textDocument": {"uri": uri}, "range": client.span(uri, cursor, cursor)}


def test_the_names_in_a_question_are_looked_up_but_not_in_private_files(client, scripted):
    client.call("lspAi/chat", asking(client, "who calls get_content_type?"))
    assert all(f"kind_{n} = get_content_type(path)" in prompt(scripted) for n in range(4))
    assert "return guess(name)" in prompt(scripted) and "hidden" not in prompt(scripted)


@pytest.mark.parametrize("name", ["@docs/design.md", "@design.md", "docs/design.md"])
def test_a_named_file_is_sent(client, scripted, name):
    client.call("lspAi/chat", asking(client, f"Sum up {name}, and os.path."))
    assert "--docs/design.md--\nThe harbour has two gates." in prompt(scripted)


@pytest.mark.parametrize("name", ["@vault.py", "@missing.py", "@../outside.py"])
def test_a_marked_file_that_cannot_be_sent_is_an_error(client, scripted, tmp_path, name):
    write(tmp_path.parent, {"outside.py": "x = 1\n"})
    reply = client.reply_to(client.request("lspAi/chat", asking(client, f"Sum up {name}")))
    assert reply["error"]["message"] == f"{name} is not in the workspace, or is private"
    assert not scripted.seen


def test_a_replys_code_is_reviewed_in_place_of_the_definition_that_it_changes(client, scripted):
    code = "class A:\n    def area(self):\n        return 1\n\n    def other(self):\n        pass\n"
    scripted.reply = says("Try:\n```python\ndef area(self):\n    return self.w * self.h\n```\n", chat=True)
    params = asking(client, "Mend area", code)
    client.call("lspAi/chat", params)
    found = client.call("lspAi/codeBlock", params)
    view = client.call("lspAi/review", params | found | {"instruction": "", "wholeLines": True})
    assert [(line["text"], line["words"]) for line in view["lines"]] == [
        ("     def area(self):", []),
        ("-        return 1", [[15, 16]]),
        ("+        return self.w * self.h", [[15, 30]]),
    ]
    assert len(scripted.seen) == 1


def test_a_chat_with_no_code_has_none_to_apply(client):
    params = asking(client, "Why?")
    client.call("lspAi/chat", params)
    assert "no code block" in client.reply_to(client.request("lspAi/codeBlock", params))["error"]["message"]


@pytest.fixture
def staged(tmp_path, client):
    git(tmp_path, "init")
    git(tmp_path, "add", "-f", "http.py", "vault.py")


def test_the_commit_message_is_an_action(client, scripted, staged):
    scripted.reply = says("Guess the content type", chat=True)
    uri = client.open(".git/COMMIT_EDITMSG", "\n# Please enter the message.\n", "gitcommit")
    actions = client.call("textDocument/codeAction", {"textDocument": {"uri": uri}, "range": client.span(uri, 0, 0)})
    (action,) = (each for each in actions if each["title"] == "Write the commit message")
    client.call("workspace/executeCommand", action["command"])
    assert client.texts[uri] == "Guess the content type\n# Please enter the message.\n"
    assert "+def get_content_type" in prompt(scripted) and "hidden" not in prompt(scripted)


def test_a_repository_gets_one_for_what_is_staged_at_that_moment(client, scripted, tmp_path):
    git(tmp_path, "init")
    params = {"rootUri": tmp_path.as_uri()}
    assert "is staged" in client.reply_to(client.request("lspAi/commitMessage", params))["error"]["message"]
    git(tmp_path, "add", "http.py")
    scripted.reply = says("```\nAdd http\n\nIt guesses.\n```", chat=True)
    assert client.call("lspAi/commitMessage", params) == {"text": "Add http\n\nIt guesses."}


@pytest.mark.parametrize(("name", "trigger", "titles"), [("a.py", 2, []), ("vault.py", 1, [])])
def test_no_action_lights_the_bulb_on_a_plain_line_or_is_offered_in_a_private_file(client, name, trigger, titles):
    uri = client.open(name, "def f():\n    pass\n")
    params = {"textDocument": {"uri": uri}, "range": client.span(uri, 0, 0), "context": {"triggerKind": trigger}}
    assert [each["title"] for each in client.call("textDocument/codeAction", params)] == titles


def test_a_cell_is_as_private_as_its_notebook(client, tmp_path):
    write(tmp_path, {".lspaiignore": "secret*.ipynb\n"})
    for name, is_off in [("secret%20one.ipynb", True), ("open.ipynb", False)]:
        document = {"uri": f"vscode-notebook-cell:{tmp_path.as_posix()}/{name}#W0sZmlsZQ%3D%3D", "text": "x = 1"}
        client.notify("textDocument/didOpen", {"textDocument": document | {"languageId": "python", "version": 1}})
        assert ("lspaiignore" in client.call("lspAi/status", {"textDocument": document})["off"]) is is_off
