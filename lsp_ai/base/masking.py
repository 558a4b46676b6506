"""Hide credentials: our own API keys wherever they turn up, and recognisable keys in source."""

import ipaddress
import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import urlsplit

from lsp_ai.base import private_keys

MASK = "[masked]"

_KEYS = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|gsk_|xai-|dop_v1_|shpat_)(?=[\w-]*[A-Z0-9])[\w-]{20,}
      | sk-(?=[\w-]*[A-Z0-9])[\w-]{20,}
      | [sr]k_(?:live|test)_\w{16,}
      | xox[abeprs]-[\w-]{10,}
      | AIza[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
    )""",
    re.VERBOSE,
)
# The first group is kept, and the rest of the match hidden.
_LABELLED = re.compile(
    r"""( (?:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key|private[_-]?key)\w{0,20}\\?["']?
          (?::\ ?&?\w{1,10})?\ {0,4}(?::=|=>|[:=])\ {0,4}\\?["'] ) (?=[^\s"'\\]*\d)[^\s"'\\{}]{8,}
      | ( ://[^\s/:@]{1,100}: ) [^\s/@{}$]{1,200}(?=@)
      | ( \b(?:Bearer|Basic)\ ) (?=[\w.~+/=-]*\d)[\w.~+/=-]{16,}
      | ( [?&](?:key|api[_-]?key|access_token|token)= ) [^\s&"'{}$]+""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_REMEMBERED_LINE = 400
_SHORTEST_KEY = 6  # placeholders such as "none" or "x" would mask ordinary words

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


def _stars(secret: str) -> str:
    return re.sub(r".", "*", secret)


def _without_private_keys(text: str, cover: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for start, end in private_keys.spans(text):
        pieces += [text[done:start], cover(text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def _without_tokens(line: str, cover: Callable[[str], str]) -> str:
    def after_label(match: re.Match[str]) -> str:
        label = match[match.lastindex or 0]
        return label + cover(match[0][len(label) :])

    return _LABELLED.sub(after_label, _KEYS.sub(lambda match: cover(match[0]), line))


@lru_cache(4096)
def _is_clean(line: str) -> bool:
    return not (_KEYS.search(line) or _LABELLED.search(line))


def _hidden(text: str, cover: Callable[[str], str]) -> str:
    """Line by line, since one key's prompt has the lines of the last."""
    for key in tuple(_own_keys):
        text = text.replace(key, cover(key))
    return "\n".join(
        line if len(line) <= _LONGEST_REMEMBERED_LINE and _is_clean(line) else _without_tokens(line, cover)
        for line in _without_private_keys(text, cover).split("\n")
    )


def mask(text: str) -> str:
    return _hidden(text, lambda _: MASK)


def blot(text: str) -> str:
    """Like `mask`, but every other character keeps its line and column."""
    return _hidden(text, _stars)


def blot_private_keys(text: str) -> str:
    """Enough before text is cut between lines, since every other secret stands on one."""
    return _without_private_keys(text, _stars) if private_keys.is_labelled_in(text) else text
