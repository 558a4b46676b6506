"""Turn a model's reply into the text for a place, or refuse it. To change nothing and say why is always right."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from lsp_ai.actions.replies import blocks, talk
from lsp_ai.actions.replies.indentation import indented
from lsp_ai.actions.replies.place import Place
from lsp_ai.actions.replies.surroundings import Doubled, without_surroundings
from lsp_ai.actions.target import Refused
from lsp_ai.prompting.messages import CURSOR
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Replacement
from lsp_ai.text.languages import COMMENT_SIGNS, LISPS
from lsp_ai.text.lexer import lex
from lsp_ai.text.parsing import syntax_errors
from lsp_ai.text.strings import indent_of, one_line, to_lf

_WORD = re.compile(r"\w+")
_DOCUMENTED_BY_CODE = ("elixir", "julia", *LISPS)
_SHOWN_CHARS = 200
_MOST_COMPARED_WORDS = 20_000


def _refused(why: str, reply: str) -> Refused:
    return Refused(f"{why}, so nothing was changed", reply)


def code_in(answer: str, place: Place) -> str:
    """The reply's block for this place. Raises Refused if there is none, or it is talk."""
    block = blocks.chosen(answer, place)
    if not block:
        raise _refused("the reply has no code in this file's language", answer)
    code = block.text.replace(CURSOR, "", max(0, block.text.count(CURSOR) - place.selected.count(CURSOR)))
    if not code.strip():
        raise Refused("the model's reply was empty, so nothing was changed")
    if place.task == "docstring" and place.language == "python":
        return _docstring(_without_blank_ends(code))
    if talk.is_talk(code, place, was_fenced=block.was_fenced):
        raise _answered_in_words(code, answer)
    return code


def replacement(answer: str, place: Place) -> str:
    """The text for the place. Raises Refused. It parses the whole file, so call it on a thread."""
    code = _without_blank_ends(code_in(answer, place))
    try:
        code = without_surroundings(code, place)
    except Doubled:
        raise _refused("the reply also rewrites code around the selection", answer) from None
    if not code.strip():
        raise _refused("the reply only repeats the code around the place", answer)
    if talk.has_placeholder(code, place):
        raise _refused("the reply has a placeholder where code should be", answer)
    if place.task == "fix" and _loses_code(place.selected, code):
        raise _refused("the reply leaves out much of the code that it was to fix", answer)
    if place.task == "docstring" and place.language != "python":
        code = _doc_comment(code, place, answer)
    return _first_that_parses(_layouts(code, place), place, answer)


def _answered_in_words(words: str, answer: str) -> Refused:
    return Refused(f"nothing was changed. The model says: {one_line(words, _SHOWN_CHARS)}", answer)


def _without_blank_ends(text: str) -> str:
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""


def _loses_code(old: str, new: str) -> bool:
    """Nobody reviews a fix, and a fix is a small change."""
    old_lines = [line for line in old.split("\n") if line.strip()]
    lost_lines = len(old_lines) - sum(bool(line.strip()) for line in new.split("\n"))
    old_words = _WORD.findall(old)[:_MOST_COMPARED_WORDS]
    kept_words = LCSseq.similarity(old_words, _WORD.findall(new)[:_MOST_COMPARED_WORDS])
    if len(old_lines) <= 1:
        return bool(old_words) and 3 * kept_words < len(old_words) and fuzz.ratio(old.strip(), new.strip()) < 50
    return 2 * kept_words < len(old_words) or (lost_lines > 1 and 4 * kept_words < 3 * len(old_words))


def _docstring(code: str) -> str:
    """Python's, with the indentation of its line, and without any code that came with it."""
    string = next((token for token in lex(code, "python") if token.closer in ('"""', "'''")), None)
    if string:
        head = code[: string.start].rpartition("\n")[2]
        prefix = "r" if head.endswith(("r", "R")) else ""
        return indent_of(head) + prefix + code[string.start : string.end]
    if talk.is_about_the_request(code):
        raise _answered_in_words(code, code)
    if re.search(r"^\s*(?:async def|def|class|return|import)\b.*[:)\]]\s*$", code, re.MULTILINE):
        raise _refused("the reply has no docstring", code)
    text = code.strip().removeprefix('"""').removesuffix('"""').replace("\\", "\\\\")
    return '"""' + re.sub(r'"(?=""|\Z)', r"\"", text) + '"""'


def _doc_comment(code: str, place: Place, answer: str) -> str:
    """The comments that it starts with. Code after them would be a second definition."""
    end = 0
    for token in lex(code, place.language):
        if token.kind != "comment" or code[end : token.start].strip():
            break
        end = token.end
    if end:
        return code[:end].rstrip()
    if place.language in COMMENT_SIGNS and place.language not in _DOCUMENTED_BY_CODE:
        raise _refused("the reply has no doc comment", answer)
    return code


def _layouts(code: str, place: Place) -> list[str]:
    """The ways in which the code may be meant to stand, the likeliest first."""
    own = _without_blank_ends(place.selected)
    line_head = place.before.rpartition("\n")[2]
    if not own:
        return [_inserted(code, line_head, place)]
    blank_head, _, blank_tail = place.selected.partition(own)  # these are the user's to keep
    # A selection that starts inside a line has none of that line's indentation, though its other lines do.
    line_head = "" if "\n" in blank_head else line_head
    indent = indent_of(line_head + own)
    moved = indented(code, indent, place)
    if line_head:
        moved = indent_of(own) + moved.lstrip(" \t")
    layouts = [moved]
    if code.split() == own.split():  # the spacing may be the very change that was asked for
        has_only_lost_depth = moved == own and not indent_of(code)
        layouts = [moved, code] if has_only_lost_depth and place.task == "fix" else [code, moved]
    return [blank_head + layout + blank_tail for layout in layouts]


def _inserted(code: str, line_head: str, place: Place) -> str:
    code = indented(code, place.line_indent, place)
    if place.indent is not None:  # whole lines, above or below the one that asked for them
        return f"\n{code}" if place.start.column else f"{code}\n"
    code = code[min(len(line_head), len(place.line_indent)) :] if code.startswith(place.line_indent) else code
    starts_a_filled_line = not line_head and place.after.partition("\n")[0].strip()
    return f"{code}\n" if starts_a_filled_line else code


def _errors(document: Document) -> int:
    return syntax_errors(to_lf(document.text), document.language, document.key) or 0


def _first_that_parses(texts: list[str], place: Place, answer: str) -> str:
    """Code that was broken may stay so, but may not get worse."""
    before = _errors(place.document)
    errors = {text: _errors(place.document.edited(place.start, place.end, text)[0]) for text in texts}
    best = min(errors, key=errors.__getitem__)
    if errors[best] > before:
        raise _refused("the file would no longer parse" if not before else "the reply adds syntax errors", answer)
    return best


def still_parses(document: Document, change: Replacement) -> None:
    """For text that is inserted just as it came. Raises Refused."""
    if not _errors(document) and _errors(document.edited(change.start, change.old_end, change.inserted)[0]):
        raise _refused("the file would no longer parse", change.inserted)
