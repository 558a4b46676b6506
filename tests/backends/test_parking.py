"""The places that a real model puts aside and comes back to."""

import mmap
from unittest.mock import Mock

import pytest

from lsp_ai.backends.llama_cpp.worker.pace import Pace, Way
from tests.support import real

pytestmark = pytest.mark.library


@pytest.fixture
def cache(models):
    from lsp_ai.backends.llama_cpp.worker.cache import Cache
    from lsp_ai.backends.llama_cpp.worker.native import Native

    return Cache(Native(real.library(), models["plain"], 512, 0, 1))


def test_two_places_that_take_turns_are_parked_in_the_memory_that_they_had(cache, monkeypatch):
    """As a key's short prompt and the full one do, at every key."""
    monkeypatch.setattr(mmap, "mmap", mapped := Mock(wraps=mmap.mmap))
    short, full = list(range(100, 140)), list(range(200, 210))
    for turn in range(8):
        for tokens, added in ((short, 1), (full, 8)):
            assert cache.reusable(tokens) == (len(tokens) if turn else 0)
            tokens += range(300, 300 + added)
            list(cache.evaluate(tokens, 1))
    assert mapped.call_count == 3  # one for each, and one when the second had doubled


def test_a_place_comes_back_whole_after_another_has_forked_from_it(cache):
    first, other = list(range(100, 140)), list(range(200, 240))
    list(cache.evaluate(first, 1))
    before = bytes(cache.native.state())
    for tokens in (other, first[:8] + other[:8], [*other, 300], [*first, 300]):
        list(cache.evaluate(tokens, 1))
    cache.native.truncate(len(first))
    assert cache.native.state() == before


def test_tokens_that_go_one_by_one_leave_every_row_that_was_asked_for(cache, monkeypatch):
    monkeypatch.setattr(Pace, "next_way", lambda _, tokens, threads: Way(tokens if tokens > 3 else 1, threads))
    tokens = list(range(100, 111))
    list(cache.evaluate(tokens[:8], 0))
    monkeypatch.setattr(cache.native, "decode", decode := Mock(wraps=cache.native.decode))
    list(cache.evaluate(tokens, 2))
    assert [call.args[:3] for call in decode.call_args_list] == [(8, [108], 0), (9, [109], 1), (10, [110], 1)]
    assert [bool(cache.row(tokens[:length])) for length in (9, 10, 11)] == [False, True, True]
