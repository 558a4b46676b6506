"""Hide credentials: our own API keys wherever they turn up, and recognisable keys in source."""

import ipaddress
import re
from collections.abc import Callable
from urllib.parse import urlsplit

MASK = "[masked]"

_KEYS = re.compile(
    r"""-----BEGIN[A-Z ]*PRIVATE\ KEY[A-Z ]*-----.*?(?:-----END[A-Z ]*-----|\Z)
    | (?:^[A-Za-z0-9+/=]{16,76}\n){1,200}-----END[A-Z ]*PRIVATE\ KEY[A-Z ]*-----
    | (?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|gsk_|xai-|dop_v1_|shpat_)(?=[\w-]*[A-Z0-9])[\w-]{20,}
      | sk-(?=[\w-]*[A-Z0-9])[\w-]{20,}
      | [sr]k_(?:live|test)_\w{16,}
      | xox[abeprs]-[\w-]{10,}
      | AIza[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
    )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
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


def _hidden(text: str, cover: Callable[[str], str]) -> str:
    def after_label(match: re.Match[str]) -> str:
        label = match[match.lastindex or 0]
        return label + cover(match[0][len(label) :])

    for key in tuple(_own_keys):
        text = text.replace(key, cover(key))
    return _LABELLED.sub(after_label, _KEYS.sub(lambda match: cover(match[0]), text))


def mask(text: str) -> str:
    return _hidden(text, lambda _: MASK)


def blot(text: str) -> str:
    """Like `mask`, but every other character keeps its line and column."""
    return _hidden(text, lambda secret: re.sub(r".", "*", secret))
