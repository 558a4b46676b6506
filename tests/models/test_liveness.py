"""A model that never gets to answer, because each key ends its request."""

import pytest

from tests.support.client import INLINE
from tests.support.fake import FakeModel


@pytest.mark.parametrize(
    ("word_s", "told_at_s"), [(3600, [pytest.approx(4, abs=0.5)]), (0.5, [])], ids=["hung", "slow"]
)
def test_a_hung_model_is_reported_while_the_user_types_and_a_slow_one_is_not(simulate, word_s, told_at_s):
    fake_model = FakeModel("x = " + "ab " * 200, prefills=False, word_s=word_s)
    client = simulate(fake_model.settings({"timeout": 3}))
    uri, told = client.open("a.py", "x = "), {}
    for key, letter in enumerate("ab " * 50):
        client.edit(uri, 4 + key, letter)
        client.request(INLINE, client.at(uri, 5 + key, explicit=False))
        client.wait(0.2)
        told = dict.fromkeys(client.messages(), key * 0.2) | told
    assert list(told.values()) == told_at_s
    assert all("no answer within 3 s" in message for message in told)
