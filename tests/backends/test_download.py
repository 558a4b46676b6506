"""Downloads, from a scripted mirror of the hub."""

import hashlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.waiting import until


@pytest.fixture
def hub(models, home, monkeypatch):
    data = models["plain"].read_bytes()
    headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"', "X-Repo-Commit": "a" * 40, "Content-Length": len(data)}

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_HEAD(self):
            server.paths.append(self.path)
            self.send_response(server.status if "/resolve/" in self.path else 404)
            for header in headers.items() if server.status == 200 and "/resolve/" in self.path else ():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            if server.status == 200 and "/resolve/" in self.path:
                self.wfile.write(data[:-4])
                server.may_finish.wait(60)
                self.wfile.write(server.ending or data[-4:])

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.paths, server.status, server.ending, server.may_finish = [], 200, None, threading.Event()
    server.handle_error = lambda *_: None
    server.may_finish.set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HUB_CACHE", str(home / "hub"))
    yield server
    server.may_finish.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def complete(tmp_path, user_settings):
    (tmp_path / "a.py").write_text("import os\nimport numpy a")
    user_settings({"completion": {"predictor": False, "parameters": {"max_tokens": 2}}})
    return lambda: subprocess.run(["lsp-ai", "complete", "a.py:2:15"], cwd=tmp_path, capture_output=True, text=True)


def test_the_default_model_is_tried_at_each_start_until_it_is_cached(hub, complete):
    hub.status = 403
    assert "the hub answered 403" in complete().stderr
    hub.status = 200
    run = complete()
    assert (run.stdout, "100%" in run.stderr) == ("s np\n", True)
    assert all("Qwen2.5-Coder" in path or "SmolLM2" in path for path in hub.paths)
    hub.paths.clear()
    assert (complete().stdout, hub.paths) == ("s np\n", [])


def test_wrong_bytes_of_the_right_length_are_deleted(hub, complete, user_settings):
    user_settings(
        {
            "models": {"m": {"type": "llama_cpp", "repository": "a/b", "name": "m.gguf"}},
            "completion": {"parameters": {"max_tokens": 2}},
        }
    )
    hub.ending = b"oops"
    assert "failed its checksum" in complete().stderr
    hub.ending = None
    assert complete().stdout.startswith("s np")


def test_offline(hub, complete, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    run = complete()
    assert (run.returncode, hub.paths) == (1, [])
    assert "HF_HUB_OFFLINE" in run.stderr


def test_the_predictor_answers_during_a_download_and_an_interrupted_one_leaves_nothing(hub, complete, start, home):
    hub.may_finish.clear()
    client = start({"completion": {"predictor": True}})
    until(lambda: any(message["method"] == "$/progress" for message in client.received))
    assert client.complete("total = measure(crates)\n" * 3 + "total = mea‸", explicit=False) == ["sure(crates)"]
    client.process.stdin.close()
    client.process.wait(30)
    assert list(home.rglob("*.incomplete"))
    hub.may_finish.set()
    assert complete().stdout == "s np\n"
    assert not list(home.rglob("*.incomplete"))
