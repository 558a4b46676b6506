"""The review of a rewrite, and a chat's turns, as the server holds them for a plugin."""

import pytest

from tests.actions.test_assistant import refusal, selecting, sent
from tests.support.scripted import HOLD, says
from tests.support.waiting import until
from tests.support.workspace import PREDICTOR

REVIEW, STEP, CHAT = "lspAi/review", "lspAi/reviewStep", "lspAi/chat"
OLD = "a=1\nkeep()\nb=2\nstay()\nc=3"
NEW = "a = 1\nmore()\nkeep()\nb = 2\nstay()\nc = 3"


@pytest.fixture
def client(start, scripted):
    return start({"models": {"default_chat": scripted.settings(chat=True)["models"]["m"]}} | PREDICTOR)


@pytest.fixture
def reviewing(client, scripted):
    scripted.reply = says(NEW, chat=True)
    params = selecting(client, f"«{OLD}»\n") | {"id": "r"}
    client.call(REVIEW, params)
    return client, params


@pytest.mark.parametrize(
    ("steps", "current", "text"),
    [
        (["accept"], 2, None),
        ([("accept", 3)], 1, None),
        (["reject", "accept", "undo"], 2, None),
        (["undo"], 1, None),
        (["acceptRest"], 1, NEW),
        (["rejectRest"], 1, OLD),
        (["accept", "reject", "accept"], 3, NEW.replace("b = 2", "b=2")),
        (["reject", "undo", "accept", "rejectRest"], 2, "a = 1\nmore()\nkeep()\nb=2\nstay()\nc=3"),
        (["reject", ("accept", 1), "acceptRest"], 2, NEW),
    ],
)
def test_steps(reviewing, steps, current, text):
    editor, _ = reviewing
    for step in steps:
        name, hunk = step if isinstance(step, tuple) else (step, None)
        view = editor.call(STEP, {"id": "r", "step": name, "hunk": hunk})
    assert (view["current"], view.get("result", {}).get("text")) == (current, text)


def test_the_changes_are_of_the_old_lines(reviewing):
    editor, _ = reviewing
    editor.call(STEP, {"id": "r", "step": "reject", "hunk": 2})
    assert editor.call(STEP, {"id": "r", "step": "acceptRest"})["result"]["changes"] == [
        {"start": 0, "removed": 1, "lines": ["a = 1", "more()"]},
        {"start": 4, "removed": 1, "lines": ["c = 3"]},
    ]


def test_a_second_instruction_refines_the_result_without_what_was_rejected(reviewing, scripted):
    editor, params = reviewing
    editor.call(STEP, {"id": "r", "step": "reject"})
    view = editor.call(REVIEW, params | {"instruction": "again"})
    assert "- tidy" in sent(scripted.seen[1]) and "a=1\nkeep()\nb = 2" in sent(scripted.seen[1])
    assert view["verdicts"] == ["undecided"] * 3


def test_whole_lines_are_shown_and_only_the_selection_is_refined(client, scripted):
    scripted.reply = says("int(x)", chat=True)
    params = selecting(client, "f(«x», 1)\n") | {"id": "r", "wholeLines": True}
    assert [line["text"] for line in client.call(REVIEW, params)["lines"]] == ["-f(x, 1)", "+f(int(x), 1)"]
    client.call(REVIEW, params)
    assert "```\nint(x)\n```" in sent(scripted.seen[1])


def test_mistakes_are_named_and_lose_nothing(reviewing, scripted):
    editor, params = reviewing
    assert "ask for it again" in refusal(editor, STEP, {"id": "other", "step": "accept"})
    assert "from 1 to 3" in refusal(editor, STEP, {"id": "r", "step": "accept", "hunk": 4})
    assert "`step` must be" in refusal(editor, STEP, {"id": "r", "step": "yes"})
    scripted.reply = says(OLD, chat=True)
    assert "changed nothing" in refusal(editor, REVIEW, params)
    assert editor.call(STEP, {"id": "r", "step": "acceptRest"})["result"]["text"] == NEW


def test_a_chat_keeps_its_turns_and_what_was_seen_of_a_stopped_reply(client, scripted):
    scripted.in_turn(says("One.", chat=True), says("Half", HOLD, chat=True), says("Three.", chat=True))
    client.call(CHAT, {"id": "c", "message": "First?"})
    stopped = client.request(CHAT, {"id": "c", "message": "Second?", "continues": True, "partialResultToken": 1})
    until(lambda: any(message["method"] == "$/progress" for message in client.received))
    client.notify("$/cancelRequest", {"id": stopped.id})
    stopped.result(60)
    client.call(CHAT, {"id": "c", "message": "Third?", "continues": True})
    assert sent(scripted.seen[-1]).endswith("First?\nOne.\nSecond?\nHalf\nThird?")
    assert client.messages() == []

    client.call(CHAT, {"id": "lost", "message": "Fourth?", "continues": True})
    assert "First?" not in sent(scripted.seen[-1])
    assert ["restarted" in message for message in client.messages()] == [True]
