"""A key's few tokens go the way that has proved cheapest."""

from collections import Counter

import pytest

from lsp_ai.backends.llama_cpp.worker.pace import Pace, Way


def steps(pace, ms_by_threads, count=300):
    """How often each number of threads was used."""
    used = Counter()
    for _ in range(count):
        way = pace.next_way(1, max(ms_by_threads))
        pace.took(way, ms_by_threads[way.threads] / 1000)
        used[way.threads] += 1
    return used


@pytest.mark.parametrize(
    ("ms_by_threads", "best"),
    [
        ({2: 15, 1: 18}, 1),
        ({2: 43, 1: 62}, 2),
        ({8: 10, 4: 11, 2: 20, 1: 40}, 4),
        ({6: 9, 3: 17, 1: 50}, 6),
        ({1: 9}, 1),
    ],
)
def test_a_step_takes_no_more_threads_than_speed_it_up(ms_by_threads, best):
    used = steps(Pace(), ms_by_threads)
    assert used[best] > 0.9 * used.total()
    assert min(used) >= best // 2


def test_a_choice_that_was_made_in_a_bad_moment_is_revised():
    pace = Pace()
    assert steps(pace, {2: 15, 1: 90})[1] < 30
    steps(pace, {2: 15, 1: 16})
    assert steps(pace, {2: 15, 1: 16})[1] > 270


@pytest.mark.parametrize(("pair_s", "way"), [(0.06, Way(1, 1)), (0.02, Way(2, 2))])
def test_a_pair_goes_one_by_one_once_that_is_known_to_be_cheaper(pair_s, way):
    pace = Pace()
    steps(pace, {2: 15, 1: 18})
    for seconds in [9] + [pair_s] * 6:
        assert pace.next_way(2, 2) == Way(2, 2)
        pace.took(Way(2, 2), seconds)
    assert [pace.next_way(tokens, 2) for tokens in (2, 3, 8)] == [way, Way(3, 2), Way(8, 2)]
