"""What each editor offers beyond accepting a suggestion."""

import contextlib
import json
import subprocess

import pynvim
import pytest

from tests.actions.test_actions import CHAT
from tests.support import real
from tests.support.scripted import HOLD, continues, says
from tests.support.terminal import SHIPPED, Helix, Micro, Neovim, NeovimGhost
from tests.support.waiting import until


def test_headless_neovim_accepts_the_real_models_ghost_text(models, user_settings, tmp_path):
    user_settings(
        {"models": {"m": {"type": "llama_cpp", "file_path": str(models["plain"])}}, "completion": {"predictor": False}}
    )
    (tmp_path / "a.py").write_text("import os\nimport numpy as np\nimport pandas a\n")
    nvim = pynvim.attach(
        "child",
        argv=[
            real.program("nvim"),
            "--embed",
            "--headless",
            "-n",
            "-u",
            str(SHIPPED / "nvim/builtin.lua"),
            str(tmp_path / "a.py"),
        ],
    )
    try:
        until(lambda: nvim.exec_lua(f"return {NeovimGhost.is_ready}"))
        nvim.input("GA")
        until(lambda: nvim.api.buf_get_extmarks(0, nvim.api.create_namespace("nvim.lsp.inline_completion"), 0, -1, {}))
        nvim.input("<Tab>")
        until(lambda: nvim.current.buffer[2] != "import pandas a")
        assert nvim.current.buffer[:] == ["import os", "import numpy as np", "import pandas as pd"]
    finally:
        with contextlib.suppress(EOFError):
            nvim.quit("qa!")
        nvim.close()


@pytest.mark.parametrize("kind", [Helix, Micro, Neovim, NeovimGhost], ids=lambda kind: kind.__name__)
def test_typing_along_then_accepting_is_counted(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    scripted.reply = continues("size = measure(box) + 41")
    editor = launch(kind)
    editor.ask_after("size = me")
    editor.see("asure(box) + 41")
    editor.type("as")
    editor.accept()
    assert editor.saved() == "size = measure(box) + 41\n"

    def counted():
        figures = json.loads(subprocess.check_output(["lsp-ai", "stats", "--json"]))["models"].get("m", {})
        return figures.get("accepted") and (figures["accepted"], figures["characters_saved"])

    assert until(counted) == (1, len("ure(box) + 41") - 1)


@pytest.mark.parametrize("kind", [Micro, Neovim], ids=lambda kind: kind.__name__)
def test_word_line_and_dismissal_on_a_blank_line(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    scripted.reply = continues("def f():\n    first.call(1)\n    second(2)\n    third(3)")
    editor = launch(kind)
    editor.open("main.py", "def f():\n    ", "\n")
    editor.settle()
    editor.keys("M-i" if kind is Micro else "M-\\")
    editor.see("third(3)")
    editor.at_once("M-w", "M-l", "M-l")
    editor.settle()
    editor.keys("Escape" if kind is Micro else "C-]")
    until(lambda: "third" not in editor.screen(), editor.screen)
    assert editor.saved() == "def f():\n    first.call(1)\n    second(2)\n"


@pytest.mark.parametrize("kind", [Micro, Neovim], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize(
    ("keys", "closer", "line"),
    [
        ("M-w Tab", "", "abs(measure(box)) + 41!"),
        ("M-w M-w Tab", ")", "abs(measure(box)) + 41!"),
        ("M-w M-w M-w", ")", "abs(measure(box)) + 41!"),
        ("a s Tab", ")", "abs(measure(box)) + 41!"),
        ("x Tab", ")", "abs(mex !)"),
    ],
)
def test_keys_that_outrun_the_server(launch, scripted, user_settings, kind, keys, closer, line):
    user_settings(scripted.settings())
    scripted.reply = continues("abs(measure(box)) + 41")
    editor = launch(kind)
    editor.ask_after("abs(me", f"{closer}\n")
    editor.see("+ 41")
    editor.at_once(*keys.split(), "!")
    assert editor.saved() == f"{line}\n"


@pytest.mark.parametrize("kind", [Micro, Neovim], ids=lambda kind: kind.__name__)
def test_a_block_is_one_undo_step_and_tab_still_indents(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    scripted.reply = continues("if ready:\n    go()\n    stop()")
    editor = launch(kind)
    editor.open("main.txt", "if read", "\n")
    editor.type("y")
    editor.see("stop()")
    editor.settle(1.1)  # micro undoes all that happened within a second
    editor.accept()
    editor.keys(*["C-z"] if kind is Micro else ["C-o", "u", "End"])
    scripted.reply = says("")
    editor.type(";")
    editor.settle()
    editor.keys("Tab")
    assert editor.saved() == "if ready;\t\n"


def test_neovims_health_help_toggle_and_cursor_reports(launch, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = says(" a + b")
    editor = launch(Neovim, install=False)
    subprocess.run(["lsp-ai", "setup", "nvim", "--write"], check=True)
    (editor.config / "nvim" / "init.lua").write_text(
        "require('lsp-ai').setup({ cmd = { 'lsp-ai' } })\nvim.o.statusline = \"%f [%{v:lua.require'lsp-ai'.status()}]\""
    )
    editor.open("main.py", "a = 1\nb = ", "\n")
    editor.keys("Escape", "k")
    editor.await_sent("lspAi/cursor")
    for command, text in {
        "LspAi toggle": "[AI off]",
        "help lsp-ai-keys": "accept_word",
        "checkhealth lsp-ai": "OK m: ",
    }.items():
        editor.type(f":{command}\r")
        editor.see(text)


def test_helix_never_erases_what_was_typed_against_the_suggestion(launch, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = lambda seen: continues(
        "size = me + other(41)" if "+" in seen.before else "size = measure()", hold=True
    )(seen)
    editor = launch(Helix)
    editor.open("main.py", "size = me", "\n")
    editor.ask()
    until(lambda: scripted.seen)
    editor.type(" + o")
    editor.settle()
    scripted.release.set()
    editor.see("other(41)")
    editor.accept()
    assert editor.saved() == "size = me + other(41)\n"


def test_helix_ghost_text(launch, scripted, user_settings):
    user_settings(scripted.settings(inlay_hints=True))
    scripted.reply = continues("def f():\n    if a:\n        go(41)")
    editor = launch(Helix)
    (editor.config / "helix" / "ghost-text.toml").rename(editor.config / "helix" / "config.toml")
    editor.open("main.py", "def f():\n    ", "\n")

    def suggests():
        """Helix asks for no hints after a key if the answer to its earlier request comes in between."""
        editor.type("i")
        return editor.shows_within("go(41)", seconds=5) or editor.keys("BSpace")

    until(suggests, editor.screen)
    editor.type("f")  # two letters open the menu
    editor.await_sent("textDocument/completion")
    editor.settle()
    assert "AI " not in editor.screen()
    editor.keys("M-l")
    editor.see(" 3:15")
    assert editor.saved() == "def f():\n    if a:\n        go(41)\n"


def choose(editor, title):
    editor.keys("Escape")
    editor.type(" a" if isinstance(editor, Helix) else "gra")
    editor.see(title)
    editor.type("\r" if isinstance(editor, Helix) else "1\r")  # it is the first


@pytest.mark.parametrize("kind", [Helix, Neovim], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("model", ["scripted", "real"])
def test_an_action_and_a_two_turn_chat_while_typing_goes_on(launch, scripted, user_settings, request, kind, model):
    question = {"role": "user", "content": "What is the capital of Italy?"}
    action = {
        "action_display_name": "Capital",
        "model": "m",
        "parameters": {"messages": [question]},
        "post_process": {"extractor": r"(Rome)"},
    }
    settings = scripted.settings(chat=True)["models"]
    if model == "real":
        settings = {"m": {"type": "llama_cpp", "file_path": str(request.getfixturevalue("models")["plain"])}}
    user_settings(
        {
            "models": settings,
            "actions": [action],
            "chats": [CHAT],
            "completion": {"predictor": "only", "automatic": False},
        }
    )
    answers = {"Italy": "Rome", "France": "Paris", "Spain": "Madrid"}
    scripted.reply = lambda seen: says(
        "It ", HOLD, "is ", answers[seen.body["messages"][-1]["content"].split()[-1][:-1]], chat=True
    )
    editor = launch(kind)

    def while_typing(title, text, answer):
        scripted.release.clear()
        choose(editor, title)
        editor.type("ggI" + text[:2])
        scripted.release.set()
        editor.type(text[2:])
        editor.see(answer)

    editor.open("chat.md", "top\ncity: ", "\n")
    editor.type("[]")
    editor.keys("Escape")
    editor.type("ghf[" if kind is Helix else "0f[")
    editor.type(";" if kind is Helix else "")
    while_typing("Capital", "one two ", "Rome")
    editor.keys("Escape")
    editor.type(("ge" if kind is Helix else "G") + "o!C What is the capital of France?")
    while_typing("Chat", "three four ", "<|user|>")
    editor.keys("Escape")
    editor.type(("ge" if kind is Helix else "G") + "AWhat is the capital of Spain?")
    while_typing("Chat", "five six ", "Madrid")
    until(lambda: editor.screen().count("<|user|>") == 2, editor.screen)
    city = "Rome]" if kind is Helix else "Rome[]"  # Helix's cursor is a selection
    head, first, second = editor.saved().split("\n\n<|assistant|>\n")
    assert head == f"five six three four one two top\ncity: {city}\n!C What is the capital of France?"
    assert first.count("Paris") == 1 and first.endswith(
        ".\n\n<|user|>\nWhat is the capital of Spain?"[model == "scripted" :]
    )
    assert second.count("Madrid") == 1 and second.endswith("\n\n<|user|>\n\n")
