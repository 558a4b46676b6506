"""Show, keep or hide."""

import pytest

from lsp_ai.accounting.usage import Usage
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.request import CompletionRequest, CompletionResult
from lsp_ai.controller.decide import Hide, Keep, Screen, Show, decide
from lsp_ai.controller.options import RequestOptions
from lsp_ai.postprocess import CursorContext
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

DOCUMENT = Document.of("file:///a.py", "f()")
REQUEST = CompletionRequest(
    DOCUMENT, Point(0, 2), False, CursorContext("f(", ")", "python"), None, Bar(0), Bar(0), None, Usage()
)

# The text on show, the source's, what else is so, and the decision.
CASES = {
    "a first one": ("", "boxes", {}, Show),
    "none": ("", "", {}, Hide),
    "another way": ("crates, d", "boxes", {}, Show),
    "another way so far": ("crates, d", "boxes", {"is_final": False}, Keep),
    "another way than was asked for": ("crates, d", "boxes", {"was_asked_for": True}, Keep),
    "shorter": ("crates, d", "crates", {}, Keep),
    "shorter, on request": ("crates, d", "crates", {"explicit": True}, Show),
    "nothing more": ("crates, d", "", {}, Keep),
    "longer": ("crates, d", "crates, d)", {"is_final": False}, Show),
    "longer, while typing along": ("crates, d", "crates, d)", {"is_typed_through": True}, Keep),
    "longer, at its last word": ("crates", "crates, d", {"is_typed_through": True}, Show),
    "dismissed": ("", "crates, d", {"dismissed_text": "crates"}, Hide),
    "the start of one dismissed": ("", "cra", {"dismissed_text": "crates"}, Hide),
    "dismissed, on request": ("", "crates", {"dismissed_text": "crates", "explicit": True}, Show),
    "not the one dismissed": ("", "boxes", {"dismissed_text": "crates"}, Show),
    "the editor cannot show it": ("", "boxes", {"can_show": lambda *_: False}, Hide),
    "nor keep it": ("boxes", "", {"can_show": lambda *_: False}, Hide),
}


def decided(shown, text, *, is_final=True, explicit=False, can_show=None, **screen):
    result = CompletionResult(REQUEST.suggest(text, "m"), is_final)
    options = RequestOptions(explicit, can_show=can_show)
    return decide(REQUEST, result, Screen(REQUEST.suggest(shown, "m"), **screen), options)


@pytest.mark.parametrize("case", CASES)
def test_decision(case):
    shown, text, facts, kind = CASES[case]
    decision = decided(shown, text, **facts)
    assert type(decision) is kind
    if kind is not Hide:
        assert REQUEST.text_of(decision.suggestion) == (text if kind is Show else shown)
