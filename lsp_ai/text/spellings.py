"""One name as `user_id`, `userId`, `UserId` and `USER_ID`, and as a part of longer names."""

import re
from collections.abc import Mapping
from functools import lru_cache

Parts = tuple[str, ...]

_PART = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_NAME = re.compile(r"\w+")


@lru_cache(4096)
def parts_of(name: str) -> Parts:
    return tuple(part.lower() for part in _PART.findall(name))


def _spelt_like(parts: Parts, sample: str, name: str, snake: bool) -> str:
    """`sample` is the piece of `name` that the parts replace. `snake` decides where neither shows a style."""
    if name.isupper() and len(name) > 1:
        return "_".join(parts).upper()
    inner = name.strip("_")
    is_snake = "_" in inner or (inner.islower() and snake)
    text = "_".join(parts) if is_snake else "".join(map(str.capitalize, parts))
    initial = text[:1].upper() if sample[0].isupper() else text[:1].lower()
    return initial + text[1:]


def respelt(name: str, old: Parts, new: Parts, snake: bool = True) -> str:
    """The name with the first run of these parts replaced, in its own style."""
    parts = parts_of(name)
    if not (old and new and old[0] in parts):
        return name
    start = next((at for at in range(len(parts)) if parts[at : at + len(old)] == old), None)
    if start is None:
        return name
    places = list(_PART.finditer(name))
    first = places[start].start()
    last = places[start + len(old) - 1].end()
    return name[:first] + _spelt_like(new, name[first:last], name, snake) + name[last:]


@lru_cache(4096)
def differing(one: str, other: str) -> tuple[Parts, Parts]:
    """Without the parts that they share at either end."""
    a = parts_of(one)
    b = parts_of(other)
    while len(a) > 1 and len(b) > 1 and a[0] == b[0]:
        a = a[1:]
        b = b[1:]
    while len(a) > 1 and len(b) > 1 and a[-1] == b[-1]:
        a = a[:-1]
        b = b[:-1]
    return a, b


def substituted(text: str, names: Mapping[str, str]) -> str:
    """Each name becomes its counterpart, and so do its other spellings."""
    pairs = [differing(*pair) for pair in names.items()]

    def counterpart(match: re.Match[str]) -> str:
        word = match[0]
        spellings = (respelt(word, *pair) for pair in pairs)
        return names.get(word) or next((spelling for spelling in spellings if spelling != word), word)

    return _NAME.sub(counterpart, text) if names else text
