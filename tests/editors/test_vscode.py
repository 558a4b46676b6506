"""The packaged extension in a real VS Code. Starting one is slow, so each test walks a long way."""

import json
import sys
from pathlib import Path

import pytest

from tests.support import vscode
from tests.support.scripted import HOLD, Scripted, continues, says
from tests.support.waiting import until

SERVER = str(Path(sys.executable).with_name("lsp-ai"))


@pytest.fixture(scope="module")
def browser():
    with vscode.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def vsix(browser, tmp_path_factory):
    return vscode.package(tmp_path_factory.mktemp("package"))


@pytest.fixture
def editor(tmp_path, home, browser, vsix):
    yield (editor := vscode.VSCode(tmp_path, home, browser))
    editor.close()


def test_from_an_empty_home_to_the_default_models_suggestion(editor, vsix, default_model, tmp_path):
    (tmp_path / "main.py").write_text("import os\nimport numpy a")
    editor.install(vsix)
    editor.configure({})
    editor.open("main.py")
    editor.see_status("lsp-ai stopped")
    assert until(editor.messages) == [
        'lsp-ai: cannot find the program "lsp-ai"; install lsp-ai, and put its full path in the setting lsp-ai.path'
    ]
    editor.set_path(SERVER)
    editor.show("main.py")

    def suggests():
        """The first keys may come before the model is ready."""
        editor.type("s")
        return editor.shows_within(" np", seconds=5) or editor.keys("Backspace")

    until(suggests, editor.screen, seconds=300)
    editor.keys("Tab")
    assert editor.saved().splitlines()[:2] == ["import os", "import numpy as np"]
    editor.see_status("lsp-ai")


def test_a_day_in_a_workspace_that_asks_for_its_own_server(editor, vsix, scripted, user_settings, tmp_path):
    block = 'def grow(xs):\n    mood = "😀"; f41 = 1\n    return "${x} $0"'
    (tmp_path / "crlf.py").write_bytes('def grow(xs):\r\n    mood = "😀";'.encode())
    (tmp_path / "other.py").write_text("size =")
    (theirs := tmp_path / "theirs").write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    theirs.chmod(0o755)
    user_settings(scripted.settings())
    with Scripted() as their_model:
        (tmp_path / ".vscode").mkdir()
        (tmp_path / ".vscode" / "settings.json").write_text(
            json.dumps({"lsp-ai": their_model.settings(), "lsp-ai.path": str(theirs)})
        )
        editor.install(vsix)
        editor.configure({})
        editor.configure({"lsp-ai.path": SERVER}, scope="Machine")
        editor.open("crlf.py")
        editor.see_status("lsp-ai")
        scripted.reply = continues(block)
        editor.type(" ")
        editor.see_ghost("f41 = 1")
        editor.keys("Tab")
        assert editor.saved() == block.replace("\n", "\r\n")
        assert not their_model.seen and not (tmp_path / "ran").exists()

    editor.show("other.py")
    editor.run("lsp-ai: Turn Off in This File")
    editor.see_status("lsp-ai off")
    (server,) = editor.servers()
    server.kill()
    assert until(editor.messages) == ["lsp-ai: the server stopped, and is being started again"]
    until(lambda: editor.servers() not in ([], [server]))
    editor.see_status("lsp-ai off")
    editor.run("View: Close Editor")
    editor.see_status("lsp-ai")
    editor.show("other.py")
    editor.see_status("lsp-ai off")
    scripted.seen.clear()
    scripted.in_turn(says("len(xs)"), says("max(ys)"))
    editor.type(" ")
    assert not editor.shows_within("len", seconds=2) and not scripted.seen

    editor.run("lsp-ai: Turn On in This File")
    editor.see_status("lsp-ai")
    editor.type(" ")
    editor.see_ghost("len(xs)")
    editor.keys("Alt+]")
    editor.see_ghost("max(ys)")
    editor.keys("Tab")
    assert editor.saved() == "size =  max(ys)"

    scripted.reply = continues("size =  max(ys)\n# read it (once) only")
    editor.keys("Enter")
    editor.type("# read it ")
    editor.see_ghost("(once) only")
    editor.type("(")
    editor.see_ghost("once")
    editor.keys("Tab")
    assert editor.saved().endswith(("\n# read it (once)", "\n# read it (once) only"))


def test_each_action_asks_once_and_edits_once(editor, vsix, scripted, user_settings, tmp_path):
    """In JavaScript, for which VS Code has diagnostics of its own."""
    (tmp_path / "a.js").write_bytes(b"function one() {}\r\n// call it\r\nlet a = ;\r\nlet b=2;\r\none();\r\n")
    tidy = {"action_display_name": "Tidy", "model": "chat"}
    tidy["parameters"] = {"messages": [{"role": "user", "content": "{SELECTED_TEXT}"}]}
    settings = scripted.settings(automatic=False)
    settings["models"]["chat"] = scripted.settings(chat=True)["models"]["m"]
    user_settings(settings | {"actions": [tidy]})
    editor.install(vsix)
    editor.configure({"lsp-ai.path": SERVER}, scope="Machine")
    editor.configure({})
    editor.open("a.js")
    editor.page.locator(".squiggly-error").wait_for()

    for line, keys, title, reply, shown in [
        (5, ["End", "ArrowLeft", "ArrowLeft"], "Complete here", says("41"), "one(41)"),
        (4, ["Shift+End"], "Tidy", says("let b = 2;", chat=True), "b = 2"),
        (3, ["Shift+End"], "Fix this diagnostic", says("let a = 1;", chat=True), "a = 1"),
        (2, [], "Do what this comment says", says("one(0);", chat=True), "one(0)"),
        (1, [], "Write the docstring", says("/** Rests. */", chat=True), "Rests"),
    ]:
        scripted.reply = reply
        editor.go_to(line)
        editor.keys(*keys)
        editor.act(title)
        editor.see(shown)
    assert len(scripted.seen) == 5

    scripted.reply = says("let b = 3;", HOLD, chat=True)
    editor.go_to(6)
    editor.keys("Shift+End")
    editor.act("Tidy")
    until(lambda: len(scripted.seen) == 6)
    editor.cancel_progress()
    until(lambda: scripted.seen[-1].hung_up)
    scripted.release.set()
    editor.show("a.js")
    lines = ["/** Rests. */", "function one() {}", "// call it", "one(0);", "let a = 1;", "let b = 2;", "one(41);", ""]
    assert editor.saved() == "\r\n".join(lines)
    assert (len(scripted.seen), editor.messages()) == (6, [])
