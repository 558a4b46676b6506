"""Code that is gone is neither sent nor suggested, whether or not the editor says so."""

import shutil

import pytest

from tests.support.fake import FakeModel
from tests.support.waiting import until
from tests.support.workspace import ASKED, KNOWN, PREDICTOR, REST, git, indexed, write

CHANGES = {
    "deleted": lambda root: (root / "lib/x.py").unlink(),
    "moved into an ignored folder": lambda root: (root / "lib/x.py").rename(root / "out/x.py"),
    "folder deleted": lambda root: shutil.rmtree(root / "lib"),
    "folder moved": lambda root: (root / "lib").rename(root / "out/lib"),
    "newly ignored": lambda root: write(root, {"lib/.gitignore": "x.py\n"}),
    "newly excluded": lambda root: write(root, {".git/info/exclude": "x.py\n"}),
    "rewritten": lambda root: write(root, {"lib/x.py": "berth = None\n"}),
}


def announce(client, *paths):
    client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": each.as_uri(), "type": 2} for each in paths]})


@pytest.mark.parametrize("announced", [False, True], ids=["silently", "with an event for the folder"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_on_disk(simulate, tmp_path, change, announced):
    write(tmp_path, {"lib/x.py": KNOWN, ".gitignore": "out/\n", "out/keep": ""})
    git(tmp_path, "init")
    fake_model = FakeModel(prefills=False)
    with_model, predicting = simulate(fake_model.settings()), simulate(PREDICTOR)
    uri = with_model.open("main.py", ASKED.replace("‸", ""))
    with_model.suggest(uri, ASKED.index("‸"))
    assert "vessel" in fake_model.streams[-1].prompt and predicting.complete(ASKED) == REST

    CHANGES[change](tmp_path)
    for client in (with_model, predicting):
        if announced:
            announce(client, tmp_path / "lib")
        client.wait(2)
    fake_model.streams.clear()
    with_model.edit(uri, ASKED.index("‸"), "l")  # the prompt that it had is at hand
    with_model.suggest(uri, ASKED.index("‸") + 1, explicit=False)
    with_model.complete(ASKED, "new.py")
    assert ["vessel" in call.prompt for call in fake_model.streams] == [False, False]
    assert predicting.complete(ASKED, "new.py") == []


def test_an_open_file_that_becomes_ignored_is_not_sent_with_the_next_key(simulate, tmp_path):
    git(tmp_path, "init")
    client = simulate((fake_model := FakeModel("a = 1", prefills=False)).settings())
    uri = client.open("a.py", "a")
    assert client.suggest(uri, 1) == [" = 1"]
    write(tmp_path, {".git/info/exclude": "a.py\n"})
    client.wait(2)
    client.edit(uri, 1, "b")
    assert (client.suggest(uri, 2), len(fake_model.streams)) == ([], 1)


@pytest.mark.parametrize("others", [0, 5000])
def test_a_new_file_is_found_in_a_burst_of_any_size(start, tmp_path, others):
    client = start(PREDICTOR)
    assert indexed(client) == []
    write(tmp_path, {"lib/x.py": KNOWN})
    announce(client, *(tmp_path / f"{number}.py" for number in range(others)), tmp_path / "lib/x.py")
    assert indexed(client) == REST


def test_events_cannot_pass_the_limits(start, tmp_path):
    client = start(PREDICTOR | {"memory": {"file_store": {"crawl": {"max_crawl_memory": 50}}}})
    indexed(client)
    write(tmp_path, {"x.py": KNOWN})
    announce(client, tmp_path / "x.py")
    assert indexed(client) == []


def test_workspace_folders_come_and_go_without_a_new_index(simulate, tmp_path, tmp_path_factory):
    write(tmp_path, {"a.py": "first = 1\n"})
    write(more := tmp_path_factory.mktemp("more"), {"x.py": KNOWN})
    client = simulate(PREDICTOR)
    assert client.complete(ASKED) == []
    origin = client.engine.workspace.index.origins[key := str(tmp_path / "a.py")]
    shard = next(each for each in client.engine.workspace.index.store.shards if key in each.live)
    for event, texts in (("added", REST), ("removed", [])):
        client.notify("workspace/didChangeWorkspaceFolders", {"event": {event: [{"uri": more.as_uri()}]}})
        assert client.complete(ASKED) == texts
    index = client.engine.workspace.index
    assert index.origins[key] == origin and shard in index.store.shards and key in shard.live


@pytest.mark.parametrize(
    ("data", "comment"),
    [
        ("# 合計\n".encode("shift_jis"), ""),
        ("# 总数\n".encode("gbk"), ""),
        ("# café\n".encode() + b"\n" * 9 + b"# \xe9\n", "# café"),
        ("# café\n".encode(), "# café"),
    ],
    ids=["Shift-JIS", "GBK", "a stray byte", "UTF-8"],
)
def test_a_neighbour_is_quoted_as_written_or_not_at_all(start, scripted, tmp_path, data, comment):
    write(tmp_path, {"x.py": KNOWN.encode() + data})
    indexed(start(scripted.settings()))
    prompt = until(lambda: scripted.seen)[-1].body["prompt"]
    assert "vessel" in prompt and comment in prompt and prompt.replace(comment, "").isascii()
