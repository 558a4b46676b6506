"""Bad messages never hang or kill the server, and it leaves with the editor."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.base import limits
from lsp_ai.server.framing import Framer
from lsp_ai.server.handlers.routes import ROUTES
from tests.support.client import INLINE, MENU, frame
from tests.support.scripted import HOLD, says
from tests.support.waiting import until
from tests.support.workspace import PREDICTOR

WORKS = "total = measure(crates)\n" * 3 + "total = mea‸"
NOTE = frame({"method": "x", "params": {}})


@pytest.mark.parametrize(
    "data",
    [
        frame(b"{not json"),
        frame(b"[1, 2]"),
        frame(b"\xff\xfe"),
        frame(b"[" * 100_000),
        frame(b'{"id": {}, "method": 3}'),
        b"Content-Length: 99999999999999\r\n\r\n{}",
        b"Content-Length: 5000\r\n\r\n{}",
        b"Content-Length: -4\r\n\r\n{}",
        b'Content-Length: 3\r\n\r\n{"a": 1}',
        b"Content-Length: many\r\n\r\n{}",
        b"no header at all" * 2000,
    ],
    ids=lambda data: repr(data[:36]),
)
def test_the_next_message_is_read_after_a_bad_one(spawn, data):
    client = spawn(PREDICTOR)
    client.write(data)
    assert client.complete(WORKS) == ["sure(crates)"]


@given(
    st.lists(
        st.binary(max_size=30) | st.sampled_from([NOTE, NOTE[:30], NOTE.lower(), b"Content-Length: 9", b"\r\n\r\n"]),
        max_size=8,
    ),
    st.integers(1, 40),
)
def test_fuzzed_framing_always_finds_its_feet(pieces, step):
    last = {"jsonrpc": "2.0", "method": "last"}
    data, framer = b"".join(pieces) + frame(last) * 2, Framer()
    assert [message for n in range(0, len(data), step) for message in framer.feed(data[n : n + step])][-1] == last


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("no/such", {}, -32601),
        (INLINE, None, -32602),
        (INLINE, {"textDocument": {"uri": 3}}, -32602),
        (MENU, {"textDocument": {"uri": "file:///a"}, "position": {"line": "1", "character": 0}}, -32602),
        (MENU, {"textDocument": {"uri": "file:///a"}, "position": {"line": -1, "character": 0}}, -32602),
        ("workspace/executeCommand", {"command": "other"}, -32602),
        ("initialize", {}, -32600),
    ],
)
def test_error_codes(start, method, params, code):
    assert start(PREDICTOR).request(method, params).result(60)["error"]["code"] == code


def test_fuzzed_parameters_get_one_answer_and_no_internal_error(start):
    client = start(PREDICTOR)
    uri = (client.root / "main.py").as_uri()
    leaf = (
        st.none()
        | st.booleans()
        | st.integers(-1, 3)
        | st.sampled_from([uri, "\ud800", "file://\0", "lsp-ai.run", "Complete here", 2**70])
    )
    point = st.fixed_dictionaries({"line": leaf, "character": leaf}) | st.just({"line": 1, "character": 2})
    keys = st.sampled_from(
        [
            "range",
            "position",
            "text",
            "context",
            "diagnostics",
            "contentChanges",
            "files",
            "changes",
            "settings",
            "command",
            "arguments",
            "data",
            "title",
            "parameters",
            "event",
        ]
    )
    value = st.recursive(
        leaf | point | st.fixed_dictionaries({"start": point, "end": point}),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=4),
        max_leaves=8,
    )

    @given(st.sampled_from(sorted(ROUTES)), st.dictionaries(keys, value, max_size=4), point)
    def check(method, params, position):
        client.open("main.py", "a = 1\nb = 2\n")
        reply = client.request(method, {"textDocument": {"uri": uri}, "position": position} | params).result(60)
        assert "result" in reply or reply["error"]["code"] == -32602, reply

    check()


def test_sloppy_clients(start, user_settings, tmp_path):
    user_settings(PREDICTOR)
    client = start(initialize=False)
    assert client.request(MENU, {}).result(60)["error"]["code"] == -32002
    assert client.call("initialize", {"capabilities": None, "rootUri": 5, "initializationOptions": []})["capabilities"]
    (tmp_path / "unopened.py").write_text(WORKS)
    far = {"position": {"line": 99, "character": 99}}
    assert client.call(INLINE, far | {"textDocument": {"uri": (tmp_path / "unopened.py").as_uri()}}) == {"items": []}
    uri = client.open("a.py", "# \ud83d\n" + WORKS[:-1])
    assert client.call(INLINE, far | {"textDocument": {"uri": uri}})["items"][0]["insertText"] == "sure(crates)"


@pytest.mark.parametrize(
    ("steps", "code"), [("shutdown exit", 0), ("shutdown eof", 0), ("exit", 1), ("eof", 1), ("sigint", 1)]
)
def test_exit_codes(spawn, scripted, steps, code):
    scripted.reply = says(HOLD)
    client = spawn(scripted.settings())
    waiting = client.request(INLINE, client.at(client.open("a.py", "f()"), 2))
    until(lambda: scripted.seen)
    if "shutdown" in steps:
        assert client.call("shutdown", None) is None
        assert client.request(MENU, {}).result(60)["error"]["code"] == -32600
    if "exit" in steps:
        client.notify("exit", None)
    elif "eof" in steps:
        client.process.stdin.close()
    else:
        client.process.send_signal(signal.SIGINT)
    assert client.process.wait(30) == code
    assert waiting.result(30)["result"] is None


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only the end of the input tells")
def test_it_exits_with_an_editor_whose_pipe_stays_open(spawn):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor:
        client = spawn(PREDICTOR, initialize={"processId": editor.pid})
        client.messages()
    assert client.process.wait(30) == 1


@pytest.mark.parametrize("line_end", ["\n", ";"], ids=["10 MB", "minified"])
def test_large_files_work(start, scripted, line_end):
    scripted.reply = says("crates")
    client = start(scripted.settings(predictor=True))
    uri = client.open("a.js", (text := f"let é = compute(alpha, beta){line_end}" * 350_000) + "measure()" + line_end)
    client.edit(uri, len(text) + 8, "[")
    assert client.suggest(uri, len(text) + 9)[0] == "crates"
    assert len(scripted.seen[0].body["prompt"]) < 5000


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_past_a_limit_comes_a_refusal_within_a_memory_cap(spawn):
    client = spawn(PREDICTOR)
    client.messages()
    server = psutil.Process(client.process.pid)
    server.rlimit(psutil.RLIMIT_DATA, (server.memory_info().data + 400 * limits.MIB,) * 2)
    server.rlimit(psutil.RLIMIT_CPU, (30, 30))
    client.write(b"Content-Length: %d\r\n\r\n" % (600 * limits.MIB))
    for _ in range(600):
        client.write(b"x" * limits.MIB)
    uri = client.open("huge.py", "x" * (limits.DOCUMENT_CHARS + 1))
    assert client.suggest(uri, 0) == []
    assert "over the limit of 128 MiB" in client.strays[0]["error"]["message"]
    in_transit, opened = client.messages()
    assert "over the limit of 128 MiB" in in_transit and "33,554,432 characters" in opened
    assert client.complete(WORKS) == ["sure(crates)"]


@pytest.mark.parametrize("trouble", ["read-only", "full"])
def test_an_unwritable_home(spawn, monkeypatch, tmp_path, trouble):
    """A file in the folders' place stops root too. A size limit of zero plays the full disk."""
    command = ["lsp-ai"]
    if trouble == "read-only":
        (tmp_path / "file").touch()
        for name in ("CONFIG", "CACHE", "STATE"):
            monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / "file" / "x"))
    else:
        command = ["sh", "-c", 'ulimit -f 0; exec lsp-ai "$@"', "sh"]
    client = spawn(
        PREDICTOR, command=command, args=["--use-seperate-log-file"], env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert client.complete(WORKS) == ["sure(crates)"]
    client.call("shutdown", None)
    client.notify("exit", None)
    assert client.process.wait(30) == 0


def test_a_settings_mistake_is_one_line_and_starts_no_model(spawn):
    client = spawn({"modles": {}})
    assert client.messages() == ["lsp-ai: unknown setting `modles`; did you mean `models`?"]
    assert client.complete(WORKS) == ["sure(crates)"]
    assert psutil.Process(client.process.pid).children() == []


def test_settings_change_without_a_restart(spawn, scripted, tmp_path):
    scripted.reply = lambda seen: says(seen.body["model"])
    (tmp_path / "flag.json").write_text(json.dumps({"initializationOptions": scripted.settings()}))
    client = spawn([], args=["--stdio", "--config", "flag.json"])

    def after(settings):
        client.notify("workspace/didChangeConfiguration", {"settings": settings})
        return client.complete("f(‸)")

    assert after({}) == after({"pylsp": {"plugins": {}}}) == ["scripted"]
    assert after({"lsp-ai": scripted.settings(model={"model": "other"})}) == ["other"]
    assert after({"completion": {"modle": "m"}}) == ["other"]
    assert client.messages() == ["lsp-ai: unknown setting `completion.modle`; did you mean `model`?"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_random_edits_replay_to_the_exact_text(start, scripted, encoding):
    client = start(scripted.settings(chat=True), encoding=encoding)
    assert client.capabilities["positionEncoding"] == encoding
    texts = st.lists(st.sampled_from(["a", "é", "😀", "\n", "\f", "\u2028", "中"]), max_size=6).map("".join)

    @given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 3), texts), max_size=10))
    def check(edits):
        uri = client.open("a.txt", "")
        for place, deleted, inserted in edits:
            offset = place % (len(client.texts[uri]) + 1)
            client.edit(uri, offset, inserted, min(deleted, len(client.texts[uri]) - offset))
        client.call(
            "textDocument/generation",
            client.at(uri, 0) | {"parameters": {"messages": [{"role": "user", "content": "{CODE}"}]}},
        )
        assert scripted.seen[-1].body["messages"][0]["content"] == "<CURSOR>" + client.texts[uri]

    check()
