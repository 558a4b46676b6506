"""Downloads, from a loopback hub."""

import os
import pty
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from tests.support.hub import COMMIT, SETTINGS, XET_HASH
from tests.support.local import shared_processes
from tests.support.waiting import has_ended, until


@pytest.fixture
def download(hub, user_settings):
    user_settings(SETTINGS)
    return lambda: subprocess.run(["lsp-ai", "download"], capture_output=True, text=True)


def fetched(run):
    assert run.returncode == 0, run.stderr
    return Path(run.stdout.strip()).read_bytes()


def share(hub, repository, data):
    """Caches the file as the hub's library does after a Xet transfer. Returns the shared blob."""
    folder, shared = hub.cache / f"models--{repository.replace('/', '--')}", hub.cache / "blobs/5e" / XET_HASH
    for each in (folder / "blobs", folder / "refs", folder / "snapshots" / COMMIT):
        each.mkdir(parents=True)
    (folder / "refs/main").write_text(COMMIT)
    (blob := folder / "blobs" / hub.sha256).write_bytes(data)
    (folder / "snapshots" / COMMIT / "m.gguf").symlink_to(f"../../blobs/{hub.sha256}")
    publish = (
        "import sys; from huggingface_hub.utils._shared_blobs import publish_blob_to_shared_store as publish;"
        "publish(blob_path=sys.argv[1], xet_hash=sys.argv[2], cache_dir=sys.argv[3], expected_size=int(sys.argv[4]))"
    )
    subprocess.run([sys.executable, "-c", publish, blob, XET_HASH, hub.cache, str(len(data))], check=True)
    assert blob.resolve() == shared
    return shared


def percents(client):
    values = [message["params"]["value"] for message in client.received if message["method"] == "$/progress"]
    return [value["percentage"] for value in values if "percentage" in value]


@pytest.mark.parametrize("way", ["xet", "xet turned off", "a mirror without xet"])
def test_a_good_file_is_fetched_once_and_kept(hub, download, monkeypatch, way):
    hub.xet = way != "a mirror without xet"
    if way == "xet turned off":
        monkeypatch.setenv("HF_HUB_DISABLE_XET", "1")
    run = download()
    assert (fetched(run), hub.starts) == (hub.data, [0])
    assert "downloading m.gguf 100%" in run.stderr
    hub.paths.clear()
    assert (fetched(download()), hub.paths) == (hub.data, [])


@pytest.mark.parametrize("repository", ["a/b", "another/repository"])
def test_another_programs_shared_copy_is_used(hub, download, repository):
    shared = share(hub, repository, hub.data)
    assert (Path(download().stdout.strip()).resolve(), hub.starts) == (shared, [])
    assert shared.read_bytes() == hub.data


@pytest.mark.parametrize("repository", ["a/b", "another/repository"])
def test_a_corrupt_shared_copy_is_replaced(hub, download, repository):
    share(hub, repository, hub.data[:-4] + b"oops")
    assert (fetched(download()), hub.starts) == (hub.data, [0])


def test_a_file_that_was_damaged_later_is_never_used(hub, download):
    Path(download().stdout.strip()).write_bytes(hub.data[:-4] + b"oops")
    hub.status = 403
    run = download()
    assert (run.returncode, run.stdout) == (1, "")
    assert "the cached copy failed its checksum, and the hub answered 403" in run.stderr
    hub.status = 200
    run = download()
    assert fetched(run) == hub.data
    assert "replacing m.gguf, which failed its checksum" in run.stderr


def test_one_wrong_bit_is_refused_and_the_next_try_gets_the_file(hub, download):
    hub.flips_a_bit = True
    run = download()
    assert (run.returncode, run.stdout) == (1, "")
    assert "m.gguf failed its checksum" in run.stderr
    hub.flips_a_bit = False
    assert (fetched(download()), hub.starts) == (hub.data, [0, 0])


@pytest.mark.parametrize(("ranges", "starts"), [(True, [0, 1_500_000, 3_000_000]), (False, [0, 0, 0])])
def test_a_broken_connection_resumes(hub, download, ranges, starts):
    hub.ranges, hub.breaks_at = ranges, [0.25, 0.5]
    assert (fetched(download()), hub.starts) == (hub.data, starts)


def test_the_predictor_answers_during_a_download_which_resumes_at_the_next_start(hub, download, spawn, engine):
    hub.limit = 0.5
    client = spawn({"completion": {"predictor": True}})
    client.open("first.py", "")
    until(lambda: 50 in percents(client))
    assert client.complete("total = measure(crates)\n" * 3 + "total = mea‸", explicit=False) == ["sure(crates)"]
    assert client.call("lspAi/status", {})["models"][0]["state"] == "downloading"
    (worker,) = shared_processes()
    client.process.kill()
    until(lambda: has_ended(worker))
    hub.limit = 1.0
    assert (fetched(download()), hub.starts) == (hub.data, [0, 3_000_000])
    assert not list(hub.cache.rglob("*.incomplete"))


def test_two_editors_share_one_transfer_and_both_show_it(hub, download, spawn, models):
    hub.data, hub.limit = models["plain"].read_bytes(), 0.505
    clients = [spawn({"completion": {"predictor": False, "parameters": {"max_tokens": 2}}}) for _ in range(2)]
    for client in clients:
        client.open("first.py", "")
    until(lambda: all(50 in percents(client) for client in clients))
    hub.limit = 1.0
    for client in clients:
        assert until(lambda client=client: client.complete("import os\nimport numpy a‸")) == ["s np"]
    assert hub.starts == [0]


def test_a_terminal_gets_a_bar(hub, download):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run(["lsp-ai", "download"], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "downloading m.gguf: 100%|" in shown


def test_settings_without_a_local_model_download_nothing(hub, download, user_settings, scripted):
    user_settings(scripted.settings())
    run = download()
    assert (run.returncode, run.stdout, hub.paths) == (0, "", [])
    assert "nothing to download" in run.stderr


@pytest.fixture
def complete(hub, models, tmp_path, user_settings):
    hub.data = models["plain"].read_bytes()
    (tmp_path / "a.py").write_text("import os\nimport numpy a")
    user_settings({"completion": {"predictor": False, "parameters": {"max_tokens": 2}}})
    return lambda: subprocess.run(["lsp-ai", "complete", "a.py:2:15"], cwd=tmp_path, capture_output=True, text=True)


def test_the_default_model_is_tried_at_each_start_until_it_is_cached(hub, complete, engine):
    hub.status = 403
    assert "the hub answered 403" in complete().stderr
    hub.status = 200
    run = complete()
    assert (run.stdout, "qwen2.5-coder-0.5b-q8_0.gguf 100%" in run.stderr) == ("s np\n", True)
    hub.paths.clear()
    assert (complete().stdout, hub.paths) == ("s np\n", [])


def test_offline(hub, complete, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    run = complete()
    assert (run.returncode, hub.paths) == (1, [])
    assert "HF_HUB_OFFLINE" in run.stderr


@pytest.mark.parametrize("named", [1, 3])
def test_every_part_of_a_split_model_is_fetched(hub, download, user_settings, named):
    user_settings({"models": {"m": {"repository": "a/b", "name": f"m-0000{named}-of-00003.gguf"}}})
    first = Path(download().stdout.strip())
    assert first.name == "m-00001-of-00003.gguf"
    assert sorted(path.name for path in first.parent.iterdir()) == [f"m-0000{n}-of-00003.gguf" for n in (1, 2, 3)]
