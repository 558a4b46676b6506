"""Nothing of a private file is in any prompt, by whichever way it might come."""

import unicodedata
from pathlib import Path

import pytest

from lsp_ai.accounting.usage import Usage
from lsp_ai.backends import RawPrompt, Request
from lsp_ai.base.errors import Withheld
from lsp_ai.config.parameters import Parameters
from lsp_ai.privacy.judge import Privacy
from lsp_ai.privacy.secret_files import is_secret
from lsp_ai.text.sources import Sources
from tests.support.fake import FakeModel
from tests.support.scripted import as_json, says
from tests.support.waiting import until
from tests.support.workspace import git, indexed, write

CLASSIFIED = "def launch_code(silo):\n    return 'classified'\n"
CALL = "launch_code(1)\nlaunch_code(‸)\n"


def sent(scripted):
    return str([seen.body for seen in scripted.seen])


def patch_of(name):
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-old\n+classified\n"


@pytest.mark.parametrize(
    "name",
    [
        *(".env~", "secrets.yaml.bak", "#.env#", ".#.netrc", "server.pem.orig", ".npmrc.2026-01-31", ".pgpass.~2~"),
        *("credentials copy.json", "auth (1).json", "Copy of auth.json", "prod_BASE_4242.tfvars", ".netrc.swp"),
        *("server.key.old~", "auth.bak.json", ".SSH/config", ".ssh.bak/config", ".Docker/Config.json", "x.pem.rej"),
    ],
)
def test_a_copy_of_a_secret_file_is_secret(name):
    assert is_secret(Path("/work", name))


@pytest.mark.parametrize("name", ["notes.yaml.bak", "secrets.py~", "key.old", "environment.bak", "~", "copy.py"])
def test_other_copies_are_not(name):
    assert not is_secret(Path("/work", name))


def test_a_backup_gets_no_suggestions_if_its_original_would_not(start, scripted, tmp_path):
    write(tmp_path, {".lspaiignore": "plan.txt\n"})
    scripted.reply = says("1")
    client = start(scripted.settings())
    for name in (".env~", "secrets.yaml.bak", "plan.txt.orig"):
        assert client.complete("classified: ‸", name) == []
    assert client.complete("open: ‸", "notes.yaml.bak") == ["1"]
    assert "classified" not in sent(scripted)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".git/addp-hunk-edit.diff", "# Manual hunk edit mode\n@@ -1 +1 @@\n-old\n+classified\n"),
        (".git/ADD_EDIT.patch", patch_of(".env")),
        ("review.md", f"```diff\n{patch_of('deploy/secrets.yaml')}```\n"),
        ("fix.patch", patch_of("private/x.py")),
        ("spaces.patch", patch_of(".env").replace("\n", " \r\n")),
        ("plain.diff", "--- .env.orig\t2026-01-01\n+++ .env\t2026-01-02\n@@ -1 +1 @@\n+classified\n"),
    ],
)
def test_a_patch_of_a_private_file_is_private(start, scripted, tmp_path, name, text):
    git(tmp_path, "init")
    write(tmp_path, {name: text, "open.patch": patch_of("a.py").replace("classified", "public")})
    scripted.reply = says("1")
    client = start(
        scripted.settings(disabled_paths=["private/"]) | {"memory": {"file_store": {"crawl": {"all_files": True}}}}
    )
    assert client.complete(text + "‸", name) == []
    assert indexed(client, "@@ -1 +1 @@\n-old\n+‸", "new.patch") == ["1"]
    assert "classified" not in sent(scripted)
    assert "public" in sent(scripted)


def test_a_buffer_becomes_private_when_a_patch_is_pasted(start, scripted):
    scripted.reply = says("1")
    client = start(scripted.settings())
    assert client.complete("‸", "notes.txt") == ["1"]
    uri = next(iter(client.texts))
    client.edit(uri, 0, patch_of(".env"))
    assert client.suggest(uri, len(client.texts[uri])) == []
    assert "classified" not in sent(scripted)


@pytest.mark.parametrize("is_open", [False, True])
def test_disabled_paths_guard_every_source(start, scripted, tmp_path, is_open):
    write(tmp_path, {"private/x.py": CLASSIFIED, "lib.py": "def launch_code(public): ...\n"})
    scripted.reply = lambda seen: as_json({"embedding": [1, 2]}) if "embed" in seen.path else says("1")
    store = {"embedding_model": {"model": "e", "endpoint": f"{scripted.url}/api/embeddings"}}
    client = start(scripted.settings(disabled_paths=["private/"]) | {"memory": {"vector_store": store}})
    if is_open:
        uri = client.open("private/x.py", CLASSIFIED)
        client.edit(uri, 0, "# classified\n")
        refusal = client.request("textDocument/generation", client.at(uri, 0)).result(60)
        assert "disabled_paths" in refusal["error"]["message"]
    indexed(client, CALL)
    until(lambda: "public" in sent(scripted))
    assert "classified" not in sent(scripted)


def test_a_path_that_is_disabled_later_drops_out(start, scripted, tmp_path):
    write(tmp_path, {"private/x.py": CLASSIFIED})
    client = start(scripted.settings())
    indexed(client, CALL)
    assert "classified" in sent(scripted)
    client.notify("workspace/didChangeConfiguration", {"settings": {"completion": {"disabled_paths": ["private/"]}}})
    scripted.seen.clear()
    indexed(client, CALL, "other.py")
    assert scripted.seen
    assert "classified" not in sent(scripted)


@pytest.mark.parametrize("pattern", ["private/", "code/private/*.py", "~/code/private", "priv*"])
def test_disabled_paths_hold_with_the_home_folder_as_the_workspace(start, scripted, tmp_path, monkeypatch, pattern):
    monkeypatch.setenv("HOME", str(tmp_path))
    scripted.reply = says("1")
    client = start(scripted.settings(disabled_paths=[pattern]))
    assert client.complete("classified = ‸", "code/private/x.py") == []
    assert client.complete("public = ‸", "code/x.py") == ["1"]
    assert "classified" not in sent(scripted)


def test_a_letter_is_the_same_composed_or_not(tmp_path):
    assert Privacy([tmp_path], ["privé/"]).reason(tmp_path / unicodedata.normalize("NFD", "privé") / "a.py")


@pytest.fixture
def clone(tmp_path):
    """Commits these files in a repository inside the test's folder."""

    def clone(files):
        write(tmp_path / "clone", files | {"x.py": CLASSIFIED, "lib/tracked.py": ""})
        git(tmp_path / "clone", "init")
        git(tmp_path / "clone", "add", "--force", *files, "lib/tracked.py")
        git(tmp_path / "clone", "commit", "-m", "first")
        return tmp_path / "clone"

    return clone


@pytest.mark.parametrize("theirs", [".lspaiignore", ".gitignore", ".ignore"])
@pytest.mark.parametrize(
    "ours", ["clone/.git/info/exclude", ".lspaiignore", "global", "clone/.lspaiignore", "clone/.gitignore"]
)
def test_a_clones_rule_never_undoes_the_users(clone, tmp_path, home, theirs, ours):
    top = clone({theirs: "!*\n"})
    file = home / "config" / "git" / "ignore" if ours == "global" else tmp_path / ours
    old = file.read_text() if file.exists() else ""
    write(file.parent, {file.name: "x.py\n" + old})
    privacy = Privacy([top])
    assert privacy.reason(top / "x.py")
    assert privacy.reason(top / "y.py") is None


def test_such_a_file_is_not_quoted(start, scripted, clone):
    top = clone({".lspaiignore": "!*\n"})
    write(top, {".git/info/exclude": "x.py\n", "y.py": CLASSIFIED.replace("classified", "public")})
    indexed(start(scripted.settings()), CALL, "clone/main.py")
    assert "public" in sent(scripted)
    assert "classified" not in sent(scripted)


def test_a_rule_may_still_undo_one_of_its_own_side(clone):
    top = clone({".gitignore": "generated.py\nnotes.py\n", ".lspaiignore": "!generated.py\n"})
    write(top, {".git/info/exclude": "mine.py\ntracked.py\n", "lib/.lspaiignore": "!mine.py\n"})
    privacy = Privacy([top])
    names = ["generated.py", "notes.py", "mine.py", "lib/mine.py", "lib/tracked.py"]
    assert [name for name in names if privacy.reason(top / name)] == ["notes.py", "mine.py"]


def test_an_unpacked_projects_rule_does_not_undo_one_above_it(tmp_path):
    write(tmp_path, {".lspaiignore": "x.py\n", "project/.lspaiignore": "!*\n"})
    assert Privacy([tmp_path / "project"]).reason(tmp_path / "project" / "x.py")


def test_a_stray_byte_in_a_comment_changes_no_rule_and_one_in_a_rule_is_named(tmp_path):
    write(tmp_path, {".lspaiignore": "privé/\n".encode() + b"# caf\xe9\n"})
    assert Privacy([tmp_path]).reason(tmp_path / "privé" / "a.py") == ".lspaiignore matches it"
    assert Privacy([tmp_path]).reason(tmp_path / "a.py") is None
    write(tmp_path, {".lspaiignore": "# ours\nprivé/\n".encode("cp1252")})
    assert f"line 2 of {tmp_path / '.lspaiignore'} is not UTF-8" in Privacy([tmp_path]).reason(tmp_path / "privé/a.py")


@pytest.mark.parametrize("is_quoted", [False, True])
def test_a_feature_that_forgets_to_ask_is_stopped_at_the_model(simulate, is_quoted):
    fake_model = FakeModel("x", prefills=False)
    client = simulate(fake_model.settings())
    uris = [client.open(name, "x") for name in ("a.py", ".env")]
    client.wait(1)
    public, private = (client.engine.buffers.documents[uri] for uri in uris)
    sources = Sources(public, [private.key]) if is_quoted else Sources(private)
    model = client.engine.model("m")
    request = Request(RawPrompt(()), Parameters(), 8)
    for asked in (
        model.count(["x"], sources),
        model.prefill(request, sources),
        anext(model.stream(request, sources, Usage())),
    ):
        with pytest.raises(Withheld):
            client.loop.run_until_complete(asked)
    assert not fake_model.streams
