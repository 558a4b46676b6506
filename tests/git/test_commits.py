"""What a commit message's prompt holds, and what it never does."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.privacy.test_privacy import KEYS
from tests.support import real
from tests.support.scripted import says
from tests.support.waiting import until
from tests.support.workspace import git, write

MESSAGE = "Add \n# Please enter the commit message.\n"


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init")
    write(tmp_path, {"tide.py": "level = 1\n", "berth.py": "count = 1\n"})
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "harbour: open the gates")
    return tmp_path


@pytest.fixture
def prompt(start, scripted):
    """For a message file, from a server of its own unless one is given."""

    def prompt(name=".git/COMMIT_EDITMSG", text=MESSAGE, language="", client=None):
        scripted.reply = says("tides")
        scripted.seen.clear()
        client = client or start(scripted.settings())
        uri = (client.root / name).as_uri()
        if uri not in client.texts:
            client.open(name, text, language)
        until(lambda: not client.call("lspAi/status", {})["indexing"])
        client.suggest(uri, 4)
        return "".join(seen.body["prompt"] for seen in scripted.seen)

    return prompt


def stage(top, files):
    write(top, files)
    git(top, "add", "-f", *files)


@pytest.mark.parametrize(
    ("name", "language"),
    [(".git/COMMIT_EDITMSG", ""), (".git/MERGE_MSG", "git-commit"), ("message", "gitcommit")],
)
def test_the_staged_diff_and_the_subjects(repository, prompt, name, language):
    stage(repository, {"tide.py": "level = 2\n"})
    write(repository, {"berth.py": "count = UNSTAGED\n"})
    text = prompt(name, language=language)
    assert "tide.py" in text and "-level = 1\n+level = 2\n" in text and "harbour: open the gates" in text
    assert "UNSTAGED" not in text


def test_the_first_commit(tmp_path, prompt):
    git(tmp_path, "init")
    stage(tmp_path, {"tide.py": "level = 2\n"})
    assert "+level = 2" in prompt()


@pytest.mark.parametrize("kind", ["worktree", "submodule"])
def test_a_git_folder_that_lies_elsewhere(repository, tmp_path_factory, prompt, kind):
    other = tmp_path_factory.mktemp("other")
    if kind == "worktree":
        git(repository, "worktree", "add", str(top := other / "linked"))
    else:
        git(other, "clone", str(repository), ".")
        git(repository, "-c", "protocol.file.allow=always", "submodule", "add", str(other), "linked")
        top = repository / "linked"
    stage(repository, {"tide.py": "level = OUTER\n"})
    stage(top, {"tide.py": "level = INNER\n"})
    text = prompt(f".git/{'worktrees' if kind == 'worktree' else 'modules'}/linked/COMMIT_EDITMSG")
    assert "+level = INNER" in text and "OUTER" not in text


@pytest.fixture
def committing(repository, home):
    """Starts `git commit`, which then waits for its editor. Gives the index that the editor is told of."""
    told, processes = home / "told", []
    editor = f"import os, sys; open({str(told)!r}, 'w').write(os.environ['GIT_INDEX_FILE']); sys.stdin.read()"

    def committing(*arguments):
        command = [real.program("git"), "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", *arguments]
        environment = os.environ | {"GIT_EDITOR": shlex.join([sys.executable, "-c", editor])}
        processes.append(subprocess.Popen(command, cwd=repository, env=environment, stdin=subprocess.PIPE))
        return until(lambda: told.exists() and told.read_text())

    yield committing
    for process in processes:
        process.communicate()


@pytest.mark.parametrize("is_told", [True, False], ids=["started by git", "running before"])
@pytest.mark.parametrize("argument", ["-a", "tide.py"])
def test_a_commit_with_a_temporary_index(repository, committing, prompt, monkeypatch, argument, is_told):
    stage(repository, {"berth.py": "count = 2\n"})
    write(repository, {"tide.py": "level = 2\n"})
    index = committing(argument)
    if is_told:
        monkeypatch.setenv("GIT_INDEX_FILE", index)
    text = prompt()
    assert ("+level = 2" in text, "+count = 2" in text) == (True, argument == "-a")


def test_the_users_own_index_counts_but_not_another_repositorys(repository, tmp_path_factory, prompt, monkeypatch):
    stage(repository, {"tide.py": "level = USUAL\n"})
    git(other := tmp_path_factory.mktemp("other"), "init")
    stage(other, {"far.py": "far = 1\n"})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/own")
    stage(repository, {"tide.py": "level = OWN\n"})
    assert "+level = OWN" in prompt()
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git" / "index"))
    assert "+level = USUAL" in prompt()


def test_no_private_file_and_no_key(repository, prompt):
    body = [f"MIIE{'PLANTED+key/0123' * 3}{number:012}" for number in range(12)]
    key = "\n".join(
        ['KEY = """', "-----BEGIN RSA " + "PRIVATE KEY-----", *body, "-----END RSA PRIVATE KEY-----", '"""']
    )
    old = "".join(f"PLANTED_{number} = 1\n" for number in range(9))
    stage(repository, {"old.env": old, "gone.pem": "PLANTED\n", "sign.py": key})
    git(repository, "commit", "-m", f"use {KEYS[0]}")
    write(repository, {".gitignore": "out/\n", ".lspaiignore": "notes.py\n"})
    git(repository, "mv", "old.env", "moved.txt")
    git(repository, "rm", "gone.pem")
    stage(repository, dict.fromkeys([".env", "out/a.py", "notes.py", "é/secrets.yaml"], "PLANTED = 2\n"))
    stage(repository, {"moved.txt": old + "PLANTED = 3\n", "sign.py": key.replace("000000000006", "000000000066")})
    stage(repository, {"tide.py": f"level = '{'.' * 170} {KEYS[1]}'\n"})
    text = prompt()
    assert "+level = " in text and "sign.py" in text and "use [masked]" in text
    assert "PLANTED" not in text and KEYS[1][:12] not in text


def test_the_prompt_follows_the_index_and_the_rules(repository, prompt, start, scripted):
    client = start(scripted.settings())
    stage(repository, {"tide.py": "level = 2\n"})
    assert "+level = 2" in prompt(client=client)
    stage(repository, {"berth.py": "count = 2\n"})
    until(lambda: "+count = 2" in prompt(client=client))
    write(repository, {".lspaiignore": "tide.py\n"})
    until(lambda: "+count = 2" in (text := prompt(client=client)) and "level" not in text)
    assert "count" not in prompt(client=start(scripted.settings(context=["matches"])))


@pytest.mark.parametrize("name", ["berth.py", "é b/.env", "out/a.py"])
def test_a_verbose_message_is_as_private_as_the_files_that_it_quotes(repository, committing, prompt, name):
    write(repository, {".gitignore": "/out/\n"})
    stage(repository, {name: "PLANTED = 1\n"})
    committing("--verbose")
    message = (repository / ".git" / "COMMIT_EDITMSG").read_text()
    assert "+PLANTED" in message
    assert ("PLANTED" in prompt(text="Add " + message)) == (name == "berth.py")


def test_a_large_commit_shows_the_start_of_each_file(repository, prompt):
    stage(repository, {f"{name}.py": f"{name} = 1\n" * 20_000 for name in ("one", "two", "three")})
    stage(repository, {"huge.txt": "HUGE\n" * 400_000, "image.png": b"\0BINARY"})
    text = prompt()
    assert all(part in text for part in ("+one = 1", "+two = 1", "+three = 1", "huge.txt", "open the gates"))
    assert len(text) < 6000 and "HUGE" not in text and "BINARY" not in text


def test_a_repositorys_config_runs_no_program(repository, prompt, home):
    stage(repository, {"tide.py": "level = 2\n"})
    git(repository, "mv", "berth.py", "quay.py")
    header = subprocess.check_output([real.program("git"), "cat-file", "commit", "HEAD"], cwd=repository, text=True)
    signed = header.replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1)
    command = [real.program("git"), "hash-object", "-w", "-t", "commit", "--stdin"]
    git(
        repository, "reset", "--soft", subprocess.check_output(command, cwd=repository, input=signed, text=True).strip()
    )
    (program := home / "program").write_text(f'#!/bin/sh\ntouch "{home}/ran"\n')
    program.chmod(0o755)
    write(repository, {".git/info/attributes": "* diff=own filter=own\n"})
    drivers = ["diff.external", "diff.own.command", "diff.own.textconv", "filter.own.clean", "filter.own.smudge"]
    for setting in [*drivers, "core.fsmonitor", "core.pager", "pager.log", "gpg.program"]:
        git(repository, "config", setting, str(program))
    git(repository, "config", "log.showSignature", "true")
    text = prompt()
    assert "+level = 2" in text and "renamed from berth.py" in text and "open the gates" in text
    assert not (home / "ran").exists()


def test_the_first_prompt_for_an_empty_message_has_the_diff(repository, start, scripted):
    stage(repository, {"tide.py": "level = 2\n"})
    scripted.reply = says("tides")
    client = start(scripted.settings())
    client.suggest(client.open(".git/COMMIT_EDITMSG", "\n# Please enter the commit message.\n"), 0, explicit=False)
    assert "+level = 2" in scripted.seen[0].body["prompt"]
