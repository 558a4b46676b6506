"""One model process for all of a user's editors, with real servers, processes and models."""

import asyncio
import json
import os
import re
import shutil
import signal
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import lsp_ai
from lsp_ai.backends import Request
from lsp_ai.backends.llama_cpp import process
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.config.parameters import Parameters
from tests.support.local import local, run, shared_processes
from tests.support.waiting import has_ended, until

pytestmark = pytest.mark.library

NUMPY, PANDAS = "import os\nimport numpy a‸", "import numpy as np\nimport pandas a‸"


@pytest.fixture
def editor(spawn, models):
    def editor(command=("lsp-ai",), **model):
        settings = local(models["plain"], context=[], parameters={"max_tokens": 2})
        settings["models"]["m"] |= model
        return spawn(settings, command=command)

    return editor


def folder():
    return Path(os.environ["XDG_RUNTIME_DIR"], "lsp-ai")


def problems(client):
    return [message for message in client.messages() if not re.search("left to right|has no wheel", message)]


def children(client):
    return psutil.Process(client.process.pid).children()


def state(client):
    return client.call("lspAi/status", {})["models"][0]["state"]


def test_editors_that_start_at_once_share_one_process_which_outlives_its_starter(editor, engine):
    clients = [editor() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda client: client.complete(NUMPY), clients)) == [["s np"]] * 3
    (shared,) = shared_processes()
    assert len(shared.children()) == (engine == "our llama-server")
    assert [each for one in (shared, *shared.children()) for each in one.net_connections("inet")] == []
    assert stat.S_IMODE(folder().stat().st_mode) == 0o700
    for client in clients:
        assert children(client) == []
        client.process.kill()
        client.process.wait()
    later = editor()
    assert later.complete(PANDAS) == ["s pd"]
    assert (shared_processes(), problems(later)) == ([shared], [])


def test_it_ends_after_the_last_editor_and_leaves_no_socket(editor, engine, home, monkeypatch):
    (site := home / "hidden").mkdir(exist_ok=True)
    with open(site / "sitecustomize.py", "a") as file:
        file.write("from lsp_ai.backends.llama_cpp.worker import editors\neditors.LINGER_S /= 120\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    client = editor(unload_after=0)
    assert client.complete(NUMPY) == ["s np"]
    (shared,) = shared_processes()
    family = [shared, *shared.children()]
    client.process.kill()
    until(lambda: all(map(has_ended, family)))
    assert [path.name for path in folder().iterdir()] == ["start.lock"]


@pytest.mark.parametrize("is_shared", [True, False])
def test_an_idle_model_is_unloaded_and_comes_back_without_a_word(editor, engine, is_shared):
    client = editor(unload_after=3, shared=is_shared)
    assert client.complete(NUMPY) == ["s np"]
    (worker,) = shared_processes() + children(client)
    until(lambda: has_ended(worker) and state(client) == "idle")
    assert client.complete(PANDAS) == ["s pd"]
    assert problems(client) == []


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_lost_one_is_replaced_for_all_over_its_stale_socket(editor, blow):
    clients = [editor(timeout=6), editor(timeout=6)]
    assert [client.complete(NUMPY) for client in clients] == [["s np"]] * 2
    (lost,) = shared_processes()
    lost.send_signal(blow)
    for client in clients:
        assert until(lambda client=client: client.complete(PANDAS)) == ["s pd"]
    assert has_ended(lost) and len(shared_processes()) == 1


async def test_a_crash_is_named(open_backend, models):
    backend = await open_backend(models["plain"])
    with backend.runner.process.call({"count": []}) as replies:
        await replies.next()
        shared_processes()[0].send_signal(signal.SIGILL)
        with pytest.raises(lsp_ai.backends.Unavailable, match=r"died \(Illegal instruction\)"):
            await replies.next()


async def test_a_newcomer_does_without_one_that_does_not_greet_it(open_backend, models, monkeypatch):
    await open_backend(models["plain"])
    (stopped,) = shared_processes()
    stopped.suspend()
    monkeypatch.setattr(process, "GREETING_S", 0.5)
    try:
        assert (await run(await open_backend(models["plain"]), "import os\nimport numpy a", 2))[0] == "s np"
    finally:
        stopped.kill()


def test_an_upgrade_runs_beside_the_older_process(editor, home):
    shutil.copytree(Path(lsp_ai.__file__).parent, home / "site" / "lsp_ai", ignore=shutil.ignore_patterns("*.pyc"))
    run_copy = f"import sys; sys.path[0] = {str(home / 'site')!r}; from lsp_ai.cli import main; sys.exit(main())"
    older = editor([sys.executable, "-c", run_copy])
    assert older.complete(NUMPY) == ["s np"]
    with open(home / "site/lsp_ai/backends/llama_cpp/worker/jobs.py", "a") as file:
        file.write("# a later commit, with the same version\n")
    newer = editor([sys.executable, "-c", run_copy])
    assert [newer.complete(PANDAS), older.complete(PANDAS)] == [["s pd"]] * 2
    assert (len(shared_processes()), problems(older), problems(newer)) == (2, [], [])


def test_another_protocol_is_told_what_to_do_and_harms_nobody(editor):
    client = editor()
    assert client.complete(NUMPY) == ["s np"]
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rwb", 0) as talk:
        connection.connect(str(next(folder().glob("*.sock"))))
        talk.write(b'{"id": 1, "protocol": 0}\n')
        assert int(talk.readline()) == shared_processes()[0].pid
        assert "restart the editor" in json.loads(talk.readline())["error"]
    assert (client.complete(PANDAS), problems(client)) == (["s pd"], [])


@pytest.mark.parametrize("obstacle", ["the setting", "an open folder", "a link", "a long path"])
def test_where_sharing_cannot_work_the_editor_has_its_own(editor, home, monkeypatch, obstacle):
    if obstacle == "an open folder":
        folder().mkdir()
        folder().chmod(0o755)
    elif obstacle == "a link":
        (home / "elsewhere").mkdir(0o700)
        folder().symlink_to(home / "elsewhere")
    elif obstacle == "a long path":
        (long := home / ("x" * 120)).mkdir()
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(long))
    client = editor(shared=obstacle != "the setting")
    assert client.complete(NUMPY) == ["s np"]
    assert (len(children(client)), list(folder().glob("*.sock")), problems(client)) == (1, [], [])


async def test_each_editor_gets_its_own_text_although_their_calls_have_the_same_numbers(open_backend, models):
    backends = [await open_backend(models["plain"]) for _ in range(2)]
    names = ["walnut", "pelican"]
    prompts = ["".join(f"key_{n} = '{name}'\n" for n in range(6)) + "key_6 = '" for name in names]
    for _ in range(2):
        replies = await asyncio.gather(*(run(*pair, 4) for pair in zip(backends, prompts, strict=True)))
        assert [text.partition("'")[0] for text, _ in replies] == names
    assert len(shared_processes()) == 1


@pytest.mark.parametrize("work", ["a prefill", "decoding ahead", "a chat"])
async def test_a_key_goes_before_another_editors_work(open_backend, models, work):
    idle, typing = [await open_backend(models["plain"], n_ctx=4096) for _ in range(2)]
    long = RawPrompt((Part("".join(f"v{n} = {n}\n" for n in range(300))),))
    request = Request(long, Parameters(), 1, background=work == "a chat")
    other = asyncio.ensure_future(idle.prefill(request) if work == "a prefill" else anext(idle.stream(request)))
    await asyncio.sleep(0)
    await idle.count(["its answer comes after the work was taken"])
    assert (await run(typing, "import os\nimport numpy a", 2))[0] == "s np"
    assert not other.done()
    other.cancel()


def test_a_suspended_editor_does_not_hold_the_others_up(editor):
    client = editor()
    assert client.complete(NUMPY) == ["s np"]
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(str(next(folder().glob("*.sock"))))
        job = {"parts": [["1, 2, 3, 4,", False]], "max_tokens": 2000, "background": False}
        job |= {"draft": "", "hints": [], "avoid": []}
        # Their replies fill the socket, and a ping goes before any other editor's job.
        backlog = [{"id": number, "ping" if number % 4 else "count": []} for number in range(2, 2000)]
        deaf.sendall(b"".join(json.dumps(each).encode() + b"\n" for each in (job | {"id": 1}, *backlog)))
        assert client.complete(PANDAS) == ["s pd"]
