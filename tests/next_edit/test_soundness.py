"""The evidence against a change that would break the code."""

import pytest

from lsp_ai.context.history import History
from lsp_ai.next_edit.rules import soundness
from lsp_ai.next_edit.rules.examples import examples
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

CODE = "def f(depth):\n    run(1)\n\n\ndef g(size):\n    area = size\n    run(size)\n    return area\n"


@pytest.mark.parametrize(
    ("line", "old", "new", "evidence"),
    [
        (6, "run", "size", {"already on the line"}),
        (6, "size", "area", set()),
        (6, "size", "(size", {"unbalanced"}),
        (6, "size", "\nsize", {"several lines"}),
        (6, "size", "unheard_of", {"names not near"}),
        (6, "size", "depth", {"names not near", "another function's names"}),
        (5, "area = ", "", {"still used"}),
    ],
)
def test_evidence(line, old, new, evidence):
    before = Document.of("file:///a.py", CODE)
    document, change = before.edited(Point(1, 8), Point(1, 9), "depth")
    history = History(lambda _: False)
    history.add(change, before, document)
    window = SearchWindow(document, 1, 4)
    example = next(iter(examples(history.edits, {document.uri: window})))
    replacement = Replacement(Point(line, document.line(line).index(old)), old, new)
    assert {name for name, value in soundness.of(replacement, window, example).items() if value} == evidence
