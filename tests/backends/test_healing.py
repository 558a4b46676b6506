"""Healing and probabilities on a server that takes only text."""

import math
from itertools import accumulate

import pytest

from lsp_ai.backends.adapters.healing import backed_up, split_of
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.decoding.spelling import END, Option, Speller, likeliest
from tests.support import tables
from tests.support.scripted import Reply, sse

CODE = """\
def load(self, path: str = "a.json", *rest) -> dict[str, int]:
    data = {key: row["size"] for key, row in self._rows.items() if not row.hidden}
    return max(data.values(), 10)  # it's large
"""


@pytest.mark.library
@pytest.mark.parametrize("name", tables.NAMES)
def test_the_prompt_ends_where_the_models_tokenizer_cuts(name):
    cuts = set(accumulate(len(piece) for _, piece in tables.tokenizer(name)(CODE)))
    cursors = [size for size in range(4, len(CODE)) if not CODE[:size].endswith(("\n ", "  "))]
    ends = {size: backed_up(RawPrompt((Part(CODE[:size]),)), split_of(name))[0].text for size in cursors}
    assert [CODE[size - 8 : size] for size, text in ends.items() if len(text) not in cuts] == []


def test_the_likeliest_word_wins_over_the_likeliest_token():
    options = [Option(b" +", 0.3), Option(b")\n", 0.25), Option(b")\n\n", 0.2), Option(b"),", 0.15), Option(END, 0.1)]
    chunk = Speller().take(chosen := likeliest(options), options)
    assert chosen.text == b")\n"
    assert [math.exp(each) for each in chunk.character_logprobs] == pytest.approx([0.6, 0.75])


def test_a_token_that_was_passed_over_still_counts():
    speller = Speller()
    speller.take((first := [Option(b"val", 0.5), Option(b"values", 0.4), Option(b"x", 0.1)])[0], first)
    second = speller.options([Option(b"id", 0.6), Option(b"ues", 0.4)])
    assert math.exp(speller.take(second[1], second).logprob) == pytest.approx((0.4 + 0.5 * 0.4) / 0.9)


def test_a_servers_listed_tokens_keep_a_closer_that_no_one_of_them_would(start, scripted):
    def frame(listed, finish=None):
        token, probabilities = next(iter(listed)), {text: math.log(probability) for text, probability in listed.items()}
        logprobs = {"tokens": [token], "token_logprobs": [probabilities[token]], "top_logprobs": [probabilities]}
        return {"choices": [{"text": token, "logprobs": logprobs, "finish_reason": finish}]}

    closers = {")\n": 0.2, ")\n\n": 0.19, "),": 0.19, ");": 0.19, "))": 0.19}
    scripted.reply = Reply(sse(frame({"(values": 0.9, " +": 0.05}), frame(closers, "stop")))
    client = start(scripted.settings(model={"model": "Qwen/Qwen2.5-Coder-7B"}, confidence=0.5))
    assert client.complete("top = max(val‸\n", explicit=False) == ["ues)"]
    assert [seen.before for seen in scripted.seen] == ["top = max"]
