"""Find the backend for a `type`. Each is imported only when used."""

from collections.abc import Callable
from importlib import import_module

from lsp_ai.backends.base import Backend, Host
from lsp_ai.base.errors import BackendError
from lsp_ai.config.models import ENTRY_POINTS, ModelSettings
from lsp_ai.text.strings import one_line

_BUILT_IN = {
    "llama_cpp": ("llama_cpp.backend", "LocalModel"),
    "llama_server": ("adapters.llama_server", "LlamaServer"),
    "open_ai": ("adapters.open_ai", "OpenAi"),
    "ollama": ("adapters.ollama", "Ollama"),
    "mistral_fim": ("adapters.mistral", "Mistral"),
    "anthropic": ("adapters.anthropic", "Anthropic"),
    "gemini": ("adapters.gemini", "Gemini"),
}


def create(settings: ModelSettings, host: Host) -> Backend:
    if settings.type in _BUILT_IN:
        module, name = _BUILT_IN[settings.type]
        factory: Callable[[ModelSettings, Host], Backend] = getattr(import_module(f"lsp_ai.backends.{module}"), name)
        return factory(settings, host)
    from importlib.metadata import entry_points

    try:
        backend: Backend = entry_points(group=ENTRY_POINTS)[settings.type].load()(settings, host)
        return backend
    except Exception as error:
        raise BackendError(one_line(f"the `{settings.type}` backend failed to start: {error!r}")) from error
