"""An action's reply replaces the selection exactly, or nothing changes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.actions.test_actions import CHAT, listed, run
from tests.support.scripted import HOLD, Reply, says, sse
from tests.support.waiting import until

REWRITE = {
    "action_display_name": "Rewrite",
    "model": "m",
    "parameters": {"messages": [{"role": "user", "content": "{SELECTED_TEXT}"}]},
}
FIX, DOCUMENT = "Fix this diagnostic", "Write the docstring"
DOCSTRING = '    """Use:\n    ```\n    f()\n    ```\n    """'
FUNCTION = f"def f():\n{DOCSTRING}\n    return None"
FLUSH_LEFT = 'PROMPT = """\n```\nf()\n```\n</think>\n"""'


@pytest.fixture
def client(start, scripted):
    return start({"models": scripted.settings(chat=True)["models"], "actions": [REWRITE], "chats": [CHAT]})


def after(client, marked, title="Rewrite", name="a.py"):
    head, selected, tail = re.split("[«»]", marked)
    uri, span = client.open(name, head + selected + tail), (len(head), len(head + selected))
    diagnostics = [{"range": client.span(uri, *span), "message": "wrong"}] * (title == FIX)
    run(client, listed(client, uri, span, diagnostics)[title]).result(60)
    return client.texts[uri]


def test_only_wrappers_are_taken_off(client, scripted):
    for reply, text in [
        (FUNCTION, FUNCTION),
        (f"```python\n{FUNCTION}\n```", FUNCTION),
        (f"````\n{FUNCTION}\n````\n", FUNCTION),
        (FLUSH_LEFT, FLUSH_LEFT),
        (f"```python\n{FLUSH_LEFT}\n```", FLUSH_LEFT),
        ("Add spaces.\n</think>\n\na = 1", "a = 1"),
        ("It's `a=1`:\n```\na=1\n```\nso add spaces.</think>a = 1", "a = 1"),
        ('<think>Not "</think>" yet.</think>\na = 1', "a = 1"),
        ('Keep it.\n</think>\na = "</think>"', 'a = "</think>"'),
        ("a = '</think>'  # </think>\nb = 2", None),
        ("\x1b[2Ka = 1", "a = 1"),
        ("a = 'x\u200by'\t# é", None),
        ("a = 1\n  \nb = 2  ", None),
    ]:
        scripted.reply = says(*reply, chat=True)
        assert after(client, "«a=1»\nend()\n") == f"{text or reply}\nend()\n"
    assert client.messages() == []


@pytest.mark.parametrize("title", ["Rewrite", FIX])
def test_what_looks_like_a_wrapper_in_the_users_text_stays(client, scripted, title):
    for name, text in [
        ("a.md", "```python\nf()\n```"),
        ("a.md", "Use:\n```\nf()\n```\nNow."),
        ("a.xml", "<think>\n  idea\n</think>\n<do/>"),
        ("a.xml", "  idea\n</think>\n<do/>"),
        ("a.sh", "cat <<eof\n```\nf\n```\neof"),
        ("a.py", "a = '\x1b[0m'\n\x0c\nb = '<CURSOR>'"),
        ("a.py", "    a = '''\nflush left\n'''"),
    ]:
        scripted.reply = says(text + " ", chat=True)
        assert after(client, f"«{text}»\n", title, name) == text + " \n"


def test_a_built_in_action_finds_its_code_amid_talk(client, scripted):
    scripted.reply = says(f"Here's the fix:\n```python\n{FUNCTION}\n```\nOr else:\n```python\npass\n```", chat=True)
    assert after(client, "«def f(): retrun»\n", FIX) == FUNCTION + "\n"


def test_a_docstring_arrives_whole(client, scripted):
    for reply, docstring in [
        (f"```python\n{DOCSTRING}\n```", DOCSTRING),
        (FUNCTION, DOCSTRING),
        ("r'''Match \\d.'''", "    r'''Match \\d.'''"),
        ('Say "hi"', '    """Say "hi\\""""'),
    ]:
        scripted.reply = says(reply, chat=True)
        assert after(client, "«»def f():\n    pass\n", DOCUMENT) == f"def f():\n{docstring}\n    pass\n"


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "OTHER", "abort", "userStopped", "tool_calls"])
def test_an_abnormal_end_changes_nothing(client, scripted, reason):
    gemini = {"candidates": [{"content": {"parts": [{"text": "a = 1"}]}, "finishReason": reason}]}
    scripted.reply = Reply(sse(gemini)) if reason == "OTHER" else says("a = 1", chat=True, finish=reason)
    assert after(client, "«a=1\nb=2»") == "a=1\nb=2"
    assert [reason in message for message in client.messages()] == [True]


def test_every_name_for_a_normal_end(client, scripted):
    for reason in ("stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence", "word", "COMPLETE", "eosFound"):
        scripted.reply = says("a = 1", chat=True, finish=reason)
        assert (reason, after(client, "«a=1»")) == (reason, "a = 1")


def test_an_emoji_in_two_frames_and_a_frame_after_the_end(client, scripted):
    halves = [b'data: {"choices": [{"delta": {"content": "%s"}}]}\n\n' % half for half in (rb"'\ud83d", rb"\ude00'")]
    scripted.reply = Reply([*halves, *says(chat=True).pieces, *sse({"cost": 1}), b"data: not JSON\n\n"])
    assert (after(client, "«b»"), client.messages()) == ("'😀'", [])


def test_a_chat_takes_back_what_turns_out_to_be_reasoning(client, scripted):
    scripted.reply = says("Let me see.", HOLD, "\n</think>\n\nHello", chat=True)
    uri = client.open("chat.md", "!C hi")
    running = run(client, listed(client, uri)["Chat"])
    until(lambda: client.texts[uri].endswith("see."))
    scripted.release.set()
    running.result(60)
    assert client.texts[uri] == "!C hi\n\n<|assistant|>\nHello\n\n<|user|>\n"


LINES = st.sampled_from(
    [
        *("tick()", "x = [\n    1,\n]", "", "  ", "if a:\n    y = 'é😀\u200b'", "# ``` </think>", "s = '</think>'"),
        *("eos = '<|endoftext|>'  # <|fim_middle|>", FUNCTION, FLUSH_LEFT, "print('```')", "a = ('\\\\'  )"),
    ]
)
CODE = st.lists(LINES, min_size=1, max_size=6).map("\n".join)
WRAPPERS = ["{}", "```python\n{}\n```", "<think>\nHm.\n</think>\n```\n{}\n```", "Hm.\n</think>\n```py\n{}\n```\n"]


def test_any_code_arrives_exactly(client, scripted):
    @settings(max_examples=120)
    @given(CODE, st.sampled_from(WRAPPERS), st.integers(1, 40))
    def check(code, wrapper, size):
        code = f"{code}\ndone()".lstrip()
        reply = wrapper.format(code)
        scripted.reply = says(*(reply[n : n + size] for n in range(0, len(reply), size)), chat=True)
        assert after(client, "start()\n«old()»\nend()") == f"start()\n{code}\nend()"

    check()
