"""`lsp-ai download`: fetch the models now that the server would fetch at its first start."""

import argparse

from lsp_ai.backends.llama_cpp import engines
from lsp_ai.backends.llama_cpp.model_file import model_file
from lsp_ai.base.errors import BackendError
from lsp_ai.base.masking import mask
from lsp_ai.cli.terminal import Terminal, settings_from
from lsp_ai.config.models import LlamaCpp


def _gpu(terminal: Terminal) -> engines.Gpu:
    if engines.has_library():
        from lsp_ai.backends.llama_cpp.worker.native import find_gpu

        return find_gpu()
    if executable := engines.find_server():
        return engines.server_gpu(executable)
    terminal.say(engines.NO_ENGINE)
    return engines.Gpu()


def run(args: argparse.Namespace) -> int:
    settings, terminal, failed = settings_from(args), Terminal(), False
    named = {name: settings.model(name) for name in (*settings.completion_models, *settings.models)}
    models = {name: model for name, model in named.items() if isinstance(model, LlamaCpp)}
    if not models:
        terminal.say("nothing to download: the settings use no `llama_cpp` model")
        return 0
    gpu = _gpu(terminal)
    for name, model in models.items():
        try:
            print(model_file(model.model_dump(), gpu, terminal), flush=True)
        except BackendError as error:
            terminal.say(mask(f"{name}: {error}"), error=True)
            failed = True
    return int(failed)
