"""Whether a change would leave the code whole, whichever rule proposes it."""

from functools import lru_cache

from lsp_ai.next_edit.rules.examples import Example
from lsp_ai.next_edit.rules.names import declared_in, names_in
from lsp_ai.next_edit.rules.page import Page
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
def _locals_of(text: str) -> frozenset[str]:
    return frozenset[str]().union(*map(declared_in, text.split("\n")))


def _is_local(name: str, example: Example) -> bool:
    """Whether the example's function declares it, above the example."""
    page, scope = example.page, example.page.scope(example.row)
    rows = range(scope.start if scope else example.row, example.row)
    return page.has(name, rows) and name in _locals_of(page.text[page.start(rows.start) : page.start(rows.stop)])


def of(replacement: Replacement, page: Page, example: Example) -> dict[str, float]:
    row, (old, new) = replacement.start.line - page.top, map(names_in, (replacement.removed, replacement.inserted))
    line, come, evidence = page.line(row), new - old, _of_texts(replacement.removed, replacement.inserted)
    undeclared = (old - new) & declared_in(line) if old - new else frozenset()
    if not (come or undeclared):
        return evidence
    near = page.scope(row) or range(row - _NEAR_LINES, row + _NEAR_LINES)
    later = range(row + replacement.removed.count("\n") + 1, near.stop)
    strangers = [name for name in come if not page.has(name, near)]
    return evidence | {
        "names not near": bool(strangers),
        "another function's names": any(_is_local(name, example) for name in strangers),
        "already on the line": bool(come) and come <= names_in(line),
        "still used": any(page.has(name, later) for name in undeclared),
    }
