"""Real llama-server and real Ollama, each with and without FIM tokens."""

import json
import subprocess

import httpx
import pytest

from tests.support.scripted import FIM

CODE = "import os\nimport sys\nimport numpy a‸\nprint(np.pi)\n"
QWEN = "Qwen2.5-Coder"


@pytest.fixture
def complete(tmp_path, user_settings):
    """Runs `lsp-ai complete`, and returns its report with the requests for text that it sent."""

    def complete(model, marked=CODE, **parameters):
        user_settings(
            {"models": {"m": model}, "completion": {"predictor": False, "parameters": {"max_tokens": 2} | parameters}}
        )
        (tmp_path / "a.py").write_text(marked.replace("‸", ""))
        lines = marked.partition("‸")[0].split("\n")
        command = ["lsp-ai", "complete", f"a.py:{len(lines)}:{len(lines[-1]) + 1}", "--json", "--trace", "trace"]
        report = json.loads(subprocess.check_output(command, cwd=tmp_path))
        events = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
        requests = [event for event in events if event["event"] == "request" and event["body"].get("stream")]
        return report, requests

    return complete


def counts(report):
    assert {report["usage"][kind]["source"] for kind in ("input", "output")} == {"server"}
    assert report["usage_flags"] == []
    return report["usage"]["input"]["tokens"], report["usage"]["output"]["tokens"]


def replay(request):
    body = {key: value for key, value in request["body"].items() if key != "stream_options"}
    return httpx.post(request["url"], json=body | {"stream": False}, trust_env=False, timeout=120).json()


@pytest.mark.parametrize("kind", ["llama_server", "open_ai"])
@pytest.mark.parametrize(("name", "form"), [("plain", "left to right"), ("fim", QWEN)])
def test_llama_server(complete, llama_servers, kind, name, form):
    url = llama_servers[name]
    address = (
        {"url": url}
        if kind == "llama_server"
        else {"completions_endpoint": f"{url}/v1/completions", "model": "x", "auth_token": ""}
    )
    report, requests = complete({"type": kind, **address})
    usages = [
        theirs.get("usage")
        or {"prompt_tokens": theirs["tokens_evaluated"], "completion_tokens": theirs["tokens_predicted"]}
        for theirs in map(replay, requests)
    ]
    read, written = (sum(usage[key] for usage in usages) for key in ("prompt_tokens", "completion_tokens"))
    assert (report["format"], report["passes"]) == (form, len(requests))
    assert counts(report) == (read, written)
    assert report["own_usage"]["input"] == {"tokens": read, "source": "client"}
    assert report["text"].startswith("s np" if name == "plain" else "s")


@pytest.mark.parametrize("fim", [{"fim": FIM}, {}], ids=["as reported", "without fim"])
def test_the_settings_from_the_bug_report(start, llama_servers, fim):
    endpoint = f"{llama_servers['fim']}/v1/completions"
    model = {"type": "open_ai", "completions_endpoint": endpoint, "model": "Qwen/Qwen2.5-Coder-32B", "auth_token": ""}
    completion = {"model": "model1", "parameters": {"max_context": 4096, "max_tokens": 512, "top_p": 0.01, **fim}}
    client = start({"memory": {"file_store": {}}, "models": {"model1": model}, "completion": completion})
    assert client.complete("import numpy as np\n\nx = np.array([1, 2])\ny = np.arr‸([3, 4])\n")[0].startswith("ay")
    assert client.messages() == []


def test_llama_server_without_streams(start, llama_servers):
    model = {"type": "llama_server", "url": llama_servers["plain"], "stream": False}
    client = start({"models": {"m": model}, "completion": {"predictor": False, "parameters": {"max_tokens": 2}}})
    assert client.complete(CODE)[0].startswith("s np")


def test_marker_text_stays_text_on_llama_server(complete, llama_servers):
    _, requests = complete({"type": "llama_server", "url": llama_servers["fim"]}, 'end = "<|fim_middle|>"\nprint(‸)')
    assert {request["body"]["prompt"].count(12) for request in requests} == {1}


def test_llama_server_gives_the_probabilities_that_cut_a_suggestion(start, llama_servers):
    def suggestion(confidence):
        completion = {"predictor": False, "confidence": confidence, "parameters": {"max_tokens": 8}}
        client = start(
            {"models": {"m": {"type": "llama_server", "url": llama_servers["plain"]}}, "completion": completion}
        )
        return client.complete("# The colour of my bicycle is‸\n", explicit=False)

    assert suggestion(0)
    assert not suggestion(0.95)


@pytest.mark.parametrize("route", ["own", "open_ai"])
@pytest.mark.parametrize(("name", "form"), [("plain", "left to right"), ("fim", QWEN)])
def test_ollama(complete, ollama, route, name, form):
    address = (
        {"type": "ollama", "generate_endpoint": f"{ollama}/api/generate"}
        if route == "own"
        else {"type": "open_ai", "completions_endpoint": f"{ollama}/v1/completions"}
    )
    report, requests = complete({"model": name, **address}, "import os\nimport numpy as np\nimport pandas a‸")
    (theirs,) = map(replay, requests)
    assert (report["format"], report["shape"], report["usage"]["cached"]) == (form, "Ollama", None)
    assert counts(report) == (theirs["prompt_eval_count"], theirs["eval_count"])
    assert report["text"] == theirs["response"].removeprefix(" a") == "s pd"


def test_ollama_names_the_fix_for_an_unknown_model(start, ollama):
    client = start(
        {"models": {"m": {"type": "ollama", "model": "nope", "generate_endpoint": f"{ollama}/api/generate"}}}
    )
    assert client.complete("f(‸)") == []
    assert "run `ollama pull nope`" in client.messages()[0]


@pytest.mark.parametrize("kind", ["llama_server", "open_ai", "responses", "unstreamed", "anthropic", "ollama"])
def test_messages(start, llama_servers, ollama, kind):
    url = llama_servers["plain"]
    model = {
        "llama_server": {"url": url},
        "open_ai": {"chat_endpoint": f"{url}/v1/chat/completions"},
        "responses": {"type": "open_ai", "chat_endpoint": f"{url}/v1/responses"},
        "unstreamed": {"type": "open_ai", "chat_endpoint": f"{url}/v1/responses", "stream": False},
        "anthropic": {"chat_endpoint": f"{url}/v1/messages", "model": "x"},
        "ollama": {"chat_endpoint": f"{ollama}/api/chat", "model": "plain"},
    }[kind]
    client = start({"models": {"m": {"type": kind, **model}}})
    uri = client.open("a.md", "What is the capital of France?")
    parameters = {"messages": [{"role": "user", "content": "{CODE}"}], "max_tokens": 16, "temperature": 0}
    reply = client.call("textDocument/generation", client.at(uri, 30) | {"model": "m", "parameters": parameters})
    assert "Paris" in reply["generatedText"]
