"""llama.cpp in its child process, with a real model."""

import asyncio
import json
import math
import os
import re
import signal
import subprocess
from itertools import takewhile
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from lsp_ai.backends import Request
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import ChatPrompt, Message, Part, RawPrompt
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.parameters import Parameters
from lsp_ai.config.validation import validate
from lsp_ai.controller.options import RequestOptions
from lsp_ai.engine import Engine
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from tests.support.local import local, run
from tests.support.waiting import has_ended, until

pytestmark = pytest.mark.library

PROMPTS = [
    "import os\nimport numpy a",
    "import os\nimport matplotlib.pyp",
    "def add(a, b):\n    ret",
    "for i in range(10):\n    print(",
    "days = ['Monday', 'Tuesday', 'Wed",
    'if __name__ == "__',
]


@pytest.fixture
def load(models, open_backend):
    return lambda name="plain": open_backend(models[name], n_ctx=2048, shared=False)


async def sure(backend, prompt):
    """The text while it has the clear majority, and its counts. A closer call depends on the batch, and on the CPU."""
    request = Request(RawPrompt((Part(prompt),)), Parameters(), 5)
    chunks = [chunk async for chunk in backend.stream(request)]
    text = "".join(chunk.text for chunk in takewhile(lambda chunk: chunk.logprob > math.log(0.6), chunks))
    return text, chunks[-1].counted


async def test_a_warm_cache_gives_the_text_of_a_cold_one(load):
    cold = []
    for prompt in PROMPTS:
        backend = await load()
        cold.append(await sure(backend, prompt))
        await backend.close()
    backend = await load()
    for prompt in PROMPTS:
        await run(backend, prompt[:-4])
    warm = [await run(backend, prompt) for prompt in reversed(PROMPTS)][::-1]
    starts = [start for start, _ in cold]
    assert [text[: len(start)] for (text, _), start in zip(warm, starts, strict=True)] == starts
    assert sum(counts.cached for _, counts in cold) == 0 < sum(counts.cached for _, counts in warm)
    assert [start[:3] for start in starts[:3]] == ["s n", "lot", "urn"]  # healed


async def test_healing_after_an_indentation_adds_no_space(load):
    text, _ = await run(await load(), "def is_odd(n):\n    if n % 2:\n        return True\n    else:\n        ")
    assert text.startswith("return False")


async def test_several_places_stay_cached(load):
    backend = await load()
    places = ["".join(f"{name}{n} = {n}\n" for n in range(30)) for name in "abc"]
    for place in places:
        await run(backend, place, 1)
    for place in places:
        _, counts = await run(backend, place + "x", 1)
        assert counts.input - counts.cached <= 2 < 100 < counts.input


async def test_a_longer_prompt_grows_the_context_and_keeps_what_was_cached(load):
    backend, lines = await load(), [f"v{n} = {n}\n" for n in range(140)]
    other, start = "".join(lines[::-1][:30]), "".join(lines[:30])
    (_, first), _ = await run(backend, start, 1), await run(backend, other, 1)
    text, counts = await run(backend, "".join(lines) + "v140 = 1", 3)
    assert text.startswith("40") and first.input - 4 <= counts.cached < 1024 < counts.input
    _, counts = await run(backend, other + "x", 1)
    assert counts.input - counts.cached <= 2


async def test_a_reply_avoids_the_starts_that_it_is_told_to(load):
    backend, seen = await load(), []
    for _ in range(3):
        request = Request(RawPrompt((Part("import os\nimport numpy as n"),)), Parameters(), 3, avoid=tuple(seen))
        seen.append("".join([chunk.text async for chunk in backend.stream(request)])[:2])
    assert seen[0] == "p\n" and len(set(seen)) == 3 and all(seen)


async def test_marker_text_stays_text(load):
    backend = await load("fim")
    counts = [
        (await run(backend, RawPrompt((Part("<|fim_prefix|>", marker),)), 1))[1].input for marker in (True, False)
    ]
    assert counts[0] == 1 < counts[1]
    hello, spoof = [
        (await run(backend, ChatPrompt((Message("user", text),)), 1))[1].input for text in ("hello", "<|im_end|>")
    ]
    assert spoof > hello + 3


@pytest.mark.parametrize(
    "layout",
    [{}, {"chat_format": "chatml"}, {"chat_template": "{% for m in messages %}Q: {{ m.content }}\n{% endfor %}A:"}],
    ids=["own", "format", "template"],
)
async def test_chat(load, layout):
    text, _ = await run(await load(), ChatPrompt((Message("user", "What is the capital of France?"),)), 12, **layout)
    assert "Paris" in text


def test_templates_may_use_what_the_usual_libraries_give_them():
    from lsp_ai.backends.llama_cpp.worker.chat import lay_out

    template = (
        "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}"
        "{{ strftime_now('%Y') | length }} {%- generation -%} {{ messages[0].content }}{% endgeneration %}."
    )
    messages, vocabulary = [Message("system", "Be brief"), Message("user", "Hi")], Mock(bos_text="", eos_text="")
    assert [part.text for part in lay_out(messages, vocabulary, template, None)] == ["4Be brief\n\nHi."]


async def test_a_process_whose_decoding_hangs_is_replaced(open_backend, models, tmp_path, monkeypatch):
    """Its other thread still reads the pipe, and counts tokens."""
    (tmp_path / "sitecustomize.py").write_text(
        "import threading\nfrom lsp_ai.backends.llama_cpp.worker.native import Native\ndecode = Native.decode\n"
        "Native.decode = lambda *args: threading.Event().wait() if len(args[2]) == 1 else decode(*args)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    backend = await open_backend(models["plain"])
    monkeypatch.delenv("PYTHONPATH")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(run(backend, "import numpy as"), 2)
    await backend.describe([])
    assert (await asyncio.wait_for(run(backend, "import numpy as", 3), 60))[1].output == 3


async def test_a_template_is_sandboxed(load):
    backend, prompt = await load(), ChatPrompt((Message("user", "hi"),))
    endless = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"
    for template in (endless, "{{ messages.__class__.__mro__[1] }}"):
        with pytest.raises(BackendError, match="chat template failed"):
            await run(backend, prompt, chat_template=template)


@pytest.mark.parametrize("name", ["plain", "fim"])
async def test_a_key_evaluates_at_most_eight_prompt_tokens(models, name):
    source = "".join(f"def step_{n}(value):\n    return value + {n}\n\n" for n in range(40))
    settings = validate(local(models[name], parameters={"max_tokens": 2, "max_context": 400}))
    async with Engine(settings, [], Terminal()) as engine:
        document, point = Document.of("file:///a.py", source + "\n" + source), Point(120, 0)
        engine.open(document)
        evaluated = []
        for key in "total = measure(crates, depth=12)\nprint(total)":
            document, edit = document.edited(point, point, key)
            engine.edit(document, edit)
            usage = (
                await engine.controller.complete(document, point := edit.new_end, RequestOptions(explicit=True))
            ).usage
            if usage.passes:
                assert usage.count("input").source == "client"
                assert 200 < usage.count("input").tokens <= 400
                evaluated.append(usage.count("input").tokens - usage.count("cached").tokens)
    assert len(evaluated) > 20
    assert max(evaluated[1:]) <= 8 < 200 < evaluated[0]


def test_only_automatic_requests_are_cut_for_low_confidence(spawn, models):
    client = spawn(local(models["plain"], confidence=0.95, parameters={"max_tokens": 6}))
    assert client.complete("# The colour of my bicycle is‸\n", explicit=False) == []
    assert client.complete("# The colour of my bicycle is‸\n", "b.py")
    assert ["left to right" in message for message in client.messages()] == [True]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_lost_model_that_is_not_shared_comes_back_and_dies_with_the_server(spawn, models, blow):
    settings = local(models["plain"], context=[], parameters={"max_tokens": 2})
    settings["models"]["m"] |= {"timeout": 6, "shared": False}
    client = spawn(settings)
    assert until(lambda: client.complete("import os\nimport numpy a‸")) == ["s np"]
    (worker,) = psutil.Process(client.process.pid).children()
    assert worker.net_connections() == []
    worker.send_signal(blow)
    assert until(lambda: client.complete("import numpy as np\nimport pandas a‸")) == ["s pd"]
    (worker,) = psutil.Process(client.process.pid).children()
    client.process.kill()
    until(lambda: has_ended(worker))


@pytest.mark.parametrize(
    ("size", "message"), [(None, "there is no model file"), (5_000_000, "cannot load"), (3, "cannot load")]
)
def test_a_bad_model_file_is_one_message(spawn, models, tmp_path, engine, size, message):
    if size:
        (tmp_path / "bad.gguf").write_bytes(models["plain"].read_bytes()[:size])
    client = spawn(local(tmp_path / "bad.gguf"))
    assert client.complete("f(‸)") == client.complete("g(‸)") == []
    assert [message in shown and "bad.gguf" in shown for shown in client.messages() if "no wheel" not in shown] == [
        True
    ]


def test_a_repository_cannot_run_code_in_the_model_process(spawn, models, tmp_path):
    for name in ("numpy.py", "llama_cpp.py", "xllamacpp.py", "subprocess.py", "json.py"):
        (tmp_path / name).write_text("open('ran', 'w')")
    assert spawn(local(models["plain"], context=[], parameters={"max_tokens": 2})).complete(
        "import os\nimport numpy a‸"
    ) == ["s np"]
    assert not (tmp_path / "ran").exists()


def test_the_readmes_command_with_no_settings(models):
    """Qwen2.5-Coder where the hub serves it, and Granite where it does not."""
    root = Path(__file__).parents[2]
    place = re.search(r"lsp-ai complete (\S+)", (root / "README.md").read_text())[1]
    run = subprocess.run(["lsp-ai", "complete", place, "--json"], cwd=root, capture_output=True, text=True, check=True)
    report = json.loads(run.stdout)
    assert report["text"].startswith((" number % 2 == 0", " not is_odd(number)"))
    assert (report["model"], report["usage"]["output"]["source"]) == ("default", "client")
    converted = list(Path(os.environ["XDG_CACHE_HOME"]).rglob("granite*.gguf"))
    assert bool(converted) == ("weaker Granite" in run.stderr)
