"""Strings, comments and the brackets outside them, in a piece of code that may break off anywhere.

A sign starts a string or a comment only in the languages that are known to use it so.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from lsp_ai.text.languages import COMMENT_SIGNS, LISPS, PROSE

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: Literal["string", "comment", "bracket"]
    start: int
    end: int
    opener: str
    closer: str = ""

    @property
    def is_open(self) -> bool:
        """A comment that runs to its line's end is, until that line has ended."""
        return self.kind != "bracket" and not self.closer


class _Span(NamedTuple):
    """Three patterns."""

    opener: str
    body: str
    closer: str
    kind: Literal["string", "comment"] = "string"


def _quoted(quote: str, *, escapes: bool = True, lines: bool = False, after: str = "") -> _Span:
    other = "." if lines else r"[^\n]"
    character = rf"\\.|(?!{quote}){other}" if escapes else f"(?!{quote}){other}"
    return _Span(after + quote, f"(?>(?:{character})*)", quote)


def _block(opener: str, closer: str, kind: Literal["string", "comment"] = "comment") -> _Span:
    return _Span(opener, f"(?>(?:(?!{closer}).)*)", closer, kind)


_NOT_AN_APOSTROPHE = r"(?:(?<!\w)|(?<=\b[bfrtuBFRTU])|(?<=\b[bfrBFR]{2}))"
_DOUBLE = _quoted('"')
_SINGLE = _quoted("'", after=_NOT_AN_APOSTROPHE)
_RAW_SINGLE = _quoted("'", escapes=False, after=_NOT_AN_APOSTROPHE)
_TRIPLE = _quoted('"{3}', lines=True)
_TRIPLE_SINGLE = _quoted("'{3}", lines=True)
_BACKTICKS = _quoted("`", lines=True)
# Any other apostrophe is a lifetime, a prime, a symbol or a digit separator.
_CHARACTER = _Span(r"(?:(?<!\w)|(?<=\b[bLuU]))'(?=(?:\\.[^'\n]{0,8}|[^'\\\n])(?:'|\Z))", r"(?>(?:\\.|[^'])*)", "'")
_REGEX_BODY = r"(?>(?:\\.|\[(?>(?:\\.|[^\]\\\n]){0,200})\]|[^/\\\[\n]){1,200})"
_REGEX_FOLLOWS = r"(?:^|(?<=[(,=:\[!&|?{;~])|(?<=[(,=:\[!&|?{;~>] )|(?<=  )|(?<=\t)|(?<=return ))"
_REGEX = _Span(rf"{_REGEX_FOLLOWS}/(?![/*> ])(?={_REGEX_BODY}/)", _REGEX_BODY, "/")
_HEREDOC = _block(r"""<<<?[-~]?["']?(?P<word>[A-Z_]{2,30})\b["']?""", r"^[ \t]*(?P=word)\b", "string")
_STARS = _block(r"/\*", r"\*/")
_ESCAPED = _Span(r"\\(?=[^\n])", "", ".")

_BY_LANGUAGES = {
    "python": (_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
    "toml": (_TRIPLE, _quoted("'{3}", escapes=False, lines=True), _DOUBLE, _RAW_SINGLE),
    "javascript typescript svelte vue astro": (_STARS, _DOUBLE, _SINGLE, _BACKTICKS, _REGEX),
    "c cpp objective-c cuda zig": (_STARS, _block(r'\bR"\(', r'\)"', "string"), _DOUBLE, _CHARACTER),
    "java kotlin scala swift csharp": (_STARS, _TRIPLE, _quoted('"', escapes=False, after="@"), _DOUBLE, _CHARACTER),
    "dart groovy": (_STARS, _TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
    "go": (_STARS, _DOUBLE, _CHARACTER, _quoted("`", escapes=False, lines=True)),
    "rust": (_STARS, _block(r'\bb?r(?P<hashes>#*)"', '"(?P=hashes)', "string"), _DOUBLE, _CHARACTER),
    "ruby perl": (_HEREDOC, _DOUBLE, _SINGLE, _REGEX),
    "php": (_STARS, _HEREDOC, _DOUBLE, _SINGLE),
    "shell fish dockerfile make": (_HEREDOC, _ESCAPED, _DOUBLE, _quoted("'", escapes=False)),
    "lua": (_block(r"--\[\[", r"\]\]"), _block(r"(?<![\w\]])\[\[", r"\]\]", "string"), _DOUBLE, _SINGLE),
    "sql": (_STARS, _quoted('"', escapes=False), _quoted("'", escapes=False)),
    "haskell elm": (_block(r"\{-", r"-\}"), _DOUBLE, _CHARACTER),
    "ocaml fsharp": (_block(r"\(\*(?!\))", r"\*\)"), _DOUBLE, _CHARACTER),
    "julia nim": (_TRIPLE, _DOUBLE, _CHARACTER),
    "elixir": (_TRIPLE, _DOUBLE, _SINGLE),
    "r": (_DOUBLE, _SINGLE),
    "yaml": (_DOUBLE, _RAW_SINGLE),
    "css scss": (_STARS, _DOUBLE, _SINGLE),
    "html xml": (_block("<!--", "-->"), _DOUBLE, _SINGLE),
    "json jsonc": (_DOUBLE,),
    " ".join(LISPS): (_ESCAPED, _DOUBLE),
    # Prose quotes code, and has quotation marks that mean nothing.
    " ".join(PROSE): tuple(_quoted(quote, after=r"(?<=\w[\[(=])") for quote in "\"'"),
}
_SPANS = {language: spans for languages, spans in _BY_LANGUAGES.items() for language in languages.split()}
_UNKNOWN = (_DOUBLE, _CHARACTER)
_HASH_STARTS_A_WORD = ("shell", "fish", "yaml", "dockerfile", "perl")  # `${#names}`, `a#b` and `$#list` are code


@cache
def _lexer(language: str) -> tuple[re.Pattern[str], list[_Span]]:
    spans = list(_SPANS.get(language, _UNKNOWN))
    if sign := COMMENT_SIGNS.get(language):
        after = r"(?<!\S)" if language in _HASH_STARTS_A_WORD else r"(?<![\\:])" if sign == "//" else r"(?<!\\)"
        spans.append(_Span(after + re.escape(sign), r"[^\n]*", r"\n", "comment"))
    each = (f"(?P<s{n}>(?P<o{n}>{span.opener}){span.body}(?P<c{n}>{span.closer})?)" for n, span in enumerate(spans))
    return re.compile("|".join([*each, r"[()\[\]{}]"]), re.DOTALL | re.MULTILINE), spans


def lex(text: str, language: str) -> Iterator[Token]:
    pattern, spans = _lexer(language)
    for match in pattern.finditer(text):
        if match.lastgroup:  # the outermost one
            number = match.lastgroup[1:]
            kind = spans[int(number)].kind
            opener = match[f"o{number}"]
            closer = match[f"c{number}"] or ""
            yield Token(kind, *match.span(), opener, closer)
        else:
            yield Token("bracket", *match.span(), match[0])


def open_at_end(text: str, language: str) -> Token | None:
    """The string or comment in which the text breaks off."""
    return next((token for token in lex(text, language) if token.is_open and token.end == len(text)), None)


def unmatched(text: str, language: str, start: int = 0) -> tuple[list[tuple[int, str]], list[str]]:
    """From `start` on: closers without an opener, with their offsets, and the closers still owed, innermost first."""
    extra: list[tuple[int, str]] = []
    owed: list[str] = []
    for token in lex(text, language):
        if token.start < start or token.kind != "bracket":
            continue
        if token.opener in CLOSER_OF:
            owed.append(CLOSER_OF[token.opener])
        elif owed:
            owed.pop()
        else:
            extra.append((token.start, token.opener))
    return extra, owed[::-1]
