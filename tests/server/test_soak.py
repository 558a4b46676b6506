"""Edits, requests, cancels and backend faults at random. SOAK_STEPS=100000 runs the long version."""

import os
import random
import sys

import psutil
import pytest

from tests.support.client import INLINE, MENU
from tests.support.scripted import DROP, HOLD, Reply, as_json, says
from tests.support.waiting import until

STEPS = int(os.environ.get("SOAK_STEPS", "3000"))
FAULTS = [
    says("a", DROP),
    says("b", HOLD),
    DROP,
    as_json({"error": "no"}, 500),
    Reply([b"data: {{\n\n"]),
    as_json({"what": 1}),
]
# The server, with one more request that counts its tasks.
COUNTING = """
import asyncio
from lsp_ai.cli import main
from lsp_ai.server.handlers.routes import ROUTES
ROUTES["tasks"] = lambda session, params: len(asyncio.all_tasks())
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="counts file descriptors")
def test_one_answer_each_and_nothing_grows(spawn, scripted):
    rng, backend_rng = random.Random(0), random.Random(1)
    scripted.reply = lambda _: (
        backend_rng.choice(FAULTS) if backend_rng.random() < 0.1 else says("item", ".size", "(1)")
    )
    client = spawn(scripted.settings(predictor=True, model={"timeout": 0.3}), command=[sys.executable, "-c", COUNTING])
    server = psutil.Process(client.process.pid)
    uris = [client.open(f"{n}.py", "") for n in range(3)]
    answered = []

    def run(steps):
        uri, cursor = uris[0], 0
        for _ in range(steps):
            if rng.random() < 0.05:
                uri = rng.choice(uris)
                cursor = rng.randint(0, len(client.texts[uri]))
            if len(client.texts[uri]) > 3000:
                client.edit(uri, cursor := 0, "", 1500)
            key = rng.choice(["i", "t", "(", ")", "\n", " ", "😀", "item.", ""])
            client.edit(uri, cursor, key, int(not key and cursor < len(client.texts[uri])))
            cursor += len(key)
            reply = client.request(rng.choice([INLINE, INLINE, MENU]), client.at(uri, cursor, rng.random() < 0.3))
            reply.add_done_callback(lambda done: answered.append(done.result().get("error", {}).get("code")))
            if (fate := rng.random()) < 0.2:
                client.notify("$/cancelRequest", {"id": reply.id})
            elif fate < 0.45:
                reply.result(60)
        until(lambda: not client.pending)
        until(lambda: client.call("tasks", {}) == 1)
        until(lambda: len(server.net_connections()) <= 2, server.net_connections)
        return server.memory_info().rss, server.num_fds() - len(server.net_connections())

    memory, descriptors = run(STEPS // 5)
    memory_after, descriptors_after = run(STEPS - STEPS // 5)
    print(f"{len(scripted.seen)} backend calls; memory {memory / 1e6:.0f} MB, then {memory_after / 1e6:.0f} MB")
    assert (len(answered), set(answered)) == (STEPS, {None, -32800})
    assert len(scripted.seen) > STEPS // 20
    assert memory_after - memory < 20e6
    assert descriptors_after <= descriptors + 2  # the stats file may be open just then
