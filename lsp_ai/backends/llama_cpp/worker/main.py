"""The model process. It speaks JSON lines, over pipes to the server that started it, or over a socket to any.

It gets the model's file, and then runs the model itself, or watches over a server that does.
"""

import faulthandler
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from lsp_ai.backends.llama_cpp.engines import LocalEngine, gpu_layers
from lsp_ai.backends.llama_cpp.model_file import model_file
from lsp_ai.backends.llama_cpp.rendezvous import http_socket_of
from lsp_ai.backends.llama_cpp.worker.editors import Editors, Json, Service
from lsp_ai.backends.llama_cpp.worker.load_errors import on_gpu_or_else_cpu
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

Started = tuple[Service, Callable[[], object]]  # and the work that follows


def _load(engine: LocalEngine, order: Json, editors: Editors) -> Started:
    from lsp_ai.backends.llama_cpp.worker import libraries
    from lsp_ai.backends.llama_cpp.worker.jobs import Jobs
    from lsp_ai.backends.llama_cpp.worker.native import Native

    settings = order["settings"]
    llama = libraries.load(engine.name)
    gpu = llama.gpu()
    path = model_file(settings, gpu, editors)

    def load(layers: int) -> Native:
        return Native(llama, path, settings["n_ctx"], layers, settings["n_threads"])

    layers = gpu_layers(settings["n_gpu_layers"]) if gpu.present else 0
    jobs = Jobs(on_gpu_or_else_cpu(load, layers, editors.say), path.stem)
    return jobs, jobs.work


def _launch(engine: LocalEngine, order: Json, editors: Editors, address: Path | None) -> Started:
    from lsp_ai.backends.llama_cpp.worker.launch import HOST, SLOTS, Options, Server

    settings = order["settings"]
    gpu = engine.gpu()
    path = model_file(settings, gpu, editors)
    host = str(http_socket_of(address)) if address else HOST

    def launch(layers: int) -> Server:
        slot_tokens = settings["n_ctx"] or (8192 if layers else 4096)
        return Server(engine, Options(str(path), host, SLOTS * slot_tokens, order["threads"], layers), order["key"])

    layers = gpu_layers(settings["n_gpu_layers"]) if gpu.present else 0
    server = on_gpu_or_else_cpu(launch, layers, editors.say)
    return server, lambda: print(server.wait(), file=sys.stderr, flush=True)


def main(socket_path: str | None = None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    address = Path(socket_path) if socket_path else None
    if address:
        faulthandler.enable()  # with no parent to ask, only the log can name a signal
    editors = Editors(address)
    order = editors.first_order.result()
    engine = LocalEngine(**order["engine"])
    try:
        service, work = _launch(engine, order, editors, address) if engine.is_server else _load(engine, order, editors)
    except Exception as error:
        reason = str(error) if isinstance(error, BackendError) else f"llama.cpp did not start: {error!r}"
        editors.service.set_exception(BackendError(one_line(reason, 400)))
        editors.exit(0)
    editors.service.set_result(service)
    work()
    editors.exit(1)
