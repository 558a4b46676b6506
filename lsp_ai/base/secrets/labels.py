"""Secrets that show by the name that they are given, as in `password: ...`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from lsp_ai.base.secrets.formats import Span
from lsp_ai.base.secrets.values import is_like_password, is_random, is_reference, words_of

# What a word without quotes is: a value in settings and scripts, a name in code, and either in other text.
Syntax = Literal["settings", "code", "text"]
# A strong label makes any value a secret. A weak one, such as `token` in a parser, only one that looks it.
Strength = Literal["strong", "weak"]

_STRONG = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|secret|apikey|(?:require|master|store|key|db|ssh|bind|root)(?:pass|pw))$"
    r"|^(?:masterauth|pass|pwd|psk)$"
)
_WEAK = re.compile(r"(?:token|key|auth|authorization|credentials?|creds|salt|pepper|pw|login)$")
_KINDS_OF_KEY = frozenset(
    ["api", "access", "private", "secret", "app", "encryption", "signing", "license", "master", "account", "shared"]
)
_KINDS_OF_TOKEN = frozenset(["api", "access", "auth", "bearer", "bot", "refresh", "secret", "session"])
_SUFFIXES = frozenset(
    [
        "value",
        "val",
        "base",
        "b",
        "hash",
        "hex",
        "str",
        "string",
        "plain",
        "text",
        "prod",
        "dev",
        "test",
        "staging",
        "default",
        "new",
        "old",
    ]
)

_HINT = re.compile(r"pass|pw|secret|token|key|auth|cred|salt|pepper|psk|login", re.IGNORECASE)
_NAME = re.compile(r"(?<![\w.-])[\w.-]{2,100}+")
_TYPE = r"(?::\ ?&?(?:'static\ )?[\w\[\]<>|?. ]{1,30}?|\ ?\[\d*\]|\ string|\ As\ String)"
_CONSTRUCTOR = r"(?:(?:new\ )?[\w.:]{0,20}(?:Str|String|from|Secret|Some|byte)\(|ConvertTo-SecureString\ )?"
_BEFORE_VALUE = re.compile(
    rf"""{_TYPE}\s{{1,80}}=\s{{0,80}}{_CONSTRUCTOR}(?=[bruL@]?["'`])
       | \\?["']?\]?\)?\s{{0,80}}(?::=|=>|<-|[?|]{{0,2}}=|[=!]==?|:(?!:))\s{{0,80}}{_CONSTRUCTOR}(?![=>])
       | ["']\s{{0,40}}(?P<argument>,)\s{{0,40}}(?:default\s?[=:]\s?)?(?=[bru]?["'])
       | ["']\s{{0,40}}(?:value=|\]?\)?\ (?:\|\||\?\?|\?:|or)\ )(?=[bru]?["'])
       | \ (?:\|\||\?\?)\ (?=["'])
       | \((?=["'])
       | (?P<element>["']?(?:\ [\w:-]{{1,30}}="[^"]{{0,60}}"){{0,3}}>(?:</key><string>|<!\[CDATA\[)?)
         (?=[^<]{{1,200}}(?:</|\]\]>))
       | (?P<spaced>[ \t]{{1,80}})""",
    re.VERBOSE,
)
_QUOTED = re.compile(
    r"""[bruL@]?(?P<quote>\\?["'`])(?>(?P=quote){0,2})(?P<value>(?>(?:(?!(?P=quote))(?:\\.|.)){1,400}))"""
)
_TO_LINE_END = re.compile(r"""[^\s"'].{0,400}?(?=\s+[#;\\]|\s*$)""")
_WORD = re.compile(r"""[^\s"'`]{1,400}""")
_FIELD = re.compile(r"""[^\s"'`;&]{1,400}""")
_ELEMENT_TEXT = re.compile(r"[^<\]]+")
_SHELL_DEFAULT = re.compile(r"""[-=]?["']?(?P<value>[^\s"'}$]{4,200})["']?\}""")
_EXPRESSION = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+\W*$|[(\[{]|[!*&][a-zA-Z_!-]+$")
_COMMENT = re.compile(r"(?:^|\s)(?:#(?!define)|//|--\s|/?\*\s)")
_LATER_STRING = re.compile(r"""["'](?P<value>[^\s"']{6,200})["']""")
_ADDRESS = re.compile(r"[a-z0-9_-]+(?:[./:@-][a-z0-9_-]+)+|.*[/{]", re.ASCII)
_VALUE_KEY = re.compile(r"""\s*(?:["']?(?:value|default)["']?\s*[:=]\s*|<(?P<tag>string|value|param-value)>)""", re.I)
_REACH_CHARS = 120
_FEWEST_CHARS = 4
_CHARS_FOR_A_SPACE = 16  # generated salts have a few


class Label(NamedTuple):
    name: str
    strength: Strength


class Findings(NamedTuple):
    spans: tuple[Span, ...]
    open_label: Label | None  # its value may stand on a later line


@lru_cache(4096)
def _strength(name: str) -> Strength | None:
    words = [word for word in words_of(name) if not word.isdigit()]
    if not words:
        return None
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words.pop()
    last = words[-1]
    kind = words[-2] if len(words) > 1 else ""
    is_kind_of_secret = (last == "key" and kind in _KINDS_OF_KEY) or (last == "token" and kind in _KINDS_OF_TOKEN)
    if _STRONG.search(last) or is_kind_of_secret:
        return "strong"
    if any(_STRONG.search(word) or _WEAK.search(word) for word in words):
        return "weak"
    return None


def _is_secret(value: str, label: Label) -> bool:
    """Of a value that is certainly no code."""
    if len(value) < _FEWEST_CHARS or is_reference(value):
        return False
    if is_random(value) and value.count(" ") <= len(value) // _CHARS_FOR_A_SPACE:
        return True
    if label.strength == "weak":
        return len(value) >= 8 and is_like_password(value) and _has_digit(value) and not _ADDRESS.match(value)
    own_words = words_of(label.name)
    words = words_of(value)
    if " " in value:  # a passphrase, unless it is a prompt or a message
        return not value[0].isupper() and set(own_words).isdisjoint(words) and not set(value) & set("(){}=")
    return not (words and set(words) <= set(own_words))


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_bare_secret(value: str, label: Label, syntax: Syntax) -> bool:
    if syntax == "settings":
        is_code = _EXPRESSION.match(value) and not is_random(value)
        return not is_code and _is_secret(value, label)
    if _EXPRESSION.match(value):
        return False
    if syntax == "text" and is_like_password(value):
        return _is_secret(value, label)
    return is_random(value) and not is_reference(value) and not set(value) & set("()[]{},")


def _value_at(line: str, start: int, label: Label, syntax: Syntax, bare: re.Pattern[str]) -> Span | None:
    if quoted := _QUOTED.match(line, start):
        return quoted.span("value") if _is_secret(quoted["value"], label) else None
    match = bare.match(line, start)
    if not match:
        return None
    value = match[0].removesuffix(",")
    if syntax != "settings":
        value = value.partition("\\n")[0].rstrip(",;.)")
    return (start, start + len(value)) if _is_bare_secret(value, label, syntax) else None


def _assigned(line: str, name: re.Match[str], label: Label, syntax: Syntax) -> Span | None:
    head = line[max(0, name.start() - _REACH_CHARS) : name.start()]
    if head.endswith("${") and line.startswith(":", name.end()):  # ${PASSWORD:-default}
        default = _SHELL_DEFAULT.match(line, name.end() + 1)
        return default.span("value") if default and _is_secret(default["value"], label) else None
    glue = _BEFORE_VALUE.match(line, name.end())
    if not glue:
        return None
    if glue["argument"] and not _is_pair(head, line[glue.end() : glue.end() + _REACH_CHARS]):
        return None
    if glue["element"]:
        return _value_at(line, glue.end(), label, "settings", _ELEMENT_TEXT)
    is_in_string = (head.count('"') % 2 or head.count("'") % 2) and not glue[0].lstrip("\\").startswith(("'", '"'))
    if syntax == "text" and glue[0] == "=" and label.name.isupper():  # a command in a document
        syntax = "settings"
    if syntax == "code" and (is_in_string or _COMMENT.search(head)):
        syntax = "text"
    if glue["spaced"]:
        return _after_space(line, glue.end(), label, syntax, head)
    if glue[0] == "=" and (is_in_string or head.endswith((";", "?", "&"))):  # in a connection string or a query
        ends_the_string = line.startswith(("'", '"'), glue.end()) and not line[glue.end() + 1 :][:1].isalnum()
        if is_in_string and ends_the_string:
            return None  # the string ends here, and the value is added to it
        return _value_at(line, glue.end(), label, "settings" if is_in_string else syntax, _FIELD)
    if is_in_string and _QUOTED.match(line, glue.end()) and not line[glue.end() + 1 :][:1].isalnum():
        return None
    takes_the_line = syntax == "settings" and not head.strip(" \t-") and glue[0] != "="
    return _value_at(line, glue.end(), label, syntax, _TO_LINE_END if takes_the_line else _WORD)


def _is_pair(head: str, rest: str) -> bool:
    """As in `define("PASSWORD", "...")`, and not in a list of fields' names."""
    if not head.endswith(("'", '"')):  # the name only ends a longer string
        return False
    following = _QUOTED.match(rest)
    is_name = following and re.fullmatch(r"[a-z]+(?:_[a-z]+)+", following["value"]) and _strength(following["value"])
    return not (is_name or head[:-1].rstrip().endswith(("',", '",')))


def _after_space(line: str, start: int, label: Label, syntax: Syntax, head: str) -> Span | None:
    """As in `requirepass x` and `--password x`. A sentence has the same shape, so most need more evidence."""
    is_last_word = len(line[start : start + 400].split()) == 1
    is_directive = syntax == "settings" and is_last_word and len(head.split()) <= 1 and not _COMMENT.search(head)
    is_flag = label.name.startswith("-") and syntax != "code"
    if quoted := _QUOTED.match(line, start):
        is_sentence = label.name.lower() == "pass" or " " in quoted["value"] or quoted["quote"] == "`"
        return _value_at(line, start, label, syntax, _WORD) if is_flag or not is_sentence else None
    if line.startswith("-", start):
        return None
    if is_directive or (is_flag and syntax == "settings"):
        return _value_at(line, start, label, "settings", _WORD)
    return _value_at(line, start, label, "code" if syntax == "code" else "text", _WORD)


def _nearby(line: str, start: int, label: Label) -> Iterator[Span]:
    """Strings further on that look the part, as in `password = fetch(vault, "...")`."""
    for string in _LATER_STRING.finditer(line, start, start + _REACH_CHARS + 200):
        if string.start() < start + _REACH_CHARS and _is_secret(string["value"], Label(label.name, "weak")):
            is_argument = line[start : string.start()].rstrip().endswith((",", "=", "|", " or"))
            if (is_argument and label.strength == "strong") or is_random(string["value"]):
                yield string.span("value")


def find(line: str, syntax: Syntax) -> Findings:
    if not _HINT.search(line):
        return Findings((), None)
    spans: list[Span] = []
    open_label = None
    for name in _NAME.finditer(line):
        strength = _strength(name[0]) if _HINT.search(name[0]) else None
        if not strength:
            continue
        label = Label(name[0], strength)
        if span := _assigned(line, name, label, syntax):
            spans.append(span)
            open_label = None
        elif not (spans and name.start() < spans[-1][1]):
            spans += _nearby(line, name.end(), label)
            if not open_label or strength == "strong":
                open_label = label
    return Findings(tuple(spans), open_label)


def value_below(line: str, above: str, label: Label, syntax: Syntax) -> Span | None:
    """The value of a label on an earlier line, as under `- name: DB_PASSWORD`, or under `password: >-`."""
    if key := _VALUE_KEY.match(line):
        if key["tag"]:
            return _value_at(line, key.end(), label, "settings", _ELEMENT_TEXT)
        return _value_at(line, key.end(), label, syntax, _TO_LINE_END)
    awaits_value = label.name in above and above.rstrip().endswith(("=", ":", "|", ">", "|-", ">-", "= (", "\\"))
    if awaits_value and len(line.split()) == 1 and not line.rstrip().endswith(":"):
        return _value_at(line, len(line) - len(line.lstrip()), label, syntax, _WORD)
    return None
