"""A process that tries a library, and prints why it cannot be used or which GPU it finds."""

import os

from lsp_ai.backends.llama_cpp.engines import LIST_DEVICES, WHEEL_SERVER, Gpu
from lsp_ai.backends.llama_cpp.worker import libraries
from lsp_ai.base.errors import BackendError


def _wheel_gpu() -> Gpu:
    wheel = libraries.import_wheel()
    kinds = {device["type"] for device in wheel.get_device_info()}
    dedicated = wheel.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU in kinds
    integrated = wheel.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_IGPU in kinds
    return Gpu(dedicated or integrated, dedicated)


def _report(name: str, lists_devices: bool) -> str:
    """To list devices starts the GPU's driver, which can take seconds."""
    if name == WHEEL_SERVER:
        libraries.import_wheel()
        gpu = _wheel_gpu() if lists_devices else Gpu()
    else:
        llama = libraries.load(name)
        gpu = llama.gpu() if lists_devices else Gpu()
    return " ".join(fact for fact, holds in gpu._asdict().items() if holds)


def main(name: str, *flags: str) -> None:
    try:
        report = _report(name, LIST_DEVICES in flags)
        status = 0
    except BackendError as error:
        report = str(error)
        status = 1
    os.write(1, report.encode(errors="replace"))
    os._exit(status)  # a GPU's driver may crash in its exit handlers
