"""Two or three tokens go one by one where that has proved faster."""

import pytest

from lsp_ai.backends.llama_cpp.worker.small_batches import SmallBatches


@pytest.mark.parametrize(("pair_s", "are_slower"), [(0.06, True), (0.03, False)])
def test_the_choice_follows_the_times_once_both_are_known(pair_s, are_slower):
    batches = SmallBatches()
    for single_s in (0.02, 0.02, 0.5, 0.02, 0.02):
        assert not batches.are_slower(2)
        batches.took(1, single_s)
        batches.took(2, pair_s)
        batches.took(8, 9)
    assert [batches.are_slower(tokens) for tokens in (1, 2, 3, 8)] == [False, are_slower, False, False]
