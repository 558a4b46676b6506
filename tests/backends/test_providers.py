"""What each hosted API is sent, through the real server."""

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
    assert start(settings(model, temperature=0.2, top_p=0.9, stop=["\n", "END"], flavour=1)).complete(CODE) == ["1, 2"]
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
    assert set(scripted.seen[0].body) == {"model", "messages", "stream", "stream_options", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("temperature", as_json({"error": {"message": "Unsupported value: 'temperature'"}}, 400)),
        ("max_tokens", as_json({"error": {"message": "Use 'max_completion_tokens' instead."}}, 400)),
        ("model", as_json({"error": "Repository Not Found for url"}, 404)),
    ],
)
def test_a_refused_field_is_dropped_for_good(start, scripted, field, refusal):
    scripted.reply = lambda seen: refusal if field in seen.body else says("1, 2", chat=True)
    client = start(scripted.settings(chat=True))
    assert client.complete(CODE) == client.complete(CODE, "again.py") == ["1, 2"]
    assert [field in seen.body for seen in scripted.seen] == [True, False, False]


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


def test_a_backend_from_another_package(start, tmp_path, monkeypatch):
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
    assert start(settings({"type": "parrot", "word": "polly"})).complete(CODE) == ["polly12"]
