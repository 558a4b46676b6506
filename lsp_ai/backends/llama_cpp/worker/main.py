"""The model process. It speaks JSON lines, over pipes to the server that started it, or over a socket to any.

It gets the model's file, and then runs the model itself, or watches over a llama-server that does.
"""

import faulthandler
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from lsp_ai.backends.llama_cpp.engines import server_gpu
from lsp_ai.backends.llama_cpp.model_file import model_file
from lsp_ai.backends.llama_cpp.worker.editors import Editors, Json, Service
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

Started = tuple[Service, Callable[[], object]]  # and the work that follows


def _load(order: Json, editors: Editors) -> Started:
    from lsp_ai.backends.llama_cpp.worker.jobs import Jobs
    from lsp_ai.backends.llama_cpp.worker.native import Native, find_gpu

    settings = order["settings"]
    path = model_file(settings, find_gpu(), editors)
    jobs = Jobs(Native(path, settings["n_ctx"], settings["n_gpu_layers"], settings["n_threads"]), path.stem)
    return jobs, jobs.work


def _launch(order: Json, editors: Editors, address: Path | None) -> Started:
    from lsp_ai.backends.llama_cpp.worker.launch import Server

    gpu = server_gpu(order["executable"])
    path = model_file(order["settings"], gpu, editors)
    server = Server(order, path, gpu, address and address.with_suffix(".http.sock"))
    editors.before_exit = server.kill
    server.wait_until_listening()
    return server, lambda: print(server.wait(), file=sys.stderr, flush=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if address := next(map(Path, sys.argv[2:]), None):
        if os.fork():
            os._exit(0)
        faulthandler.enable()  # with no parent to ask, only the log can name a signal
    editors = Editors(address)
    order = editors.first_order.result()
    try:
        service, work = _launch(order, editors, address) if "executable" in order else _load(order, editors)
    except Exception as error:
        reason = str(error) if isinstance(error, BackendError) else f"llama.cpp did not start: {error!r}"
        editors.service.set_exception(BackendError(one_line(reason, 400)))
        editors.exit(0)
    editors.service.set_result(service)
    work()
    editors.exit(1)
