"""Ghost text beside the habits, options and mappings of a real user."""

import pytest

from tests.support.neovim import UsersNeovim
from tests.support.scripted import HOLD, continues, says
from tests.support.waiting import until


@pytest.fixture
def nvim(launch, scripted, user_settings):
    user_settings(scripted.settings())
    return launch(UsersNeovim).configure("")


def ending(**replies):
    """A model that goes on from the word before the cursor."""
    return lambda seen: says(next((text for word, text in replies.items() if seen.before.endswith(word)), ""))


def test_a_block_survives_neovims_own_completion(nvim, scripted):
    scripted.reply = continues("mast, mail = 1, 2\nif max(low, high):\n    pass")
    nvim.configure("vim.o.autocomplete = true").open("main.py", "mast, mail = 1, 2\n", "\n")
    nvim.type("if ma")
    nvim.see("x(low, high):")
    assert nvim.lua("vim.fn.pumvisible()")
    nvim.keys("C-n")
    nvim.see_no("(low, high)")
    nvim.keys("C-p")
    nvim.see("x(low, high):")
    nvim.keys("Tab", "x", "BSpace", "x")
    assert nvim.saved() == "mast, mail = 1, 2\nif max(low, high):\n    passx\n"


def test_a_key_makes_one_request_though_its_answer_comes_later(nvim, scripted):
    scripted.reply = says(HOLD, "ize = measure(box)")
    nvim.open("main.py", "", "\n")
    nvim.settle()
    before = len(nvim.sent("textDocument/inlineCompletion"))
    nvim.type("s")
    until(lambda: scripted.seen)
    scripted.release.set()
    for typed in ("s", "si", "siz"):
        nvim.has(typed)
        nvim.see("size = measure(box)")
        nvim.settle()
        assert len(nvim.sent("textDocument/inlineCompletion")) == before + len(typed)
        nvim.type("size"[len(typed)])


def test_ghost_text_with_tabs_leaves_nothing_on_the_screen(nvim, scripted):
    scripted.reply = continues("Name\tstring\t// who")
    nvim.open("main.txt", "", "\n")
    nvim.type("N")
    nvim.see("Name    string  // who")
    nvim.type("am")
    nvim.await_sent('"character":3')  # or Neovim may send the next key in the same change
    nvim.type("x")
    nvim.keys("Escape")
    nvim.see("Namx\n~")
    nvim.type("xa")
    nvim.see("// who")
    nvim.accept()
    assert nvim.saved() == "Name\tstring\t// who\n"


def test_with_no_suggestion_each_key_does_what_it_did(nvim):
    (nvim.config / "nvim" / "mine.vim").write_text(
        "function s:Own()\nreturn 'sid'\nendfunction\ninoremap <expr> <M-l> <SID>Own()\n"
        "imap <M-w> <M-l>!\nimap <C-]> <C-]>?\niabbrev teh the\n"
    )
    nvim.configure("vim.cmd.runtime('mine.vim')").open("main.txt", "", "\n")
    nvim.keys("M-l", "M-w", "Tab", "C-]")
    nvim.has("sidsid!\t?")
    nvim.command("iunmap <Tab>| lua require('lsp-ai').setup({ keys = { accept_line = false } })")
    nvim.type("S")
    nvim.keys("t", "e", "h", "Tab", "M-l")
    nvim.has("the\tsid")


@pytest.mark.parametrize(
    "mapping",
    [
        r"""vim.cmd([[imap <expr> <Tab> pumvisible() ? "\<C-n>" : "\<Tab>"]])""",
        "vim.keymap.set('i', '<Tab>', function() return '<Tab>' end, { expr = true, remap = true })",
    ],
)
def test_an_expression_that_gives_its_own_key_types_it(nvim, mapping):
    nvim.configure(mapping).open("main.txt", "", "\n")
    nvim.keys("a", "Tab", "b")
    nvim.has("a\tb")


def test_on_the_last_row_only_what_can_be_read_goes_in(nvim, scripted):
    above = "\n" * 40
    block = "if ready:\n    step_one()\n    step_two()"
    scripted.reply = continues(above + block)
    nvim.open("main.py", above + "if read", "\n")
    nvim.keys("Escape", "z", "b", "A", "y", "M-\\")
    nvim.see("+2 lines")
    nvim.keys("Tab")
    nvim.see("step_two()")
    nvim.has(above + "if ready:")
    nvim.keys("Tab")
    nvim.has(above + block)


def test_a_key_that_is_mapped_later_still_accepts_and_keeps_its_new_meaning(nvim, scripted):
    scripted.reply = ending(per="imeter")
    nvim.open("main.txt", "", "\n")
    nvim.command("inoremap <Tab> later")
    nvim.type("iper")
    nvim.see("perimeter")
    nvim.keys("Tab", "Tab")
    nvim.has("perimeterlater")


def test_dot_counts_and_macros_repeat_what_was_accepted(nvim, scripted):
    scripted.reply = ending(per='imeter("é…<CR>")')
    whole = 'perimeter("é…<CR>")'
    nvim.open("main.txt", "", "a\nb\nc\nd\ne\n")

    def accept_after(keys, earlier):
        nvim.keys("Escape")
        nvim.type(keys + "per")
        until(lambda: nvim.screen().count(whole) == earlier + 1, nvim.screen)
        nvim.keys("Tab", "!", "Escape")

    accept_after("cw", 0)
    nvim.type("j0.")
    nvim.has(f"{whole}!\n{whole}!\nc\nd\ne")
    accept_after("j0qqcw", 2)
    nvim.at_once(*"j0q@q")
    nvim.has(f"{whole}!\n" * 4 + "e")
    accept_after("x2i", 4)
    nvim.has(f"{whole}!\n" * 4 + f"{whole}!" * 2)


def test_dot_repeats_a_branch_that_took_back_the_indentation(nvim, scripted):
    scripted.reply = continues("if ready:\n    launch()\nelse:  # 41")
    nvim.open("main.py", "if ready:\n    launch()", "\nif set:\n    go()\n")
    nvim.keys("Escape", "o")
    nvim.see("else:  # 41")
    nvim.keys("Tab", "Escape", "G", ".")
    nvim.has("if ready:\n    launch()\nelse:  # 41\nif set:\n    go()\nelse:  # 41")


@pytest.mark.parametrize(("keys", "line"), [("as", "size = measure(box)"), ("x", "size = mex?")])
def test_an_expression_mapping_sees_the_keys_that_came_just_before_it(nvim, scripted, keys, line):
    scripted.reply = continues("size = measure(box)")
    nvim.configure(
        "vim.keymap.set('i', '<C-f>', function() return require('lsp-ai').accept() and '' or '?' end, {expr = true})"
    )
    nvim.ask_after("size = me")
    nvim.see("asure(box)")
    nvim.at_once(*keys, "C-f")
    assert nvim.saved() == f"{line}\n"


def test_accept_works_in_an_expression_mapping(nvim, scripted):
    scripted.reply = ending(per="imeter")
    nvim.configure(
        "vim.keymap.set('i', '<C-f>', function() return require('lsp-ai').accept() and '' or '?' end, {expr = true})\n"
        "vim.keymap.set('i', '<C-b>', function() require('lsp-ai').accept() vim.g.line = vim.fn.getline('.') end)"
    ).open("main.txt", "", "\n")
    nvim.type("per")
    nvim.see("perimeter")
    nvim.keys("C-f", "C-f", "Enter")
    nvim.has("perimeter?\n")
    nvim.type("super")
    nvim.see("superimeter")
    nvim.keys("C-b")
    nvim.has("perimeter?\nsuperimeter")
    assert nvim.lua("vim.g.line") == "superimeter"


def test_what_does_not_fit_is_wrapped_or_counted(nvim, scripted):
    wide = "    call(" + ", ".join(f"a{n}" for n in range(30)) + ", last)"
    block = f"if ready:\n{wide}\n" + "\n".join(f"    step_{word}()" for word in ("one", "two", "six", "ten"))
    scripted.reply = continues("\n" * 18 + block)
    nvim.open("main.py", "\n" * 18 + "if read", "\n")
    nvim.type("y")
    nvim.keys("M-\\")
    nvim.see("if ready:  +3 lines")
    assert "last)" in nvim.screen() and "step_one" in nvim.screen() and "step_two" not in nvim.screen()
    nvim.lua("vim.fn.winrestview({ topline = 15 })")
    nvim.see("step_ten()")
    nvim.see_no("+3 lines")
    nvim.accept()
    nvim.has("\n" * 18 + block)

    scripted.reply = ending(call=wide.removeprefix("    call"))
    nvim.command("set nowrap")
    nvim.type("ocall")
    nvim.see(f"+{len(wide) - 100} columns")


def test_the_closer_is_shown_at_the_end_of_a_block(nvim, scripted):
    scripted.reply = continues("func main() {\n\trun(41)\n}")
    nvim.open("main.go", "func main() {", "}\n")
    nvim.keys("M-\\")
    nvim.see("func main() {\n        run(41)\n}\n")
    nvim.accept()
    assert nvim.saved() == "func main() {\n\trun(41)\n}\n"


def test_a_block_outlives_a_paired_bracket(nvim, scripted):
    block = "def fib(n: int) -> int:\n    if n < 2:\n        return n\n    return fib(n - 1) + fib(n - 2)"
    scripted.reply = continues(block)
    nvim.configure("vim.keymap.set('i', '(', '()<C-G>U<Left>')").open("main.py", "def fi", "\n")
    nvim.type("b")
    nvim.see(block)
    nvim.type("(")
    nvim.has("def fib()")
    nvim.see(block)
    nvim.keys("M-w")
    nvim.has("def fib(n)")
    nvim.see(block)
    nvim.accept()
    nvim.type("!")
    nvim.has(block + "!")


def test_typing_over_a_paired_closer_asks_again(nvim, scripted):
    scripted.reply = continues("total = f(x) + 41")
    nvim.configure("vim.keymap.set('i', ')', '<C-G>U<Right>')").open("main.py", "total = f(", ")\n")
    nvim.type("x")
    nvim.has("total = f(x)")
    nvim.type(")")
    nvim.see("total = f(x) + 41")


def test_tab_belongs_to_a_snippet_that_has_more_placeholders(nvim, scripted):
    scripted.reply = ending(per="imeter", ar="cade")
    nvim.open("main.txt", "", "\n")
    nvim.lua("vim.snippet.expand('$1 and $2')")
    nvim.type("per")
    nvim.see("perimeter and")
    nvim.keys("Tab")
    nvim.type("ar")
    nvim.see("per and arcade")
    nvim.keys("M-l")
    nvim.has("per and arcade")


def test_ghost_text_hides_while_a_menu_has_its_key(nvim, scripted):
    """The menu plugin is played by its mapping and its events."""
    scripted.reply = ending(pa="th.join(a)")
    nvim.open("main.txt", "", "\n")
    nvim.type("pa")
    nvim.see("path.join(a)")
    nvim.lua("vim.keymap.set('i', '<Tab>', 'thconf', { buffer = true, desc = 'blink.cmp' })")
    nvim.lua("vim.cmd('doautocmd User BlinkCmpMenuOpen')")
    nvim.see_no("join")
    assert nvim.lua("require('lsp-ai').accept()") is False
    nvim.lua("vim.cmd('doautocmd User BlinkCmpMenuClose')")
    nvim.see("path.join(a)")

    # As blink.cmp 1.8 has it in its `default` and `enter` presets.
    keymap = "{ get_mappings = function() return { ['<Tab>'] = { 'snippet_forward', 'fallback' } } end }"
    for module, value in {"keymap": keymap, "config": "{}"}.items():
        nvim.lua(f"rawset(package.loaded, 'blink.cmp.{module}', {value}) ~= nil")
    nvim.lua("vim.cmd('doautocmd User BlinkCmpMenuOpen')")
    assert nvim.lua("require('lsp-ai').visible()") is True


def test_unnamed_renamed_and_commit_buffers_get_suggestions(nvim, scripted):
    scripted.reply = ending(per="imeter", ar="cade", vol="ume", Fi="x the leak")
    nvim.open("main.txt", "", "\n")

    def completes(typed, whole):
        nvim.see("[AI]")
        nvim.type("o" + typed)
        nvim.see(whole)
        nvim.accept()

    nvim.command("enew")
    nvim.see("[AI off: no name or file type]")
    nvim.command("set filetype=python")
    completes("per", "perimeter")
    nvim.command("write first.py")
    completes("ar", "arcade")
    nvim.command("file other.py")
    completes("vol", "volume")
    nvim.has("\nperimeter\narcade\nvolume")
    nvim.command("edit! COMMIT_EDITMSG")
    nvim.see("COMMIT_EDITMSG [AI]")
    completes("Fi", "Fix the leak")

    def names(method):
        return [each["textDocument"]["uri"].rpartition("/")[2] for each in nvim.sent(f"textDocument/{method}")]

    assert names("didOpen") == ["main.txt", "untitled:Untitled-2", "first.py", "other.py", "COMMIT_EDITMSG"]
    assert names("didClose")[:2] == ["untitled:Untitled-2", "first.py"]
    assert nvim.sent("textDocument/didOpen")[-1]["textDocument"]["languageId"] == "gitcommit"
