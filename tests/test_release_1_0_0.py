"""All that 1.0.0 stored still opens. It wrote the files that this reads."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.hub import SETTINGS
from tests.support.scripted import as_json, says
from tests.support.workspace import indexed, write

RELEASE = Path(__file__).parent / "data" / "release-1.0.0"


def run(*args, **options):
    return subprocess.check_output(["lsp-ai", *args], text=True, **options)


def restore(name, folder):
    (folder / "lsp-ai").mkdir(parents=True, exist_ok=True)
    shutil.copy(RELEASE / name, folder / "lsp-ai")


def shape(value):
    return {key: shape(item) for key, item in value.items()} if isinstance(value, dict) else type(value)


def test_its_json_output_and_trace_lines(scripted, user_settings, tmp_path):
    user_settings(scripted.settings(context=[]))
    scripted.reply = says("1, 2", usage={"prompt_tokens": 12, "completion_tokens": 3})
    write(tmp_path, {"a.py": "total = add()\n"})
    report = json.loads(run("complete", "a.py:1:13", "--json", "--show-prompt", "--trace", "trace", cwd=tmp_path))
    old = json.loads((RELEASE / "complete.json").read_text())
    assert {key: shape(report[key]) for key in old} == shape(old)
    assert [report[key] for key in ("text", "usage", "model")] == [old[key] for key in ("text", "usage", "model")]
    old_lines, lines = (
        [json.loads(line) for line in path.read_text().splitlines()]
        for path in (RELEASE / "trace.jsonl", tmp_path / "trace")
    )
    assert [(line["version"], line["event"], set(line)) for line in lines[-2:]] == [
        (line["version"], line["event"], set(line)) for line in old_lines
    ]


def test_its_stats_open_whole_and_are_added_to(home, scripted, user_settings, tmp_path):
    restore("stats.sqlite3", home / "state")
    old = json.loads((RELEASE / "stats.json").read_text())
    report = json.loads(run("stats", "--json"))
    assert (report["version"], list(report["models"])) == (old["version"], list(old["models"]))
    for name, figures in old["models"].items():
        assert {key: report["models"][name][key] for key in figures} == figures
    user_settings(scripted.settings())
    write(tmp_path, {"a.py": "f()"})
    run("complete", "a.py:1:3", cwd=tmp_path)
    assert json.loads(run("stats", "--json"))["models"]["m"]["requests"] == 2


@pytest.mark.parametrize("data_type", ["f32", "binary"])
def test_its_embeddings_are_searched_and_not_made_again(start, scripted, home, tmp_path, data_type):
    restore("embeddings.sqlite3", home / "cache")
    write(tmp_path, {"sky.py": "def track(telescope):\n    return orbit.follow(comet)\n"})
    write(tmp_path, {"bank.py": "def refund(invoice):\n    return ledger.credit(tax)\n"})
    scripted.reply = lambda seen: as_json({"embedding": [1, -1]}) if "embed" in seen.path else says("")
    model = {"model": "e", "endpoint": f"{scripted.url}/api/embeddings"}
    memory = {"vector_store": {"embedding_model": model, "data_type": data_type}}
    indexed(start(scripted.settings(context=["matches"]) | {"memory": memory}), "stars(‸)")
    prompt = scripted.seen[-1].body["prompt"]
    assert prompt.index("bank.py") < prompt.index("sky.py")  # the nearest stands last
    assert not [seen for seen in scripted.seen if "embed" in seen.path and "def " in seen.body["prompt"]]


def test_its_converted_model_is_used(hub, home):
    hub.status = 403
    write(home / "cache" / "lsp-ai" / "models", {"smollm2-135m-instruct-q8_0.v1.gguf": b"converted"})
    assert Path(run("download").strip()).read_bytes() == b"converted"


def test_its_proof_of_a_checksum_spares_reading_the_file(hub, home, user_settings):
    user_settings(SETTINGS)
    path = Path(run("download").strip())
    path.write_bytes(b"only the proof vouches for this")
    proof = f"{hashlib.sha256(hub.data).hexdigest()}-{path.stat().st_size}-{path.stat().st_mtime_ns}"
    write(home / "cache" / "lsp-ai" / "verified-v1", {proof: b""})
    assert Path(run("download").strip()).read_bytes() == b"only the proof vouches for this"
