"""Secrets that show by their own shape, or by their place in a URL, a header or a command."""

import re
from collections.abc import Iterator

from lsp_ai.base.secrets.values import is_random, is_reference

Span = tuple[int, int]

_TOKENS = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:gh[pousr]_|github_pat_|gl(?:pat|ptt|rt|dt)-|hf_|npm_|pypi-|gsk_|xai-|do[opr]_v1_|shp(?:at|ss|ca)_|whsec_
          |sk-|GOCSPX-|lin_api_|dckr_pat_|glsa_|sq0(?:atp|csp)-|AGE-SECRET-KEY-|ATATT|hv[sb]\.|ya29\.|r8_|pplx-)
        (?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}
      | [sr]k_(?:live|test)_\w{16,}
      | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,}
      | AIza[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]*
      | \d{8,10}:AA[\w-]{33}
      | \$(?:2[abxy]|apr1|argon2\w{1,2}|[156y])\$[\w./$=,+]{20,}
    )""",
    re.VERBOSE,
)
_ARGUMENT = r"""(?:"(?P<double>[^"]{1,200})"|'(?P<single>[^']{1,200})'|(?P<bare>[^\s"'-][^\s"']{0,200}))"""
_TAKES_A_LOGIN = r"\blogin|[aA]uthenticate|getConnection|Credentials?|Auth|\bauth ?= ?|mysqli?_connect|new PDO|jwt\.\w+"
# In each, the last group that matched is the secret. The sign is a word without which it cannot match.
_PLACES = [
    (sign, re.compile(pattern))
    for sign, pattern in (
        ("://", r"""://[^\s/:@"']{0,100}:(?!\d+(?:[/?]|$))([^\s"'`<>]{1,200})@(?=[\w\[${])"""),
        ("://", r"://([0-9a-f]{32,64})@"),
        ("://", r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)([\w/-]{20,})"),
        ("=", r"""(?i)[?&](?:key|api[_-]?key|access_token|token|sig|x-amz-signature)=([^\s&"'{}$]+)"""),
        ("@", r"""\w:([^\s"'`]{1,200})@(?:tcp|unix)\("""),
        ("@", r"""(?:thin:|sqlplus (?:-\w )?)\w+/([^\s"']{1,200})@"""),
        (" ", r"(?i)\b(?:Bearer|Basic|Token) (?=[\w.~+/=-]{0,100}[\d=])([\w.~+/=-]{16,})"),
        ("-u", r"""(?:^| )(?:-u ?|--user[= ])["']?[^\s:"'$]{1,100}:(?!\d+\b)([^\s"']{1,200})"""),
        ("-p", rf"\b(?:mysql|mariadb)\w*\b.{{0,200}}? -p{_ARGUMENT}"),
        ("-p", rf"\b(?:sshpass|login|mongo(?:sh|dump|restore)?)\b.{{0,200}}? -p {_ARGUMENT}"),
        ("-a", rf"\bredis-cli\b.{{0,200}}? -a {_ARGUMENT}"),
        ("-P", rf"\b(?:sqlcmd|mosquitto_[ps]ub|ipmitool)\b.{{0,200}}? -P {_ARGUMENT}"),
        ("pass:", r"""-pass(?:in|out)? pass:([^\s"']{1,200})"""),
        ("chpasswd", r"""\w:([^\s"']{1,200})["']? *\| *(?:sudo )?chpasswd"""),
        ("echo", rf"\becho (?:-n )?{_ARGUMENT} *\|.{{0,200}}(?:--password-stdin|sudo -S|passwd --stdin)"),
        ("IDENTIFIED", rf"\bIDENTIFIED (?:WITH \w+ )?BY (?!PASSWORD\b){_ARGUMENT}"),
        ("identified", r"\bidentified (?:with \w+ )?by '([^']{1,200})'"),
        (",", rf"""(?:{_TAKES_A_LOGIN})\((?:[^,()]{{1,100}}, ?){{1,2}}["']([^"'\s]{{4,200}})["'](?:\)|, ?[^"' ])"""),
    )
]
_QUOTED_WORD = re.compile(r"""(?<=["'`])[A-Za-z0-9+/=_-]{16,128}+(?=["'`])""")
_DIGEST = re.compile(r"sha\d+-")


def spans(line: str) -> Iterator[Span]:
    for token in _TOKENS.finditer(line):
        yield token.span()
    for sign, pattern in _PLACES:
        for match in pattern.finditer(line) if sign in line else ():
            group = match.lastindex or 0
            if not is_reference(match[group]):
                yield match.span(group)
    for string in _QUOTED_WORD.finditer(line):
        if _is_generated(string[0]):
            yield string.span()


def _is_generated(text: str) -> bool:
    """With no name to go by, it takes both cases and a digit. Hashes and ids mostly have one case."""
    is_mixed = text != text.lower() and text != text.upper() and any(map(str.isdigit, text))
    return is_mixed and is_random(text) and not _DIGEST.match(text)
