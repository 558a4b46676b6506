"""The model process. It speaks JSON lines over its pipes, and exits the moment that its input closes.

It gets the model's file, and then runs the model itself, or watches over a llama-server that does.
"""

import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NoReturn

from lsp_ai.backends.llama_cpp.engines import server_gpu
from lsp_ai.backends.llama_cpp.model_file import model_file
from lsp_ai.base.errors import BackendError
from lsp_ai.base.pipes import take_stdin, take_stdout
from lsp_ai.text.strings import one_line

Json = dict[str, Any]


class _Pipes:
    def __init__(self) -> None:
        self._input, self._output = os.fdopen(take_stdin(), "rb"), os.fdopen(take_stdout(), "wb")
        self._writing = threading.Lock()
        self.receiver: Future[Callable[[Json], None]] = Future()
        self.before_exit: Callable[[], None] = lambda: None
        self.order: Json = json.loads(self._input.readline() or sys.exit())
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            for line in self._input:
                self.receiver.result()(json.loads(line))  # nothing is sent before the model is ready
        except BaseException:
            traceback.print_exc()
            self.exit(1)
        self.exit(0)

    def exit(self, status: int) -> NoReturn:
        self.before_exit()
        os._exit(status)

    def send(self, message: Json) -> None:
        with self._writing:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def say(self, message: str, *, error: bool = False) -> None:
        self.send({"say": message})

    def progress(self, title: str, percent: int | None) -> None:
        self.send({"progress": title, "percent": percent})


def _load(pipes: _Pipes) -> tuple[Json, Callable[[], object]]:
    """What to tell the server, and the work that follows."""
    from lsp_ai.backends.llama_cpp.worker.jobs import Jobs
    from lsp_ai.backends.llama_cpp.worker.native import Native, find_gpu

    settings = pipes.order["settings"]
    path = model_file(settings, find_gpu(), pipes)
    jobs = Jobs(Native(path, settings["n_ctx"], settings["n_gpu_layers"], settings["n_threads"]), pipes.send)
    pipes.receiver.set_result(jobs.receive)
    info = jobs.describe(pipes.order["markers"])
    return info | {"name": info["name"] or path.stem}, jobs.work


def _launch(pipes: _Pipes) -> tuple[Json, Callable[[], object]]:
    from lsp_ai.backends.llama_cpp.worker.launch import HOST, Server

    gpu = server_gpu(pipes.order["executable"])
    server = Server(pipes.order, model_file(pipes.order["settings"], gpu, pipes), gpu)
    pipes.before_exit = server.kill
    port, pid = server.listening()
    return {"url": f"http://{HOST}:{port}", "pid": pid}, lambda: print(server.wait(), file=sys.stderr, flush=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipes = _Pipes()
    try:
        reply, work = (_launch if "executable" in pipes.order else _load)(pipes)
    except Exception as error:
        reason = str(error) if isinstance(error, BackendError) else f"llama.cpp did not start: {error!r}"
        pipes.send({"id": pipes.order["id"], "error": one_line(reason, 400)})
        pipes.exit(1)
    pipes.send({"id": pipes.order["id"], **reply})
    work()
    pipes.exit(1)
