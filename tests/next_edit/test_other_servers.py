"""What the other language server's answers say about a place in doubt."""

from types import SimpleNamespace

import pytest

from lsp_ai.next_edit.other_servers import Location, _by_definitions, _by_members
from lsp_ai.next_edit.refactorings.base import Subject
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.edits import Point
from tests.support.client import RELAY
from tests.support.editing import Editing
from tests.support.workspace import PREDICTOR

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


SEND = "class Link:\n    def «send|transmit»(self):\n        pass\n"
OTHER_SEND = "class Mail:\n    def send(self):\n        pass\ndef post(make):\n    make().send()\n"


@pytest.fixture
def renamed(simulate):
    """Only the other server can tell whose `send` is called in b.py."""
    editing = Editing(simulate(PREDICTOR, initialize=RELAY))
    editing.open(OTHER_SEND, "b.py")
    editing.begin({"a.py": SEND})
    return editing


def offered(editing, members):
    editing.client.answers["lspAi/members"] = {"result": members}
    return editing.ask(explicit=True)


def test_a_server_that_was_still_starting_is_asked_again(renamed):
    assert not offered(renamed, [])
    assert offered(renamed, ["transmit"])


def test_an_answer_holds_only_until_the_declaration_changes_again(renamed):
    assert offered(renamed, ["transmit"])
    assert offered(renamed, ["send"])  # it is not asked twice
    renamed.retype("transmit", "transmit_all")
    assert offered(renamed, ["transmit_all"])
