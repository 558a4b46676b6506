"""Change something by hand in each editor, and take what follows from it."""

import pytest

from tests.support.neovim import UsersNeovim
from tests.support.scripted import continues
from tests.support.terminal import Helix, Micro, Neovim
from tests.support.waiting import bytes_of, until
from tests.support.workspace import PREDICTOR, write

REST = "):\n    print('é😀', total)\n" + "    # more\n" * 40 + "    return total\n"
RENAMED = "def f(total_kg" + REST.replace("total", "total_kg")
HELIX = '[language-server.lsp-ai]\ncommand = "lsp-ai"\n[[language]]\nname = "python"\nlanguage-servers = ["lsp-ai"]'
APP = "from main import load\n\nload(1)\n"


@pytest.fixture
def renaming(launch, user_settings):
    def renaming(kind, configure=lambda editor: None, head="def f(total", rest=REST):
        user_settings(PREDICTOR)
        configure(editor := launch(kind))
        if kind is Helix:
            (editor.config / "helix" / "languages.toml").write_text(HELIX)
        editor.open("main.py", head, rest)
        editor.type("_kg")
        editor.keys(*["Escape"] * (kind is not Micro))
        return editor

    return renaming


def on_disk(path, text):
    until(lambda: bytes_of(path) == text.encode(), path.read_bytes)


def test_neovim_shows_a_diff_and_one_key_accepts_jumps_and_accepts(renaming):
    editor = renaming(Neovim)
    editor.see("totaltotal_kg)")
    editor.keys("Tab")
    editor.see("next edit: line 43 (Tab)")
    editor.keys("Tab")
    editor.see("return totaltotal_kg")
    editor.keys("Tab")
    assert editor.saved() == RENAMED
    editor.type("u")
    assert editor.saved() == RENAMED.replace("return total_kg", "return total")


def test_neovim_takes_a_line_on_screen_with_one_key_after_a_save_and_a_detour(renaming):
    rest = "):\n" + "    pass\n" * 9 + "    return total * total\n"
    editor = renaming(UsersNeovim, rest=rest)
    editor.see("totaltotal_kg * totaltotal_kg")
    editor.type(":w\r")
    editor.see("written")
    editor.type(":hide edit notes.txt\r")
    editor.see("next edit: main.py line 11 (Tab)")
    editor.keys("Tab")
    editor.see("totaltotal_kg * totaltotal_kg")
    editor.keys("Tab")
    assert editor.saved() == "def f(total_kg" + rest.replace("total", "total_kg")


def test_neovim_applies_all_with_a_key_in_one_undo_step(renaming):
    editor = renaming(Neovim)
    editor.see("totaltotal_kg)")
    editor.keys("BTab")
    editor.see("changed 2 places in main.py")
    assert editor.saved() == RENAMED
    editor.type("u")
    assert editor.saved() == "def f(total_kg" + REST


def test_neovim_applies_all_in_a_file_that_was_not_open(renaming, tmp_path):
    write(tmp_path, {"app.py": APP.replace("\n", "\r\n")})
    editor = renaming(Neovim, head="def load", rest="(key):\n    pass\n")
    editor.see("next edit: app.py line 1")
    editor.type(":LspAi apply_all\r")
    editor.see("changed 2 places in app.py")
    editor.type(":wall\r")
    on_disk(tmp_path / "app.py", APP.replace("load", "load_kg").replace("\n", "\r\n"))


def test_neovim_only_hides_on_escape_and_leaves_the_users_own_mappings_working(renaming):
    def configure(editor):
        (editor.config / "nvim" / "init.vim").write_text(
            "nnoremap <Tab> :echo 'my own Tab'<CR>\ninoremap <expr> <Tab> pumvisible() ? '<C-n>' : '<Tab>'\n"
        )

    editor = renaming(Neovim, configure)
    for ask_again in ("M-\\", "j"):
        editor.see("totaltotal_kg)")
        editor.keys("Escape")
        until(lambda: "totaltotal" not in editor.screen(), editor.screen)
        editor.keys("Tab")
        editor.see("my own Tab")
        editor.keys(ask_again)
    editor.see("totaltotal_kg)")
    editor.keys("BTab")
    editor.see("changed 2 places")
    assert editor.saved() == RENAMED


def test_neovim_asks_when_the_cursor_rests_on_another_line(renaming):
    editor = renaming(Neovim, rest="):\n    pass\n\n\ndef g(total):\n    return total\n")
    editor.settle()
    assert "totaltotal_kg" not in editor.screen()
    editor.type("5G")
    editor.see("def g(totaltotal_kg)")


def test_neovim_keeps_the_pointer_inside_the_window(renaming):
    editor = renaming(Neovim, rest="):  # " + "x" * 74 + "\n" + "    # more\n" * 40 + "    return total\n")
    editor.see("next edit: line 42 (Tab)")


def test_neovim_offers_one_in_insert_mode_where_no_ghost_text_is(launch, user_settings, scripted):
    scripted.reply = continues("def f(size):\n    retrun size + 1")
    user_settings(scripted.settings())
    editor = launch(UsersNeovim)
    editor.open("main.py", "def f(size):\n    ", "\n")
    editor.type("retrun s")
    editor.see("retrun size + 1")
    editor.settle(1)
    assert not editor.lua("require('lsp-ai').next_edit_visible()")
    editor.keys("Tab")
    editor.see("retrunreturn")
    editor.keys("Tab")
    editor.type("0")
    assert editor.saved() == "def f(size):\n    return size + 10\n"


def take_in_helix(editor, title):
    editor.type(" a")
    editor.see("Dismiss the next edit")  # the title alone may be the hint's
    editor.see(title)
    changes = editor.log.read_text().count("didChange")
    editor.type("\r")
    until(lambda: editor.log.read_text().count("didChange") > changes, editor.screen)
    until(lambda: "Dismiss the next edit" not in editor.screen(), editor.screen)


def test_helix_shows_a_hint_and_a_code_action_applies_it(renaming):
    editor = renaming(Helix)
    editor.see("●   2")
    for line in (2, 43):
        take_in_helix(editor, f"Next edit, line {line}: total → total_kg")
    assert editor.saved() == RENAMED


def test_helix_finishes_a_rename_across_two_files(renaming, tmp_path):
    write(tmp_path, {"app.py": APP})
    editor = renaming(Helix, head="def load", rest="(key):\n    pass\n")
    editor.see("Next edit, app.py line 1")
    for place, then in [("app.py line 1", "import load_kg"), ("line 3", "load_kg(1)")]:
        take_in_helix(editor, f"Next edit, {place}: load → load_kg")
        editor.see(then)
    editor.type(":write-all\r")
    on_disk(tmp_path / "app.py", APP.replace("load", "load_kg"))
    on_disk(tmp_path / "main.py", "def load_kg(key):\n    pass\n")


def test_micro_marks_the_gutter_and_one_key_accepts_jumps_and_accepts(renaming):
    editor = renaming(Micro)
    editor.see("Alt-j: line 2: total → total_kg")
    assert editor.screen().split("\n")[1].startswith(">>")
    editor.keys("Escape")
    until(lambda: "Alt-j" not in editor.screen(), editor.screen)
    editor.keys("M-j")
    editor.see("Alt-j: line 2")
    editor.keys("M-j")
    editor.see("Alt-j: line 43")
    editor.keys("M-j")
    editor.see("return total")
    editor.keys("M-j")
    assert editor.saved() == RENAMED


@pytest.mark.parametrize("is_at_once", [False, True])
def test_micro_finishes_a_rename_across_two_files(renaming, tmp_path, is_at_once):
    write(tmp_path, {"my app.py": APP})
    editor = renaming(Micro, head="def load", rest="(key):\n    pass\n")
    editor.see("Alt-j: my app.py line 1: load → load_kg")
    if is_at_once:
        editor.keys("M-J")
        editor.see("changed 2 places in my app.py")
        editor.keys("M-.")
    else:
        for then in ("Alt-j: line 1", "Alt-j: line 3"):
            editor.keys("M-j")
            editor.see(then)
        editor.keys("M-j")
    editor.see("load_kg(1)")
    editor.keys("C-s")
    on_disk(tmp_path / "my app.py", APP.replace("load", "load_kg"))


def take_all(editor, offer):
    editor.see(offer)
    if isinstance(editor, Helix):
        editor.type(" a")
        editor.see("all like it")
        editor.keys("Down", "Enter")
    else:
        editor.keys("M-J" if isinstance(editor, Micro) else "BTab")


@pytest.mark.parametrize("kind", [Helix, Micro, Neovim], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_closed_file_with_a_byte_order_mark(renaming, tmp_path, kind, encoding):
    text = f"{APP}é = load('😀')\n".replace("\n", "\r\n")
    write(tmp_path, {"app.py": text.encode(encoding)})
    editor = renaming(kind, head="def load", rest="(key):\n    pass\n")
    take_all(editor, "app.py line 1")
    if (kind, encoding) == (Micro, "utf-16"):
        editor.see("nothing was changed: micro reads app.py in another encoding")
        assert "app.py +" not in editor.screen()
        return
    editor.see("changed 3 places in app.py")
    editor.keys(*["M-.", "C-s"] if kind is Micro else [":", "w", "a", "Enter"])
    wanted = text.replace("load", "load_kg").encode(encoding)
    until(lambda: bytes_of(tmp_path / "app.py") == wanted, (tmp_path / "app.py").read_bytes)


@pytest.mark.parametrize("kind", [Helix, Micro, Neovim], ids=lambda kind: kind.__name__)
def test_a_stray_carriage_return_ends_no_line(renaming, kind):
    rest = "):\n    # a\r# b\n    print('\r', total)\n    pass\n    return total\n"
    editor = renaming(kind, rest=rest)
    take_all(editor, {Helix: "●   3", Micro: "line 3: total", Neovim: "totaltotal_kg)"}[kind])
    editor.see("changed 2 places")
    assert editor.saved() == "def f(total_kg" + rest.replace("total", "total_kg")
