"""The packaged extension in a real VS Code. Starting one is slow, so each test walks a long way."""

import json
import re

import pytest

from tests.support import real, vscode
from tests.support.scripted import HOLD, Scripted, continues, says, with_probabilities
from tests.support.terminal import SHIPPED
from tests.support.waiting import until
from tests.support.workspace import git, write


@pytest.fixture(scope="module")
def browser():
    with vscode.chromium() as browser:
        yield browser


@pytest.fixture
def editor(tmp_path, home, browser):
    yield (editor := vscode.VSCode(tmp_path, home, browser))
    editor.close()


@pytest.mark.real
def test_the_committed_build_is_current_and_uses_no_proposed_api(tmp_path):
    """The build checks every call against the types of the stable API."""
    real.program("npm")
    for path in vscode.built(tmp_path).iterdir():
        assert (SHIPPED / "vscode" / "dist" / path.name).read_bytes() == path.read_bytes(), "run `npm run build`"
    manifest = json.loads((SHIPPED / "vscode" / "package.json").read_text())
    assert "enabledApiProposals" not in manifest
    assert set(manifest["contributes"]["menus"]) <= {"commandPalette", "editor/title", "editor/context", "scm/title"}
    sources = "".join(path.read_text(encoding="utf-8") for path in (SHIPPED / "vscode" / "src").iterdir())
    assert not re.search(r"as any\b|@ts-|isInlineEdit", sources)


def test_from_an_empty_home_to_the_default_models_suggestion_and_back(editor, default_model, tmp_path, home):
    (tmp_path / "main.py").write_text("import os\nimport numpy a")
    assert "Tab" in editor.run_setup("--write").splitlines()[-1]
    assert "nothing was changed" in editor.run_setup("--write")
    editor.configure({})
    settings = (home / "data" / "code-server" / "User" / "settings.json").read_bytes()
    editor.open("main.py")

    def suggests():
        """The first keys may come before the model is ready."""
        editor.type("s")
        return editor.shows_within(" np", seconds=5) or editor.keys("Backspace")

    until(suggests, editor.screen, seconds=300)
    editor.keys("Tab")
    assert editor.saved().splitlines()[:2] == ["import os", "import numpy as np"]
    editor.see_status("lsp-ai")

    editor.configure({"lsp-ai.path": ' "/no/such/lsp-ai" '}, scope="Machine")
    editor.see_status("lsp-ai stopped")
    advice = "install lsp-ai, and put its full path in the setting lsp-ai.path"
    editor.see(f'lsp-ai: cannot find the program "/no/such/lsp-ai"; {advice}')
    assert "EPIPE" not in editor.screen()
    editor.close()
    assert list(editor.extensions.glob("lsp-ai*"))
    editor.run_setup("--remove")
    assert not list(editor.extensions.glob("lsp-ai*"))
    assert (home / "data" / "code-server" / "User" / "settings.json").read_bytes() == settings


def test_a_day_in_a_workspace_that_asks_for_its_own_server(editor, scripted, user_settings, tmp_path):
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
        editor.install()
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

    (server,) = editor.servers()
    editor.run("lsp-ai: Restart the Server")
    until(lambda: editor.servers() not in ([], [server]))
    editor.see_status("lsp-ai off")
    editor.run("lsp-ai: Show the Log")
    editor.see("is running")
    editor.show("other.py")

    editor.run("lsp-ai: Turn On in This File")
    editor.see_status("lsp-ai")
    editor.type(" ")
    editor.see_ghost("len(xs)")
    editor.keys("Alt+]")
    editor.see_ghost("max(ys)")
    editor.keys("Tab")
    assert editor.saved() == "size =  max(ys)"

    scripted.reply = continues("size =  max(ys)\nwidth = height * 2")
    editor.keys("Enter")
    editor.type("width = h")
    editor.see_ghost("eight * 2")
    asked = len(scripted.seen)
    editor.page.locator(".ghost-text-decoration").first.hover(force=True)
    editor.keys("Escape")
    until(lambda: not editor.ghost(), editor.screen)
    editor.put_mouse_away()
    editor.type("e")
    assert not editor.shows_within("ight", seconds=1) and len(scripted.seen) <= asked + 1
    editor.keys("Shift+Home", "Backspace", "Backspace")

    scripted.reply = says(HOLD)
    editor.type(",")
    editor.see_status("lsp-ai waiting")
    editor.keys("Backspace")
    scripted.release.set()

    scripted.reply = continues("size =  max(ys)\n# read it (once) only")
    editor.keys("Enter")
    editor.type("# read it ")
    editor.see_ghost("(once) only")
    editor.type("(")
    editor.see_ghost("once")
    editor.keys("Tab")
    head = editor.saved()
    assert head.endswith(("\n# read it (once)", "\n# read it (once) only"))

    scripted.reply = continues(f"{head}\nround(quotient(box), 2)")
    editor.keys("End", "Enter")
    editor.type("round(, 2)")  # VS Code does not always close the bracket itself
    editor.keys(*["ArrowLeft"] * 4)
    editor.type("qq")
    editor.keys("Backspace")
    assert editor.shows_within("uotient(box)", seconds=30), editor.screen()
    editor.keys("Tab")
    assert editor.saved() == f"{head}\nround(quotient(box), 2)"

    reply = with_probabilities(("ait", 0.99), (" ", 0.99), ("box", 0.01), ("(", 0.99))
    scripted.reply = lambda seen: reply if seen.before.endswith("\nlast = aw") else says("")
    editor.keys("End", "Enter")
    editor.type("last = aw")
    editor.see_ghost("ait")
    editor.keys("Tab")
    until(lambda: not editor.ghost(), editor.screen)
    editor.type("!")
    assert editor.saved().endswith("\nlast = await !")


def test_each_action_asks_once_and_edits_once(editor, scripted, user_settings, tmp_path):
    """In JavaScript, for which VS Code has diagnostics of its own."""
    (tmp_path / "a.js").write_bytes(b"function one() {}\r\n// call it\r\nlet a = ;\r\nlet b=2;\r\none();\r\n")
    tidy = {"action_display_name": "Tidy", "model": "chat"}
    tidy["parameters"] = {"messages": [{"role": "user", "content": "{SELECTED_TEXT}"}]}
    settings = scripted.settings(automatic=False)
    settings["models"]["chat"] = scripted.settings(chat=True)["models"]["m"]
    user_settings(settings | {"actions": [tidy]})
    editor.install()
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
        asked = len(scripted.seen)
        editor.act(title, lambda asked=asked: len(scripted.seen) > asked)
        editor.see(shown)
    assert len(scripted.seen) == 5

    scripted.reply = says("let b = 3;", HOLD, chat=True)
    editor.go_to(6)
    editor.keys("Shift+End")
    editor.act("Tidy", lambda: len(scripted.seen) == 6)
    editor.cancel_progress()
    until(lambda: scripted.seen[-1].hung_up)
    scripted.release.set()
    editor.show("a.js")
    lines = ["/** Rests. */", "function one() {}", "// call it", "one(0);", "let a = 1;", "let b = 2;", "one(41);", ""]
    assert editor.saved() == "\r\n".join(lines)
    assert (len(scripted.seen), editor.messages()) == (6, [])


def test_next_edits_jump_take_all_and_ask_typescripts_own_server(editor, user_settings, tmp_path):
    lib = "export function load(key) {\n  return key;\n}\nload(1), load(2);\n"
    app = "import { load } from './lib';\n\nload(3);\n"
    link = "class Link {\n  send() {}\n}\nconst connect = () => new Link();\nconnect().send();\n"
    link += "new WebSocket('').send('');\n"
    write(tmp_path, {"lib.ts": lib, "app.ts": app.replace("\n", "\r\n"), "link.ts": link})
    user_settings({"completion": {"predictor": "only", "confidence": 1}})
    editor.install()
    editor.open("lib.ts")
    editor.see_status("lsp-ai")  # a server that is still starting hears of no edit
    editor.keys("Control+Home", *["Control+ArrowRight"] * 3)
    editor.type("All")
    editor.see_code("loadloadAll(1), loadloadAll(2)")
    editor.keys("Escape")
    until(lambda: "loadloadAll" not in editor.code(), editor.code)
    editor.run("lsp-ai: Show the Next Edit")
    editor.see_code("loadloadAll(1)")
    assert editor.saved() == lib.replace("load", "loadAll", 1)
    editor.keys("Tab")
    editor.see_code("next edit: app.ts line 1 (Tab)")
    assert editor.saved() == lib.replace("load", "loadAll")
    editor.keys("Tab")
    editor.see_code("import { loadloadAll }")
    editor.keys("Control+Alt+Enter")
    until(lambda: "lsp-ai: changed 2 places in app.ts" in editor.messages(), editor.screen)
    editor.path = tmp_path / "app.ts"
    assert editor.saved() == app.replace("load", "loadAll").replace("\n", "\r\n")

    editor.show("link.ts")
    editor.go_to(2)
    editor.keys("Control+ArrowRight")
    editor.type("Now")
    until(lambda: editor.keys("Shift+Alt+Backslash") or "connect().sendsendNow()" in editor.code(), editor.code)
    editor.keys("Control+Alt+Enter")
    editor.see_code("connect().sendNow()")
    assert editor.saved() == link.replace("send()", "sendNow()")


def test_rewrite_chat_commit_box_and_notebook(editor, scripted, user_settings, tmp_path):
    old = "def area(w, h):\r\n    print(w)\r\n    return w * h\r\n"
    cell = {"cell_type": "code", "source": [], "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"cells": [cell], "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 2}
    write(tmp_path, {"a.py": old, "n.ipynb": json.dumps(notebook)})
    git(tmp_path, "init")
    git(tmp_path, "add", "a.py")
    settings = scripted.settings()
    user_settings(settings)
    scripted.reply = says("")
    editor.install()
    editor.open("a.py")
    editor.see_status("lsp-ai")
    editor.keys("Control+k", "g")
    editor.see("this needs a chat model")

    settings["models"]["chat"] = scripted.settings(chat=True)["models"]["m"]
    user_settings(settings | {"chat_model": "chat"})
    until(lambda: editor.keys("ArrowUp", "ArrowDown") or "in force" in editor.screen(), editor.screen)
    scripted.reply = says("def area(w: int, h: int):\n    print(w)\n    return int(w * h)", chat=True)
    editor.keys("Control+a", "Control+k", "g")
    editor.answer("add types")
    editor.see("Change 1 of 2")
    editor.page.locator(".monaco-diff-editor .char-insert").first.wait_for()
    editor.type("y")
    editor.see("Change 2 of 2")
    editor.type("n")
    until(lambda: "Review: add types" not in editor.screen(), editor.screen)
    typed = old.replace("w, h", "w: int, h: int")
    assert editor.saved() == typed

    scripted.reply = says("So:\n\n```python\ndef area(w: int, h: int):\n    return w * h\n```\n", chat=True)
    editor.keys("Control+End", "Control+k", "h")
    editor.answer("Drop the print in area")
    editor.click(".codelens-decoration a", "Apply")
    editor.see("Change 1 of 1")
    editor.type("a")
    until(lambda: "Review:" not in editor.screen(), editor.screen)
    assert editor.saved() == typed.replace("    print(w)\r\n", "")

    scripted.reply = says("Add the area", chat=True)
    editor.keys("Control+Shift+g")
    editor.run("lsp-ai: Write the Commit Message")
    box = editor.page.locator(".scm-editor .view-lines")
    until(lambda: "Add\xa0the\xa0area" in box.inner_text(), editor.screen)
    scripted.reply = lambda seen: says("f a room" if seen.before.endswith("area o") else "")
    editor.click(".scm-editor .view-lines")
    editor.keys("End")
    editor.type(" o")
    editor.see_ghost("f a room")
    assert "+def area" in scripted.seen[-1].body["prompt"]
    editor.keys("Tab")
    until(lambda: not editor.ghost() and "room" in box.inner_text(), editor.screen)

    scripted.reply = continues("import numpy as np")
    editor.keys("Control+Shift+e")
    editor.click(".explorer-item", "n.ipynb", times=2)
    editor.click(".cell-editor-container .view-lines")
    editor.type("import n")
    editor.see_ghost("umpy as np")
    editor.keys("Tab")
    editor.path = tmp_path / "n.ipynb"
    assert json.loads(editor.saved())["cells"][0]["source"] == ["import numpy as np"]
