"""The model process. It speaks JSON lines over its pipes, and exits the moment that its input closes."""

import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from lsp_ai.errors import BackendError
from lsp_ai.text import one_line

Json = dict[str, Any]


def _model_file(settings: Json, send: Callable[[Json], None]) -> Path:
    if settings["file_path"]:
        path = Path(os.path.expanduser(settings["file_path"]))
        if not path.is_file():
            raise BackendError(f"there is no model file at {path.absolute()}; check `file_path`")
        return path
    from lsp_ai.backends.llama_cpp.native import has_gpu
    from lsp_ai.hub.default import default_model
    from lsp_ai.hub.download import fetch

    def progress(title: str, percent: int | None) -> None:
        send({"progress": title, "percent": percent})

    if settings["repository"]:
        return fetch(settings["repository"], settings["name"], progress)
    return default_model(has_gpu() and settings["n_gpu_layers"] != 0, progress, lambda text: send({"say": text}))


def _listen(receiver: Future[Callable[[Json], None]]) -> None:
    try:
        for line in sys.stdin.buffer:
            receiver.result()(json.loads(line))  # nothing is sent before the model is ready
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main() -> None:
    pipe, writing = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # native code prints to descriptor 1
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def send(message: Json) -> None:
        with writing:
            pipe.write(json.dumps(message).encode() + b"\n")
            pipe.flush()

    start = json.loads(sys.stdin.buffer.readline() or sys.exit())
    receiver: Future[Callable[[Json], None]] = Future()
    threading.Thread(target=_listen, args=[receiver], daemon=True).start()
    settings = start["settings"]
    try:
        from lsp_ai.backends.llama_cpp.jobs import Jobs
        from lsp_ai.backends.llama_cpp.native import Native

        path = _model_file(settings, send)
        jobs = Jobs(Native(path, settings["n_ctx"], settings["n_gpu_layers"], settings["n_threads"]), send)
    except Exception as error:
        reason = str(error) if isinstance(error, BackendError) else f"llama.cpp did not start: {error!r}"
        send({"id": start["id"], "error": one_line(reason, 400)})
        os._exit(1)
    receiver.set_result(jobs.receive)
    info = jobs.describe(start["markers"])
    send({"id": start["id"], **info, "name": info["name"] or path.stem})
    jobs.work()


if __name__ == "__main__":
    main()
