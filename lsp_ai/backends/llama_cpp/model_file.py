"""The file that a `llama_cpp` model's settings stand for, downloaded if need be."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsp_ai.backends.llama_cpp.engines import Gpu, gpu_layers, is_intel_mac
from lsp_ai.base.errors import BackendError
from lsp_ai.base.reporter import Reporter


def suits_larger_model(gpu: Gpu, layers: int) -> bool:
    """An integrated GPU is about as fast as the CPU beside it. Metal calls an Intel Mac's dedicated too."""
    return gpu.dedicated and layers != 0 and not is_intel_mac()


def model_file(settings: Mapping[str, Any], gpu: Gpu, reporter: Reporter) -> Path:
    if settings["file_path"]:
        path = Path(os.path.expanduser(settings["file_path"])).absolute()
        if not path.is_file():
            raise BackendError(f"there is no model file at {path}; check `file_path`")
        return path
    from lsp_ai.hub import default

    if settings["repository"]:
        source = default.Source(settings["repository"], settings["name"])
    elif suits_larger_model(gpu, gpu_layers(settings["n_gpu_layers"])):
        source = default.LARGE_CODER
    else:
        source = default.SMALL_CODER
    is_our_choice = not settings["repository"] or source == default.CHAT
    if is_our_choice:
        return default.fetch_or_fall_back(source, reporter).absolute()
    return source.fetch(reporter.progress).absolute()
