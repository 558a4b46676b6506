import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from lsp_ai.accounting import stats
from tests.support import real
from tests.support.scripted import DROP, Reply, as_json, says, sse

USAGE = {"prompt_tokens": 12, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 8}}


@pytest.fixture
def complete(cli, scripted, user_settings):
    user_settings(scripted.settings())
    scripted.reply = says("1, 2", usage=USAGE)
    return lambda *args: cli("complete", "my file.py:1:13", *args)


def test_complete(complete):
    assert complete().stdout == "1, 2\n"
    assert complete("--show-prompt").stdout.startswith("<|fim_prefix|>total =<|fim_suffix|>)\n<|fim_middle|> add(\n")
    report = json.loads(complete("--json").stdout)
    assert report["usage"] == {
        kind: tokens and {"tokens": tokens, "source": "server"}
        for kind, tokens in {"input": 12, "cached": 8, "output": 3, "reasoning": None}.items()
    }
    assert 0 < report["first_token_ms"] <= report["total_ms"]


def test_a_cut_stream_and_its_fallback_add_up(complete, scripted, user_settings):
    settings = scripted.settings(fallback=["next"])
    user_settings(settings | {"models": dict.fromkeys(["m", "next"], settings["models"]["m"])})
    running = [
        {"content": "1", "stop": False, "tokens_evaluated": 10, "tokens_predicted": n, "timings": {"cache_n": 4}}
        for n in (1, 2)
    ]
    scripted.in_turn(Reply([*sse(*running), DROP]), says("3, 4", usage=USAGE))
    report = json.loads(complete("--json").stdout)
    assert (report["text"], report["model"], report["passes"]) == ("3, 4", "next", 2)
    assert [report["usage"][kind]["tokens"] for kind in ("input", "cached", "output")] == [22, 12, 5]


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("nope.py:1:1", "cannot read nope.py"),
        ("my file.py", "not FILE:LINE:COLUMN"),
        ("my file.py:9:1", "no line 9"),
        ("my file.py:1:0", "no column 0"),
    ],
)
def test_bad_places(cli, place, message):
    run = cli("complete", place)
    assert (run.returncode, message in run.stderr, run.stderr.count("\n")) == (1, True, 1)


def test_stats_from_several_processes(cli, complete, scripted):
    command = ["lsp-ai", "complete", "my file.py:1:13"]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: subprocess.check_output(command), range(4))) == [b"1, 2\n"] * 4
    scripted.reply = as_json({"error": "no"}, 400)
    assert complete().returncode == 1
    figures = json.loads(cli("stats", "--json").stdout)["models"]["m"]
    assert (figures["requests"], figures["errors"], figures["shown"], figures["tokens"]["input"]) == (
        5,
        1,
        4,
        {"server": 48},
    )
    assert figures["latency_ms"]["p50"] > 0
    assert "input tokens (server)" in cli("stats").stdout
    assert b"total" not in stats.default_path().read_bytes()


def test_stats_can_be_turned_off(complete, scripted, user_settings):
    user_settings(scripted.settings() | {"stats": False})
    assert complete().stdout == "1, 2\n"
    assert not stats.default_path().exists()


async def test_stats_are_bounded():
    counting = stats.Stats()
    for number in range(stats.MOST_LATENCIES + 50):
        counting.add(f"model{number % (stats.MOST_MODELS + 5)}", "requests")
        counting.answered("model0", 0.001)
    await counting.close()
    assert len(stats.report(stats.default_path())) == stats.MOST_MODELS
    with closing(sqlite3.connect(stats.default_path())) as db:
        assert db.execute("SELECT count(*) FROM latencies").fetchone() == (stats.MOST_LATENCIES,)


def test_a_damaged_database_is_set_aside_and_a_newer_one_left_alone(cli, complete):
    (path := stats.default_path()).parent.mkdir(parents=True)
    path.write_bytes(b"garbage" * 500)
    assert "damaged" in cli("stats").stderr
    assert complete().stdout == "1, 2\n"
    assert path.with_name(f"{path.name}.damaged").exists() and cli("stats").returncode == 0
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert complete().stdout == "1, 2\n"
    assert path.read_bytes() == before and "upgrade" in cli("stats").stderr


def test_doctor_with_a_real_model(cli, models):
    run = cli("doctor", "--model", str(models["plain"]))
    assert run.returncode == 0
    assert all(
        text in run.stdout
        for text in ("FIM format: left to right", "reply shape: in process", "a + b", " MiB", "(client)")
    )


def test_doctor_names_each_fault_and_its_fix(cli, scripted, user_settings, home):
    scripted.reply = says(" a + b")
    settings = scripted.settings()
    settings["models"]["dead"] = {"type": "llama_server", "url": f"http://127.0.0.1:{real.free_port()}"}
    user_settings(settings)
    (home / "config" / "helix").mkdir()
    (home / "config" / "helix" / "languages.toml").write_text('[language-server.lsp-ai]\ncommand = "lsp-ai"\n')
    run = cli("doctor")
    assert run.returncode == 1
    assert all(
        text in run.stdout
        for text in ("reply shape: OpenAI completions", "is the server running?", "FAIL  helix: no language")
    )
    user_settings({"stat": False})
    assert "did you mean `stats`?" in cli("doctor").stdout
