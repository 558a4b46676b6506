"""Give a reply the file's indentation, and leave its strings as they are."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from lsp_ai.actions.replies.place import Place
from lsp_ai.postprocess.scope import opens_block
from lsp_ai.text.lexer import lex
from lsp_ai.text.strings import indent_of

_USUAL_STEP = "    "


def _step(lines: list[str]) -> str:
    """The commonest step inwards. Empty if there is none."""
    filled = [line for line in lines if line.strip() and line.lstrip()[0] != "*"]
    indents = [indent_of(line) for line in filled]
    steps = Counter(b.removeprefix(a) for a, b in pairwise(indents) if b != a and b.startswith(a))
    return steps.most_common(1)[0][0] if steps else ""


def _file_step(place: Place) -> str:
    if place.language == "make":
        return "\t"
    lines = (place.before + place.selected + place.after).split("\n")
    whole_lines = lines[1:] if place.before else lines
    step = _step(["code", *whole_lines])
    return step[:1] if step.startswith("\t") else step


def _old_lines_among(pieces: list[str], place: Place) -> int:
    """Of a string's later lines. Code may follow the last."""
    *whole, last = pieces
    own_lines = set(place.selected.split("\n"))
    count = sum(piece in own_lines for piece in whole)
    return count + 1 if f"\n{last}" in place.selected else count


def _changed_outside_strings(code: str, place: Place, change: Callable[[str], str]) -> str:
    """Lines inside a string are its value. They change only if that gives the old value, or if it is a docstring."""
    lines = code.split("\n")
    changed = [change(line) if line.strip() else line for line in lines]
    for token in lex(code, place.language) if not place.is_prose else ():
        text = code[token.start : token.end]
        if token.kind != "string" or "\n" not in text or not token.closer:
            continue
        first = code.count("\n", 0, token.start)
        rows = range(first + 1, first + 1 + text.count("\n"))
        stands_alone = lines[first].lstrip().lstrip("rRuU").startswith(token.opener)
        is_docstring = place.language == "python" and stands_alone and not lines[first - 1].rstrip().endswith("(")
        pieces = text.split("\n")[1:]
        as_it_is = _old_lines_among(pieces, place)
        when_changed = _old_lines_among([change(each) if each.strip() else each for each in pieces], place)
        if as_it_is > when_changed or (as_it_is == when_changed and not is_docstring):
            changed[rows.start : rows.stop] = lines[rows.start : rows.stop]
    return "\n".join(changed)


def _code_lines(code: str, place: Place) -> list[str]:
    """Those that begin outside any string."""
    pieces = []
    done = 0
    for token in lex(code, place.language):
        if token.kind == "string":
            pieces.append(code[done : token.start] + '""')
            done = token.end
    return "".join([*pieces, code[done:]]).split("\n")


def _in_file_style(code: str, place: Place) -> str:
    ours = _file_step(place)
    lines = [line for line in _code_lines(code, place) if line.strip() and line.lstrip()[0] != "*"]
    indents = [indent_of(line) for line in lines if indent_of(line)]
    if not ours or not indents or place.is_prose:
        return code
    if ours != "\t" and all(indent.startswith("\t") for indent in indents):
        theirs = "\t"
    elif any("\t" in indent for indent in indents):
        return code
    elif ours == "\t":
        theirs = _step(lines) or _USUAL_STEP
    else:
        theirs = _step(lines)
        is_regular = len(theirs) in (2, 4) and all(len(indent) % len(theirs) == 0 for indent in indents)
        keeps_old_lines = any(indent_of(line) and line in place.selected.split("\n") for line in lines)
        bodies = ((header, body) for header, body in pairwise(lines) if opens_block(header))
        follows_an_opener = any(indent_of(body) == indent_of(header) + theirs for header, body in bodies)
        if not (is_regular and follows_an_opener and len(ours) in (2, 4)) or keeps_old_lines:
            return code

    def restyled(line: str) -> str:
        return indent_of(line).replace(theirs, ours) + line.lstrip(" \t")

    return _changed_outside_strings(code, place, restyled)


def _only_first_line_is_out(code: str, indent: str, place: Place) -> bool:
    """A reply's leading spaces are often lost on the way, while its other lines stand where they should."""
    first, *rest = [line for line in _code_lines(code, place) if line.strip()]
    if indent_of(first) or not rest or not all(line.startswith(indent) for line in rest):
        return False
    is_continued = opens_block(first) or rest[0].lstrip()[0] in ".|&+?:"
    inner = indent + (_file_step(place) or _USUAL_STEP) if is_continued else indent
    return rest[0].startswith(inner) or (not is_continued and indent_of(rest[0]) == indent)


def indented(code: str, indent: str, place: Place) -> str:
    """Its first line sets the depth. One that stands further out stays where it is."""
    if not code.strip():
        return code
    code = _in_file_style(code, place)
    depth = indent_of(code)
    if depth == indent:
        return code
    if _only_first_line_is_out(code, indent, place):
        return indent + code

    def moved(line: str) -> str:
        return indent + line.removeprefix(depth) if line.startswith(depth) else line

    return _changed_outside_strings(code, place, moved)
