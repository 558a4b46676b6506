"""How much typing does a completion tool save, in real time?

A simulated typist retypes lines cut from a real project, at 150 ms a key, with pauses to think. Before each
key it looks at the ghost text. One key accepts its first line, or else its first word, if that is right
and has 3 characters or more.
A right answer that comes late saves nothing, so the score rewards speed and quality together.

  python -m benchmarks.typist PROJECT --options options.json    any LSP server, over stdio
  python -m benchmarks.typist PROJECT --nvim-init init.lua      any ghost-text plugin, in Neovim (needs pynvim)

With --patient the typist waits for each answer instead, which measures how long its first words take. With --whole
too, it waits until a fresh answer has stopped changing.
"""

import argparse
import contextlib
import json
import os
import random
import re
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks import processes
from benchmarks.holes import Hole, cut
from benchmarks.lspclient import Client, accepted

KEY_S = 0.15
ACCEPT_S = 0.3
THINK_S = 0.7
NEW_LINE_S = 1.0
ARRIVE_S = 3.0
START_S = 5.0
PATIENCE_S = 4.0
THINK_CHANCE = 0.2  # after a character that ends a word
SETTLED_S = 0.7  # a suggestion that has not changed for this long is whole
FIRST_WORD = re.compile(r"\W*\w*")


class LspEditor:
    """Asks after every edit and cancels the request before it."""

    def __init__(self, command: str, options: Path, workspace: Path) -> None:
        self.client = Client(shlex.split(command), workspace, json.loads(options.read_text()))
        self.reply: Future[dict[str, Any]] | None = None
        self.request_id = 0

    def open(self, hole: Hole) -> None:
        self.uri = self.client.open(hole.path, hole.text)
        self.cursor = len(hole.before)

    def type(self, text: str) -> None:
        if self.reply and not self.reply.done():
            self.client.notify("$/cancelRequest", {"id": self.request_id})
        self.typed_at = time.monotonic()
        self.client.edit(self.uri, self.cursor, text)
        self.cursor += len(text)
        params = self.client.at(self.uri, self.cursor, invoked=False)
        self.request_id, self.reply = self.client.request("textDocument/inlineCompletion", params)

    def ghost(self) -> tuple[str, float] | None:
        """The first line on show and the seconds it took; None while there is no answer."""
        if not (self.reply and self.reply.done()):
            return None
        reply = self.reply.result()
        text = self.client.texts[self.uri]
        result = accepted(text, self.cursor, reply.get("result"))
        shown = result[self.cursor :].split("\n")[0] if result.startswith(text[: self.cursor]) else "\0"
        return shown, reply["at"] - self.typed_at

    def stop(self) -> None:
        self.client.stop()


class NvimEditor:
    """Reads the virtual text at the cursor, whichever plugin drew it."""

    WATCH = """
    vim.o.hidden, vim.o.swapfile = true, false
    Typist = { text = '' }
    vim.uv.new_timer():start(0, 4, vim.schedule_wrap(function()
      local row, col = unpack(vim.api.nvim_win_get_cursor(0))
      if not Typist.typed or row ~= Typist.row or col ~= Typist.col then return end
      local text = ''
      local here = { row - 1, col }
      for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, here, here, { details = true })) do
        for _, chunk in ipairs(mark[4].virt_text or {}) do text = text .. chunk[1] end
      end
      if text ~= Typist.text then Typist.text, Typist.took = text, (vim.uv.hrtime() - Typist.typed) / 1e9 end
    end))
    """

    def __init__(self, init: Path, workspace: Path) -> None:
        import pynvim

        self.nvim = pynvim.attach(
            "child", argv=["nvim", "--embed", "--headless", "-i", "NONE", "-u", str(init.resolve())]
        )
        self.nvim.chdir(str(workspace))
        self.nvim.exec_lua(self.WATCH)

    def open(self, hole: Hole) -> None:
        self.nvim.input("<Esc>")
        self.row = hole.before.count("\n") + 1
        self.col = 0
        self.nvim.command(f"edit +{self.row} {self.nvim.funcs.fnameescape(str(hole.path))}")
        self.nvim.command("setlocal noautoindent nocindent nosmartindent indentexpr= formatoptions= textwidth=0")
        self.nvim.input("i")

    def type(self, text: str) -> None:
        self.row += text.count("\n")
        self.col = len(text.split("\n")[-1]) + (0 if "\n" in text else self.col)
        reset = "Typist = { text = '', typed = vim.uv.hrtime(), row = select(1, ...), col = select(2, ...) }"
        self.nvim.exec_lua(reset, self.row, self.col)
        self.nvim.input(text.replace("<", "<lt>").replace("\t", "<C-v><Tab>").replace("\n", "<CR>"))

    def ghost(self) -> tuple[str, float] | None:
        seen = self.nvim.exec_lua("return Typist")
        return (seen["text"], seen["took"]) if seen["text"] else None

    def stop(self) -> None:
        with contextlib.suppress(EOFError):
            self.nvim.quit("qa!")


@dataclass
class Score:
    characters: int = 0
    keys: int = 0
    accepted: int = 0
    wrong: int = 0
    fresh_keys: int = 0
    cpu_s: float = 0
    fresh_s: list[float] = field(default_factory=list)  # the key was not the one that the ghost text foretold
    followed_s: list[float] = field(default_factory=list)

    def summary(self, patient: bool) -> dict[str, float]:
        figures: dict[str, float] = {
            "characters": self.characters,
            "keys_saved_percent": round(100 * (1 - self.keys / self.characters), 1),
            "accepted": self.accepted,
            "wrong_shown": self.wrong,
            "fresh_keys": self.fresh_keys,
            "fresh_answered_percent": round(100 * len(self.fresh_s) / self.fresh_keys, 1),
            "all_answered_percent": round(100 * len(self.fresh_s + self.followed_s) / self.keys, 1),
            "cpu_s": round(self.cpu_s, 1),
        }
        for name, times in {"fresh": self.fresh_s, "followed": self.followed_s}.items():
            if patient and len(times) > 1:
                figures[f"{name}_answers"] = len(times)
                figures[f"{name}_p50_ms"] = round(1000 * statistics.median(times))
                figures[f"{name}_p95_ms"] = round(1000 * statistics.quantiles(times, n=20, method="inclusive")[-1])
        return figures


def look(editor: LspEditor | NvimEditor, pause: float, patient: bool) -> tuple[str, float]:
    time.sleep(pause)
    deadline = time.monotonic() + (PATIENCE_S if patient else 0)
    while (seen := editor.ghost()) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return seen or ("", 0)


def settled(editor: LspEditor | NvimEditor, seen: tuple[str, float]) -> tuple[str, float]:
    while seen[0] and (later := look(editor, SETTLED_S, patient=False)) != seen:
        seen = later
    return seen


def retype(
    editor: LspEditor | NvimEditor, line: str, first: bool, score: Score, patient: bool, whole: bool = False
) -> None:
    rest = line.lstrip()
    thinks = random.Random(line)
    pauses = [THINK_S if not char.isalnum() and thinks.random() < THINK_CHANCE else KEY_S for char in rest]
    score.characters += len(rest)
    editor.type(("" if first else "\n") + line[: -len(rest)])
    pause = NEW_LINE_S
    foretold = ""
    while rest:
        seen = look(editor, pause, patient)
        shown, took = settled(editor, seen) if whole and not foretold else seen
        score.fresh_keys += not foretold
        if shown:
            (score.followed_s if foretold else score.fresh_s).append(took)
        offers = [shown, FIRST_WORD.findall(shown)[0]]
        if typed := next((offer for offer in offers if len(offer) >= 3 and rest.startswith(offer)), ""):
            pause = ACCEPT_S
            score.accepted += 1
        else:
            typed = rest[0]
            pause = pauses[-len(rest)]
            score.wrong += (
                bool(shown) and shown != foretold and not rest.startswith(shown)
            )  # a new suggestion of no use
        foretold = shown.removeprefix(typed) if shown.startswith(typed) else ""
        editor.type(typed)
        score.keys += 1
        rest = rest[len(typed) :]
    time.sleep(KEY_S)


Launch = Callable[[Path], LspEditor | NvimEditor]


@contextlib.contextmanager
def session(
    launch: Launch, project: Path, holes: int, lines: int, seed: int
) -> Iterator[tuple[LspEditor | NvimEditor, list[Hole]]]:
    # A server may still be saving its stats when the folder goes.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, processes.own_model_process():
        workspace = Path(folder, project.resolve().name)
        for name in ("STATE", "DATA"):  # nothing learnt in an earlier run
            os.environ[f"XDG_{name}_HOME"] = str(Path(folder, name))
        cuts = cut(project, workspace, count=holes, lines=lines, seed=seed)
        editor = launch(workspace)
        try:
            yield editor, cuts
        finally:
            editor.stop()


def run(
    launch: Launch,
    project: Path,
    *,
    holes: int = 12,
    lines: int = 3,
    seed: int = 1,
    patient: bool = False,
    whole: bool = False,
) -> dict[str, float]:
    score = Score()
    with session(launch, project, holes, lines, seed) as (editor, cuts):
        for number, hole in enumerate(cuts):
            editor.open(hole)
            time.sleep(ARRIVE_S + (0 if number else START_S))
            for row, line in enumerate(hole.lines):
                retype(editor, line, row == 0, score, patient, whole)
        score.cpu_s = processes.cpu_s()
    return score.summary(patient)


def jumps(launch: Launch, project: Path, *, holes: int = 12, seed: int = 1) -> dict[str, float]:
    """Open a file not seen before, type half a line at once, and time the first suggestion."""
    times = []
    whole_times = []
    with session(launch, project, holes + 1, 1, seed) as (editor, cuts):
        editor.open(cuts[0])
        time.sleep(START_S)
        for hole in cuts[1:]:
            line = hole.lines[0]
            began = time.monotonic()
            half = len(line) - len(line.lstrip()) // 2
            editor.open(hole)
            opening_s = time.monotonic() - began
            editor.type(line[:half])
            seen = look(editor, 0, patient=True)
            shown, took = seen = seen if seen[0] else look(editor, 0, patient=True)
            if shown:
                times.append(opening_s + took)
                whole_times.append(opening_s + max(took, settled(editor, seen)[1]))
            time.sleep(NEW_LINE_S)
    medians = {"p50_ms": statistics.median(times), "whole_p50_ms": statistics.median(whole_times)}
    return {"jumps": len(cuts) - 1, "suggestions": len(times)} | {key: round(1000 * s) for key, s in medians.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--server", default="lsp-ai")
    parser.add_argument("--options", type=Path, help="JSON file of initializationOptions")
    parser.add_argument("--nvim-init", type=Path)
    parser.add_argument("--holes", type=int, default=12)
    parser.add_argument("--lines", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patient", action="store_true")
    parser.add_argument("--whole", action="store_true")
    args = parser.parse_args()
    if not (args.options or args.nvim_init):
        parser.error("give --options or --nvim-init")

    def launch(workspace: Path) -> LspEditor | NvimEditor:
        return (
            NvimEditor(args.nvim_init, workspace) if args.nvim_init else LspEditor(args.server, args.options, workspace)
        )

    sizes = {"holes": args.holes, "lines": args.lines, "seed": args.seed}
    print(json.dumps(run(launch, args.project, **sizes, patient=args.patient, whole=args.whole)))


if __name__ == "__main__":
    main()
