"""Status, the off switch, health, candidates, and a server that dies."""

import psutil
import pytest

from tests.support import real
from tests.support.neovim import UsersNeovim
from tests.support.scripted import HOLD, as_json, continues, says
from tests.support.waiting import has_ended, until


@pytest.fixture
def nvim(launch, scripted, user_settings):
    user_settings(scripted.settings())
    return launch(UsersNeovim).configure("")


def kill_server(nvim):
    editor = psutil.Process(nvim.lua("vim.fn.getpid()"))
    shim = until(lambda: editor.children())[0]
    processes = [*shim.children(), shim]
    for process in reversed(processes):
        process.kill()
    until(lambda: all(map(has_ended, processes)))


def test_a_dead_server_is_restarted_but_not_for_ever(nvim, scripted):
    scripted.reply = continues("size = measure(41)")
    nvim.open("main.py", "size = ", "\n")
    for starts, key in ((2, "m"), (3, "e")):
        kill_server(nvim)
        until(lambda starts=starts: len(nvim.sent("textDocument/didOpen")) == starts, nvim.screen)
        nvim.type(key)
        nvim.see("size = measure(41)")
        if starts == 2:
            nvim.see("the server stopped (signal 9), and was restarted")
    kill_server(nvim)
    nvim.see("the server keeps stopping")
    nvim.see("[AI stopped]")
    nvim.type("X")
    nvim.command("split | close")
    nvim.command("LspAi log")
    nvim.see("Messages")
    assert len(nvim.sent("initialize")) == 3

    nvim.command("close | LspAi restart")
    nvim.see("[AI]")
    nvim.type("$sa")
    nvim.see("size = measure(41)")
    nvim.accept()
    assert nvim.saved() == "size = measure(41)\n"


def test_a_server_that_cannot_start_is_tried_once_and_the_log_says_why(nvim):
    nvim.configure(
        "require('lsp-ai').setup({cmd = {'sh', '-c', 'echo . >> starts; printf \"no such \\\\nmodule\" >&2; exit 3'}})"
    ).launch(real.program("nvim"), "-n", "main.py")
    nvim.see("the server did not start (exit code 3); see :LspAi log")
    nvim.command("edit other.py")
    nvim.see("other.py [AI stopped]")
    nvim.command("LspAi log")
    nvim.see("no such\nmodule")
    assert (nvim.folder / "starts").read_text() == ".\n"


def test_a_failing_backend_and_an_ignored_file_can_be_read_in_insert_mode(nvim, scripted):
    scripted.reply = as_json({"error": {"message": "bad key"}}, 401)
    nvim.open("main.py", "size = ", "\n")
    nvim.type("me")
    nvim.see("[AI error]")
    nvim.type("a")
    nvim.see("size = mea")
    assert "401" in nvim.screen() and "-- INSERT --" in nvim.screen()
    nvim.command("LspAi status")
    nvim.see("lsp-ai: on\nm: ")
    nvim.keys("Enter")

    (nvim.folder / ".lspaiignore").write_text("*.txt\n")
    nvim.command("edit! " + r"a\%{execute('quit')}.txt")
    nvim.see("[AI off: ")
    nvim.keys("i", "M-\\")
    nvim.see("-- INSERT --")
    until(lambda: any("lsp-ai: " in line and ".lspaiignore" in line for line in nvim.screen().split("\n")), nvim.screen)


def test_off_and_on_for_all_for_one_buffer_and_by_file_type(nvim, scripted):
    scripted.reply = lambda seen: says("imeter" if seen.before.endswith("per") else "")
    nvim.configure("require('lsp-ai').setup({ enabled = false, filetypes = { markdown = false } })")
    nvim.open("main.txt", "", "\n")
    nvim.see("[AI off]")
    assert nvim.log.read_text().index("lsp-ai.off") < nvim.log.read_text().index("textDocument/didOpen")
    nvim.type("per")
    nvim.has("per")
    assert not nvim.sent("textDocument/inlineCompletion")
    nvim.keys("M-\\")
    nvim.see("perimeter")

    def suggests(command, status):
        nvim.command(command)
        nvim.see(f"[{status}]")
        asked = len(nvim.sent("textDocument/inlineCompletion"))
        nvim.type("Sper")
        nvim.has("per")
        if status == "AI":
            nvim.see("perimeter")
        return len(nvim.sent("textDocument/inlineCompletion")) > asked

    assert suggests("LspAi on buffer", "AI")
    assert not suggests("edit other.txt", "AI off")
    assert suggests("LspAi on", "AI")
    assert not suggests("LspAi toggle buffer", "AI off here")
    assert suggests("edit main.txt", "AI")
    assert not suggests("edit notes.md", "AI off: left out by `filetypes`")
    assert "notes.md" not in nvim.log.read_text()
    assert suggests("LspAi on buffer", "AI")
    nvim.command("LspAi off everywhere")
    nvim.see("`off` takes `buffer` or nothing")


def test_health_tries_the_model_of_this_session_and_names_who_took_a_key(nvim, scripted):
    scripted.reply = lambda seen: (
        as_json({"error": "no such model"}, 404) if seen.body["model"] == "gone" else says("x")
    )
    nvim.configure(
        "require('lsp-ai').setup({ enabled = false, init_options = { models = { m = { model = 'gone' } } } })"
    ).open("main.py", "", "\n")
    nvim.lua("vim.keymap.set('i', '<Tab>', 'x', { buffer = true, desc = 'tab out' })")
    nvim.command("checkhealth lsp-ai")
    nvim.see("<Tab> (accept) is taken by tab out")  # the finished report conceals backticks
    nvim.see("ERROR m: ")
    nvim.see("main.py: off; :LspAi on")
    assert {seen.body["model"] for seen in scripted.seen} == {"gone"}


def test_another_servers_diagnostic_can_be_fixed(nvim, scripted, user_settings):
    user_settings(scripted.settings(chat=True, automatic=False))
    scripted.reply = says("```\nprint('é', total)\n```", chat=True)
    nvim.open("main.py", "", "print('é', totl)\n")
    found = "{ lnum = 0, col = 12, end_col = 16, message = 'Undefined name totl' }"
    nvim.lua(f"vim.diagnostic.set(vim.api.nvim_create_namespace('ruff'), 0, {{ {found} }})")
    nvim.keys("Escape")
    nvim.type("gra")
    nvim.see("1: Fix this diagnostic")
    nvim.type("1\r")
    nvim.has("print('é', total)")
    assert "Undefined name totl" in scripted.seen[-1].body["messages"][-1]["content"]


def test_keys_cycle_through_candidates_and_typing_keeps_the_choice(nvim, scripted):
    scripted.reply = continues("size = measure(41)")
    nvim.open("main.py", "size =", "\n")
    nvim.type(" ")
    nvim.see("size = measure(41)\n")
    assert not nvim.sent("lspAi/candidates")
    scripted.in_turn(says(HOLD, "len(box)"), says(HOLD, "width * 2"))
    nvim.keys("M-]")
    nvim.see("size = measure(41)  1/…")
    nvim.see("[AI …]")
    scripted.release.set()
    nvim.see("  2/3")
    second = nvim.screen().split("\n")[0].removesuffix("  2/3")
    nvim.keys("M-]", "M-]")
    nvim.see("size = measure(41)  1/3")
    nvim.keys("M-[")
    nvim.see("  3/3")
    third = nvim.screen().split("\n")[0].removesuffix("  3/3")
    assert {second, third} == {"size = len(box)", "size = width * 2"} and len(nvim.sent("lspAi/candidates")) == 1
    nvim.type(third[7])
    nvim.see(third + "\n")
    nvim.accept()
    assert nvim.saved() == third + "\n"
