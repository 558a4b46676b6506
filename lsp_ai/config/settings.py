"""The top of the settings, in the Rust server's dialect. Every top-level key is optional."""

from typing import Any, Literal, Self

from pydantic import AliasChoices, Field, field_validator, model_validator

from lsp_ai.config.base import Array, Mapping, Section
from lsp_ai.config.models import AnyModel, LlamaCpp, ModelSettings, Url
from lsp_ai.config.parameters import Parameters, PostProcess

DEFAULT_MODEL = "default"
DEFAULT_CHAT_MODEL = "default_chat"
NO_MODEL_COMPLETES = "no model completes code; set `completion.model`"


class Crawl(Section):
    max_file_size: int = Field(default=10_000_000, ge=0)
    """Larger files are not indexed, in bytes."""
    max_crawl_memory: int = Field(default=100_000_000, ge=0)
    """Indexing stops after this many bytes."""
    all_files: bool = False
    """Index every text file, and not only those in the language of an opened file, or in a close one."""


class FileStore(Section):
    crawl: Crawl = Field(default_factory=Crawl)
    """What to index."""


class Splitter(Section):
    type: Literal["tree_sitter", "text_splitter"] = "tree_sitter"
    """Cut before the least indented lines, or between paragraphs and lines."""
    chunk_size: int = Field(default=1500, ge=1)
    """Most characters in a chunk."""
    chunk_overlap: int = Field(default=0, ge=0)
    """Characters that a chunk repeats from the one before."""

    @model_validator(mode="after")
    def _advances(self) -> Self:
        if self.chunk_overlap >= self.chunk_size:
            raise ValueError("needs a `chunk_overlap` below its `chunk_size`")
        return self


class EmbeddingPrefix(Section):
    storage: str = ""
    """Put before each chunk."""
    retrieval: str = ""
    """Put before each query."""


class EmbeddingModel(Section):
    type: Literal["ollama"] = "ollama"
    """The backend."""
    model: str
    """The name that `ollama list` shows."""
    endpoint: Url = "http://localhost:11434/api/embeddings"
    """The full URL, ending in `/api/embeddings` or `/api/embed`."""
    prefix: EmbeddingPrefix = Field(default_factory=EmbeddingPrefix)
    """For models that want their input labelled."""


class VectorStore(FileStore):
    embedding_model: EmbeddingModel
    """Turns text into vectors."""
    splitter: Splitter = Field(default_factory=Splitter)
    """How files become chunks."""
    data_type: Literal["f32", "binary"] = "f32"
    """`binary` keeps one bit for each dimension in memory."""


class PostgresML(FileStore):
    """Accepted for the Rust server's sake. The local index is used, and no database is contacted."""

    database_url: str | None = Field(default=None, repr=False)
    """Unused."""
    splitter: Mapping[Any] = Field(default={})
    """Unused."""
    embedding_model: Mapping[Any] = Field(default={})
    """Unused."""


class Memory(Section):
    """At most one key."""

    file_store: FileStore | None = None
    """The local index. This is the default."""
    vector_store: VectorStore | None = None
    """The local index, and embeddings too."""
    postgresml: PostgresML | None = None
    """The same as `file_store`."""

    @model_validator(mode="after")
    def _one_store(self) -> Self:
        if len(self.model_fields_set) > 1:
            raise ValueError("takes only one of `file_store`, `vector_store` and `postgresml`")
        return self

    @property
    def crawl(self) -> Crawl:
        return (self.file_store or self.vector_store or self.postgresml or FileStore()).crawl


ContextSource = Literal["recent_edits", "open_files", "definitions", "matches", "staged"]


class Completion(Section):
    model: str | None = None
    """A name in `models`. Unset, it is the only model there, or the default model if there are none."""
    fallback: Array[str] = Field(default=[])
    """Models to try next, in order, when one fails."""
    parameters: Parameters = Field(default_factory=Parameters)
    """How to prompt the model."""
    post_process: PostProcess = Field(default_factory=PostProcess)
    """What to do with its reply."""
    predictor: bool | Literal["only"] = True
    """Also predict from the workspace's own text. `"only"` uses no model."""
    confidence: float = Field(default=0.3, ge=0, le=1)
    """An automatic suggestion ends before its probability of being right falls below this."""
    automatic: bool = True
    """Answer requests that the user did not make explicitly."""
    context: Array[ContextSource] = Field(default=["recent_edits", "open_files", "definitions", "matches", "staged"])
    """Where the code that heads the prompt may come from. `staged` is a commit message's diff and recent subjects."""
    disabled_languages: Array[str] = Field(default=[])
    """Languages to give no completions in."""
    disabled_paths: Array[str] = Field(default=[])
    """Files that get no suggestions and are never sent to a model, as `.gitignore` patterns."""
    inlay_hints: bool = False
    """Show suggestions as inlay hints, for Helix. Read when the server starts."""

    @field_validator("fallback", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class NextEdit(Section):
    enabled: bool = True
    """Offer the edit that is likely to come next."""
    model: str | None = None
    """A name in `models`, to ask where the rules find nothing. Unset, no model is used."""
    format: Literal["sweep", "sweep_server", "zeta2", "zeta2.1", "instinct", "mercury"] | None = None
    """`sweep`, `sweep_server`, `zeta2`, `zeta2.1`, `instinct` or `mercury`. Needed with `model`."""
    parameters: Parameters = Field(default_factory=Parameters)
    """For the model. Its format takes the place of `fim` and `messages`."""
    confidence: float = Field(default=0.37, ge=0, le=1)
    """The least probability of each token that the model changes; its square root, if lines come or go."""

    @model_validator(mode="after")
    def _has_format(self) -> Self:
        if self.model and not self.format:
            raise ValueError("needs the model's `format`: sweep, sweep_server, zeta2, zeta2.1, instinct or mercury")
        return self


class Action(Section):
    action_display_name: str
    """Its title in the code action menu."""
    model: str
    """A name in `models`."""
    parameters: Parameters = Field(default_factory=Parameters)
    """How to prompt the model."""
    post_process: PostProcess = Field(default_factory=PostProcess)
    """What to do with its reply."""
    trigger: str | None = None
    """Accepted and unused."""


class Chat(Section):
    trigger: str
    """The conversation is all that follows this text. Empty means the whole file."""
    action_display_name: str
    """Its title in the code action menu."""
    model: str
    """A name in `models`."""
    parameters: Parameters = Field(default_factory=Parameters)
    """How to prompt the model."""


class Settings(Section):
    """The settings of lsp-ai."""

    models: Mapping[AnyModel] = Field(default={})
    """Models, by names that you choose. One named `default_chat` completes code only if `completion` names it."""
    completion: Completion = Field(default_factory=Completion)
    """How code is completed."""
    next_edit: NextEdit = Field(default_factory=NextEdit)
    """How the next edit is predicted."""
    actions: Array[Action] = Field(default=[])
    """Code actions that replace the selection with a model's reply."""
    chats: Array[Chat] = Field(default=[], validation_alias=AliasChoices("chats", "chat"))
    """Conversations held in a file. `chat` is another name for this key."""
    chat_model: str | None = None
    """For rewrites, chat and the built-in actions. Unset, it is `default_chat`, or the first used with messages."""
    memory: Memory = Field(default_factory=Memory)
    """How the workspace is indexed."""
    stats: bool = True
    """Keep the local counts that `lsp-ai stats` shows."""
    trace: str | None = None
    """A file to which each model request and reply is appended."""

    def model(self, name: str) -> ModelSettings:
        return self.models.get(name) or LlamaCpp()

    @property
    def general_models(self) -> dict[str, ModelSettings]:
        """A next-edit model, or the default chat model, does nothing else unless it is named for that."""
        special = (self.next_edit.model, DEFAULT_CHAT_MODEL)
        return {name: model for name, model in self.models.items() if name not in special}

    @property
    def completion_models(self) -> list[str]:
        """In the order to try them. A model that was set up only for chats or actions is not sent every key."""
        completion = self.completion
        if completion.predictor == "only":
            return []
        if completion.model:
            first = [completion.model]
        elif not self.general_models:
            first = [DEFAULT_MODEL]
        elif len(self.general_models) == 1 and ("completion" in self.model_fields_set or not self.has_other_uses):
            first = list(self.general_models)
        else:
            first = []
        return list(dict.fromkeys(first + completion.fallback))

    @property
    def has_other_uses(self) -> bool:
        return bool(self.actions or self.chats or self.chat_model)
