"""Select, instruct, review; and chat."""

import pytest

from tests.support.neovim import UsersNeovim
from tests.support.scripted import HOLD, says
from tests.support.waiting import until

OLD = "def area(w, h):\n    print('é', w)\n    size = w * h\n    return size"
NEW = "def area(w: int, h: int):\n    print('é', w)\n    size = w * h\n    return int(size)"
FIRST_HUNK_ONLY = NEW.replace("int(size)", "size")


def fenced(code, *before):
    return says(*before, f"```python\n{code}\n```", chat=True)


def prompt(seen):
    return "\n".join(message["content"] for message in seen.body["messages"])


@pytest.fixture
def nvim(launch, scripted, user_settings):
    user_settings(scripted.settings(chat=True, automatic=False))
    return launch(UsersNeovim).configure("")


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_one_hunk_is_accepted_and_one_rejected_as_one_undo_step(nvim, scripted, newline):
    def file(code):
        return f"import os  # typed\n{code}\nprint(1)\n".replace("\n", newline)

    scripted.reply = fenced(NEW.replace("    size =", "    # all\n    size ="))
    nvim.open("main.py", "import os", file(OLD).removeprefix("import os  # typed"))
    nvim.type("  # typed")
    nvim.keys("Escape")
    nvim.type("jV3j:LspAi rewrite\r")
    nvim.see("Rewrite:")
    nvim.type("add types\r")
    nvim.see("[1/3]\n+ def area(w: int, h: int):\n")
    assert "  import os  # typed\n- def area(w, h):" in nvim.screen()
    assert nvim.lua("vim.fn.synIDattr(vim.fn.synID(3, 1, 1), 'name')") == "pythonStatement"
    marks = nvim.lua("vim.api.nvim_buf_get_extmarks(0, -1, { 2, 0 }, { 2, -1 }, { details = true })")
    words = [(col, each["end_col"]) for _, _, col, each in marks if "Word" in each.get("hl_group", "")]
    assert words == [(10, 15), (18, 23)]
    assert "add types" in prompt(scripted.seen[-1])
    nvim.type("nuyn")
    nvim.see("[2/3 rejected]")
    nvim.has(file(OLD).replace("\r", "")[:-1], buffer=1)
    nvim.type("y")
    nvim.see("applied 2 of 3 hunks")
    assert nvim.saved() == file(NEW)
    nvim.type("u")
    assert nvim.saved() == file(OLD)


def test_a_rewrite_lands_among_lines_that_hold_a_cr(nvim, scripted):
    scripted.reply = fenced("a = 1\nkeep()  # b # c\nd = 2")
    nvim.open("main.py", "", "a=1\nkeep()  # b\r# c\r\nd=2\n")
    nvim.command("1,3LspAi rewrite add spaces")
    nvim.see("[2/2]")
    nvim.type("a")
    nvim.see("applied 2 of 2 hunks")
    assert nvim.saved() == "a = 1\nkeep()  # b\r# c\r\nd = 2\n"


def test_a_rewrite_is_refined_and_never_lands_on_changed_lines(nvim, scripted):
    scripted.in_turn(fenced(NEW), fenced(FIRST_HUNK_ONLY.replace("int", "float").replace("prfloat", "print"), HOLD))
    nvim.open("main.py", "", f"import os\n{OLD}\n")
    nvim.command("2,5LspAi rewrite add types")
    nvim.see("[2/2]")
    nvim.type("]cnr")
    nvim.type("use floats\r")
    until(lambda: len(scripted.seen) == 2, nvim.screen)
    assert FIRST_HUNK_ONLY in prompt(scripted.seen[1]) and "int(size)" not in prompt(scripted.seen[1])

    nvim.lua("vim.api.nvim_buf_set_lines(1, 0, 0, true, { '# above' })")
    nvim.lua("vim.api.nvim_buf_set_text(1, 2, 4, 2, 8, { 'size' })")
    scripted.release.set()
    nvim.see("+ def area(w: float, h: float):")
    assert "\n      print('é', w)" in nvim.screen()
    nvim.type("a")
    nvim.see("those lines have changed")
    nvim.has("# above\nimport os\n" + OLD.replace("area", "size"), buffer=1)
    nvim.lua("vim.api.nvim_buf_set_text(1, 2, 4, 2, 8, { 'area' })")
    nvim.type("a")
    nvim.see("applied 1 of 1")
    nvim.has("# above\nimport os\n" + OLD.replace("w, h", "w: float, h: float"))


def test_part_of_a_line_is_rewritten_and_closing_the_review_cancels(nvim, scripted):
    scripted.in_turn(fenced("never", HOLD), fenced("f'{n}é'"))
    nvim.configure("vim.keymap.set('x', 'R', function() require('lsp-ai').rewrite('use an f-string') end)")
    nvim.open("main.py", "", "say('😀', str(n) + 'é', 1)\n")
    nvim.keys("Escape")
    nvim.type("0fsvt,R")
    until(lambda: scripted.seen, nvim.screen)
    nvim.type("q")
    until(lambda: scripted.seen[0].hung_up, nvim.screen)
    nvim.see_no("Waiting")
    nvim.type("gv:LspAi rewrite use an f-string\r")
    nvim.see("+ say('😀', f'{n}é', 1)")
    first, second = nvim.sent("lspAi/review")
    assert first["range"] == second["range"]
    nvim.type("y")
    assert nvim.saved() == "say('😀', f'{n}é', 1)\n"


def test_with_no_chat_model_the_user_hears_so_first_and_is_offered_one(nvim, scripted, user_settings):
    path = user_settings(scripted.settings())
    nvim.environment["HF_HUB_OFFLINE"] = "1"
    nvim.open("main.py", "", OLD)
    nvim.command("%LspAi rewrite")
    nvim.see("this needs a chat model")
    assert "Rewrite:" not in nvim.screen()
    nvim.type("1\r")
    nvim.see("Rewrite:")
    assert "default_chat" in path.read_text()


def test_a_replys_code_is_applied_through_the_review(nvim, scripted):
    scripted.reply = fenced(NEW, "Like this:\n")
    nvim.open("main.py", "", f"import os\n{OLD}\n")
    nvim.command("LspAi chat Add types to area")
    nvim.see("Enter sends")
    nvim.see("return int(size)")
    nvim.keys("Escape")
    nvim.type("ga")
    nvim.see("[1/2]")
    nvim.type("yn")
    assert nvim.saved() == f"import os\n{FIRST_HUNK_ONLY}\n"


def test_chat_streams_into_its_own_buffer_and_sees_the_code(nvim, scripted):
    scripted.in_turn(
        says("It multiplies\nthe two", HOLD, " sides.", chat=True), says("Square", " metres", HOLD, chat=True)
    )
    nvim.open("main.py", "", OLD + "\n")
    nvim.command("3LspAi chat What is this?")
    nvim.see("> What is this?\n\nIt multiplies\nthe two")
    nvim.see("Chat sees main.py:3")
    nvim.type("And the")
    nvim.see("> And the")
    scripted.release.set()
    nvim.see("the two sides.\n\n> And the")
    assert "size = w * h" in prompt(scripted.seen[0])

    nvim.see("Enter sends")
    scripted.release.clear()
    nvim.type(" unit?\r")
    nvim.see("> And the unit?\n\nSquare metres")
    *_, answer, question = (message["content"] for message in scripted.seen[1].body["messages"])
    assert answer == "It multiplies\nthe two sides." and question.endswith("And the unit?")
    nvim.keys("C-c")
    until(lambda: scripted.seen[1].hung_up, nvim.screen)
    nvim.see("(cancelled)")
    nvim.has(OLD, buffer=1)
    nvim.command("quitall")
    until(lambda: not nvim.screen(), nvim.screen)
