import json

from tests.support.scripted import Scripted, as_json, says
from tests.support.waiting import until
from tests.support.workspace import ASKED, KNOWN, PREDICTOR, REST, indexed, write

API_KEY = "own-key-6f1d22c0a9"
# Put together here, so that no scanner takes this file for a leak.
KEYS = ["AKIA" + "Q7" * 8, "ghp_" + "aB3" * 12, "sk-proj-" + "x9Y" * 10, "xoxb-" + "12" * 8, "AIza" + "k2" * 18]
PRIVATE = [
    ".env",
    "prod.env",
    "deploy/id_rsa",
    "tls.pem",
    "credentials.json",
    ".aws/config",
    "secrets.yaml",
    "out/a.py",
    "notes.py",
    "local.py",
]


def test_planted_secrets_reach_no_request_log_or_database(
    spawn, scripted, tmp_path, tmp_path_factory, home, monkeypatch
):
    secret = "harbour_login = unlock(PLANTED, vessel)\n" * 3
    write(tmp_path, dict.fromkeys(PRIVATE, secret) | {"a.py": "harbour_login = 'public'\n", ".gitignore": "out/\n"})
    write(tmp_path, {".lspaiignore": "notes.py\n!.env\n", ".git/info/exclude": "local.py\n"})
    write(outside := tmp_path_factory.mktemp("outside"), {"far.py": secret})
    (tmp_path / "link.py").symlink_to(outside / "far.py")
    (tmp_path / "linked").symlink_to(outside)
    (tmp_path / "alias.py").symlink_to(tmp_path / ".env")
    monkeypatch.setenv("LSP_AI_LOG", "debug")

    def reply(seen):
        return as_json({"embedding": [1, 2]}) if "embed" in seen.path else as_json({"error": f"bad key {API_KEY}"}, 401)

    scripted.reply = reply
    store = {
        "crawl": {"all_files": True},
        "embedding_model": {"model": "e", "endpoint": f"{scripted.url}/api/embeddings"},
    }
    settings = scripted.settings(predictor=True, model={"auth_token": API_KEY}) | {"memory": {"vector_store": store}}
    client = spawn(settings, args=["--use-seperate-log-file", "--trace", str(home / "trace")])
    client.open("link.py", secret)
    client.notify(
        "textDocument/didOpen", {"textDocument": {"uri": "ssh://host/app/.env", "languageId": "python", "text": secret}}
    )
    for name in [*PRIVATE, "alias.py"]:
        uri = client.open(name, secret)
        client.edit(uri, 0, secret)
        assert client.suggest(uri, 23) == []
        assert (
            "never sent" in client.request("textDocument/generation", client.at(uri, 23)).result(60)["error"]["message"]
        )
    assert "PLANTED" not in str(indexed(client, "harbour_login = unlock(‸"))
    assert any("'public'" in seen.body["prompt"] for seen in scripted.seen if "completions" in seen.path)
    client.call("shutdown", None)

    stored = [path for path in home.rglob("*") if path.is_file()]
    assert {"trace", "lsp-ai.log", "stats.sqlite3", "embeddings.sqlite3"} <= {path.name for path in stored}
    everything = json.dumps(
        [client.received, [(seen.path, seen.body) for seen in scripted.seen], client.errors()]
    ).encode()
    everything += b"".join(path.read_bytes() for path in stored)
    assert b"PLANTED" not in everything
    assert API_KEY.encode() not in everything


def test_a_file_that_becomes_ignored_is_forgotten(start, tmp_path):
    write(tmp_path, {"a.py": "harbour_login = unlock(PLANTED)\n" * 3})
    client = start({"completion": {"predictor": "only"}})
    assert indexed(client, "harbour_login = unlock(‸") == ["PLANTED)"]
    write(tmp_path, {".lspaiignore": "a.py\n"})
    until(lambda: indexed(client, "harbour_login = unlock(‸") == [])


def test_keys_in_source_are_masked_for_another_host_only(start, scripted, monkeypatch):
    """The other host is a name that only our own proxy is ever asked for."""
    source = "".join(f'key{n} = "{key}"\n' for n, key in enumerate(KEYS)) + "f(‸)"
    scripted.reply = says("1")
    start(scripted.settings()).complete(source)
    assert all(key in scripted.seen[0].body["prompt"] for key in KEYS)
    with Scripted() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        settings = scripted.settings(
            model={"completions_endpoint": "http://models.invalid/v1/completions", "max_requests_per_second": 999}
        )
        client = start(settings | {"actions": [{"action_display_name": "Tidy", "model": "m"}]})
        uri = client.open("a.py", text := source.replace("‸", "") + "\n" + "pad = 0\n" * 600)
        # Cursors inside and right after each key, where the prompt is cut in two, and one far away.
        for cursor in [text.index(key) + step for key in KEYS for step in (8, len(key))] + [len(text)]:
            client.suggest(uri, cursor)
        data = {"text_document": {"uri": uri}, "range": client.span(uri, 0, text.index("\n"))}
        assert (
            "holds a key"
            in client.request("codeAction/resolve", {"title": "Tidy", "data": data}).result(60)["error"]["message"]
        )
        prompts = "".join(seen.body["prompt"] for seen in proxy.seen)
        assert "key4" in prompts
        assert not [key for key in KEYS if key[-8:] in prompts]


def test_settings_in_a_workspace_are_never_read(start, tmp_path, user_settings):
    """They would turn suggestions off, as they do from the user's own folder."""
    planted = {"completion": {"disabled_languages": ["python"]}}
    names = ["config.json", ".lsp-ai.json", "lsp-ai/config.json", ".config/lsp-ai/config.json"]
    write(tmp_path, dict.fromkeys(names, json.dumps(planted)))
    assert start(PREDICTOR).complete(KNOWN + ASKED) == REST
    user_settings(planted)
    assert start(PREDICTOR).complete(KNOWN + ASKED) == []


def test_an_unsaved_document_is_judged_by_the_name_that_it_will_have(start, scripted, tmp_path):
    write(tmp_path, {".gitignore": "out/\n"})
    scripted.reply = says("1")
    client = start(scripted.settings())

    def suggested(uri):
        client.texts[uri] = "total = "
        client.notify(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "python", "text": "total = "}}
        )
        return client.suggest(uri, 8)

    assert suggested("untitled:Untitled-1") == suggested(f"untitled:{tmp_path}/new.py") == ["1"]
    assert suggested("untitled:id_rsa") == suggested(f"untitled:{tmp_path}/out/new.py") == []
