"""VS Code as code-server, with our packaged extension, driven through Chromium."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import psutil

from tests.support import real
from tests.support.terminal import SHIPPED
from tests.support.waiting import until

_QUIET = {
    "workbench.startupEditor": "none",
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "files.autoSave": "off",  # as on the desktop
}

_CODE_WITH_DECORATIONS = """[...document.querySelectorAll('.view-line')].map(line =>
    [...line.querySelectorAll('span > span')].map(span => {
        const after = getComputedStyle(span, '::after').content;
        return span.textContent + (after.startsWith('"') ? after.slice(1, -1) : '');
    }).join('')).join('\\n')"""


def built(folder):
    """What `npm run build` gives, in a copy."""
    unwanted = shutil.ignore_patterns("node_modules", "dist", "*.vsix")
    source = shutil.copytree(SHIPPED / "vscode", folder / "vscode", ignore=unwanted)
    for command in (["ci"], ["run", "build"]):
        run = subprocess.run(["npm", *command], cwd=source, env=os.environ | {"PATH": real.PATH}, capture_output=True)
        assert run.returncode == 0, (run.stdout + run.stderr).decode()[-2000:]
    return source / "dist"


@contextlib.contextmanager
def chromium():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        real.missing("playwright")
    program = real.program("chromium")
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags, timeout=120_000)


class VSCode:
    def __init__(self, folder, home, browser):
        self.folder = folder
        self.home = home
        self._browser = browser
        self.process = self.page = None
        program = Path(real.program("code-server"))
        # conda-forge's launcher would keep the extensions of all tests in one folder of its own.
        self.extensions = home / "data" / "code-server" / "extensions"
        launcher = home / "bin" / "code-server"
        launcher.parent.mkdir()
        launcher.write_text(f'#!/bin/sh\nexec "{program}" --extensions-dir "{self.extensions}" "$@"\n')
        launcher.chmod(0o755)
        self._command = [launcher]
        self._sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        # Its launcher needs the Node.js beside it. As for a user, our virtual environment is not on the PATH.
        self._environment = os.environ | {
            "HOME": str(home),
            "PATH": os.pathsep.join([str(launcher.parent), str(program.parent), os.defpath]),
            "XDG_RUNTIME_DIR": self._sockets.name,
            "EXTENSIONS_GALLERY": "{}",
        }

    def run_setup(self, flag):
        command = [Path(sys.executable).with_name("lsp-ai"), "setup", "vscode", flag]
        run = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def install(self):
        self.run_setup("--write")
        self.configure({})

    def configure(self, settings, scope="User"):
        path = self.home / "data" / "code-server" / scope / "settings.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(_QUIET | settings))

    def open(self, name):
        url = f"http://127.0.0.1:{real.free_port()}"
        flags = "--auth none --disable-telemetry --disable-update-check --disable-workspace-trust --disable-proxy"
        place = ["--bind-addr", url.removeprefix("http://"), "--session-socket", f"{self._sockets.name}/session"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen([*self._command, *flags.split(), *place], env=self._environment, **quiet)

        def is_up():
            assert self.process.poll() is None, "code-server exited"
            with contextlib.suppress(httpx.HTTPError):
                return httpx.get(f"{url}/healthz", trust_env=False).is_success

        until(is_up)
        self.page = self._browser.new_page(viewport={"width": 1200, "height": 700})
        self.page.set_default_timeout(120_000)
        self.page.goto(f"{url}/?folder={self.folder}")
        until(self.status, self.screen, seconds=120)
        self.show(name)

    def show(self, name):
        """Leaves the cursor at the file's end."""
        self.path = self.folder / name
        self.click(".explorer-item", name, times=2)
        self.page.locator(f'.monaco-editor.focused[data-uri$="/{name}"]').wait_for()
        # A new editor asks for no suggestion until the page has been idle. Idle callbacks run in their order.
        self.page.evaluate("new Promise(done => requestIdleCallback(() => done(), {timeout: 10_000}))")
        self.keys("Control+End")

    def _texts(self, selector):
        return [text.replace("\xa0", " ") for text in self.page.locator(selector).all_text_contents()]

    def screen(self):
        return self.page.inner_text("body").replace("\xa0", " ")

    def see(self, text):
        until(lambda: text in self.screen(), self.screen)

    def ghost(self):
        return "".join(self._texts('.monaco-editor [class*="ghost-text-decoration"], .monaco-editor .ghost-text'))

    def see_ghost(self, text):
        until(lambda: text in self.ghost(), self.screen)

    def shows_within(self, text, seconds):
        with contextlib.suppress(AssertionError):
            return until(lambda: text in self.ghost(), seconds=seconds)

    def code(self):
        """The text of the editors on screen, with what decorations add to it."""
        return self.page.evaluate(_CODE_WITH_DECORATIONS).replace("\xa0", " ")

    def see_code(self, text):
        until(lambda: text in self.code(), self.code)

    def answer(self, text):
        """In an input box."""
        self.page.locator(".quick-input-box input").fill(text)
        self.keys("Enter")

    def status(self):
        return "".join(self._texts('[id="lsp-ai.lsp-ai.status"]')).strip()

    def see_status(self, text):
        until(lambda: self.status() == text, self.screen, seconds=120)

    def messages(self):
        return [text for text in self._texts(".notification-list-item-message") if "lsp-ai" in text]

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def click(self, selector, text=None, times=1):
        self.page.locator(selector, has_text=text).first.click(click_count=times)
        self.put_mouse_away()

    def put_mouse_away(self):
        """Whatever comes to lie under a resting mouse opens its tooltip, which covers the next thing to click."""
        self.page.mouse.move(-1, -1)

    def pick(self, label):
        self.click(".quick-input-list .label-name", re.compile(f"^{re.escape(label)}$"))

    def run(self, title):
        self.keys("F1")
        self.page.locator(".quick-input-box input").fill(f">{title}")
        self.pick(title)

    def go_to(self, line):
        self.keys("Control+Home", *["ArrowDown"] * (line - 1))

    def act(self, title, has_begun):
        """VS Code forgets an open menu's commands when it asks for actions again. A user then opens it anew."""
        while True:
            self._click_action(title)
            until(lambda: has_begun() or "Actual command not found" in self.screen(), self.screen)
            if has_begun():
                return
            self.run("Notifications: Clear All Notifications")
            until(lambda: "Actual command not found" not in self.screen(), self.screen)

    def _click_action(self, title):
        """From the light bulb's menu, which takes a click only after the mouse has moved over it."""
        row = self.page.locator(".action-widget .monaco-list-row", has_text=title)

        def opens():
            """VS Code gives up on the menu if the cursor or a diagnostic has just changed."""
            self.keys("Control+.")
            with contextlib.suppress(AssertionError):
                return until(row.count, seconds=3)

        until(opens, self.screen)
        row.hover(force=True)
        self.page.mouse.move(*(row.bounding_box()[axis] + 5 for axis in "xy"))
        row.click()
        self.put_mouse_away()

    def cancel_progress(self):
        self.click('[id="status.progress"]')
        self.click(".notification-list-item .monaco-button", "Cancel")

    def saved(self):
        before = self.path.read_bytes()
        self.keys("Control+s")
        until(lambda: self.path.read_bytes() not in (before, b""), self.screen)
        return self.path.read_bytes().decode()

    def servers(self):
        def is_ours(process):
            with contextlib.suppress(psutil.NoSuchProcess):
                return process.cmdline()[-1:] and process.cmdline()[-1].endswith("/lsp-ai")

        return list(filter(is_ours, self.process.children(recursive=True)))

    def close(self):
        if self.page:
            self.page.close()
        if self.process and self.process.poll() is None:
            for process in [*self.process.children(recursive=True), self.process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()
        self._sockets.cleanup()
