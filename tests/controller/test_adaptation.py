"""It shows less to a user who passes suggestions by, and remembers that as one number."""

import json

import pytest

from lsp_ai.accounting import adaptation
from tests.support.fake import FakeModel

LINE = "total = measure(crates)"


def settings(probability):
    return FakeModel(LINE, {"measure": probability}, prefills=False).settings(confidence=0.3)


def answer(client, text, times):
    """Accepts the text each time that a suggestion is on show, or with none, dismisses it."""
    for number in range(times):
        uri = client.open(f"{number}.py", "total = ")
        if client.suggest(uri, 8, explicit=False):
            if text:
                client.edit(uri, 8, text)
            else:
                client.notify("lspAi/dismiss", {"textDocument": {"uri": uri}})
    client.wait(60)


def shows(client):
    return bool(client.complete("total = ‸", "new.py", explicit=False))


def test_refusals_make_it_quieter_in_the_next_editor_too_until_it_is_reset(simulate, cli):
    client = simulate(settings(0.35))
    answer(client, "", 5)
    assert shows(client)
    answer(client, "", 80)
    later = simulate(settings(0.35))
    later.wait(1)
    assert (shows(client), shows(later)) == (False, False)
    assert set(json.loads(adaptation.default_path().read_text())) == {"version", "log_odds"}
    assert json.loads(cli("stats", "--json").stdout)["adapted_odds"] < 0.9
    assert "Adapted to your typing" in cli("stats").stdout

    assert cli("stats", "--reset-adaptation").returncode == 0
    anew = simulate(settings(0.35))
    anew.wait(1)
    assert shows(anew) and "Adapted" not in cli("stats").stdout


def test_acceptances_make_it_bolder_within_a_bound(simulate):
    answer(simulate(settings(0.35)), "measure", 300)
    assert adaptation.stored(adaptation.default_path()) == 1.5
    for probability, is_shown in [(0.1, True), (0.05, False)]:
        client = simulate(settings(probability))
        client.wait(1)
        assert shows(client) == is_shown


def test_two_editors_add_up_and_neither_undoes_a_reset(simulate, cli):
    first, second = simulate(settings(0.9)), simulate(settings(0.9))
    answer(first, "", 4)
    once = adaptation.stored(adaptation.default_path())
    answer(second, "", 4)
    assert adaptation.stored(adaptation.default_path()) == pytest.approx(2 * once) != 0
    cli("stats", "--reset-adaptation")
    answer(first, "", 1)
    assert once / 3 < adaptation.stored(adaptation.default_path()) < 0


def test_without_stats_it_adapts_but_stores_nothing(simulate):
    client = simulate(settings(0.35) | {"stats": False})
    answer(client, "", 80)
    assert not shows(client) and not adaptation.default_path().exists()


@pytest.mark.parametrize("content", [b"", b"\xff{", b'{"log_odds": NaN}', b'{"version": 2, "log_odds": -9}'])
def test_a_file_that_cannot_be_read_is_named_and_left_alone(simulate, cli, content):
    path = adaptation.default_path()
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    client = simulate(settings(0.35))
    answer(client, "", 2)
    assert shows(client) and path.read_bytes() == content
    assert "--reset-adaptation" in cli("stats").stderr
