"""The file that a `llama_cpp` model's settings stand for, downloaded if need be."""

import os
import platform
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsp_ai.backends.llama_cpp.engines import Gpu
from lsp_ai.base.errors import BackendError
from lsp_ai.base.reporter import Reporter


def suits_larger_model(gpu: Gpu, gpu_layers: int) -> bool:
    """An integrated GPU is about as fast as the CPU beside it. Metal calls an Intel Mac's dedicated too."""
    intel_mac = sys.platform == "darwin" and platform.machine() != "arm64"
    return gpu.dedicated and gpu_layers != 0 and not intel_mac


def model_file(settings: Mapping[str, Any], gpu: Gpu, reporter: Reporter) -> Path:
    if settings["file_path"]:
        path = Path(os.path.expanduser(settings["file_path"])).absolute()
        if not path.is_file():
            raise BackendError(f"there is no model file at {path}; check `file_path`")
        return path
    from lsp_ai.hub.default import default_model
    from lsp_ai.hub.download import fetch

    if settings["repository"]:
        return fetch(settings["repository"], settings["name"], reporter.progress).absolute()
    larger = suits_larger_model(gpu, settings["n_gpu_layers"])
    return default_model(larger, reporter.progress, reporter.say).absolute()
