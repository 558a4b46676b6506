"""When the next key is due."""

import pytest

from lsp_ai.controller.typing_rate import TypingRate
from lsp_ai.text.edits import Point, Replacement


def after(*edits):
    """Each edit is the text inserted and the pause before it."""
    pace, now = TypingRate(), 0.0
    for text, pause in edits:
        pace.edited(Replacement(Point(0, 0), "", text), now := now + pause)
    return pace, now


@pytest.mark.parametrize(("text", "gap"), [("x", 0.1), ("()", 0.1), ("accepted", 0.4), ("\n  ", 0.9), ("    ", 0.9)])
def test_each_kind_of_edit_has_its_own_pause(text, gap):
    pace, now = after(("a", 0), ("word", 0.1), ("\n", 0.4), (text, 0.9))
    assert pace.next_key_in_s(now) == pytest.approx(gap)


def test_a_break_is_no_gap_and_an_editor_that_waits_gets_no_deadline():
    pace, now = after(("a", 0), ("b", 0.1), ("c", 9), ("d", 9))
    assert pace.next_key_in_s(now) == pytest.approx(0.1)
    assert pace.next_key_in_s(now + 0.2) is None
    pace, now = after(("a", 0), ("word", 0.1))
    assert pace.next_key_in_s(now) is None
