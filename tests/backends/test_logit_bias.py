"""The predictor's hints, weighed by a model whose probabilities are known."""

import math

import pytest

from lsp_ai.backends import Request
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.base.model_request import Continuation
from lsp_ai.config.parameters import Parameters
from tests.support import tables
from tests.support.local import local
from tests.support.waiting import until

pytestmark = pytest.mark.library

TEXTS = {
    "berth = ship\n": 60,
    "berth = harbour.open()\n": 6,
    "berth = harbour.also()\n": 4,
    "berth = harbour.allocate(vessel)\n": 2,
    "berth = harbour\n": 3,
    "greeting: 'world'\n": 3,
    "greeting: 'héllo'\n": 1,
    "import numpy as np\n": 1000,
    "import numpy as ship\n": 1,
}


@pytest.fixture(scope="module", params=tables.NAMES)
def model(request, tmp_path_factory):
    return tables.write(request.param, TEXTS, tmp_path_factory.mktemp("table") / "model.gguf")


@pytest.fixture
async def decode(model, open_backend):
    backend = await open_backend(model)

    async def decode(prompt, *texts, probability=0.9, max_tokens=8):
        """The first line, and the probability of its first piece."""
        hints = tuple(Continuation(text + "\n", probability) for text in texts)
        request = Request(RawPrompt((Part(prompt),)), Parameters(), max_tokens, hints=hints)
        chunks = [chunk async for chunk in backend.stream(request)]
        assert all(chunk.logprob <= 0 for chunk in chunks)
        return "".join(chunk.text for chunk in chunks).partition("\n")[0], math.exp(chunks[0].logprob)

    return decode


async def test_a_hint_decides_where_the_model_is_unsure(decode):
    for prompt, own, hint in [
        ("berth = harbour.", "open()", "allocate(vessel)"),
        ("berth = harbour.al", "so()", "locate(vessel)"),
        ("berth = ", "ship", "harbour.allocate(vessel)"),
        ("berth = harbour", ".open()", ""),
        ("greeting: '", "world'", "héllo'"),
    ]:
        assert [(await decode(prompt, *hints, max_tokens=16))[0] for hints in ([], [hint])] == [own, hint]


async def test_the_model_picks_among_hints_and_overrules_a_weak_one(decode):
    assert (await decode("import numpy as", " ship", " np", " vessel", probability=0.3))[0] == " np"
    assert (await decode("import numpy as", " ship", probability=0.1))[0] == " np"


async def test_a_hint_leaves_the_models_own_probability_as_it_is(decode):
    text, alone = await decode("berth =", max_tokens=1)
    agreed = await decode("berth =", " ship", max_tokens=1)
    steered = await decode("berth =", " harbour", max_tokens=1)
    assert text == agreed[0] == " ship" and " harbour".startswith(steered[0])
    assert [alone, agreed[1], steered[1]] == pytest.approx([0.8, 0.8, 0.2], abs=0.02)


def test_a_key_is_steered_and_an_explicit_request_gets_the_models_own_text(start, model, tmp_path):
    typed = "berth = harbour."
    (tmp_path / "known.py").write_text(f"{typed}allocate(vessel)\n")
    client = start(local(model, predictor=True, context=[], parameters={"max_tokens": 16}))
    uri = client.open("main.py", typed)
    until(lambda: not client.call("lspAi/status", {})["indexing"])
    assert client.suggest(uri, len(typed))[0] == "open()"
    client.edit(uri, len(typed), "a")
    client.edit(uri, len(typed) + 1, "l")
    assert client.suggest(uri, len(typed) + 2, explicit=False)[0].startswith("locate")
    assert client.suggest(uri, len(typed) + 2)[0] == "so()"
