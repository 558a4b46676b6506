"""Read the few fields that we need from a message's parameters."""

from typing import Any, TypeVar

from lsp_ai.base.errors import InputError
from lsp_ai.text.strings import without_surrogates

T = TypeVar("T")

INVOKED = 1  # the `triggerKind` of a request that the user has made

_NAMES: dict[type, str] = {str: "a string", int: "an integer", list: "an array", dict: "an object", bool: "a boolean"}


def optional(params: Any, path: str, kind: type[T]) -> T | None:
    """None if the dotted path leads to nothing of that kind."""
    value = params
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if kind is int and isinstance(value, float) and value.is_integer():
        value = int(value)
    if kind is str and isinstance(value, str):
        value = without_surrogates(value)
    return value if type(value) is kind else None


def required(params: Any, path: str, kind: type[T]) -> T:
    value = optional(params, path, kind)
    if value is None:
        raise InputError(f"`{path}` must be {_NAMES[kind]}")
    return value


def position(params: Any, path: str) -> tuple[int, int]:
    line = required(params, f"{path}.line", int)
    character = required(params, f"{path}.character", int)
    if line < 0 or character < 0:
        raise InputError(f"`{path}` must not be negative")
    return line, character
