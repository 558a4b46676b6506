"""Actions, chats and generation, with settings in the Rust server's dialect."""

import re

import pytest

from tests.support.scripted import HOLD, says
from tests.support.waiting import until

MESSAGES = [{"role": "user", "content": "{LANGUAGE} {FILE} [{SELECTED_TEXT}] {DIAGNOSTICS}\n{CODE}"}]
ACTION = {
    "action_display_name": "Refactor",
    "model": "m",
    "trigger": "!C",
    "parameters": {"messages": MESSAGES},
    "post_process": {"extractor": "(?s)<answer>(.*?)</answer>"},
}
CHAT = {
    "trigger": "!C",
    "action_display_name": "Chat",
    "model": "m",
    "parameters": {"max_tokens": 50, "system": "Be brief."},
}
TEXT = 'é = "😀{FILE}"\nold = 1\nend()\n'
SELECTION = TEXT.index("old"), TEXT.index("\nend")


@pytest.fixture
def client(start, scripted):
    return start(
        {
            "memory": {"file_store": {}},
            "models": scripted.settings(chat=True)["models"],
            "actions": [ACTION, ACTION | {"action_display_name": "Insert", "parameters": {"messages": []}}],
            "chat": [CHAT],
        }
    )


class FixedVersion(int):
    def __add__(self, _):
        return self


def listed(client, uri, selection=(0, 0), diagnostics=()):
    params = {
        "textDocument": {"uri": uri},
        "range": client.span(uri, *selection),
        "context": {"diagnostics": list(diagnostics)},
    }
    return {action["title"]: action for action in client.call("textDocument/codeAction", params)}


def run(client, action):
    return client.request("workspace/executeCommand", action["command"])


def test_an_action_replaces_the_selection(client, scripted):
    scripted.reply = says("Sure. <answer>old = 2</answer>", chat=True)
    uri = client.open("a.py", TEXT)
    diagnostic = {"range": client.span(uri, *SELECTION), "message": "unused", "severity": 0}
    run(client, listed(client, uri, SELECTION, [diagnostic])["Refactor"]).result(60)
    assert client.texts[uri] == TEXT.replace("old = 1", "old = 2")
    assert scripted.seen[0].body["messages"][0]["content"] == "python a.py [old = 1] line 2: unused\n" + TEXT.replace(
        "old", "<CURSOR>old"
    )
    assert [message["params"]["value"]["kind"] for message in client.received if message["method"] == "$/progress"] == [
        "begin",
        "end",
    ]


@pytest.mark.parametrize(
    ("marked", "reply", "result"),
    [
        ("«stack.push( 1 )\nstack.pop()»\nstack.pop()", "stack.push(1)\nstack.pop()", None),
        ("tick()\n«tick()\ndone( )»", "tick()\ndone()", None),
        ("n = «a+b» + b", "a + b", None),
        ("print(«»)", "len(x))", "print(len(x))"),
    ],
)
def test_only_an_insertion_is_trimmed_against_the_text_around_it(client, scripted, marked, reply, result):
    head, selected, tail = re.split("[«»]", marked)
    scripted.reply = says(f"<answer>{reply}</answer>", chat=True)
    uri = client.open("a.py", head + selected + tail)
    run(client, listed(client, uri, (len(head), len(head + selected)))["Refactor" if selected else "Insert"]).result(60)
    assert client.texts[uri] == (result or head + reply + tail)


def test_resolve_gives_the_edit(client, scripted):
    scripted.reply = says("<answer>a\nb</answer>", chat=True)
    uri = client.open("a.py", "old\r\nend()\r\n")
    resolved = client.call(
        "codeAction/resolve",
        {"title": "Refactor", "data": {"text_document": {"uri": uri}, "range": client.span(uri, 0, 3)}},
    )
    assert resolved["edit"] == {"changes": {uri: [{"range": client.span(uri, 0, 3), "newText": "a\r\nb"}]}}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (says("no tags", chat=True), "found nothing"),
        (says("<answer>a</answer>", chat=True, finish="length"), "cut off"),
        (says("<answer></answer>", chat=True), "empty"),
    ],
)
def test_a_bad_reply_never_replaces_the_selection(client, scripted, reply, message):
    scripted.reply = reply
    uri = client.open("a.py", TEXT)
    run(client, listed(client, uri, SELECTION)["Refactor"]).result(60)
    assert client.texts[uri] == TEXT
    assert [message in shown for shown in client.messages()] == [True]


@pytest.mark.parametrize("moment", ["while the model works", "as the edit arrives"])
@pytest.mark.parametrize("inside", [False, True], ids=["above", "inside"])
def test_typing_meanwhile_is_never_overwritten(client, scripted, moment, inside):
    scripted.reply = says(HOLD, "<answer>new = 2</answer>", chat=True)
    uri = client.open("a.py", TEXT)
    running = run(client, listed(client, uri, SELECTION)["Refactor"])
    until(lambda: scripted.seen)
    offset = SELECTION[0] + 2 if inside else 0

    def type_once():
        client.before_edit = lambda: None
        client.edit(uri, offset, "mine\n")

    if moment == "while the model works":
        type_once()
        client.messages()
    else:
        client.before_edit = type_once
    scripted.release.set()
    running.result(60)
    typed = TEXT[:offset] + "mine\n" + TEXT[offset:]
    assert client.texts[uri] == typed.replace("old = 1", "new = 2")
    assert ["text changed" in shown for shown in client.messages()] == [True] * inside


@pytest.mark.parametrize("way", ["request", "progress", "action"])
def test_cancelling(client, scripted, way):
    scripted.reply = says(HOLD, chat=True)
    uri = client.open("a.py", TEXT)
    running = run(client, listed(client, uri, SELECTION)["Refactor"])
    until(lambda: scripted.seen)
    if way == "request":
        client.notify("$/cancelRequest", {"id": running.id})
    elif way == "progress":
        client.notify("window/workDoneProgress/cancel", {"token": until(lambda: client.received)[0]["params"]["token"]})
    else:
        run(client, listed(client, uri)["Stop the running action"]).result(60)
    assert running.result(60)["error"]["code"] == -32800
    until(lambda: scripted.seen[0].hung_up)
    assert client.texts[uri] == TEXT


def test_an_action_goes_to_its_selection_although_lines_were_added_since_the_menu_opened(client, scripted):
    scripted.reply = says("<answer>new = 2</answer>", chat=True)
    uri = client.open("a.py", TEXT)
    action = listed(client, uri, SELECTION)["Refactor"]
    client.edit(uri, 0, "\n\n")
    run(client, action).result(60)
    assert client.texts[uri] == "\n\n" + TEXT.replace("old = 1", "new = 2")
    assert "changed since" in run(client, action).result(60)["error"]["message"]


@pytest.mark.parametrize("trouble", ["a new workspace folder", "the editor reports no change"])
def test_a_chat_arrives_whole(client, scripted, tmp_path_factory, trouble):
    scripted.reply = says("one\n", HOLD, "two", chat=True)
    uri = client.open("chat.md", "!C hi")
    if trouble == "the editor reports no change":
        client.notify, client.versions[uri] = lambda *_: None, FixedVersion(1)
    running = run(client, listed(client, uri)["Chat"])
    until(lambda: client.texts[uri].endswith("one"))
    added = [{"uri": tmp_path_factory.mktemp("more").as_uri()}]
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": added}})
    client.messages()
    scripted.release.set()
    running.result(60)
    assert (client.texts[uri], client.messages()) == ("!C hi\n\n<|assistant|>\none\ntwo\n\n<|user|>\n", [])


def test_a_chat_streams_and_keeps_its_turns(client, scripted):
    assert "Chat" not in listed(client, client.open("plain.md", "hello"))
    scripted.reply = says("<think>hm</think>One", HOLD, "\ntwo {CODE}", chat=True)
    uri = client.open("chat.md", "notes\n!C first\nline")
    running = run(client, listed(client, uri)["Chat"])
    until(lambda: client.texts[uri].endswith("One"))
    client.edit(uri, 0, "more ")
    scripted.release.set()
    running.result(60)
    assert client.texts[uri] == "more notes\n!C first\nline\n\n<|assistant|>\nOne\ntwo {CODE}\n\n<|user|>\n"
    client.edit(uri, len(client.texts[uri]), "second\n")
    run(client, listed(client, uri)["Chat"]).result(60)
    turns = [("system", "Be brief."), ("user", "first\nline"), ("assistant", "One\ntwo {CODE}"), ("user", "second")]
    assert [tuple(message.values()) for message in scripted.seen[1].body["messages"]] == turns


@pytest.mark.parametrize(
    ("name", "text", "title", "reply", "result"),
    [
        (
            "a.py",
            "def f():\n    retrun 1\n",
            "Fix this diagnostic",
            "```python\nreturn 1\n```",
            "def f():\n    return 1\n",
        ),
        (
            "a.py",
            "class A:\n  def f(a):\n    return 1\n",
            "Write the docstring",
            'def f(a):\n    """Give one."""',
            'class A:\n  def f(a):\n    """Give one."""\n    return 1\n',
        ),
        (
            "a.rs",
            "\nfn f() {}\n",
            "Write the docstring",
            "```rust\n/// Does nothing.\n```",
            "\n/// Does nothing.\nfn f() {}\n",
        ),
        (
            "a.py",
            "def f(xs):\n    # sum them\n",
            "Do what this comment says",
            "if xs:\n    return sum(xs)",
            "def f(xs):\n    # sum them\n    if xs:\n        return sum(xs)\n",
        ),
    ],
)
def test_built_in_actions(client, scripted, name, text, title, reply, result):
    scripted.reply = says(reply, chat=True)
    uri, cursor = client.open(name, text), text.index("\n") + 3
    run(
        client,
        listed(client, uri, (cursor, cursor), [{"range": client.span(uri, cursor, cursor + 2), "message": "typo"}])[
            title
        ],
    ).result(60)
    assert client.texts[uri] == result


def test_complete_here_is_always_offered(start, scripted):
    scripted.reply = says("crates")
    client = start(scripted.settings(automatic=False))
    uri = client.open("a.py", "f()\n")
    run(client, listed(client, uri, (2, 2))["Complete here"]).result(60)
    assert client.texts[uri] == "f(crates)\n"


def test_generation_and_its_stream(client, scripted):
    scripted.reply = says("<a>len(", "x)</a>", chat=True)
    params = client.at(client.open("a.py", "print()"), 6) | {
        "model": "m",
        "parameters": {"messages": MESSAGES},
        "postProcess": {"extractor": "<a>(.*)</a>"},
    }
    assert client.call("textDocument/generation", params) == {"generatedText": "len(x)"}
    assert client.call("textDocument/generationStream", params | {"partialResultToken": 7}) == {
        "generatedText": "len(x)"
    }
    assert [message["params"] for message in client.received] == [
        {"token": 7, "value": {"generatedText": text}} for text in ("<a>len(", "x)</a>")
    ]
    assert client.request("textDocument/generation", params | {"model": "nope"}).result(60)["error"]["code"] == -32602


def test_a_long_chat_does_not_block_completions(start, models):
    chat = CHAT | {"parameters": {"max_tokens": 900, "chat_template": "{{ messages[0].content }}"}}
    model = {"type": "llama_cpp", "file_path": str(models["plain"])}
    client = start(
        {
            "models": {"m": model},
            "chats": [chat],
            "completion": {"model": "m", "predictor": False, "context": [], "parameters": {"max_tokens": 2}},
        }
    )
    uri = client.open("chat.md", "!C 1, 2, 3, 4, 5, 6, 7,")
    running = run(client, listed(client, uri)["Chat"])
    until(lambda: "8," in client.texts[uri])
    assert client.complete("import os\nimport numpy a‸") == ["s np"]
    until(lambda: "8, 9, 10, 11, 12, 13, 14" in client.texts[uri])
    assert not running.done()
    client.notify("$/cancelRequest", {"id": running.id})
    running.result(60)
    assert client.texts[uri].endswith("\n\n<|user|>\n")
