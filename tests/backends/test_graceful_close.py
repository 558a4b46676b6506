"""Ollama blocks a model for good if its client leaves in the middle of a frame."""

import asyncio
import json
from contextlib import aclosing

import pytest

from lsp_ai.accounting.trace import Trace
from lsp_ai.backends import Host
from lsp_ai.backends.adapters.ollama import Ollama
from lsp_ai.base.clock import now_s
from lsp_ai.base.model_io import Chunk
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config import models
from tests.support.scripted import FIM, HOLD, Reply, as_json
from tests.support.simulated import VirtualLoop
from tests.support.waiting import until


def leave(pauses_s, is_cancelled):
    """The reader leaves after the first frame. Gives when it was free, when we hung up, and the frames sent by then."""
    sent, ended = [], []
    backend = Ollama(models.Ollama(type="ollama", model="m"), Host(Terminal(), Trace(Terminal())))

    async def frames():
        try:
            for pause_s in [0, *pauses_s]:
                await asyncio.sleep(pause_s)
                sent.append(now_s())
                yield Chunk("x")
        finally:
            ended.append(now_s())

    async def read():
        async with aclosing(backend.guarded(frames())) as chunks:
            async for _ in chunks:
                if not is_cancelled:
                    return
                asyncio.current_task().cancel()

    async def main():
        await asyncio.wait([asyncio.create_task(read())])
        free_s = now_s()
        await backend.close()
        return free_s - sent[0], ended[0] - sent[0], len(sent)

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(main())


@pytest.mark.parametrize("is_cancelled", [False, True])
@pytest.mark.parametrize(
    ("pauses_s", "hung_up_s", "sent"),
    [([1], 0.005, 1), ([0, 0.001, 0.001, 1], 0.007, 4), ([0.001], 0.001, 2), ([0.004] * 1000, 0.052, 14)],
    ids=["slow", "queued", "ending", "endless"],
)
def test_we_hang_up_in_a_gap_and_the_reader_does_not_wait(pauses_s, hung_up_s, sent, is_cancelled):
    assert leave(pauses_s, is_cancelled) == (0, pytest.approx(hung_up_s), sent)


class Blocked:
    """An Ollama whose model says nothing until it has been unloaded, or for ever."""

    def __init__(self, scripted, is_cured):
        self.unloads, self._pages, self._is_cured = 0, scripted.pages, is_cured
        self._pages |= {"/api/version": {"version": "0.24.0"}, "/api/ps": {"models": []}}
        scripted.reply = self._reply

    def _reply(self, seen):
        if "prompt" in seen.body:
            done = json.dumps({"response": "1, 2", "done": True, "done_reason": "stop"}).encode()
            return Reply([done if self.unloads and self._is_cured else HOLD], headers={})
        if seen.path == "/api/generate":
            is_unloading = seen.body.get("keep_alive") == 0
            self.unloads += is_unloading
            self._pages["/api/ps"] = {"models": [] if is_unloading else [{"name": seen.body["model"]}]}
        return as_json({})


def asking(start, scripted, kind="ollama", name="m"):
    key, path = (
        ("generate_endpoint", "api/generate") if kind == "ollama" else ("completions_endpoint", "v1/completions")
    )
    model = {"type": kind, "model": name, key: f"{scripted.url}/{path}", "timeout": 2}
    client = start({"models": {"m": model}, "completion": {"predictor": False, "parameters": {"fim": FIM}}})
    return lambda: client.complete("total = add(‸)\n", f"{len(client.texts)}.py")


@pytest.mark.parametrize("kind", ["ollama", "open_ai"])
def test_a_blocked_model_is_loaded_again(start, scripted, kind):
    ollama, ask = Blocked(scripted, is_cured=True), asking(start, scripted, kind)
    assert [ask(), ask(), ask(), ollama.unloads] == [[], ["1, 2"], ["1, 2"], 1]


@pytest.mark.parametrize(("name", "unloads"), [("m", 1), ("m:cloud", 0)])
def test_a_slow_model_is_unloaded_only_once_and_one_on_another_host_never(start, scripted, name, unloads):
    ollama, ask = Blocked(scripted, is_cured=False), asking(start, scripted, name=name)
    until(lambda: ask() or sum("prompt" in seen.body for seen in scripted.seen) == 3)
    assert ollama.unloads == unloads
