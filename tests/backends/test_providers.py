"""What each hosted API is sent, through the real server."""

import json

import pytest

from tests.support import fake
from tests.support.scripted import FIM, Reply, as_json, continues, says, sse

CODE = "total = add(‸)\nprint(total)\n"
ANTHROPIC = as_json({"type": "message", "content": [{"type": "text", "text": "1, 2"}], "stop_reason": "end_turn"})


def settings(model, **parameters):
    return {"models": {"m": model}, "completion": {"model": "m", "predictor": False, "parameters": parameters}}


@pytest.mark.parametrize(
    "reply", [says("(1, 2"), as_json({"content": "(1, 2", "stop": True, "stopped_eos": True})], ids=["today", "old"]
)
def test_the_settings_from_the_bug_report(start, scripted, reply):
    model = {
        "type": "open_ai",
        "completions_endpoint": f"{scripted.url}/v1/completions",
        "model": "Qwen/Qwen2.5-Coder-32B",
        "auth_token": "",
    }
    parameters = {"max_context": 4096, "max_tokens": 512, "top_p": 0.01, "fim": FIM}
    scripted.reply = reply
    client = start(
        {
            "memory": {"file_store": {}},
            "models": {"model1": model},
            "completion": {"model": "model1", "parameters": parameters},
        }
    )
    assert client.complete(CODE) == ["1, 2"]
    (seen,) = scripted.seen
    assert seen.body["prompt"] == "<|fim_prefix|>total =<|fim_suffix|>)\nprint(total)\n<|fim_middle|> add"
    assert (seen.body["top_p"], seen.body["max_tokens"], len(seen.body["stop"])) == (0.01, 512, 4)
    assert "authorization" not in seen.headers
    assert "suffix" not in seen.body


def test_the_format_comes_from_the_name_or_else_is_left_to_right(start, scripted):
    scripted.in_turn(says("(1, 2)\nprint(total)\nmore()"), says("1, 2)\nprint(total)\nmore()"))
    model = {"type": "open_ai", "completions_endpoint": f"{scripted.url}/v1/completions"}
    assert start(settings(model | {"model": "bigcode/starcoder2-3b"})).complete(CODE) == ["1, 2"]
    client = start(settings(model | {"model": "mystery"}))
    assert client.complete(CODE) == client.complete(CODE, "again.py") == ["1, 2"]
    assert [seen.body["prompt"] for seen in scripted.seen[:2]] == [
        "<fim_prefix>total =<fim_suffix>)\nprint(total)\n<fim_middle> add",
        "total = add(",
    ]
    assert ["left to right" in message for message in client.messages()] == [True]


def test_anthropic(start, scripted, monkeypatch):
    monkeypatch.setenv("KEY", "from-environment\n")
    scripted.reply = ANTHROPIC
    model = {
        "type": "anthropic",
        "chat_endpoint": scripted.url,
        "model": "c",
        "auth_token": "inline",
        "auth_token_env_var_name": "KEY",
    }
    assert start(settings(model, temperature=0.2, top_p=0.9, stop=["\n", "END"])).complete(CODE) == ["1, 2"]
    (seen,) = scripted.seen
    assert set(seen.body) == {"model", "stream", "max_tokens", "messages", "system", "temperature", "stop_sequences"}
    assert seen.body["stop_sequences"] == ["END"]
    assert seen.body["messages"][-1] == {
        "role": "user",
        "content": "File main.py (python):\ntotal = add(<CURSOR>)\nprint(total)\n",
    }
    assert (seen.headers["x-api-key"], seen.headers["anthropic-version"]) == ("from-environment", "2023-06-01")


def test_gemini(start, scripted):
    scripted.reply = Reply(sse({"candidates": [{"content": {"parts": [{"text": '"a"'}]}, "finishReason": "STOP"}]}))
    model = {
        "type": "gemini",
        "chat_endpoint": f"{scripted.url}/v1beta/models/",
        "model": "g",
        "auth_token": "secret-key",
    }
    contents, system = (
        [{"role": "user", "parts": [{"text": "{CODE}"}]}],
        {"role": "system", "parts": [{"text": "Be brief."}]},
    )
    client = start(
        settings(model, contents=contents, systemInstruction=system, generationConfig={"maxOutputTokens": 9, "topK": 2})
    )
    assert client.complete(CODE) == ['"a"']
    (seen,) = scripted.seen
    assert (seen.path, seen.headers["x-goog-api-key"]) == (
        "/v1beta/models/g:streamGenerateContent?alt=sse",
        "secret-key",
    )
    assert seen.body == {
        "contents": [{"role": "user", "parts": [{"text": CODE.replace("‸", "<CURSOR>")}]}],
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "generationConfig": {"maxOutputTokens": 9, "temperature": 0, "topK": 2},
    }


def test_mistral(start, scripted):
    scripted.reply = says("1, 2", chat=True)
    model = {
        "type": "mistral_fim",
        "fim_endpoint": f"{scripted.url}/v1/fim/completions",
        "model": "c",
        "auth_token": "k",
    }
    assert start(settings(model, random_seed=3, presence_penalty=1)).complete(CODE) == ["1, 2"]
    body = scripted.seen[0].body
    assert set(body) == {
        "model",
        "stream",
        "max_tokens",
        "temperature",
        "random_seed",
        "prompt_cache_key",
        "prompt",
        "suffix",
    }
    assert (body["prompt"], body["suffix"]) == tuple(CODE.split("‸"))


def test_a_reasoning_model_gets_only_what_it_accepts(start, scripted):
    scripted.reply = says("1, 2", chat=True)
    assert start(scripted.settings(chat=True, model={"model": "gpt-5-mini"})).complete(CODE) == ["1, 2"]
    body = scripted.seen[0].body
    assert body.pop("reasoning_effort") == "minimal"
    assert set(body) == {"model", "messages", "stream", "stream_options", "max_completion_tokens"}


def response(kind, **fields):
    return {"type": f"response.{kind}", **fields}


MESSAGE = {"type": "message", "content": [{"type": "output_text", "text": "1, 2"}]}
USAGE = {"input_tokens": 50, "input_tokens_details": {"cached_tokens": 32}, "output_tokens": 9}
WHOLE = {"object": "response", "status": "completed", "error": None, "output": [MESSAGE], "usage": USAGE}
DELTAS = [
    response("created", response=WHOLE | {"status": "in_progress", "output": [], "usage": None}),
    response("reasoning_summary_text.delta", delta="Two numbers."),
    response("output_text.delta", delta="1, "),
    response("output_text.delta", delta="2"),
    response("output_text.done", text="1, 2"),
]


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (as_json(WHOLE), None),
        (Reply(sse(*DELTAS, response("completed", response=WHOLE))), None),
        (Reply(sse(*DELTAS)), "ended early"),
        (Reply(sse(*DELTAS, response("failed", response={"error": {"message": "Try again"}}))), "Try again"),
        (Reply(sse(*DELTAS, {"type": "error", "code": "server_error", "message": "Broke"})), "Broke"),
        (as_json(WHOLE | {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}), "content_fil"),
        (Reply(sse(response("refusal.delta", delta="No."))), "refused to answer"),
    ],
)
def test_the_responses_api(cli, scripted, user_settings, reply, failure):
    scripted.reply = reply
    user_settings(settings({"type": "open_ai", "model": "gpt-5.2", "chat_endpoint": f"{scripted.url}/v1/responses"}))
    report = json.loads(cli("complete", "my file.py:1:13", "--json").stdout)
    body = scripted.seen[0].body
    assert body.pop("input")[-1]["role"] == "user"
    own = {"max_output_tokens": 96, "stream": True, "store": False, "reasoning": {"effort": "none"}}
    assert body == {"model": "gpt-5.2"} | own
    if failure:
        assert (report["text"], failure in report["error"]) == ("", True)
    else:
        assert (report["text"], report["shape"]) == ("1, 2", "OpenAI Responses")
        assert [report["usage"][kind]["tokens"] for kind in ("input", "cached", "output")] == [50, 32, 9]


@pytest.mark.parametrize(
    ("path", "more", "headers"),
    [
        ("/openai/deployments/d/chat/completions?api-version=1", {}, {"api-key": "k1"}),
        ("/openai/deployments/d/chat/completions", {"auth_token": "eyJa.b.c"}, {"authorization": "Bearer eyJa.b.c"}),
        ("/v1/chat/completions", {"auth_header": "X-Key"}, {"x-key": "k1"}),
        ("/v1/chat/completions", {"headers": {"Authorization": "Own", "X-Team": "$a {b}"}}, None),
    ],
)
def test_headers(start, scripted, path, more, headers):
    model = {"chat_endpoint": scripted.url + path, "auth_token": "k1"} | more
    start(scripted.settings(chat=True, model=model)).complete(CODE)
    (seen,) = scripted.seen
    sent = {
        name: seen.headers[name] for name in ("api-key", "authorization", "x-key", "x-team") if name in seen.headers
    }
    assert (seen.path, sent) == (path, headers or {"authorization": "Own", "x-team": "$a {b}"})


def test_a_secret_header_is_masked_in_messages(start, scripted):
    scripted.reply = as_json({"error": "opensesame is wrong"}, 401)
    client = start(scripted.settings(chat=True, model={"headers": {"X-Access-Token": "Bearer opensesame"}}))
    client.complete(CODE)
    assert "[masked] is wrong" in client.messages()[0]


def test_vllm_keeps_its_text_in_step_with_its_probabilities(start, scripted):
    scripted.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm"}]}
    scripted.reply = Reply(sse({"choices": [{"text": " add(1, 2</s>", "finish_reason": "stop", "stop_reason": None}]}))
    assert start(scripted.settings()).complete("total = add‸") == ["(1, 2"]
    body = scripted.seen[0].body
    assert (body["include_stop_str_in_output"], body["skip_special_tokens"]) == (True, False)


def test_marker_text_in_the_source_stays_text(start, scripted):
    start(scripted.settings()).complete('end = "<|fim_middle|>"\nprint(‸)')
    assert scripted.seen[0].body["prompt"].count("<|fim_middle|>") == 1


def test_healing_asks_from_the_start_of_the_word_and_again_if_the_model_differs(start, scripted):
    client = start(scripted.settings(context=[]))
    scripted.reply = continues("size = measure(box)")
    assert client.complete("size = mea‸\n") == ["sure(box)"]
    assert [seen.before for seen in scripted.seen] == ["size ="]
    scripted.reply = says("me", "asure(box)")  # without its leading space, as from mlx_lm
    assert client.complete("size = mea‸\n", "mlx.py") == ["sure(box)"]
    scripted.in_turn(says(" other"), says("t(box)"))
    assert client.complete("size = mea‸\n", "again.py") == ["t(box)"]
    assert [seen.before for seen in scripted.seen[2:]] == ["size =", "size = mea"]


def test_a_backend_from_another_package(spawn, tmp_path, monkeypatch):
    site = fake.install(tmp_path / "site", "parrot", "parrot:Parrot")
    (site / "parrot.py").write_text(
        "from lsp_ai.backends import Backend, Chunk, ModelInfo\n"
        "class Parrot(Backend):\n"
        "    async def describe(self, markers):\n"
        "        return ModelInfo('parrot', infill=True)\n"
        "    async def stream(self, request):\n"
        "        yield Chunk(self.settings.word + str(len(request.prompt.prefix)), finish='stop')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert spawn(settings({"type": "parrot", "word": "polly"})).complete(CODE) == ["polly12"]
