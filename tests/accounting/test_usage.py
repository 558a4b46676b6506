from lsp_ai.accounting.usage import Usage
from lsp_ai.base.model_io import Chunk, Counts


def used(*passes):
    usage = Usage()
    for chunks in passes:
        usage.begin("m", 400)
        for chunk in chunks:
            usage.add(chunk)
    return usage


def test_running_counts_replace_each_other():
    usage = used([Chunk("a", reported=Counts(100, 0, 1)), Chunk("b", reported=Counts(output=2))])
    assert [usage.count(kind) for kind in Counts._fields] == [(100, "server"), (0, "server"), (2, "server"), None]


def test_our_count_stands_beside_the_servers():
    report = used([Chunk("abcd" * 3, reported=Counts(90, None, 5))]).as_json()
    assert report["usage"]["output"] == {"tokens": 5, "source": "server"}
    assert report["own_usage"]["output"] == {"tokens": 3, "source": "estimate"}
    assert (report["usage"]["cached"], report["usage_flags"]) == (None, [])


def test_a_disagreement_is_flagged_unless_hidden_reasoning_explains_it():
    assert used([Chunk("ab", reported=Counts(100, None, 900))]).flags() == [
        "output: the server says 900, our estimate count is 1"
    ]
    assert used([Chunk("ab", reported=Counts(100, None, 900, 899))]).flags() == []
    assert used([Chunk("ab", reported=Counts(100), counted=Counts(90))]).flags()


def test_only_a_positive_reasoning_count_overrides_our_tally():
    thought = "<think>" + "x" * 40 + "</think>y"
    assert used([Chunk(thought, reported=Counts(reasoning=0))]).count("reasoning") == (10, "estimate")
    assert used([Chunk(thought, reported=Counts(reasoning=7))]).count("reasoning") == (7, "server")
    assert used([Chunk("y", reported=Counts(reasoning=0))]).count("reasoning") == (0, "server")


def test_passes_add_up():
    usage = used(
        [Chunk("a", reported=Counts(100, 60, 1)), Chunk("b", reported=Counts(100, 60, 2))],
        [Chunk("c", reported=Counts(50, 5, 7))],
    )
    assert [usage.count(kind).tokens for kind in ("input", "cached", "output")] == [150, 65, 9]


def test_an_uncounted_pass_is_flagged_and_not_passed_off_as_the_servers():
    usage = used([Chunk("a")], [Chunk("c", reported=Counts(50, None, 1))])
    assert usage.count("input") == (50, "server")
    assert "pass 1 was cut" in usage.flags()[0]


def test_no_answer_is_unknown_and_not_zero():
    assert set(used([]).as_json()["usage"].values()) == {None}
