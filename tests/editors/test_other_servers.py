"""Next edits in Neovim, beside the real servers for Python and TypeScript."""

import json

import pytest

from tests.support import real
from tests.support.neovim import UsersNeovim
from tests.support.waiting import until
from tests.support.workspace import PREDICTOR, write


@pytest.fixture
def beside(launch, user_settings, tmp_path):
    def beside(command, file_type, name, files):
        """Opens the first file, in Normal mode, once the other server is ready."""
        user_settings(PREDICTOR)
        write(tmp_path, files)
        program, *arguments = command
        words = ", ".join(map(json.dumps, [real.program(program), *arguments]))
        config = f"{{ cmd = {{ {words} }}, filetypes = {{ '{file_type}' }}, root_dir = vim.fn.getcwd() }}"
        editor = launch(UsersNeovim).configure(f"vim.lsp.config('other', {config})\nvim.lsp.enable('other')\n")
        editor.open(name, "", files[name])
        editor.keys("Escape")
        until(lambda: editor.lua("#vim.lsp.get_clients({ bufnr = 0, name = 'other' })"), editor.screen)
        return editor

    return beside


def saved(editor, names):
    editor.command("wall")
    until(lambda: editor.lua("#vim.fn.getbufinfo({ bufmodified = 1 })") == 0, editor.screen)
    return {name: (editor.folder / name).read_bytes().decode() for name in names}


# `send` is also a socket's, and nothing in the text says which of the two each function returns.
PYTHON = {
    "link.py": "class Link:\n    def send(self):\n        return 1\n\n\ndef connect() -> Link:\n    return Link()\n",
    "app.py": (
        "from link import connect\nfrom socket import socket\n\n\ndef listen() -> socket:\n    return socket()\n\n\n"
        "connect().send()\nlisten().send(b'')\n"
    ),
}


def test_a_method_is_renamed_through_a_file_that_was_not_open_and_an_import_follows(beside):
    editor = beside(["ty", "server"], "python", "link.py", PYTHON)
    editor.type("/send\r")
    editor.await_sent("app.py")  # among the references, which are asked for while the cursor rests on the name
    editor.type("cwtransmit")
    editor.keys("Escape")
    editor.see("next edit: app.py line 9 (Tab)")
    editor.keys("Tab")
    editor.see("connect().sendtransmit()")
    editor.keys("Tab")
    editor.see("connect().transmit()")

    editor.type("Goprint(OrderedDict())")  # no file of the workspace imports it
    editor.keys("Escape")

    def is_offered():
        """ty reads its library for its first fix. Where that outlasts our wait, saving asks again."""
        return editor.shows_within("import OrderedDict", seconds=10) or editor.command("write")

    until(is_offered, editor.screen)
    editor.keys("Tab")
    editor.settle()
    assert not editor.lua("require('lsp-ai').next_edit_visible()")
    files = saved(editor, PYTHON)
    first, _, rest = files["app.py"].partition("\n")
    assert first in ("from collections import OrderedDict", "from typing import OrderedDict")
    assert rest == PYTHON["app.py"].replace("send()", "transmit()") + "print(OrderedDict())\n"
    assert files["link.py"] == PYTHON["link.py"].replace("send", "transmit")


TYPESCRIPT = """\
class Link {
  send(data: string, flags: number) {}
}
class Mail {
  send(data: string, flags: number) {}
}
const connect = () => new Link();
const post = () => new Mail();
connect().send('a', 1);
post().send('b', 2);
"""


def test_typescripts_server_tells_two_owners_apart(beside):
    editor = beside(["typescript-language-server", "--stdio"], "typescript", "a.ts", {"a.ts": TYPESCRIPT})
    wanted = TYPESCRIPT.replace(", flags: number", "", 1).replace("'a', 1", "'a'")
    editor.command("2s/, flags: number//")
    until(lambda: editor.keys("M-\\") or editor.lua("require('lsp-ai').next_edit_visible()"), editor.screen)
    editor.keys("BTab")
    editor.has(wanted.rstrip())

    editor.command("2s/send/transmit/")
    editor.see("connect().sendtransmit(")
    editor.keys("BTab")
    editor.see("connect().transmit(")
    editor.see("changed 1 place in a.ts")
    assert saved(editor, ["a.ts"]) == {
        "a.ts": wanted.replace("send(data: string)", "transmit(data: string)").replace("send('a'", "transmit('a'")
    }


def test_after_a_dot_a_member_is_suggested_that_the_file_does_not_have(beside):
    text = "from pathlib import Path\n\nexpansion = Path()\n"
    editor = beside(["ty", "server"], "python", "a.py", {"a.py": text})
    editor.type("Goexpansion.")
    editor.await_sent("expanduser")
    editor.type("exp")
    editor.see("expansion.expanduser")
    editor.keys("M-w")
    assert saved(editor, ["a.py"]) == {"a.py": text + "expansion.expanduser\n"}
