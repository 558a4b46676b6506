"""Real editors under tmux, set up with the files that we ship."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import real
from tests.support.waiting import bytes_of, until

SHIPPED = Path(__file__).parents[2] / "editors"


class Editor:
    def __init__(self, folder, home):
        self.folder = folder
        self.config = home / "config"
        self.log = home / "to-server.log"
        self._sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.log.touch()
        shim = home / "bin" / "lsp-ai"
        shim.parent.mkdir()
        shim.write_text(f'#!/bin/sh\ntee -a "{self.log}" | "{Path(sys.executable).with_name("lsp-ai")}" "$@"\n')
        shim.chmod(0o755)
        self.environment = os.environ | {
            "PATH": f"{shim.parent}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
        }

    def tmux(self, *args):
        command = [real.program("tmux"), "-u", "-f", "/dev/null", "-S", f"{self._sockets.name}/tmux", *args]
        return subprocess.run(command, env=self.environment, capture_output=True, encoding="utf-8").stdout

    def launch(self, *command):
        line = shlex.join(map(str, command))
        self.tmux(
            "start", ";", "set", "-s", "escape-time", "0", ";", "new", "-d", "-x100", "-y24", "-c", self.folder, line
        )

    def open(self, name, before, after):
        """Leaves the editor ready to type between the two."""
        self.path = self.folder / name
        self.path.write_bytes((before + after).encode())
        self.start(before.count("\n") + 1, before.rpartition("\n")[2])
        self.await_sent("didOpen")

    def ask_after(self, before, after="\n"):
        """Opens a file, types the last character of `before`, and asks."""
        self.open("main.py", before[:-1], after)
        self.type(before[-1])
        self.ask()

    def await_sent(self, text):
        until(lambda: text in self.log.read_text(errors="replace"), self.screen)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def see(self, text):
        until(lambda: text in self.screen(), self.screen)

    def shows_within(self, text, seconds):
        with contextlib.suppress(AssertionError):
            return until(lambda: text in self.screen(), seconds=seconds)

    def keys(self, *keys):
        for key in keys:
            if key == "Escape":
                self.escape()
            else:
                self.tmux("send-keys", key)
            time.sleep(0.02)

    def at_once(self, *keys):
        """As a busy editor reads them: with no time for a reply between two."""
        self.tmux("send-keys", *keys)

    def escape(self):
        """As the kitty keyboard protocol spells it. A busy editor reads a bare one, with the next key, as Alt."""
        self.tmux("send-keys", "-l", "\x1b[27u")

    def type(self, text):
        for char in text:
            self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in char.encode()))

    def ask(self):
        pass

    def settle(self, seconds=0.6):
        """Outlasts the editors' own delays before they send a change or draw a reply."""
        time.sleep(seconds)

    def saved(self):
        self.path.unlink()
        self.save()
        return until(lambda: bytes_of(self.path), self.screen).decode()

    def save(self):
        self.keys("Escape", "Escape")
        self.type(":w!\r")

    def close(self):
        self.tmux("kill-server")
        self._sockets.cleanup()


class Helix(Editor):
    def install(self):
        shutil.copytree(SHIPPED / "helix", self.config / "helix")

    def start(self, line, typed):
        helix = Path(real.program("hx"))
        runtime = helix.parents[1] / "libexec" / "helix" / "runtime"
        if runtime.exists():
            self.environment["HELIX_RUNTIME"] = str(runtime)
        self.launch(helix, f"{self.path.name}:{line}:{len(typed) + 1}")
        self.see("NOR")
        self.await_sent("didOpen")
        self.keys("i")
        self.see("INS")

    def ask(self):
        self.keys("C-x")

    def accept(self):
        self.keys("Tab", "Enter")


class Micro(Editor):
    def install(self):
        shutil.copytree(SHIPPED / "micro", self.config / "micro" / "plug" / "lspai")

    def start(self, line, typed):
        (self.config / "micro" / "settings.json").write_text(
            json.dumps({"clipboard": "internal", "reload": "disabled"} | self.settings())
        )
        self.launch(real.program("micro"), self.path.name, f"+{line}:{len(typed) + 1}")

    def settings(self):
        return {}

    def escape(self):
        """micro knows only the bare one. Wait for its effect before the next key."""
        self.tmux("send-keys", "Escape")

    def accept(self):
        self.keys("Tab")

    def save(self):
        self.keys("C-s")


class Neovim(Editor):
    def install(self):
        shutil.copytree(SHIPPED / "nvim", self.config / "nvim" / "pack" / "tests" / "start" / "lsp-ai")

    def launch(self, program, *arguments):
        super().launch(program, "--listen", f"{self._sockets.name}/nvim", *arguments)

    def lua(self, expression):
        quoted = f"vim.json.encode({{ {expression} }})".replace("'", "''")
        command = [real.program("nvim"), "--clean", "--headless", "--server", f"{self._sockets.name}/nvim"]
        done = subprocess.run(
            [*command, "--remote-expr", f"luaeval('{quoted}')"], capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, done.stderr
        return next(iter(json.loads(done.stdout)), None)

    def start(self, line, typed):
        self.launch(real.program("nvim"), "-n", self.path.name, f"+call cursor({line}, {len(typed.encode())})")
        self.see(self.path.name)
        self.keys("a" if typed else "i")
        self.see("INSERT")

    def accept(self):
        self.keys("Tab")


class NeovimGhost(Neovim):
    recipe = "builtin.lua"
    # Neovim begins to watch for keys a turn of its loop after the client is attached, and misses any before that.
    is_ready = "#vim.api.nvim_get_autocmds({ event = 'CursorMovedI', buffer = 0 }) > 0"

    def open(self, name, before, after):
        super().open(name, before, after)
        until(lambda: self.lua(self.is_ready), self.screen)

    def accept(self):
        """It inserts a moment after the key."""
        before = self.lua("vim.b.changedtick")
        super().accept()
        until(lambda: self.lua("vim.b.changedtick") != before, self.screen)

    def install(self):
        (self.config / "nvim").mkdir(parents=True)
        shutil.copy(SHIPPED / "nvim" / self.recipe, self.config / "nvim" / "init.lua")


class NeovimMenu(NeovimGhost):
    recipe = "menu.lua"
    is_ready = "#vim.lsp.get_clients({ bufnr = 0 }) > 0"

    def ask(self):
        self.keys("C-Space")

    def accept(self):
        self.keys("C-n", "C-y")
