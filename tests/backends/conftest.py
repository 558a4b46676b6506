import pytest

from lsp_ai.accounting.trace import Trace
from lsp_ai.backends import Host
from lsp_ai.backends.llama_cpp.backend import LocalModel
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.models import LlamaCpp


@pytest.fixture
async def open_backend():
    backends = []

    async def open_backend(path, **settings):
        settings = LlamaCpp(file_path=str(path), **{"n_ctx": 256, "n_threads": 1} | settings)
        backends.append(LocalModel(settings, Host(Terminal(), Trace(Terminal()))))
        await backends[-1].describe([])
        return backends[-1]

    yield open_backend
    for backend in backends:
        await backend.close()
