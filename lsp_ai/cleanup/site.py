"""The place where a reply will go, and the brackets and strings around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from lsp_ai.base.model_io import Finish
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.languages import PROSE, line_comment

_NEAR_CHARS = 2000
CLOSER_OF = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Site:
    before: str
    after: str
    language: str
    chat: bool = False  # the reply is a chat message, and not a continuation
    sees_suffix: bool = True
    stops: tuple[str, ...] = ()
    remove_duplicate_start: bool = True
    remove_duplicate_end: bool = True
    finish: Finish | None = "stop"  # None while the reply is still coming

    @classmethod
    def around(cls, document: Document, start: Point, end: Point, trim_start: bool, trim_end: bool) -> "Site":
        before, after = document.before(start, _NEAR_CHARS), document.after(end, _NEAR_CHARS)
        return cls(before, after, document.language, remove_duplicate_start=trim_start, remove_duplicate_end=trim_end)

    @cached_property
    def line(self) -> str:
        """The cursor's line, up to the cursor."""
        return self.before.rpartition("\n")[2]

    @cached_property
    def rest_of_line(self) -> str:
        return self.after.partition("\n")[0]

    @cached_property
    def following(self) -> list[str]:
        """The lines below that are not blank."""
        return [line.rstrip() for line in self.after.split("\n")[1:] if line.strip()]


@cache
def _lexer(language: str) -> re.Pattern[str]:
    if language in PROSE:
        return re.compile(r"[()\[\]{}]")
    # An apostrophe after a letter is one, unless the letter prefixes a Python string. In Rust a lone one is a lifetime.
    single = r"'(?:\\.|[^'\\\n])'" if language == "rust" else r"(?:(?<!\w)|(?<=\b[bfrBFR]))'(?:\\.|[^'\\\n])*(?:'|$)"
    triple = r'""".*?(?:"""|\Z)|' + r"'''.*?(?:'''|\Z)|" if language == "python" else r"/\*.*?\*/|"
    return re.compile(
        rf"""{triple}"(?:\\.|[^"\\\n])*(?:"|$)|{single}|`(?:\\.|[^`\\])*(?:`|\Z)"""
        rf"""|(?<![\\:$]){re.escape(line_comment(language))}[^\n]*|[()\[\]{{}}]""",
        re.DOTALL | re.MULTILINE,
    )


def lex(text: str, language: str) -> Iterator[re.Match[str]]:
    """Strings, comments and the brackets outside them."""
    return _lexer(language).finditer(text)


def is_open_string(token: str) -> bool:
    quote = token[:3] if token[:3] in ('"""', "'''") else token[0]
    return quote[0] in "\"'`" and (len(token) < 2 * len(quote) or not token.endswith(quote))


def unmatched(text: str, language: str, start: int = 0) -> tuple[list[tuple[int, str]], list[str]]:
    """From `start` on: closers without an opener, with their offsets, and the closers still owed, innermost first."""
    extra: list[tuple[int, str]] = []
    owed: list[str] = []
    for token in lex(text, language):
        if token.start() < start:
            continue
        if token[0] in CLOSER_OF:
            owed.append(CLOSER_OF[token[0]])
        elif token[0] in CLOSER_OF.values():
            if owed:
                owed.pop()
            else:
                extra.append((token.start(), token[0]))
    return extra, owed[::-1]


def is_open(site: Site, text: str) -> bool:
    """Whether the text, typed at the site, leaves a bracket or string of its own unclosed."""
    whole, start = site.line + text, len(site.line)
    if any(token.start() >= start and is_open_string(token[0]) for token in lex(whole, site.language)):
        return True
    return bool(unmatched(whole, site.language, start)[1])
