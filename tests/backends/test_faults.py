"""Backends that fail, stall, drip or flood."""

import asyncio
import itertools
import time

import psutil
import pytest

from lsp_ai.accounting.trace import Trace
from lsp_ai.backends.http import Call, Http
from lsp_ai.backends.replies import Reply as Reader
from tests.support import real
from tests.support.scripted import DROP, HOLD, Reply, Scripted, as_json, says
from tests.support.waiting import until

CODE = "total = add(‸)\n"


def drip():
    while True:
        time.sleep(0.05)
        yield b": ping\n\n"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda _: as_json({"error": {"message": "Bad key"}}, 401), "401: Bad key; check the API key"),
        (lambda _: says("1, ", DROP), "broke"),
        (lambda _: says(HOLD), "no answer within 0.5 s"),
        (lambda _: Reply(drip()), "no answer within 0.5 s"),
        (lambda _: Reply([], 307, {"Location": "/elsewhere"}), "redirects are not followed"),
    ],
    ids=["refuses", "dies", "stalls", "drips", "redirects"],
)
def test_a_failure_is_one_message_and_no_item(start, scripted, reply, message):
    scripted.reply = reply
    client = start(scripted.settings(model={"timeout": 0.5 if "within" in message else 30}))
    assert [client.complete(CODE, f"{number}.py") for number in range(3)] == [[], [], []]
    (shown,) = client.messages()
    assert message in shown
    assert {seen.path for seen in scripted.seen} == {"/v1/completions"}


def test_a_flood_is_cut_off(start, scripted):
    scripted.reply = Reply(itertools.chain([b"data: "], itertools.repeat(b"x" * 65536, 2000)))
    client = start(scripted.settings())
    assert client.complete(CODE) == []
    assert "over the limit" in client.messages()[0]


def test_retry_after(start, scripted):
    client = start(scripted.settings())
    scripted.in_turn(as_json({"error": "busy"}, 429, **{"Retry-After": "0"}), says("1, 2"))
    assert client.complete(CODE) == ["1, 2"]
    scripted.in_turn(as_json({"error": "busy"}, 429, **{"Retry-After": "600"}), says("1, 2"))
    assert client.complete(CODE, "b.py") == client.complete(CODE, "c.py") == []
    assert len(scripted.seen) == 3


def test_gemini_gives_its_delay_in_the_body(start, scripted):
    client = start(scripted.settings())
    delays = [as_json({"error": {"details": [{}, {"retryDelay": delay}]}}, 429) for delay in ("0.01s", "600s")]
    scripted.in_turn(delays[0], says("1, 2"), delays[1])
    assert [client.complete(CODE, f"{name}.py") for name in "abc"] == [["1, 2"], [], []]
    assert len(scripted.seen) == 3


def test_a_kept_connection_that_has_gone_stale_is_replaced(start, scripted):
    scripted.in_turn(says("1, 2"), DROP, says("3, 4"))
    client = start(scripted.settings())
    assert client.complete(CODE) == ["1, 2"]
    until(lambda: scripted.seen[0].answered)
    assert (client.complete(CODE, "b.py"), client.messages()) == (["3, 4"], [])
    first, stale, fresh = (seen.port for seen in scripted.seen)
    assert first == stale != fresh


def test_an_overflow_shrinks_the_prompt(start, scripted):
    overflow = as_json({"error": {"code": "context_length_exceeded", "message": "too long"}}, 400)
    scripted.reply = lambda seen: overflow if len(seen.body["prompt"]) > 1000 else says("1, 2")
    client = start(scripted.settings())
    assert client.complete("".join(f"x{n} = {n}\n" for n in range(900)) + CODE) == ["1, 2"]
    assert (len(scripted.seen), client.messages()) == (3, [])


def test_fallback(start, scripted):
    settings = scripted.settings(fallback=["m"])
    settings["models"]["dead"] = {"type": "llama_server", "url": f"http://127.0.0.1:{real.free_port()}"}
    settings["completion"]["model"] = "dead"
    scripted.reply = says("1, 2")
    client = start(settings)
    assert client.complete(CODE) == ["1, 2"]
    assert ["dead: cannot connect" in message for message in client.messages()] == [True]


def test_proxies_do_not_capture_loopback(start, scripted, monkeypatch):
    scripted.reply = says("1, 2")
    with Scripted() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("NO_PROXY", "[::1]")
        assert start(scripted.settings()).complete(CODE) == ["1, 2"]
        assert not proxy.seen


@pytest.mark.parametrize("reply", [says(HOLD), says("a"), says("a", DROP)], ids=["stalls", "ends", "breaks"])
async def test_cancelling_at_any_moment_leaks_no_connection(scripted, reply):
    scripted.reply = reply
    http = Http(Trace(None), {})

    async def call():
        return [chunk async for chunk in http.stream(Call(scripted.url, {}), Reader())]

    def sockets():
        return [
            each
            for each in psutil.Process().net_connections()
            if each.raddr and each.raddr.port == scripted.server_port
        ]

    for turns in [*range(40)] * 4:
        task = asyncio.create_task(call())
        for _ in range(turns):
            await asyncio.sleep(0)
            time.sleep(0.0002)  # lets the server's thread run
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    await asyncio.to_thread(until, lambda: len(sockets()) <= 2, sockets)  # two may be kept alive
    await http.close()
