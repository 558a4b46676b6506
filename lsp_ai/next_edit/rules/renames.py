"""A name that has become another, also in its other spellings."""

import re
from collections.abc import Iterator

from lsp_ai.next_edit.rules import likeness
from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.names import KEYWORDS, is_declaration, is_keyword_argument, sides_of
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.spellings import parts_of, respelt
from lsp_ai.text.strings import trailing_word
from lsp_ai.text.tokens import Hunk

_NAME = re.compile(r"\w*")
_FEWEST_RESPELT_CHARS = 4


def renamed(rewrite: Rewrite, hunk: Hunk) -> tuple[str, str] | None:
    old, new = rewrite.texts(hunk)
    return (old, new) if old.isidentifier() and new.isidentifier() and KEYWORDS.isdisjoint((old, new)) else None


def _other_spellings(window: SearchWindow, old: str, new: str) -> Iterator[tuple[int, str, str]]:
    parts = parts_of(old)
    new_parts = parts_of(new)
    if len("".join(parts)) < _FEWEST_RESPELT_CHARS or parts == new_parts:
        return
    for needle in {"_".join(parts), "".join(parts)}:
        for at in window.find(needle, any_case=True):
            start = at - len(trailing_word(window.text[max(0, at - 80) : at]))
            match = _NAME.match(window.text, start)
            name = match[0] if match else ""
            other = respelt(name, parts, new_parts, snake=new.islower() or new.isupper())
            is_done = len(new_parts) > len(parts) and respelt(name, new_parts, parts) != name
            if name not in (old, new, other) and not is_done:
                yield start, name, other


def locations(example: Example, hunk: Hunk, window: SearchWindow) -> Iterator[EditLocation]:
    rewrite = example.rewrite
    home = example.window
    old, new = rewrite.texts(hunk)
    same = [(at, old, new) for at in window.find(old)]
    found = [*same, *_other_spellings(window, old, new)]
    if not found:
        return
    head = "".join(rewrite.old[: hunk.start])
    tail = "".join(rewrite.old[hunk.end :])
    scope = home.scope(example.row)
    is_member = head.endswith(".") or tail.startswith("(")
    uses = [(home.row(at), is_declaration(*sides_of(home, at, at + len(new)))) for at in home.find(new)]
    is_local = bool(scope and not is_member and any(declared and row in scope for row, declared in uses))
    declares = is_declaration(head, tail)
    rows = (
        window.row(at) for at in window.find(old, anywhere=True) if is_declaration(*sides_of(window, at, at + len(old)))
    )
    declared_at = [row for row in rows if not (is_local and scope and row not in scope)]
    of_rule = {
        "declares": declares,
        "new name is new": len(uses) <= 1,
        "still declared": bool(declared_at) and not is_local,
        "names alike": likeness.of_lines(old, new),
        "one letter": len(old) == 1,
    }
    for start, name, other in found:
        row = window.row(start)
        sides = sides_of(window, start, start + len(name))
        is_inside = bool(window.is_of(home) and scope and row in scope)
        evidence = likeness.around(rewrite, hunk, window, start, start + len(name))
        evidence |= {
            "in its scope": is_local and is_inside,
            "out of its scope": is_local and not is_inside,
            "left undefined": declares and not is_local and not declared_at and name == old,
            "keyword argument": is_keyword_argument(*sides) and not is_keyword_argument(head, tail),
            "declared here": is_declaration(*sides),
            "respelt": name != old and parts_of(name) == parts_of(old),
            "part of a name": parts_of(name) != parts_of(old),
        }
        is_code = not (evidence["from prose"] or evidence["other medium"] or evidence["keyword argument"])
        is_same_thing = name == old and not evidence["other owner"] and declares and not declared_at
        is_respelt = evidence["respelt"] and len(parts_of(old)) > 1
        evidence["plain"] = is_code and (is_respelt or (is_same_thing and (is_inside or not is_local)))
        limit = scope if evidence["out of its scope"] and name == old else None
        yield EditLocation("rename", (old, new), start, start + len(name), other, of_rule | evidence, limit)
