"""Git decides what git ignores."""

import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_ai.context import crawl
from lsp_ai.privacy.judge import Privacy
from tests.support import real
from tests.support.workspace import KNOWN, PREDICTOR, REST, git, indexed, write


def worktree(root, other):
    git(other, "init")
    git(other, "commit", "--allow-empty", "-m", "first")
    git(other, "worktree", "add", str(root))
    write(other, {".git/info/exclude": "x.py\n"})
    return "x.py"


def submodule(root, other):
    git(other, "init")
    git(other, "commit", "--allow-empty", "-m", "first")
    git(root, "init")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(other), "sub")
    write(root, {".git/modules/sub/info/exclude": "x.py\n"})
    return "sub/x.py"


def excludes_file(scope):
    def set_up(root, other):
        git(root, "init")
        write(other, {"listed": "x.py\n"})
        git(root, "config", scope, "core.excludesFile", str(other / "listed"))
        return "x.py"

    return set_up


def files(name, rules, repositories=(".",)):
    def set_up(root, other):
        write(root, rules | {name: ""})
        for folder in repositories:
            git(root / folder, "init")
        return name

    return set_up


ALLOW_LIST = {".gitignore": "*\n!*/\n!src/**\n!main.py\ngen/\n"}
HIDDEN = {
    "linked worktree": worktree,
    "submodule": submodule,
    "the user's excludesFile": excludes_file("--global"),
    "the repository's excludesFile": excludes_file("--local"),
    "allow-list": files("src/gen/x.py", ALLOW_LIST),
    "allow-list without a repository": files("src/gen/x.py", ALLOW_LIST, ()),
    "nested negation": files("a/b/x.gen.py", {".gitignore": "*.gen.py\n", "a/.gitignore": "!b/\n"}),
    "nested repository": files("vendor/lib/x.py", {".gitignore": "vendor/\n"}, (".", "vendor/lib")),
    "UTF-16": files("x.py", {".gitignore": "x.py\r\n".encode("utf-16")}),
    ".ignore cannot bring back": files("x.py", {".gitignore": "x.py\n", ".ignore": "!x.py\n"}),
    "in a folder that is brought back": files("a/x.py", {".gitignore": "a/\nx.py\n", ".lspaiignore": "!a/\n"}),
    "unreadable .lspaiignore": files("a/x.py", {"a/.lspaiignore/file": ""}),
    "binary .lspaiignore": files("a/x.py", {"a/.lspaiignore": b"\0\1\2\0\0\0\3"}),
    "broken repository": files("a/x.py", {"a/.git": "gitdir: nowhere\n"}),
}


@pytest.fixture(autouse=True)
def own_config(home, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))


@pytest.mark.parametrize("case", HIDDEN)
def test_what_is_ignored_is_never_sent(start, scripted, tmp_path, tmp_path_factory, case):
    name = HIDDEN[case](tmp_path, tmp_path_factory.mktemp("other"))
    write(tmp_path, {name: KNOWN})
    client = start(scripted.settings(predictor=True))
    assert indexed(client) == []
    assert client.suggest(client.open(name, KNOWN), 5) == []
    assert indexed(client) == []
    assert scripted.seen and "vessel" not in str([seen.body for seen in scripted.seen])


@pytest.mark.parametrize(
    "rules",
    [{".gitignore": "*\n!*/\n!*.py\n"}, {".gitignore": "d/\n", ".lspaiignore": "!d/\n"}, {"d/.lspaiignore": ""}],
    ids=["allow-list", "brought back", "empty"],
)
def test_what_is_not_ignored_is_used(start, tmp_path, rules):
    files("d/x.py", rules)(tmp_path, None)
    write(tmp_path, {"d/x.py": KNOWN})
    assert indexed(start(PREDICTOR), name="d/a.py") == REST


def test_a_repository_cannot_make_us_run_a_program(start, tmp_path, tmp_path_factory, monkeypatch):
    ran = tmp_path_factory.mktemp("signs") / "ran"
    write(tmp_path, {"a.py": KNOWN, "git": f"#!/bin/sh\ntouch '{ran}'\nexit 1\n"})
    (tmp_path / "git").chmod(0o755)
    git(tmp_path, "init")
    git(tmp_path, "add", "a.py")
    git(tmp_path, "config", "core.fsmonitor", str(tmp_path / "git"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
        assert (indexed(start(PREDICTOR)), ran.exists()) == (REST, False)
    git(tmp_path, "status")
    assert ran.exists()


def test_rules_that_git_cannot_read_hide_their_folder(start, tmp_path):
    files("a/x.py", {"rules": "y.py\n"})(tmp_path, None)
    (tmp_path / "a" / ".gitignore").symlink_to(tmp_path / "rules")
    client = start(PREDICTOR)
    assert client.complete(KNOWN + "berth = harbour.al‸", "b.py") == REST
    assert client.complete(KNOWN + "berth = harbour.al‸", "a/x.py") == []
    assert ["git cannot read a/.gitignore" in message for message in client.messages()] == [True]


def test_without_git_nothing_in_a_repository_is_used(start, tmp_path, monkeypatch):
    git(tmp_path, "init")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    client = start(PREDICTOR)
    assert client.complete(KNOWN + "berth = harbour.al‸") == []
    assert ["install git" in message for message in client.messages()] == [True]


FOLDERS = ["", "a/", "a/b/", "b/", "b/gen/", "a/b/gen/"]
NAMES = ["x.py", "y.gen.py", "#z.py", ":w.py", "é ü.py"]
PATTERNS = st.builds(
    "".join,
    st.tuples(
        st.sampled_from(["", "", "!"]),
        st.sampled_from(["", "", "/", "**/", "a/", "a/**/", "*/"]),
        st.sampled_from(["*", "**", "b", "gen", "*.py", "*.gen.py", "x.py", "[xy].*", "[!x]*", "\\#z.py", "?w.py"]),
        st.sampled_from(["", "", "/", " ", "/**"]),
    ),
)
RULES = st.dictionaries(st.sampled_from(FOLDERS), st.lists(PATTERNS, min_size=1, max_size=4), min_size=1, max_size=3)


def test_our_decisions_equal_gits_with_a_repository_and_without(tmp_path):
    names = [folder + name for folder in FOLDERS for name in NAMES]
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    write(inside, dict.fromkeys(names, ""))
    shutil.copytree(inside, outside)
    git(inside, "init")

    @settings(max_examples=80)
    @given(RULES, st.sampled_from(names))
    def check(rules, opened):
        for root in (inside, outside):
            write(root, {f"{folder}.gitignore": "\n".join(rules.get(folder, ())) for folder in FOLDERS})
        command = [real.program("git"), "check-ignore", "-z", "--stdin"]
        listed = subprocess.run(
            command, cwd=inside, input="\0".join(f"./{n}" for n in names), capture_output=True, text=True
        )
        ignored = {name.removeprefix("./") for name in listed.stdout.split("\0")}
        for root in (inside, outside):
            privacy = Privacy([root])
            found = {path.relative_to(root).as_posix() for path, _ in crawl.walk(root, privacy, lambda _: True)}
            assert found == set(names) - ignored
            assert bool(privacy.reason(root / opened)) == (opened in ignored)

    check()
