"""When a model may be asked, on a virtual clock."""

from itertools import pairwise

import pytest

from lsp_ai.backends import Unavailable
from tests.support.fake import Mind


def gaps(mind):
    return [later.at_s - earlier.at_s for earlier, later in pairwise(mind.streams)]


def test_the_rate_limit_holds_requests_back(simulate):
    mind = Mind("f(1, 2)", prefills=False)
    client = simulate(mind.settings({"max_requests_per_second": 0.25}))
    assert [client.complete("f(‸", f"{number}.py") for number in range(3)] == [["1, 2)"]] * 3
    assert gaps(mind) == pytest.approx([4, 4])


@pytest.mark.parametrize(("explicit", "pauses"), [(False, [0.5, 1, 2, 4, 8, 16, 30, 30]), (True, [0.5] + [1] * 7)])
def test_it_backs_off_from_a_dead_server_and_recovers_unprompted(simulate, explicit, pauses):
    mind = Mind("f(1, 2)", prefills=False, error=Unavailable("down"))
    client = simulate(mind.settings())
    uri = client.open("a.py", "f(")
    while len(mind.streams) < 10:
        assert client.suggest(uri, 2, explicit) == []
        client.wait(0.1)
    assert gaps(mind) == pytest.approx([0, *pauses], abs=0.12)
    mind.error = None
    client.wait(30)
    assert client.suggest(uri, 2, explicit) == ["1, 2)"]
    assert client.messages() == ["lsp-ai: m: down"]
