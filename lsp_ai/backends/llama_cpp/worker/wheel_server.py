"""A process that runs xllamacpp's copy of llama-server, where its C functions cannot be called."""

import json
import os
import threading

from lsp_ai.backends.llama_cpp.worker.libraries import import_wheel

LISTENING = "lsp-ai is listening at "
_NO_DEVICE = -1


def main(options_json: str) -> None:
    wheel = import_wheel()
    options = json.loads(options_json)
    params = wheel.CommonParams()
    params.model.path = options["model"]
    params.hostnames = [options["host"]]
    params.port = 0
    key = os.environ.get("LLAMA_API_KEY")
    params.api_keys = [key] if key else []
    params.n_parallel = options["slots"]
    params.n_ctx = options["context_tokens"]
    params.cpuparams.n_threads = options["threads"]
    params.cpuparams_batch.n_threads = options["threads"]
    params.cache_ram_mib = options["prompt_cache_mib"]
    params.n_gpu_layers = options["gpu_layers"]
    params.endpoint_slots = True
    params.ui = False
    if options["gpu_layers"] == 0:
        params.flash_attn_type = wheel.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.split_mode = wheel.llama_split_mode.LLAMA_SPLIT_MODE_NONE
        params.main_gpu = _NO_DEVICE
    server = wheel.Server(params)
    # In one write, since the server's log goes to the same pipe from another thread.
    os.write(1, f"\n{LISTENING}{os.getpid()} {server.listening_address}\n".encode())
    threading.Event().wait()
