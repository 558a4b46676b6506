"""`lsp-ai download`: fetch the models now that the server would fetch at its first start."""

import argparse

from lsp_ai.backends.llama_cpp import engines
from lsp_ai.backends.llama_cpp.model_file import model_file
from lsp_ai.base.errors import BackendError
from lsp_ai.base.masking import mask
from lsp_ai.cli.terminal import Terminal, settings_from
from lsp_ai.config.models import LlamaCpp


def _gpu(model: LlamaCpp, terminal: Terminal) -> engines.Gpu:
    """That of the engine which would run it."""
    try:
        return engines.choose(model.engine, engines.gpu_layers(model.n_gpu_layers)).engine.gpu()
    except BackendError as error:
        terminal.say(str(error))
        return engines.Gpu()


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    terminal = Terminal()
    failed = False
    named = {name: settings.model(name) for name in (*settings.completion_models, *settings.models)}
    models = {name: model for name, model in named.items() if isinstance(model, LlamaCpp)}
    if not models:
        terminal.say("nothing to download: the settings use no `llama_cpp` model")
        return 0
    for name, model in models.items():
        try:
            print(model_file(model.model_dump(), _gpu(model, terminal), terminal), flush=True)
        except BackendError as error:
            terminal.say(mask(f"{name}: {error}"), error=True)
            failed = True
    return int(failed)
