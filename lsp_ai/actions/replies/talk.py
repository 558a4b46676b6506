"""Tell talk and placeholders from code, in any language that a model may speak."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz

from lsp_ai.actions.replies.place import Place
from lsp_ai.text import diffs
from lsp_ai.text.languages import COMMENT_SIGNS
from lsp_ai.text.lexer import lex

_CODE_SIGNS = re.compile(r"[=(){}\[\]<>;|&$_]|\w\.\w")
_INLINE_CODE = re.compile(r"`[^`]*`|\((?:\w+,? ){2,}\w+\)")
_SENTENCE = re.compile(r"(?:\*\*|[-*] |\d\. )?(?:[^\Wa-z\d_][^\sA-Z]*) (?:\S+ ){2,}\S*[^\s,]$")
_SHORT_ANSWER = re.compile(r"[^\Wa-z\d_](?:[^\W\d_]|[ ',’，、-])*[.!?:。！？]?")
_ABOUT_THE_REQUEST = re.compile(
    r"(?:I(?:'m|’m| am) (?:sorry|unable|not able)|I (?:apologi[sz]e|can(?:'t|’t|not) (?:help|assist))|As an AI)\b"
)
_HAS_TEXT = ("html", "xml", "vue", "svelte", "astro", "latex", "tex", "typst")
_ELLIPSIS = r"(?:\.\.\.|…)"
_PLACEHOLDER = re.compile(
    rf"""^{_ELLIPSIS}
       | \b(?:rest|remainder)\ of\ (?:the\ |your\ )?(?:\w+\ )?
         (?:code|function|method|class|file|implementation|logic|body)\b
       | \b(?:existing|previous|remaining|other|original|same|more)\ (?:code|methods|implementation|logic)
         (?:\ ?{_ELLIPSIS}|\ (?:here|goes|continues|remains|unchanged|as\ before)|$)
       | \b(?:remains?|stays?)\ (?:the\ same|unchanged)\W*$ | ^\W*(?:unchanged|omitted|same\ as\ before)\W*$
       | \bfor\ brevity\b | \b(?:code|implementation|logic)\ (?:goes\ )?here\b""",
    re.VERBOSE | re.IGNORECASE,
)
_BARE_ELLIPSIS = re.compile(rf"[\s(\[{{]*{_ELLIPSIS}.{{0,60}}")
_EDITED_PERCENT = 70  # lines as alike as this are one line, edited
_COMMENT_SIGNS = " \t#/*;-!<>{}()[]%"
_ANY_COMMENT = re.compile(r"\s*(?:#|//|/\*|--|;|%|<!--|\{/\*)")


def _bare_lines(code: str, place: Place) -> Iterator[str]:
    """Its lines, without their strings and comments. The selection may itself begin inside one."""
    head = place.before.rpartition("\n\n\n")[2]
    text = re.sub(r"(?<=[^\W\d_])'(?=[a-z]{1,2}\b)", "’", code)  # an apostrophe opens no string
    whole = list(head + text)
    for token in lex(head + text, place.language):
        if token.kind != "bracket" and not (
            token.opener == "`" and "\n" not in "".join(whole[token.start : token.end])
        ):
            whole[token.start : token.end] = re.sub(".", "=", "".join(whole[token.start : token.end]))
    yield from "".join(whole[len(head) :]).split("\n")


def _is_sentence(line: str) -> bool:
    plain = _INLINE_CODE.sub("it", line.strip())
    return bool(_SENTENCE.match(plain)) and not _CODE_SIGNS.search(plain)


def is_about_the_request(text: str) -> bool:
    return bool(_ABOUT_THE_REQUEST.match(text.strip()))


def is_talk(code: str, place: Place, *, was_fenced: bool) -> bool:
    own = place.selected
    if is_about_the_request(code) and not is_about_the_request(own):
        return True
    if place.is_prose or any(map(_is_sentence, _bare_lines(own, place))):
        return False
    if place.language in _HAS_TEXT and ("<" in code or "<" not in own):
        return False
    lines = [line for line in _bare_lines(code, place) if line.strip()]
    if was_fenced:  # JSX has sentences among its code
        return bool(lines) and all(map(_is_sentence, lines))
    if lines and (_is_sentence(lines[0]) or _is_sentence(lines[-1])):
        return True
    is_whole_line = not place.before.rpartition("\n")[2].strip() and not place.after.partition("\n")[0].strip()
    is_short_answer = len(lines) == 1 and _SHORT_ANSWER.fullmatch(lines[0].strip())
    return bool(
        is_short_answer and (is_whole_line or lines[0][-1] in ".!") and not _SHORT_ANSWER.fullmatch(own.strip())
    )


def _comments(code: str, language: str) -> Iterator[str]:
    for token in lex(code, language):
        if token.kind == "comment":
            yield code[token.start : token.end].strip(_COMMENT_SIGNS + "\n")
    if language not in COMMENT_SIGNS:
        yield from (line.strip(_COMMENT_SIGNS) for line in code.split("\n") if _ANY_COMMENT.match(line))


def _stripped(text: str) -> str:
    lines = map(str.strip, text.split("\n"))
    return "\n".join(filter(None, lines))


def has_placeholder(code: str, place: Place) -> bool:
    own = place.selected
    known = set(_comments(own, place.language))
    if not place.is_prose and any(_PLACEHOLDER.search(each) for each in set(_comments(code, place.language)) - known):
        return True
    lines = diffs.compared(_stripped(own), _stripped(code))
    for hunk in diffs.hunks(lines):
        removed = [lines[row][1:] for row in hunk if lines[row][0] == "-"]
        added = [lines[row][1:] for row in hunk if lines[row][0] == "+"]
        if _stands_in_for(added, removed, place):
            return True
    return False


def _stands_in_for(added: list[str], removed: list[str], place: Place) -> bool:
    """Whatever its words, a lone comment or ellipsis where several lines were is one. Commenting them out is not."""
    lost = [line for line in removed if line and (place.is_prose or not _ANY_COMMENT.match(line))]
    if not lost:
        return False
    ellipses = [line for line in added if _BARE_ELLIPSIS.fullmatch(line)]
    is_only_spread = all(line[3:4].isalpha() for line in ellipses)  # as in `...rest`
    if len(lost) >= len(added) and not is_only_spread:
        return not any(_BARE_ELLIPSIS.fullmatch(line) for line in lost)
    comments = [line for line in added if _ANY_COMMENT.match(line)]
    code = [line for line in added if line not in comments]
    gone = [line for line in lost if not any(fuzz.ratio(line, new) >= _EDITED_PERCENT for new in code)]
    only_edits = len(lost) - len(gone) >= len(code)
    if place.is_prose or not comments or not only_edits or len(gone) <= len(comments):
        return False
    return fuzz.partial_ratio(gone[0], " ".join(comments)) < 90
