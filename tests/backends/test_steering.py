"""The predictor's hints, weighed by a real model."""

import math

import pytest

from lsp_ai.backends import Host, Request
from lsp_ai.backends.llama_cpp.backend import InProcess
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.models import LlamaCpp
from lsp_ai.config.parameters import Parameters
from lsp_ai.trace import Trace
from lsp_ai.values import Hint, Part, RawPrompt
from tests.backends.test_in_process import local
from tests.support.waiting import until


@pytest.fixture
async def decode(models):
    settings = LlamaCpp(file_path=str(models["plain"]), n_ctx=256, n_threads=1)
    backend = InProcess(settings, Host(Terminal(), Trace(Terminal())))
    await backend.describe([])

    async def decode(prompt, *texts, matched=30, max_tokens=8):
        """The first line, and the chance of its first piece."""
        hints = tuple(Hint(text, 1.0, 3, matched) for text in texts)
        request = Request(RawPrompt((Part(prompt),)), Parameters(), max_tokens, hints=hints)
        chunks = [chunk async for chunk in backend.stream(request)]
        assert all(chunk.logprob <= 0 for chunk in chunks)
        return "".join(chunk.text for chunk in chunks).partition("\n")[0], math.exp(chunks[0].logprob)

    yield decode
    await backend.close()


@pytest.mark.parametrize(
    ("prompt", "hint"),
    [
        ("berth = harbour.", "allocate(vessel)"),
        ("berth = harbour.al", "locate(vessel)"),
        ("berth = ", "harbour.allocate"),
        ("berth = harbour", ""),
        ("greeting = '", "héllo'"),
    ],
    ids=["after a token", "inside a token", "after a space", "the end of the line", "multibyte"],
)
async def test_a_hint_decides_where_the_model_is_unsure(decode, prompt, hint):
    (alone, _), (steered, _) = await decode(prompt), await decode(prompt, hint, max_tokens=16)
    assert steered == hint != alone


async def test_the_model_picks_among_hints_and_overrules_a_weak_one(decode):
    assert (await decode("import numpy as", " harbour", " np", " vessel"))[0] == " np"
    assert (await decode("import os\nimport numpy as", " harbour", matched=3))[0] == " np"


async def test_agreement_raises_a_chance_and_disagreement_lowers_it(decode):
    prompt = "import os\nimport "
    text, alone = await decode(prompt, max_tokens=1)
    agreed = await decode(prompt, text, max_tokens=1)
    disputed = await decode(prompt, "harbour", matched=3, max_tokens=1)
    assert agreed[0] == disputed[0] == text
    assert disputed[1] < alone < agreed[1]


def test_a_key_is_steered_and_an_explicit_request_gets_the_models_own_text(start, models, tmp_path):
    typed = "berth = harbour."
    (tmp_path / "known.py").write_text(f"{typed}allocate(vessel)\n")
    client = start(local(models["plain"], predictor=True, context=[], parameters={"max_tokens": 16}))
    uri = client.open("main.py", typed)
    until(lambda: not client.call("lspAi/status", {})["indexing"])
    own = client.suggest(uri, len(typed))[0]
    assert not own.startswith("allocate")
    client.edit(uri, len(typed), "a")
    client.edit(uri, len(typed) + 1, "l")
    assert client.suggest(uri, len(typed) + 2, explicit=False)[0].startswith("locate")
    assert not client.suggest(uri, len(typed) + 2)[0].startswith("locate(vessel)")
