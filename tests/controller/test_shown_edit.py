"""What becomes of the next edit on show."""

from unittest.mock import Mock

import pytest

from lsp_ai.controller.shown_edit import ShownEdit
from lsp_ai.next_edit.choice import everything
from lsp_ai.next_edit.finder import Findings
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.rejections import Rejections
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

DOCUMENT = Document.of("file:///a.py", "size\n", version=1)
EDIT = ProposedEdit(DOCUMENT, Suggestion.of(DOCUMENT, [Replacement(Point(0, 0), "size", "area")], "m"))


@pytest.fixture
def recorder():
    return Mock()


@pytest.fixture
def shown(recorder):
    shown = ShownEdit(Buffers(), Rejections(), recorder)
    shown.show(EDIT, last_edit=1)
    return shown


def outcomes(recorder):
    return [call.args[1] for call in recorder.record.call_args_list]


def change(shown, document, text):
    after, replacement = document.edited(Point(0, 0), Point(0, 4), text)
    shown.follow(replacement, document, after)


def test_it_is_accepted_once_though_both_the_command_and_the_change_say_so(shown, recorder):
    shown.accept()
    change(shown, DOCUMENT, "area")
    assert outcomes(recorder) == ["shown", "accepted"]


def test_the_same_change_in_another_file_is_no_acceptance(shown, recorder):
    change(shown, Document.of("file:///b.py", DOCUMENT.text), "area")
    assert outcomes(recorder) == ["shown"]


def test_one_whose_place_was_typed_over_is_ignored(shown, recorder):
    change(shown, DOCUMENT, "depth")
    assert shown.conclude(last_edit=2) is None
    assert outcomes(recorder) == ["shown", "ignored"]


def test_no_edit_that_overlaps_it_is_applied_with_it():
    guess = Mock(**{"candidate.document": DOCUMENT, "candidate.replacement": Replacement(Point(0, 2), "ze", "de")})
    findings = Findings()
    findings.guesses.append(guess)
    assert everything(EDIT, findings).edits == {DOCUMENT: list(EDIT.suggestion.replacements)}
