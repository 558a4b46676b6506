"""After a dot, the other language server's members are preferred."""

import pytest

from tests.support.client import RELAY
from tests.support.fake import FakeModel
from tests.support.keys import FILLER, typing
from tests.support.workspace import PREDICTOR

NEAR = f"{FILLER}allowance = 1\nprint(allowance)\n‸\n"


def beside(simulate, settings, answer):
    client = simulate(settings, initialize=RELAY)
    client.answers["lspAi/members"] = answer
    return client


def questions(client):
    return [each["params"]["position"]["character"] for each in client.received if each["method"] == "lspAi/members"]


def test_a_member_wins_over_a_nearby_word_and_is_asked_for_once(simulate):
    client = beside(simulate, PREDICTOR, {"result": ["allocate", "close", "not a name", 3]})
    assert typing(client, NEAR, "harbour.all")[-1] == "ocate"
    assert questions(client) == [len("harbour.")]


@pytest.mark.parametrize("answer", [{"result": []}, {"result": ["close"]}, {"error": {"code": 1, "message": "no"}}])
def test_a_list_that_has_nothing_like_it_rules_nothing_out(simulate, answer):
    assert typing(beside(simulate, PREDICTOR, answer), NEAR, "harbour.all")[-1].startswith("owance")


def test_a_server_that_was_still_starting_is_asked_again(simulate):
    client = beside(simulate, PREDICTOR, {"result": []})
    head = f"{FILLER}harbour.a"
    uri = client.open("a.py", head + "\n")
    client.suggest(uri, len(head), explicit=False)
    client.wait(1)
    client.answers["lspAi/members"] = {"result": ["allocate"]}
    for cursor in (len(head), len(head) + 1):
        client.edit(uri, cursor, "l")
        shown = client.suggest(uri, cursor + 1, explicit=False)
        client.wait(0.1)
    assert shown == ["ocate"]


def test_a_models_name_that_is_no_member_is_held_back(simulate):
    def shown(members):
        model = FakeModel(
            "harbour.allot_berth(boat)", dict.fromkeys(["llot_berth", "lot_berth", "ot_berth"], 0.8), prefills=False
        )
        client = beside(simulate, model.settings(predictor=True), {"result": members})
        return typing(client, f"{FILLER}harbour.a‸\n", "x⌫ll")[-1]

    assert "ot_berth" in shown([]) and "ot_berth" not in shown(["allocate", "allow", "allude"])


@pytest.mark.parametrize("keys", ["x = 3.1", "# see a.b", 'x = "a.b', "harbour"])
def test_nobody_is_asked_where_no_member_stands(simulate, keys):
    client = beside(simulate, PREDICTOR, {"result": []})
    typing(client, "‸\n", keys)
    assert questions(client) == []


def test_nobody_is_asked_about_a_private_file(simulate):
    client = beside(simulate, PREDICTOR, {"result": []})
    typing(client, "‸\n", "harbour.a", ".env")
    assert questions(client) == []
