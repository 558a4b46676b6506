"""Real editing from github.com/josephg/editing-traces (CC BY 4.0), cut into bursts of keys."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lsp_ai.text.strings import common_prefix_length

_LONGEST_KEY_CHARS = 40  # a longer insertion is a paste
_STRETCH_KEYS = 300
_FILE_NAMES = {"rustcode": ("skiplist.rs", "rust"), "sveltecomponent": ("App.svelte", "svelte")}


class Patch(NamedTuple):
    offset: int
    deleted: int
    inserted: str


Key = list[Patch]  # one patch for each cursor


@dataclass
class Burst:
    """A run of keys at one place. What it leaves there is what the person meant."""

    before: str
    typed: bool  # not a paste, and not several cursors
    keys: list[Key] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # after each key

    @property
    def after(self) -> str:
        return self.texts[-1]

    def meant(self) -> list[str]:
        """After each key, what they went on to type at the cursor and kept. It is empty after a key that was wrong."""
        found = []
        reach = 0
        for key, text in zip(reversed(self.keys), reversed(self.texts), strict=True):
            cursor = cursor_after(key)
            kept = common_prefix_length(text, self.after)
            found.append(self.after[cursor:reach] if cursor <= kept else "")
            reach = max(reach, min(cursor, kept))
        return found[::-1]

    def goes_on_with(self, key: Key) -> bool:
        gap = key[0].offset + key[0].deleted - cursor_after(self.keys[-1])
        return self.typed and _is_typed(key) and abs(gap) <= 1  # a step of one is into or over a closer


class Typing(NamedTuple):
    """All that was typed in one file."""

    name: str
    language: str
    bursts: list[Burst]
    workspace: Mapping[str, str]  # the text of the other files, by name


def cursor_after(key: Key) -> int:
    return key[-1].offset + len(key[-1].inserted)


def _is_typed(key: Key) -> bool:
    return len(key) == 1 and len(key[0].inserted) <= _LONGEST_KEY_CHARS


def file_of(recording: Path) -> tuple[str, str]:
    """The name and language of the file that was edited."""
    name = recording.name.partition(".")[0]
    if name not in _FILE_NAMES:
        raise SystemExit(f"{recording} is not one of {', '.join(_FILE_NAMES)}, whose languages are known")
    return _FILE_NAMES[name]


def bursts(recording: Path) -> list[Burst]:
    recorded = json.loads(gzip.decompress(recording.read_bytes()))
    keys = ([Patch(*patch[:3]) for patch in transaction["patches"]] for transaction in recorded["txns"])
    return in_bursts(recorded["startContent"], keys)


def in_bursts(text: str, keys: Iterable[Key]) -> list[Burst]:
    found: list[Burst] = []
    for key in keys:
        if not (found and found[-1].goes_on_with(key)):
            found.append(Burst(text, _is_typed(key)))
        for offset, deleted, inserted in key:
            text = text[:offset] + inserted + text[offset + deleted :]
        found[-1].keys.append(key)
        found[-1].texts.append(text)
    return found


def stretches(everything: list[Burst], count: int | None) -> Iterator[range]:
    """Evenly spaced, and of 300 keys each. With no count, the whole recording."""
    if not count:
        yield range(len(everything))
        return
    for number in range(count):
        first = len(everything) * (2 * number + 1) // (2 * count)
        end = first
        keys = 0
        while end < len(everything) and keys < _STRETCH_KEYS:
            keys += len(everything[end].keys)
            end += 1
        yield range(first, end)
