"""A `llama_cpp` model without llama-cpp-python, on a llama-server that we start."""

import json
import os
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from tests.support import real
from tests.support.local import local
from tests.support.waiting import has_ended, until

pytestmark = pytest.mark.usefixtures("without_library")
CODE = "import os\nimport numpy a‸"


@pytest.fixture
def served(start, models):
    """A client whose model has answered, and the llama-server behind it."""
    real.program("llama-server")
    settings = local(models["plain"], context=[], parameters={"max_tokens": 2})
    settings["models"]["m"] |= {"timeout": 6, "shared": False}
    client = start(settings)
    assert client.complete(CODE) == ["s np"]
    return client, server_of(client)


def server_of(client):
    (server,) = [each for each in psutil.Process(client.process.pid).children(True) if each.name() == "llama-server"]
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


def test_the_users_own_llama_server_variables_do_not_reach_it(monkeypatch, request):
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


def test_the_model_flag_and_a_chat(models, tmp_path, start):
    real.program("llama-server")
    (tmp_path / "a.py").write_text("import os\nimport numpy a")
    command = ["lsp-ai", "complete", "a.py:2:15", "--json", "--model", models["plain"]]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (report["text"][:4], report["usage"]["input"]["source"]) == ("s np", "server")
    client = start(local(models["plain"]))
    parameters = {"messages": [{"role": "user", "content": "{CODE}"}], "max_tokens": 16}
    at = client.at(client.open("a.md", "What is the capital of France?"), 30)
    assert "Paris" in client.call("textDocument/generation", at | {"parameters": parameters})["generatedText"]


def test_with_neither_engine_the_predictor_serves_and_a_repositorys_program_is_not_run(
    start, hub, tmp_path, monkeypatch
):
    (tmp_path / "llama-server").write_text("#!/bin/sh\n: > ran\n")
    (tmp_path / "llama-server").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([".", ""]))
    client = start(command=[sys.executable, "-P", "-m", "lsp_ai"])
    for name in ("a.py", "b.py"):
        assert client.complete("total = measure(crates)\n" * 3 + "total = mea‸", name) == ["sure(crates)"]
    assert ["`llama-server` on the PATH" in shown for shown in client.messages()] == [True]
    assert (hub.paths, (tmp_path / "ran").exists()) == ([], False)
