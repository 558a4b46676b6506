"""The settings under `models.NAME`, one class for each `type`."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, SecretStr, Tag, model_validator

from lsp_ai.config.base import Mapping, Section


def _check_url(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("must be a full URL, such as http://127.0.0.1:8080")
    return url


def _check_header_name(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError("has a header name with a space, a colon or another sign that HTTP forbids")
    if name.lower() in ("content-length", "transfer-encoding"):
        raise ValueError(f"cannot set {name}")
    return name


def _check_headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name in map(_check_header_name, headers):
        if not re.fullmatch(r"[ -~]*", headers[name].get_secret_value().strip()):
            raise ValueError(f"has a line break or a non-ASCII character in the value of {name}")
    return headers


Url = Annotated[str, AfterValidator(_check_url)]


class ModelSettings(Section):
    type: str
    """The backend."""
    max_requests_per_second: float | None = Field(default=None, gt=0)
    """Limits completions only. Unset, there is no limit on this machine, and 5 for other hosts."""
    timeout: float = Field(default=30, gt=0)
    """Seconds for a whole completion. Actions and chats get ten times as long."""


class LlamaCpp(ModelSettings):
    """A GGUF model run by lsp-ai itself. With no file named, it is the default model."""

    type: Literal["llama_cpp"] = "llama_cpp"
    """The backend."""
    file_path: str | None = None
    """A GGUF file."""
    repository: str | None = None
    """A Hugging Face repository."""
    name: str | None = None
    """The GGUF file in `repository`."""
    n_ctx: int | None = Field(default=None, ge=64)
    """Context size in tokens. Unset, it is 4096 on a CPU and 8192 with a GPU."""
    engine: Literal["xllamacpp", "llama-cpp-python", "llama-server", "xllamacpp-server"] | None = None
    """The build of llama.cpp that runs it. Unset, it is the best that works here."""
    n_gpu_layers: int | None = Field(default=None, ge=-1)
    """Layers to put on the GPU, if the engine has one. Unset, it is all, but none on an Intel Mac."""
    n_threads: int | None = Field(default=None, ge=1)
    """The most threads. Unset, it is the number of performance cores, up to 8. Fewer run on a busy machine."""
    shared: bool = True
    """Use one process for all of your editors that have this model. Off, each editor loads its own."""
    unload_after: float = Field(default=900, ge=0)
    """Seconds without use after which the model leaves memory, until it is next needed. 0 keeps it."""

    @model_validator(mode="after")
    def _names_one_file(self) -> Self:
        if not self.file_path and bool(self.repository) != bool(self.name):
            raise ValueError("needs both `repository` and `name`, or `file_path`")
        return self


class HttpSettings(ModelSettings):
    model: str | None = None
    """The server's name for the model."""
    auth_token: SecretStr | None = None
    """The API key. Local servers need none."""
    auth_token_env_var_name: str | None = None
    """The environment variable that holds the key. It wins over `auth_token`."""
    auth_header: Annotated[str, AfterValidator(_check_header_name)] | None = None
    """The header that carries the key. Unset, it is the provider's own, such as `api-key` for Azure."""
    headers: Annotated[Mapping[SecretStr], AfterValidator(_check_headers)] = Field(default={})
    """More headers for each request. They win over lsp-ai's own."""
    stream: bool = True
    """Ask for replies as streams."""

    @property
    def urls(self) -> list[str]:
        """Those that are set. An Ollama with none is on this machine."""
        return [url for key, url in self if key.endswith(("url", "_endpoint")) and "://" in (url or "")]


class OpenAi(HttpSettings):
    """OpenAI, and every server that speaks its API."""

    type: Literal["open_ai"]
    """The backend."""
    completions_endpoint: Url | None = None
    """The full URL for raw prompts, ending in `/completions`."""
    chat_endpoint: Url | None = None
    """The full URL for messages, ending in `/chat/completions`, or in `/responses` for the Responses API."""

    @model_validator(mode="after")
    def _has_endpoint(self) -> Self:
        if not (self.completions_endpoint or self.chat_endpoint):
            raise ValueError("needs `completions_endpoint` or `chat_endpoint`")
        return self


class LlamaServer(HttpSettings):
    """llama.cpp's own server."""

    type: Literal["llama_server"]
    """The backend."""
    url: Url = "http://127.0.0.1:8080"
    """The server's address."""


class Ollama(HttpSettings):
    """Ollama's own API."""

    type: Literal["ollama"]
    """The backend."""
    model: str
    """The name that `ollama list` shows."""
    generate_endpoint: Url | None = None
    """Unset, it is `/api/generate` beside `chat_endpoint`, or on `http://localhost:11434`."""
    chat_endpoint: Url | None = None
    """Unset, it is `/api/chat` beside `generate_endpoint`."""


class MistralFim(HttpSettings):
    """Mistral's FIM API."""

    type: Literal["mistral_fim"]
    """The backend."""
    model: str = "codestral-latest"
    """The server's name for the model."""
    fim_endpoint: Url = "https://api.mistral.ai/v1/fim/completions"
    """The full URL. Messages go to `/chat/completions` beside it."""


class Anthropic(HttpSettings):
    """Anthropic's Messages API."""

    type: Literal["anthropic"]
    """The backend."""
    model: str
    """The server's name for the model."""
    chat_endpoint: Url = "https://api.anthropic.com/v1/messages"
    """The full URL."""
    completions_endpoint: str | None = None
    """Accepted and unused."""


class Gemini(HttpSettings):
    """Google's Gemini API."""

    type: Literal["gemini"]
    """The backend."""
    model: str
    """The server's name for the model."""
    chat_endpoint: Url = "https://generativelanguage.googleapis.com/v1beta/models/"
    """The URL up to the model's name."""
    completions_endpoint: str | None = None
    """Accepted and unused."""


class Plugin(ModelSettings):
    """A backend from another package, which reads its own keys."""

    model_config = ConfigDict(extra="allow")


BUILT_IN: dict[str, type[ModelSettings]] = {
    "llama_cpp": LlamaCpp,
    "llama_server": LlamaServer,
    "open_ai": OpenAi,
    "ollama": Ollama,
    "mistral_fim": MistralFim,
    "anthropic": Anthropic,
    "gemini": Gemini,
}
ENTRY_POINTS = "lsp_ai.backends"


def kind_of(value: Any) -> str:
    kind = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
    if kind is None and isinstance(value, dict) and value.keys() & {"file_path", "repository"}:
        return "llama_cpp"
    return kind if isinstance(kind, str) and kind in BUILT_IN else "plugin"


AnyModel = Annotated[
    Annotated[LlamaCpp, Tag("llama_cpp")]
    | Annotated[LlamaServer, Tag("llama_server")]
    | Annotated[OpenAi, Tag("open_ai")]
    | Annotated[Ollama, Tag("ollama")]
    | Annotated[MistralFim, Tag("mistral_fim")]
    | Annotated[Anthropic, Tag("anthropic")]
    | Annotated[Gemini, Tag("gemini")]
    | Annotated[Plugin, Tag("plugin")],
    Discriminator(kind_of),
]
