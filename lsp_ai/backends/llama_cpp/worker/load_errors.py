"""Why a model did not load, from llama.cpp's log, and what is done about it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

Loaded = TypeVar("Loaded")

_NO_MEMORY = re.compile(r"(unable|failed) to allocate|out of memory|OutOfDeviceMemory|insufficient memory", re.I)


class CannotLoad(BackendError):
    def __init__(self, path: Path, log: Iterable[str], otherwise: str) -> None:
        """`log` is llama.cpp's errors. The first is the cause, and the rest follow from it."""
        lines = list(log)
        self.cause = one_line(lines[0].rpartition("model: ")[2], 120) if lines else otherwise
        if any(map(_NO_MEMORY.search, lines)):
            advice = "there is too little memory; use a smaller model, or lower `n_ctx`"
        else:
            advice = "if it is damaged, delete it and download it again; a new kind of model needs a newer llama.cpp"
        super().__init__(f"cannot load {path} ({self.cause}); {advice}")


def is_error(line: str) -> bool:
    return "error" in line or "failed" in line


def on_gpu_or_else_cpu(load: Callable[[int], Loaded], layers: int, say: Callable[[str], None]) -> Loaded:
    """`load` takes the number of layers for the GPU. If it fails on the CPU too, the GPU was not the cause."""
    try:
        return load(layers)
    except CannotLoad as error:
        if layers == 0:
            raise
        loaded = load(0)
        say(f"using the CPU, since the GPU cannot take the model ({error.cause}); free it, or lower `n_gpu_layers`")
        return loaded
