"""Embeddings."""

import sqlite3
from contextlib import closing

import pytest

from tests.support import real
from tests.support.scripted import as_json
from tests.support.waiting import until
from tests.support.workspace import PREDICTOR, indexed, write

TOPICS = {
    "kitchen.py": "def knead(dough):\n    return oven.heat(flour, yeast)\n",
    "sky.py": "def track(telescope):\n    return orbit.follow(comet, galaxy)\n",
    "bank.py": "def refund(invoice):\n    return ledger.credit(payment, tax)\n",
    "pets.py": "def walk(puppy):\n    return leash.hold(kitten, collar)\n",
    "road.py": "def steer(truck):\n    return engine.brake(wheel, highway)\n",
}


@pytest.mark.parametrize("data_type", ["f32", "binary"])
def test_real_embeddings_find_the_chunk_that_shares_no_word(start, scripted, ollama, tmp_path, data_type):
    write(tmp_path, TOPICS)
    model = {
        "type": "ollama",
        "model": real.ollama_embedder(ollama),
        "endpoint": f"{ollama}/api/embeddings",
    }
    client = start(
        scripted.settings(context=["matches"])
        | {"memory": {"vector_store": {"embedding_model": model, "data_type": data_type}}}
    )

    def nearest():
        indexed(client, "# astronomy: observing stars and planets\nstars(‸)\n")
        return scripted.seen[-1].body["prompt"].rpartition("# From ")[2].startswith("sky.py")

    until(nearest, lambda: scripted.seen[-1].body["prompt"])
    assert client.messages() == []


def test_embeddings_are_cached_on_disk_without_their_text(start, scripted, tmp_path, home):
    write(tmp_path, TOPICS)
    scripted.reply = lambda seen: as_json({"embedding": [1.0, len(seen.body["prompt"])]})
    model = {"model": "e", "endpoint": f"{scripted.url}/api/embeddings", "prefix": {"storage": "doc: "}}
    settings = PREDICTOR | {"memory": {"vector_store": {"embedding_model": model}}}
    for new in ("first = 1", "second = 2"):
        write(tmp_path, {"zz.py": new})
        start(settings).open("main.py", "")
        until(lambda new=new: any(seen.body["prompt"] == f"doc: {new}" for seen in scripted.seen))
    assert len(scripted.seen) == len(TOPICS) + 2
    path = home / "cache" / "lsp-ai" / "embeddings.sqlite3"
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert b"knead" not in path.read_bytes()
