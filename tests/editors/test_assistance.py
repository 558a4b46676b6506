"""Rewrites and chat in Helix and micro, and what else micro's plugin offers."""

import re
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.scripted import HOLD, continues, says
from tests.support.terminal import Helix, Micro
from tests.support.waiting import bytes_of, has_ended, until
from tests.support.workspace import PREDICTOR, git, write

CODE = "top()\né=1\nkeep()\nb=2\nend()\n"
SPACED = "é = 1\nkeep()\nb = 2\n"


@pytest.fixture
def chatting(launch, scripted, user_settings, home, monkeypatch):
    """An editor with the three middle lines selected."""

    def chatting(kind, text=CODE):
        (home / "tmp").mkdir()
        user_settings({"models": {"default_chat": scripted.settings(chat=True)["models"]["m"]}} | PREDICTOR)
        editor = launch(kind)
        if kind is Helix:  # ruff's actions would come before ours
            languages = editor.config / "helix" / "languages.toml"
            languages.write_text(languages.read_text().replace('"ruff", ', ""))
        editor.environment["TMPDIR"] = str(home / "tmp")
        editor.open("main.py", text[: text.index("é")], text[text.index("é") :])
        editor.keys(*["Escape", "x", "x", "x"] if kind is Helix else ["S-Down"] * 3)
        return editor

    return chatting


def asked(scripted):
    return "\n".join(message["content"] for message in scripted.seen[-1].body["messages"])


def pick(helix, title):
    """Ours are at the start of the menu of a talk's file, and follow "Complete here" in any other."""
    helix.type(" a")
    helix.see(title)
    helix.keys(*["Down"] * {"Rewrite by": 1, "Chat about": 2, "Reject this": 1}.get(title, 0), "Enter")
    until(lambda: title not in helix.screen(), helix.screen)


def send(helix, text):
    helix.type(f"gei{text}")
    helix.keys("Escape")
    helix.type(":w\r")


def command(micro, line):
    micro.keys("C-e")
    micro.type(f"lspai {line}\r")


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_helix_reviews_a_rewrite(chatting, scripted, home, newline):
    scripted.in_turn(says("é = 1\nkeep()\nb = 2", chat=True), says("é = 11\nkeep()\nb = 22", chat=True))
    editor = chatting(Helix, code := CODE.replace("\n", newline))
    pick(editor, "Rewrite by")
    editor.see("main.py, lines 2-4")
    editor.await_sent("rewrite.md")
    send(editor, "add spaces")
    editor.see("+b = 2")
    send(editor, "double them")
    editor.see("+b = 22")
    assert re.search(r"(?s)add spaces.*b = 2.*double them", asked(scripted))
    editor.type("/b = 22\r")
    pick(editor, "Reject this")
    until(lambda: "+b = 22" not in editor.screen(), editor.screen)
    assert "main.py [+]" not in editor.screen()
    pick(editor, "Accept the")
    editor.see("is in place")
    editor.type(":bc!\r")
    until(lambda: not list((home / "tmp").glob("lsp-ai-talk-*")), editor.screen)
    assert editor.saved() == code.replace("é=1", "é = 11")
    editor.type("u")
    assert editor.saved() == code


def test_helix_chats_in_a_file_of_its_own(chatting, scripted, home):
    scripted.in_turn(says("It ", HOLD, "assigns.", chat=True), says("Twice.", chat=True))
    editor = chatting(Helix)
    pick(editor, "Chat about")
    editor.see("main.py, lines 2-4")
    send(editor, "What now?")
    editor.see("<|assistant|>")
    scripted.release.set()
    until(lambda: editor.screen().count("<|user|>") == 2, editor.screen)
    send(editor, "How often?")
    editor.see("Twice.")
    assert re.search(r"(?s)top\(\).*selection.*keep\(\).*\nWhat now\?\nIt assigns.\nHow often\?$", asked(scripted))
    assert "main.py [+]" not in editor.screen() and list((home / "tmp").glob("lsp-ai-talk-*"))
    editor.type(":qa!\r")
    until(lambda: not list((home / "tmp").glob("lsp-ai-talk-*")))


def test_helix_applies_a_chats_code_through_a_review(chatting, scripted):
    scripted.reply = says(f"Like so:\n\n```python\n{SPACED}```\n", chat=True)
    editor = chatting(Helix)
    pick(editor, "Chat about")
    editor.see("main.py, lines 2-4")
    send(editor, "Add spaces")
    until(lambda: editor.screen().count("<|user|>") == 2, editor.screen)
    pick(editor, "Review the last")
    editor.see("+b = 2")
    editor.await_sent("rewrite.md")
    pick(editor, "Accept the")
    editor.see("is in place")
    editor.type(":wa\r")
    until(lambda: bytes_of(editor.path) == f"top()\n{SPACED}end()\n".encode(), editor.screen)
    assert len(scripted.seen) == 1


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_micro_reviews_a_rewrite(chatting, scripted, newline):
    scripted.in_turn(says("é = 1\nkeep()\nb = 2", chat=True), says("é = 11\nkeep()\nb = 22\nc = 3", chat=True))
    editor = chatting(Micro, code := CODE.replace("\n", newline))
    editor.keys("M-r")
    editor.see("Instruction:")
    editor.type('add "spaces" 100%\r')
    editor.see("change 1/2")
    editor.type("rdouble them\r")
    editor.see("+b = 22")
    assert re.search(r'(?s)add "spaces" 100%.*b = 2.*double them', asked(scripted))
    editor.type("n")
    editor.see("change 2/2")
    assert "main.py +" not in editor.screen()
    editor.type("y")
    editor.see("is in place")
    assert editor.saved() == code.replace("b=2", f"b = 22{newline}c = 3")
    editor.keys("C-z")
    assert editor.saved() == code


def test_micro_follows_a_selection_that_moves_and_spares_one_that_changes(chatting, scripted):
    scripted.reply = says("new()", chat=True)
    editor = chatting(Micro)
    command(editor, "rewrite make it new")
    editor.see("change 1/1")
    editor.keys("C-w", "C-Home", "Enter", "Down", "x", "C-w", "a")
    editor.see("text has changed")
    editor.keys("C-w", "BSpace", "C-w", "a")
    editor.see("is in place")
    assert editor.saved() == "\ntop()\nnew()\nend()\n"


def test_micro_stops_a_rewrite_and_says_why_one_failed(chatting, scripted):
    scripted.in_turn(says(HOLD, chat=True), says("a", chat=True, finish="length"))
    editor = chatting(Micro)
    command(editor, "rewrite slowly")
    until(lambda: scripted.seen)
    editor.type("ayq")
    until(lambda: scripted.seen[0].hung_up)
    command(editor, "rewrite badly")
    editor.see("cut off")
    assert editor.saved() == CODE


def test_micro_chats_in_a_split(chatting, scripted):
    scripted.in_turn(says("It surely", HOLD, " assigns.", chat=True), says("Twice.", chat=True))
    editor = chatting(Micro)
    command(editor, "chat What now?")
    editor.see("It surely")
    scripted.release.set()
    editor.see("next message")
    editor.type("\rHow often?\r")
    editor.see("Twice.")
    assert re.search(
        r"(?s)top\(\).*selection.*keep\(\).*\nWhat now\?\nIt surely assigns.\nHow often\?$", asked(scripted)
    )
    editor.keys("C-q")
    assert editor.saved() == CODE


def test_micro_applies_a_chats_code_through_a_review(chatting, scripted):
    scripted.reply = says(f"Like so:\n\n```python\n{SPACED}```\n", chat=True)
    editor = chatting(Micro)
    command(editor, "chat Add spaces")
    editor.see("next message")
    command(editor, "apply")
    editor.see("change 1/2")
    editor.type("a")
    editor.see("is in place")
    assert editor.saved() == f"top()\n{SPACED}end()\n"


def test_micro_offers_a_chat_model_before_it_asks_for_an_instruction(launch, user_settings):
    user_settings(PREDICTOR)
    editor = launch(Micro)
    editor.open("main.py", "x", "\n")
    command(editor, "status")
    editor.see("no model")
    editor.keys("M-r")
    editor.see("Download one")
    editor.type("n1")
    assert editor.saved() == "x1\n"


def test_micro_writes_the_commit_message(launch, scripted, user_settings, tmp_path):
    write(tmp_path, {"a.py": "size = 1\n"})
    git(tmp_path, "init")
    git(tmp_path, "add", "a.py")
    user_settings({"models": {"default_chat": scripted.settings(chat=True)["models"]["m"]}} | PREDICTOR)
    scripted.reply = says("Add a size", chat=True)
    editor = launch(Micro)
    editor.open("COMMIT_EDITMSG", "", "\n# Changes to be committed:\n")
    command(editor, "commit")
    editor.see("Add a size")
    assert "+size = 1" in asked(scripted)
    assert editor.saved().splitlines()[0] == "Add a size"


def test_micro_cycles_through_candidates(launch, user_settings, models):
    user_settings({"models": {"m": {"type": "llama_cpp", "file_path": str(models["plain"])}}})
    editor = launch(Micro)
    editor.open("main.py", "import os\nimport ", "\n")
    command(editor, "status")
    editor.see("m: ")
    editor.keys("M-i")
    editor.see("Tab")
    assert "lspAi/candidates" not in editor.log.read_text()
    editor.keys("M-o")
    count, second = until(lambda: re.search(r"Tab \(2/(\d).*\): (\w+)", editor.screen()), editor.screen).groups()
    editor.keys(*["M-o"] * (int(count) - 1))
    editor.see("Tab (1/")
    editor.keys("M-o")
    editor.see("Tab (2/")
    editor.accept()
    assert editor.saved().startswith(f"import os\nimport {second}")


def test_micro_keeps_a_block_when_it_closes_the_bracket(launch, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = continues(block := "def fib(n: int):\n    if n < 2:\n        return n")
    editor = launch(Micro)
    editor.open("main.py", "def fi", "\n")
    command(editor, "status")
    editor.see("m: ")
    editor.type("b")
    editor.keys("M-i")
    editor.see("(n: int): ⏎")
    editor.type("(")
    editor.see(": n: int): ⏎")
    editor.accept()
    assert editor.saved() == block + "\n"


def test_micro_stays_off_across_restarts_and_revives_a_dead_server(launch, scripted, user_settings, home):
    def server():
        own = psutil.Process(int(editor.tmux("display", "-p", "#{pane_pid}"))).children(recursive=True)
        return [each for each in own if "--use-separate-log-file" in each.cmdline() and each.name() != "sh"][-1]

    user_settings(scripted.settings())
    scripted.reply = continues("size = measure(box) + 41")
    editor = launch(Micro, install=False)
    editor.install()
    editor.settings = lambda: {"lspai.command": str(Path(sys.executable).with_name("lsp-ai"))}
    editor.path = editor.folder / "main.py"
    editor.path.write_text("size = m\n")
    editor.start(1, "size = m")
    editor.see("main.py")
    for scope in ("", " buffer"):
        command(editor, f"off{scope}")
        old = server()
        command(editor, "restart")
        editor.see("lsp-ai: restarted")
        until(lambda old=old: has_ended(old))
        command(editor, "status")
        editor.see("off here")
        command(editor, f"on{scope}")
        editor.see("lsp-ai: on")
    server().kill()
    editor.see("stopped, and was restarted")
    editor.type("e")
    editor.see("asure(box) + 41")
    command(editor, "log")
    editor.see("In this micro")
    assert editor.screen().count("was restarted") == 1


def test_helix_adds_candidates_when_it_is_asked_again(launch, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = lambda seen: says("max(ys)" if seen.body["temperature"] else "len(xs)")
    (editor := launch(Helix)).ask_after("size = ")
    editor.see("AI len(xs)")
    assert "max" not in editor.screen()
    editor.keys("C-c")
    editor.ask()
    editor.see("AI max(ys)")
    editor.keys("Tab", "Tab", "Enter")
    assert editor.saved() == "size = max(ys)\n"
