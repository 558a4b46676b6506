"""A `llama_cpp` model on a server that we start: a llama-server, or the wheel's."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from dataclasses import asdict
from unittest.mock import Mock

import httpx
import psutil
import pytest

from lsp_ai.backends import http
from lsp_ai.backends.llama_cpp import process
from lsp_ai.backends.llama_cpp.worker import wheel_server
from lsp_ai.backends.llama_cpp.worker.launch import HOST, Options
from tests.support import real
from tests.support.local import local, run
from tests.support.waiting import has_ended, until
from tests.support.workspace import write

CODE = "import os\nimport numpy a‸"


@pytest.fixture(params=["llama-server", "xllamacpp-server"])
def server_engine(request):
    if request.param == "llama-server":
        real.program("llama-server")
    return request.param


@pytest.fixture
def served(spawn, models, server_engine):
    """A client whose model has answered, and the server behind it."""
    settings = local(models["plain"], context=[], parameters={"max_tokens": 2})
    settings["models"]["m"] |= {"timeout": 6, "shared": False, "engine": server_engine}
    client = spawn(settings)
    assert client.complete(CODE) == ["s np"], client.messages()
    return client, server_of(client)


def server_of(client):
    (worker,) = psutil.Process(client.process.pid).children()
    (server,) = worker.children()
    return server


def test_it_listens_on_loopback_only_and_wants_a_key_that_ps_does_not_show(served):
    _, server = served
    (address,) = [each.laddr for each in server.net_connections() if each.status == psutil.CONN_LISTEN]
    key = server.environ()["LLAMA_API_KEY"]
    assert address.ip == "127.0.0.1"
    assert len(key) >= 32 and key not in " ".join(server.cmdline())

    def status(**headers):
        url, body = f"http://127.0.0.1:{address.port}/completion", {"prompt": "a", "n_predict": 1}
        return httpx.post(url, json=body, headers=headers, trust_env=False, timeout=60).status_code

    assert (status(), status(Authorization=f"Bearer {key}")) == (401, 200)


@pytest.mark.real
def test_the_users_own_llama_server_variables_do_not_reach_it(monkeypatch, request, server_engine):
    monkeypatch.setenv("LLAMA_ARG_API_PREFIX", "/elsewhere")
    monkeypatch.setenv("LLAMA_API_KEY", "theirs")
    _, server = request.getfixturevalue("served")
    assert server.environ()["LLAMA_API_KEY"] != "theirs"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_lost_one_is_replaced(served, blow):
    client, server = served
    server.send_signal(blow)
    assert until(lambda: client.complete("import numpy as np\nimport pandas a‸")) == ["s pd"]
    until(lambda: has_ended(server))
    assert server_of(client).pid != server.pid


@pytest.mark.parametrize("end", ["input closed", "server killed", "model process killed"])
def test_it_ends_when_we_do(served, end):
    client, server = served
    {"input closed": client.process.stdin.close, "server killed": client.process.kill}.get(end, server.parent().kill)()
    until(lambda: has_ended(server))


@pytest.mark.parametrize("shared", [True, False])
async def test_a_healthy_one_stays_when_it_is_checked(open_backend, models, server_engine, shared):
    backend = await open_backend(models["plain"], engine=server_engine, shared=shared)
    server = backend.runner._server
    await backend.describe([])
    assert backend.runner._server == server
    assert not has_ended(server)


async def test_one_that_is_deep_in_another_editors_prompt_stays_too(open_backend, models, server_engine, monkeypatch):
    ours, theirs = [await open_backend(models["plain"], engine=server_engine, n_ctx=2048) for _ in range(2)]
    server = ours.runner._server
    monkeypatch.setattr(http, "_PROBE_S", 0.5)
    busy_since_s = server.cpu_times().user
    work = asyncio.create_task(run(theirs, "".join(f"v{n} = {n}\n" for n in range(100)), 1))
    while server.cpu_times().user < busy_since_s + 0.2 and not work.done():
        await asyncio.sleep(0.02)
    await ours.describe([])
    await work
    assert not has_ended(server)


async def test_closing_ends_a_server_that_is_still_loading_where_the_system_would_not(
    open_backend, tmp_path, monkeypatch
):
    """As on macOS. The launcher's child has no signal for its parent's death."""
    launcher = '#!/bin/sh\n[ "$1" = --list-devices ] && exit\nsleep 600 &\necho $! > pid.new; mv pid.new pid\nwait\n'
    write(tmp_path, {"m.gguf": "", "llama-server": launcher})
    (tmp_path / "llama-server").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), os.environ["PATH"]]))
    closed = []
    monkeypatch.setattr(process.ModelProcess, "start", _noting(process.ModelProcess.start, closed))
    loading = asyncio.create_task(open_backend(tmp_path / "m.gguf", engine="llama-server", shared=False))
    await asyncio.to_thread(until, (tmp_path / "pid").exists)
    server = psutil.Process(int((tmp_path / "pid").read_text()))
    loading.cancel()
    await closed[0].close()
    until(lambda: has_ended(server), seconds=10)


def test_the_wheels_server_says_where_it_listens_in_one_write(monkeypatch):
    """Its log goes to the same pipe from another thread, and could land between two."""
    wheel = Mock()
    wheel.Server.return_value.listening_address = "http://127.0.0.1:1"
    monkeypatch.setattr(wheel_server, "import_wheel", lambda: wheel)
    monkeypatch.setattr(wheel_server, "threading", Mock())
    monkeypatch.setattr(wheel_server, "os", system := Mock(getpid=lambda: 7))
    wheel_server.main(json.dumps(asdict(Options("m.gguf", HOST, 512, 1, 0))))
    system.write.assert_called_once_with(1, f"\n{wheel_server.LISTENING}7 http://127.0.0.1:1\n".encode())


def _noting(method, objects):
    return lambda self, *arguments: objects.append(self) or method(self, *arguments)


def test_the_model_flag_and_a_chat(without_library, models, tmp_path, spawn):
    real.program("llama-server")
    (tmp_path / "a.py").write_text("import os\nimport numpy a")
    command = ["lsp-ai", "complete", "a.py:2:15", "--json", "--model", models["plain"]]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (report["text"][:4], report["usage"]["input"]["source"]) == ("s np", "server")
    client = spawn(local(models["plain"]))
    parameters = {"messages": [{"role": "user", "content": "{CODE}"}], "max_tokens": 16}
    at = client.at(client.open("a.md", "What is the capital of France?"), 30)
    assert "Paris" in client.call("textDocument/generation", at | {"parameters": parameters})["generatedText"]


def test_with_neither_engine_the_predictor_serves_and_a_repositorys_program_is_not_run(
    without_library, spawn, hub, tmp_path, monkeypatch
):
    (tmp_path / "llama-server").write_text("#!/bin/sh\n: > ran\n")
    (tmp_path / "llama-server").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([".", ""]))
    client = spawn(command=[sys.executable, "-P", "-m", "lsp_ai"])
    for name in ("a.py", "b.py"):
        assert client.complete("total = measure(crates)\n" * 3 + "total = mea‸", name) == ["sure(crates)"]
    assert ["`llama-server` on the PATH" in shown for shown in client.messages()] == [True]
    assert (hub.paths, (tmp_path / "ran").exists()) == ([], False)
