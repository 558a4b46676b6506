"""llama.cpp's server from the wheel that lsp-ai runs on, so that a peer has the very same build.

python -m benchmarks.wheel_server MODEL PORT THREADS
"""

import sys
import threading

from lsp_ai.backends.llama_cpp.worker.libraries import import_wheel


def main(model: str, port: str, threads: str) -> None:
    wheel = import_wheel()
    params = wheel.CommonParams()
    params.model.path = model
    params.hostnames = ["127.0.0.1"]
    params.port = int(port)
    params.cpuparams.n_threads = int(threads)
    params.cpuparams_batch.n_threads = int(threads)
    # As in llama.cpp's own FIM presets.
    params.n_parallel = 1
    params.n_ctx = 8192
    params.n_batch = 1024
    params.n_ubatch = 1024
    params.n_cache_reuse = 256
    # As lsp-ai does on a CPU, where it is slower.
    params.flash_attn_type = wheel.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    _server = wheel.Server(params)
    threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
