"""What the other language server's answers say about a place in doubt."""

from types import SimpleNamespace

import pytest

from lsp_ai.next_edit.other_servers import Location, _by_definitions, _by_members
from lsp_ai.next_edit.refactorings.base import Subject
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.edits import Point

SUBJECT = Subject(SimpleNamespace(text="size", file=SimpleNamespace(key="a"), point=Point(3, 4)), "area")


@pytest.mark.parametrize(
    ("members", "certainty"),
    [(["size"], Certainty.SURE), (["size", "area"], Certainty.OTHER), (["area"], Certainty.OTHER), ([], None)],
)
def test_an_owner_is_ours_only_if_it_has_lost_the_old_name(members, certainty):
    assert _by_members(SUBJECT, members) is certainty


@pytest.mark.parametrize(("lines", "certainty"), [([3], Certainty.SURE), ([3, 9], Certainty.UNSURE), ([], None)])
def test_a_call_is_ours_only_if_each_definition_is(lines, certainty):
    assert _by_definitions(SUBJECT, [Location("a", line, 4, "utf-16") for line in lines]) is certainty
