"""Hide credentials: our own API keys wherever they turn up, and those that `secrets` finds in any text.

To blot is to cover a secret character by character, so that every place in the text stays where it was.
A model or a log never sees a blot: each is turned into the one mask.
"""

import ipaddress
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from lsp_ai.base.secrets import formats, labels, private_keys
from lsp_ai.base.secrets.formats import Span
from lsp_ai.base.secrets.labels import Findings, Syntax
from lsp_ai.base.secrets.values import is_like_password, is_random

MASK = "[masked]"
LABEL_REACH_LINES = 4  # a value may stand this far below its name

_BLOT = "\ufdd1"  # a noncharacter
_BLOTS = re.compile(f"{_BLOT}+(?:\n+{_BLOT}+)*")
_LONGEST_REMEMBERED_LINE = 400
_SHORTEST_KEY = 6  # placeholders such as "none" or "x" would mask ordinary words
_SHORTEST_REPEATED = 8
_MOST_REPEATED = 64

_own_keys: set[str] = set()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def remember_key(key: str) -> None:
    if len(key) >= _SHORTEST_KEY:
        _own_keys.add(key)


def _covered(text: str, spans: Iterable[Span]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], re.sub(".", _BLOT, text[start:end])]
            done = end
    return "".join([*pieces, text[done:]])


def _find(line: str, syntax: Syntax) -> Findings:
    labelled = labels.find(line, syntax)
    return Findings((*formats.spans(line), *labelled.spans), labelled.open_label)


_find_again = lru_cache(8192)(_find)  # one key's prompt has the lines of the last


def _spans(text: str, syntax: Syntax) -> Iterator[Span]:
    offset = 0
    above = ""
    label = None
    lines_left = 0
    for line in text.split("\n"):
        spans, open_label = (_find_again if len(line) <= _LONGEST_REMEMBERED_LINE else _find)(line, syntax)
        if label and lines_left and (value := labels.value_below(line, above, label, syntax)):
            spans = (*spans, value)
        for start, end in spans:
            yield offset + start, offset + end
        if open_label and not (lines_left and line.lstrip().startswith("description")):
            label = open_label
            lines_left = LABEL_REACH_LINES
        elif spans or line.lstrip().startswith(("- ", "}", "<key>")):  # the next entry begins
            lines_left = 0
        else:
            lines_left = max(0, lines_left - 1)
        offset += len(line) + 1
        above = line


def blot(text: str, syntax: Syntax = "code") -> str:
    """A secret that has shown itself once is covered wherever else it stands."""
    spans = list(_spans(text, syntax))
    found = dict.fromkeys(text[start:end] for start, end in spans if end - start >= _SHORTEST_REPEATED)
    repeated = [secret for secret in found if is_random(secret) or is_like_password(secret)][:_MOST_REPEATED]
    text = _covered(text, [*spans, *private_keys.spans(text)])
    for secret in (*_own_keys, *repeated):
        text = text.replace(secret, _BLOT * len(secret))
    return text


def blot_private_keys(text: str) -> str:
    """For a whole file that is going to be cut, since every other secret stands within a few lines of its name."""
    return _covered(text, private_keys.spans(text))


def has_blots(text: str) -> bool:
    return _BLOT in text


def show_blots(text: str) -> str:
    return _BLOTS.sub(MASK, text) if has_blots(text) else text


def mask(text: str) -> str:
    return show_blots(blot(text))
