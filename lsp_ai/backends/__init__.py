"""Streams of text from models. The names here are all that a backend in another package needs."""

from lsp_ai.backends.base import Backend, Host
from lsp_ai.base.errors import BackendError, ContextOverflow, Unavailable
from lsp_ai.base.model_io import ChatPrompt, Chunk, Counts, InfillPrompt, RawPrompt
from lsp_ai.base.model_request import ModelInfo, Request

__all__ = [
    "Backend",
    "BackendError",
    "ChatPrompt",
    "Chunk",
    "ContextOverflow",
    "Counts",
    "Host",
    "InfillPrompt",
    "ModelInfo",
    "RawPrompt",
    "Request",
    "Unavailable",
]
