"""Neovim under tmux, with our plugin and a user's own init.lua."""

import json

from tests.support.terminal import Neovim
from tests.support.waiting import until

STATUS_LINE = "vim.o.statusline = \"%f [%{%v:lua.require'lsp-ai'.status()%}]\"\n"


class UsersNeovim(Neovim):
    def configure(self, lua):
        (self.config / "nvim" / "init.lua").write_text(STATUS_LINE + lua)
        return self

    def command(self, line):
        self.keys("C-\\", "C-n")
        self.tmux("send-keys", "-l", f":{line}\r")

    def has(self, text, buffer=0):
        def held():
            return "\n".join(self.lua(f"vim.api.nvim_buf_get_lines({buffer}, 0, -1, true)"))

        until(lambda: held() == text, lambda: f"{held()!r}\n{self.screen()}")

    def see_no(self, text):
        until(lambda: text not in self.screen(), self.screen)

    def sent(self, method):
        """The parameters of each such message to the server."""
        bodies = (part.partition("\r\n\r\n")[2] for part in self.log.read_bytes().decode().split("Content-Length"))
        messages = (json.loads(body) for body in bodies if body.endswith("}"))
        return [each.get("params") for each in messages if each.get("method") == method]
