"""When a model may be asked, on a virtual clock."""

from itertools import pairwise

import pytest

from lsp_ai.backends import Unavailable
from tests.support.fake import FakeModel


def gaps(fake_model):
    return [later.at_s - earlier.at_s for earlier, later in pairwise(fake_model.streams)]


def test_the_rate_limit_holds_requests_back(simulate):
    fake_model = FakeModel("f(1, 2)", prefills=False)
    client = simulate(fake_model.settings({"max_requests_per_second": 0.25}))
    assert [client.complete("f(‸", f"{number}.py") for number in range(3)] == [["1, 2)"]] * 3
    assert gaps(fake_model) == pytest.approx([4, 4])


@pytest.mark.parametrize(("explicit", "pauses"), [(False, [0.5, 1, 2, 4, 8, 16, 30, 30]), (True, [0.5] + [1] * 7)])
def test_it_backs_off_from_a_dead_server_and_recovers_unprompted(simulate, explicit, pauses):
    fake_model = FakeModel("f(1, 2)", prefills=False, error=Unavailable("down"))
    client = simulate(fake_model.settings())
    uri = client.open("a.py", "f(")
    while len(fake_model.streams) < 10:
        assert client.suggest(uri, 2, explicit) == []
        client.wait(0.1)
    assert gaps(fake_model) == pytest.approx([0, *pauses], abs=0.12)
    fake_model.error = None
    client.wait(30)
    assert client.suggest(uri, 2, explicit) == ["1, 2)"]
    assert client.messages() == ["lsp-ai: m: down"]
