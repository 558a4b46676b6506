"""Each editor, with the files that we ship: type a key, accept the suggestion, save, and compare the bytes."""

import re

import pytest

from tests.support import real
from tests.support.scripted import continues, says, with_probabilities
from tests.support.terminal import Helix, Micro, Neovim, NeovimGhost, NeovimMenu
from tests.support.waiting import until

# The last character of `before` is typed. Name: before, after, the model's reply, what must be inserted.
CASES = {
    "one line": ("def total(xs):\n    return ", "\n", "sum(xs) + 41", None),
    "several lines": ("def grow(xs):\n    f", "\nprint(1)\n", "or x in xs:\n        x.grow()\n    return xs", None),
    "mid-word": ("weight = 3\ndouble = wei", "\n", "ght * 2 + 41", None),
    "auto-closed bracket": ("print(l", ")\n", "en(otters), 41)", "en(otters), 41"),
    "emoji": ('mood = "😀😀" + su', "\n", 'ffix("été", 41)', None),
    "crlf": (
        "def grow(xs):\r\n    f",
        "\r\nprint(1)\r\n",
        "or x in xs:\n        x.grow()",
        "or x in xs:\r\n        x.grow()",
    ),
    "tabs": ("def grow(xs):\n\tf", "\nprint(1)\n", "or x in xs:\n\t\tx.grow()\n\treturn xs", None),
    "dollar": ("def cost():\n    i", "\n", 'f paid("$1"):\n        return "${x} \\\\ $0"', None),
}


@pytest.fixture(params=[Helix, Micro, Neovim, NeovimGhost, NeovimMenu], ids=lambda kind: kind.__name__)
def editor(request, launch):
    return launch(request.param)


@pytest.mark.parametrize("name", CASES)
def test_accepting(editor, scripted, user_settings, name):
    before, after, reply, inserted = CASES[name]
    inserted = inserted or reply
    user_settings(scripted.settings())
    scripted.reply = continues(before.replace("\r", "") + reply)
    editor.ask_after(before, after)
    editor.see(inserted.splitlines()[0])
    editor.accept()
    assert editor.saved() == before + inserted + after


def test_typing_during_a_slow_reply(editor, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = continues("size = measure(box) + 41", hold=True)
    editor.ask_after("size = me")
    until(lambda: scripted.seen, editor.screen)
    editor.type("as")
    editor.see("size = meas")
    editor.settle()
    scripted.release.set()
    editor.see("ure(box) + 41")
    editor.accept()
    assert editor.saved() == "size = measure(box) + 41\n"


def test_an_empty_reply(editor, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = says("")
    editor.ask_after("size = me")
    until(lambda: scripted.seen, editor.screen)
    editor.settle()
    assert not re.search(r"lsp-ai(?! version)|Tab:", editor.screen())
    editor.type("x")
    assert editor.saved() == "size = mex\n"


def test_a_dead_backend(editor, user_settings):
    endpoint = f"http://127.0.0.1:{real.free_port()}/v1/completions"
    user_settings({"models": {"m": {"type": "open_ai", "model": "qwen2.5-coder", "completions_endpoint": endpoint}}})
    editor.open("main.py", "size = m", "\n")
    editor.type("e")
    if not isinstance(editor, Helix):  # it asks by itself, and a further key would clear the message
        editor.ask()
    editor.see("cannot connect")
    assert "Press ENTER" not in editor.screen()
    editor.type("x")
    assert editor.saved() == "size = mex\n"


def test_the_real_model(editor, models, user_settings):
    model = {"type": "llama_cpp", "file_path": str(models["plain"])}
    user_settings({"models": {"m": model}, "completion": {"predictor": False, "parameters": {"stop": ["\n"]}}})
    editor.ask_after("import os\nimport numpy as")
    editor.see(" np")
    editor.accept()
    assert editor.saved() == "import os\nimport numpy as np\n"


@pytest.mark.parametrize("kind", [Micro, Neovim], ids=lambda kind: kind.__name__)
def test_a_branch_takes_back_the_indentation(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    scripted.reply = continues("if ready:\n    launch()\nelse:  # 41")
    editor = launch(kind)
    editor.ask_after("if ready:\n    launch()\n    ")
    editor.see("# 41")
    editor.accept()
    assert editor.saved() == "if ready:\n    launch()\nelse:  # 41\n"


def test_a_suggestion_in_the_middle_of_a_line(editor, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = continues('é = round(measure("😀"), 2)  # metres')
    editor.ask_after("é = round(me", ", 2)  # metres\n")
    editor.see('asure("')
    editor.accept()
    assert editor.saved() == 'é = round(measure("😀"), 2)  # metres\n'


def test_a_suggestion_after_a_backspace(editor, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = continues("size = measure(box) + 41")
    editor.open("main.py", "size = meax", "\n")
    editor.keys("BSpace")
    editor.ask()
    editor.see("sure(box) + 41")
    editor.accept()
    assert editor.saved() == "size = measure(box) + 41\n"


@pytest.mark.parametrize("kind", [Micro, Neovim, NeovimGhost], ids=lambda kind: kind.__name__)
def test_a_sure_space_comes_with_the_last_word(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    reply = with_probabilities(("ait", 0.99), (" ", 0.99), ("box", 0.01), ("(", 0.99))
    scripted.reply = lambda seen: reply if seen.before == "size = aw" else says("")
    editor = launch(kind)
    editor.ask_after("size = aw")
    editor.see("ait")
    editor.accept()
    editor.type("!")
    assert editor.saved() == "size = await !\n"


@pytest.mark.parametrize("kind", [Micro, Neovim], ids=lambda kind: kind.__name__)
def test_a_suggestion_goes_on_beyond_the_closers(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    scripted.reply = continues("size = abs(measure(box)) + 41")
    editor = launch(kind)
    editor.ask_after("size = abs(measure(b", "))\n")
    editor.see("+ 41")
    editor.accept()
    editor.type("!")
    assert editor.saved() == "size = abs(measure(box)) + 41!\n"


@pytest.mark.parametrize("kind", [Micro, Neovim], ids=lambda kind: kind.__name__)
def test_a_cursor_that_comes_to_rest_is_reported(launch, scripted, user_settings, kind):
    user_settings(scripted.settings())
    editor = launch(kind)
    editor.open("main.py", "", "first\nsecond\nthird\n")
    editor.keys("Down", "Down")
    reported = re.compile(r'"lspAi/cursor"[^\n]*"line":2|"line":2[^\n]*"lspAi/cursor"')
    until(lambda: reported.search(editor.log.read_text()), editor.screen)
