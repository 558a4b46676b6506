"""Rename a variable by hand in each editor, and take its other uses."""

import pytest

from tests.support.terminal import Helix, Micro, Neovim
from tests.support.waiting import until
from tests.support.workspace import PREDICTOR

REST = "):\n    print('é😀', total)\n" + "    # more\n" * 40 + "    return total\n"
RENAMED = "def f(total_kg" + REST.replace("total", "total_kg")


@pytest.fixture
def renaming(launch, user_settings):
    def renaming(kind, configure=lambda editor: None):
        user_settings(PREDICTOR)
        configure(editor := launch(kind))
        editor.open("main.py", "def f(total", REST)
        editor.type("_kg")
        editor.keys(*["Escape"] * (kind is not Micro))
        return editor

    return renaming


def test_neovim_shows_a_diff_and_one_key_accepts_jumps_and_accepts(renaming):
    editor = renaming(Neovim)
    editor.see("totaltotal_kg)")
    editor.keys("Tab")
    editor.see("next edit: line 43")
    editor.keys("Tab")
    editor.see("return totaltotal_kg")
    editor.keys("Tab")
    assert editor.saved() == RENAMED
    editor.type("u")
    assert editor.saved() == RENAMED.replace("return total_kg", "return total")


def test_neovim_applies_all_in_one_undo_step(renaming):
    editor = renaming(Neovim)
    editor.see("totaltotal_kg)")
    editor.type(":LspAi apply_all\r")
    editor.see("', total_kg)")
    assert editor.saved() == RENAMED
    editor.type("u")
    assert editor.saved() == "def f(total_kg" + REST


def test_neovim_dismisses_and_leaves_the_users_own_mappings_working(renaming):
    def configure(editor):
        (editor.config / "nvim" / "init.vim").write_text(
            "nnoremap <Tab> A!<Esc>\ninoremap <expr> <Tab> pumvisible() ? '<C-n>' : '<Tab>'\n"
        )

    editor = renaming(Neovim, configure)
    editor.see("totaltotal_kg)")
    editor.keys("Escape")
    until(lambda: "totaltotal" not in editor.screen(), editor.screen)
    editor.keys("Tab", "A", "Tab")
    assert editor.saved() == "def f(total_kg):!   " + REST[2:]


def test_helix_shows_a_hint_and_a_code_action_applies_it(renaming):
    def configure(editor):
        (editor.config / "helix" / "languages.toml").write_text(
            '[language-server.lsp-ai]\ncommand = "lsp-ai"\n[[language]]\nname = "python"\nlanguage-servers = ["lsp-ai"]'
        )

    editor = renaming(Helix, configure)
    editor.see("●   2")
    for line in (2, 43):
        editor.type(" a")
        editor.see(f"Next edit, line {line}: total → total_kg")
        editor.type("\r")
        editor.settle()
    assert editor.saved() == RENAMED


def test_micro_marks_the_gutter_and_one_key_accepts_jumps_and_accepts(renaming):
    editor = renaming(Micro)
    editor.see("Alt-j: line 2: total → total_kg")
    assert editor.screen().split("\n")[1].startswith(">>")
    editor.keys("M-j")
    editor.see("Alt-j: line 43")
    editor.keys("M-j")
    editor.see("return total")
    editor.keys("M-j")
    assert editor.saved() == RENAMED
