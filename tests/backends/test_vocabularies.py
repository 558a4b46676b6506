"""The same suggestions, however a vocabulary cuts the text."""

import math

import pytest

from lsp_ai.backends import Request
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.config.parameters import Parameters
from tests.support import real, tables
from tests.support.local import local, run

pytestmark = pytest.mark.library

# Each line, from the first cursor at which the model can tell it from the others.
LINES = [
    "top = m‸ax(values)",
    "p = c‸onfig['port']",
    "send ‸check=verify",
    "use ‸std::fmt;",
    'say ‸"café 日本語"',
]
# No one token for the closer is as likely as ` +`.
CLOSERS = {"show {items}\n": 4, "show {items}\n\n": 4, "show {items},\n": 3, "show {items};\n": 3}
TEXTS = {line.replace("‸", "") + "\n": 20 for line in LINES} | CLOSERS | {"show {items + 1\n": 6}


@pytest.fixture(scope="module", params=tables.NAMES)
def model(request, tmp_path_factory):
    return tables.write(request.param, TEXTS, tmp_path_factory.mktemp("table") / f"{request.param}.gguf")


def ends(client, typed, explicit=False, after=""):
    """The line once the suggestion has been accepted."""
    found = client.complete(f"{typed}‸{after}\n", f"{len(client.texts)}.py", explicit)
    return typed + "".join(found[:1]) + after


def cursors(line):
    whole = line.replace("‸", "")
    return {whole[:size]: whole for size in range(line.index("‸"), len(whole) - 2)}


def test_a_line_ends_the_same_from_every_cursor(start, model, engine):
    client = start(local(model, context=[]))
    wanted = {typed: whole for line in LINES for typed, whole in cursors(line).items()}
    assert {typed: ends(client, typed) for typed in wanted} == wanted
    assert {typed: ends(client, typed, explicit=True) for typed in wanted} == wanted


def test_typing_along_keeps_the_closer(start, model, engine):
    client = start(local(model, context=[]))
    uri, line = client.open("a.py", "top = m\n"), "top = max(values)"
    for size in range(len("top = m"), len(line) - 3):
        client.edit(uri, size, line[size])
        assert client.suggest(uri, size + 1, explicit=False) == [line[size + 1 :]]


def test_between_pairs_on_a_long_line_and_before_a_stop(start, model, engine):
    client = start(local(model, context=[]))
    assert ends(client, "top = max(", after=")") == "top = max(values)"
    assert ends(client, "p = config['", after="']") == "p = config['port']"
    assert ends(client, "x = 1; " * 300 + "top = max(val").endswith("; top = max(values)")
    assert ends(start(local(model, context=[], parameters={"stop": [")"]})), "top = max(") == "top = max(values"


@pytest.fixture(params=[None, "llama-server"], ids=["in process", "served"])
async def backend(request, model, open_backend):
    if request.param:
        real.program("llama-server")
    return await open_backend(model, engine=request.param)


async def test_a_closer_has_the_probability_of_all_the_tokens_that_spell_it(backend):
    request = Request(RawPrompt((Part("show {it"),)), Parameters(), 3, probabilities=True)
    chunks = [chunk async for chunk in backend.stream(request)]
    text, logprobs = "".join(chunk.text for chunk in chunks), [each for c in chunks for each in c.character_logprobs]
    assert text.startswith("ems}")
    assert math.exp(sum(logprobs[:4])) == pytest.approx(14 / 20, abs=0.02)


async def test_a_draft_never_changes_the_text_or_the_counts(model, open_backend):
    async def fresh(draft):
        return await run(await open_backend(model, shared=False), "p = con", 12, draft)

    plain = await fresh("")
    assert plain[0] == "fig['port']\n"
    assert [await fresh(draft) for draft in ("fig['port']", "fig['portal'] + other(1)")] == [plain, plain]


def test_ollama_is_asked_from_a_boundary_of_the_models_own(start, model, ollama, tmp_path):
    real.ollama_create(ollama, tmp_path, name := "table", f"FROM {model}\nPARAMETER num_ctx 512\n")
    settings = {"type": "ollama", "model": name, "generate_endpoint": f"{ollama}/api/generate"}
    client = start({"models": {"m": settings}, "completion": {"predictor": False, "context": []}})
    wanted = cursors("top = max(‸values)") | cursors("p = config[‸'port']")
    assert {typed: ends(client, typed) for typed in wanted} == wanted
