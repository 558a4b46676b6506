"""Whether a change would leave the code whole, whichever rule proposes it."""

from functools import lru_cache

from lsp_ai.next_edit.rules.examples import Example
from lsp_ai.next_edit.rules.names import declared_in, names_in
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.edits import Replacement
from lsp_ai.text.tokens import TOKEN, balance

_NEAR_LINES = 30


@lru_cache(1024)
def _of_texts(removed: str, inserted: str) -> dict[str, float]:
    return {
        "unbalanced": balance(TOKEN.findall(removed)) != balance(TOKEN.findall(inserted)),
        "several lines": "\n" in removed + inserted,
    }


@lru_cache(64)
def _declared(text: str) -> frozenset[str]:
    return frozenset[str]().union(*map(declared_in, text.split("\n")))


def _locals(example: Example) -> frozenset[str]:
    """What the example's function declares, above the example."""
    window = example.window
    scope = example.window.scope(example.row)
    return _declared(window.text[window.start(scope.start) : window.start(example.row)]) if scope else frozenset()


def of(replacement: Replacement, window: SearchWindow, example: Example) -> dict[str, float]:
    row = replacement.start.line - window.top
    (old, new) = map(names_in, (replacement.removed, replacement.inserted))
    line = window.line(row)
    come = new - old
    evidence = _of_texts(replacement.removed, replacement.inserted)
    undeclared = (old - new) & declared_in(line) if old - new else frozenset()
    if not (come or undeclared):
        return evidence
    near = window.scope(row) or range(row - _NEAR_LINES, row + _NEAR_LINES)
    later = range(row + replacement.removed.count("\n") + 1, near.stop)
    has_strangers = not all(window.has(name, near) for name in come)
    return evidence | {
        "names not near": has_strangers,
        "another function's names": has_strangers
        and not all(window.has(name, near) for name in come & _locals(example)),
        "already on the line": bool(come) and come <= names_in(line),
        "still used": any(window.has(name, later) for name in undeclared),
    }
