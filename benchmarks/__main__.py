"""Reproduce the figures in the docs, with any GGUF. Run it alone on the machine.

  python -m benchmarks keys latency jump --model M.gguf --project rich --llama-vim CHECKOUT --llama-server PROGRAM

Rows that need an option which was not given are left out.
"""

import argparse
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import bursts, busy, keystrokes, lines, memory, overhead, recall, replay, scale, typist
from lsp_ai.backends.llama_cpp.cores import allowed_cpus, most_threads
from lsp_ai.backends.llama_cpp.engines import COMPILED, WHEEL, WHEEL_SERVER

HERE = Path(__file__).parent
Rows = Iterator[tuple[str, Any]]
FIM_PRESET = ("-np", "1", "-c", "8192", "-b", "1024", "-ub", "1024", "--cache-reuse", "256")  # as llama.cpp has them
SOURCES = ("matches", "definitions", "open_files", "recent_edits")


class Figures:
    """Each public method yields the rows of one figure."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args

    def _options(self, url: str = "", engine: str | None = None, **completion: Any) -> dict[str, Any]:
        local = {"type": "llama_cpp", "file_path": str(self._args.model), "engine": engine or self._args.engine}
        model = {"type": "llama_server", "url": url} if url else local
        return {"models": {"m": model}, "completion": {"model": "m", "predictor": False} | completion}

    def _wants(self, row: str) -> bool:
        return not self._args.rows or row in self._args.rows

    @contextlib.contextmanager
    def _llama_server(self) -> Iterator[str]:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        model, threads = self._args.model, str(most_threads())
        command = [self._args.llama_server, "-m", model, "--port", str(port), "-t", threads, *FIM_PRESET]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
                        break
                    time.sleep(0.2)
                yield url
            finally:
                server.kill()

    def _ours(self, measure: Callable[[typist.Launch], Any], options: Any, *, nvim: bool) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "options.json")
            file.write_text(json.dumps(options))
            with patch.dict(os.environ, LSP_AI_OPTIONS=str(file)):
                return measure(
                    partial(typist.NvimEditor, HERE / "nvim-init.lua")
                    if nvim
                    else partial(typist.LspEditor, "lsp-ai", file)
                )

    def _side_by_side(self, measure: Callable[[typist.Launch], Any]) -> Rows:
        if self._wants("lsp-ai"):
            yield "lsp-ai", self._ours(measure, self._options(predictor=True), nvim=True)
        for name, tuned in {"llama.vim tuned": {"LLAMA_VIM_TUNED": "1"}, "llama.vim as shipped": {}}.items():
            if self._args.llama_vim and self._args.llama_server and self._wants(name):
                with (
                    self._llama_server() as url,
                    patch.dict(os.environ, tuned, LLAMA_URL=url, LLAMA_VIM=str(self._args.llama_vim)),
                ):
                    yield name, measure(partial(typist.NvimEditor, HERE / "llama-vim.lua"))

    def _typing(self, *, patient: bool = False, whole: bool = False) -> Callable[[typist.Launch], Any]:
        args = self._args
        holes = args.holes or (3 if patient else 12)
        return partial(typist.run, project=args.project, holes=holes, seed=args.seed, patient=patient, whole=whole)

    def real_keys(self) -> Rows:
        variants = {
            "waited for": (self._options(predictor=True), False),
            "in time": (self._options(predictor=True), True),
            "predictor alone": (self._options(predictor="only"), False),
        }
        for trace in self._args.traces:
            for name, (options, in_time) in variants.items():
                if self._wants(name):
                    figures = keystrokes.run(trace, options, windows=self._args.windows, in_time=in_time)
                    yield f"{trace.name} {name}", figures

    def engines(self) -> Rows:
        """It needs the `local` extra."""
        for engine in filter(self._wants, (WHEEL, COMPILED, WHEEL_SERVER)):
            options = self._options(engine=engine, predictor=True)
            for trace in self._args.traces:
                yield f"{trace.name} {engine}", keystrokes.run(trace, options, windows=self._args.windows)
            yield f"typist {engine}", self._ours(self._typing(), options, nvim=True)

    def keys(self) -> Rows:
        yield from self._side_by_side(self._typing())
        name = "lsp-ai through llama_server"
        if self._args.llama_server and self._wants(name):
            with self._llama_server() as url:
                yield name, self._ours(self._typing(), self._options(url), nvim=True)

    def busy(self) -> Rows:
        typing = partial(self._ours, self._typing(), self._options(predictor=True), nvim=True)
        for name, count in {"one core": 1, "every core": len(allowed_cpus())}.items():
            if self._wants(name):
                yield name, busy.beside_spinners(count, typing)

    def latency(self) -> Rows:
        yield from self._side_by_side(self._typing(patient=True))
        name = "lsp-ai over stdio"
        if self._wants(name):
            yield name, self._ours(self._typing(patient=True), self._options(), nvim=False)

    def whole(self) -> Rows:
        yield from self._side_by_side(self._typing(patient=True, whole=True))

    def memory(self) -> Rows:
        measure = partial(memory.run, project=self._args.project, seed=self._args.seed)
        yield "editors", self._ours(measure, self._options(predictor=True), nvim=True)

    def jump(self) -> Rows:
        yield from self._side_by_side(
            lambda launch: typist.jumps(launch, self._args.project, holes=self._args.holes or 12, seed=self._args.seed)
        )

    def predictor(self) -> Rows:
        for name, setting in {"predictor alone": "only", "model alone": False, "both": True}.items():
            if self._wants(name):
                yield name, self._ours(self._typing(), self._options(predictor=setting), nvim=True)
        name = "both over stdio"
        if self._wants(name):
            yield name, self._ours(self._typing(), self._options(predictor=True), nvim=False)

    def lines(self) -> Rows:
        variants: dict[str, dict[str, Any]] = {
            "default": {"predictor": True},
            "no context": {"context": []},
            "predictor alone": {"predictor": "only"},
        }
        for name, completion in variants.items():
            if self._wants(name):
                yield (
                    name,
                    lines.run(str(self._args.project), self._options(**completion), count=100, seed=self._args.seed),
                )

    def context(self) -> Rows:
        args = self._args
        choices = {"none": [], **{source: [source] for source in SOURCES}, "all": list(SOURCES)}
        name = "cut lines"
        if self._wants(name):
            yield name, recall.Recall(self._options(), choices).cut_lines(args.project, args.seed)
        if args.history and self._wants(name := "redone commits"):
            yield name, recall.Recall(self._options(), choices).redone_commits(args.history, args.seed)

    def humaneval(self) -> Rows:
        if self._args.humaneval:
            if self._wants("lsp-ai"):
                yield (
                    "lsp-ai",
                    lines.run(str(self._args.humaneval), self._options(predictor=True), seed=self._args.seed),
                )
            if self._args.llama_server and self._wants("/infill"):
                with self._llama_server() as url:
                    yield "/infill", lines.run(str(self._args.humaneval), None, url=url, seed=self._args.seed)

    def overhead(self) -> Rows:
        args = self._args
        servers: dict[str, dict[str, Any]] = {
            "default": {},
            "model only": {"predictor": False},
            "no suggestions": {"automatic": False},
        }
        if self._wants("key"):
            yield "key", overhead.key_times(args.project, args.seed, servers)
        if self._wants("decoding"):
            yield "decoding", overhead.against_bare_decoding(args.model, args.project, args.seed)
        if self._wants("at rest"):
            yield "at rest", overhead.at_rest(self._options(predictor=True), args.project, args.seed)

    def bursts(self) -> Rows:
        yield "a key", bursts.run(self._args.project, self._args.seed)

    def scale(self) -> Rows:
        if self._args.large:
            yield "predictor", scale.run(self._args.large, self._args.seed)

    def replay(self) -> Rows:
        for trace in self._args.traces:
            for encoding, ask_every in {"utf-16": 1, "utf-8": 50, "utf-32": 50}.items():
                yield f"{trace.name} {encoding}", replay.run(trace, encoding, ask_every)


def main() -> None:
    def existing(text: str) -> Path:
        if not os.path.exists(text):
            raise argparse.ArgumentTypeError(f"there is nothing at {text}")
        return Path(text).absolute()

    names = [name for name in vars(Figures) if not name.startswith("_")]
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figures", nargs="+", choices=[*names, "all"])
    parser.add_argument("--model", type=existing, required=True, help="a GGUF file")
    parser.add_argument("--project", type=existing, required=True, help="a folder of code to retype")
    parser.add_argument("--llama-vim", type=existing, help="a checkout of ggml-org/llama.vim")
    parser.add_argument("--llama-server", type=existing, help="llama.cpp's server, compiled for this machine")
    parser.add_argument("--humaneval", type=existing, help="HumanEval-SingleLineInfilling.jsonl.gz")
    parser.add_argument("--history", type=existing, help="a git repository whose commits are redone")
    parser.add_argument("--traces", type=existing, nargs="+", default=[], help="editing traces, as .json.gz")
    parser.add_argument("--windows", type=int, default=8, help="stretches of 300 keys in each trace; 0 is all of it")
    parser.add_argument("--engine", default=WHEEL, help="the build of llama.cpp that runs the model")
    parser.add_argument("--large", type=existing, help="a folder with a million lines of Python")
    parser.add_argument("--rows", nargs="+", help="only the rows with these names")
    parser.add_argument("--holes", type=int, help="places to retype")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output", type=Path, help="a JSON file to add the results to")
    args = parser.parse_args()
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    for figure in names if "all" in args.figures else args.figures:
        for row, values in getattr(Figures(args), figure)():
            print(f"{figure}: {row}: {json.dumps(values)}", flush=True)
            if args.output:
                results = json.loads(args.output.read_text()) if args.output.exists() else {}
                results.setdefault(figure, {})[row] = values
                args.output.write_text(json.dumps(results, indent=1) + "\n")


main()
