"""Read values from JSON that may have any shape."""

from typing import Any

_LARGEST_COUNT = 2**40


def at(value: Any, *path: str | int) -> Any:
    """None unless every step is there."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        else:
            value = value[step] if isinstance(value, list) and isinstance(step, int) and step < len(value) else None
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_count(*values: Any) -> int | None:
    """The first value that is a count."""
    valid = (int(v) for v in values if type(v) in (int, float) and 0 <= v < _LARGEST_COUNT and v == int(v))
    return next(valid, None)
