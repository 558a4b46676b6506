"""Drop from a reply what already stands around the selection."""

import re

from lsp_ai.actions.replies.place import Place
from lsp_ai.text.definitions import defined_names
from lsp_ai.text.lexer import unmatched
from lsp_ai.text.strings import indent_of, is_word

_CLOSERS = re.compile(r"(?:[\s)\]};,]|\b(?:end|fi|done|esac)\b|</[\w.-]*>)*")
_MOST_ECHOED_LINES = 400
_NEAR_LINES = 40
_TELLING_CHARS = 8  # a shorter line says nothing by coming twice


class Doubled(Exception):
    """The reply has some of the code around the selection, but not so that it could be dropped."""


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _filled(text: str) -> list[str]:
    return [squeezed for line in text.split("\n") if (squeezed := _squeezed(line))]


def _shared_lines(ending: list[str], starting: list[str]) -> int:
    """How many lines end the one and start the other."""
    most = min(len(ending), len(starting), _MOST_ECHOED_LINES)
    for count in range(most, 0, -1):
        if ending[-count:] == starting[:count]:
            return count
    return 0


def _without_lines(code: str, first: int, last: int) -> str:
    """Without so many filled lines at each end."""
    lines = code.split("\n")
    filled = [row for row, line in enumerate(lines) if line.strip()]
    kept = filled[first : len(filled) - last]
    return "\n".join(lines[kept[0] : kept[-1] + 1]) if kept else ""


def _after_echo(text: str, echo: str) -> str | None:
    """What follows the echo at the start of the text, whatever the spacing."""
    match = re.match(r"\s*".join(["", *map(re.escape, _squeezed(echo))]), text)
    if not match:
        return None
    rest = text[match.end() :]
    splits_a_word = is_word(echo[-1]) and is_word(rest[:1])
    return None if splits_a_word else rest


def _balance(text: str, language: str) -> int:
    extra, owed = unmatched(text, language)
    return len(owed) - len(extra)


def _without_lines_around(code: str, own: str, above: list[str], below: list[str], language: str) -> str:
    lines = _filled(code)
    own_lines = _filled(own)
    first = _shared_lines(above, lines)
    if first and own_lines[:first] == lines[:first]:
        first = 0
    last = _shared_lines(lines[first:], below)
    code = _without_lines(code, first, 0) if first else code
    # Closers below may as well be the reply's own.
    while last:
        kept = _without_lines(code, 0, last)
        dropped = [line for line in code.split("\n") if line.strip()][-last:]
        is_own_end = own_lines[-last:] == lines[-last:] and not first
        if _CLOSERS.fullmatch(dropped[0]):
            is_outside = len(indent_of(dropped[0])) < len(indent_of(kept))
            is_balanced = _balance(kept, language) == _balance(own, language)
            if is_balanced and (is_outside or _balance(code, language) != _balance(own, language)):
                return kept
        elif not is_own_end:
            return kept
        last = _shared_lines(lines[len(lines) - last + 1 :], below)
    return code


def without_surroundings(code: str, place: Place) -> str:
    """Raises Doubled."""
    own = place.selected
    above, _, head = place.before.rpartition("\n")
    tail, _, below = place.after.partition("\n")
    if own.endswith("\n") or (not own and not head):  # what follows is a whole line
        tail = ""
        below = place.after
    if not own:
        above, head = (f"{above}\n{head}", "") if not tail.strip() else (above, head)
    whole_own = head + own + tail if own else ""
    trimmed = _without_lines_around(code, whole_own, _filled(above), _filled(below), place.language)
    if not place.is_prose and own and _repeats_neighbours(trimmed, whole_own, above, below):
        raise Doubled
    return _without_rest_of_line(trimmed, head, tail, place) if own else trimmed


def _without_rest_of_line(code: str, head: str, tail: str, place: Place) -> str:
    own = place.selected
    echoed_head = False
    if head.strip() and _after_echo(own, head) is None and (rest := _after_echo(code, head)) is not None:
        code = rest.lstrip(" \t") if head[-1].isspace() and not own[0].isspace() else rest
        echoed_head = True
    if not tail.strip():
        return code
    backwards = _after_echo(code[::-1], tail[::-1])
    if backwards is None:
        if echoed_head and not _is_comment_or_end(tail):
            raise Doubled  # it is the whole line, with a change outside the selection
        return code
    kept = backwards[::-1]
    is_balanced = _balance(kept, place.language) == _balance(own, place.language)
    is_own_end = _after_echo(own[::-1], tail[::-1]) is not None and not _CLOSERS.fullmatch(tail)
    if not is_balanced or (is_own_end and not echoed_head):
        return code
    return kept.rstrip(" \t") if tail[0].isspace() and not own[-1].isspace() else kept


def _is_comment_or_end(tail: str) -> bool:
    return tail.strip() == ";" or tail.lstrip().startswith(("#", "//", "--"))


def _repeats_neighbours(code: str, own: str, above: str, below: str) -> bool:
    """As when the whole function has come, with a change or a gap in it."""
    own_lines = set(_filled(own))
    near = {*_filled(above)[-_NEAR_LINES:], *_filled(below)[:_NEAR_LINES]}
    new = [line for line in _filled(code) if line not in own_lines and len(line) >= _TELLING_CHARS]
    repeated = sum(line in near for line in new)
    if repeated >= 2 and 2 * repeated >= len(new):
        return True
    redefined = set(_names(code)) - set(_names(own))
    return not redefined.isdisjoint(_names("\n".join(_enclosing(above, own))))


def _enclosing(above: str, own: str) -> list[str]:
    depth = len(indent_of(own.lstrip("\n")))
    headers = []
    for line in reversed(above.split("\n")):
        if line.strip() and len(indent_of(line)) < depth and line.lstrip()[0] not in ")]":
            depth = len(indent_of(line))
            headers.append(line)
    return headers


def _names(code: str) -> list[str]:
    return [name for line in code.split("\n") for name, _ in defined_names(line[:500])]
