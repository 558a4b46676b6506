"""The user's parameters reach the provider, and a refusal that names its cause gets a retry that fits."""

import pytest

from lsp_ai.accounting.trace import Trace
from lsp_ai.backends import ChatPrompt, Host, Request
from lsp_ai.backends.registry import create
from lsp_ai.base.model_io import Message
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.models import OpenAi
from lsp_ai.config.parameters import Parameters
from tests.support.scripted import as_json, says

CODE = "total = add(‸)\n"
ANSWER = says("1, 2", chat=True)


def chatting(scripted, kind="open_ai", name="m", model=(), **parameters):
    scripted.reply = ANSWER
    model = {"type": kind, "model": name, "chat_endpoint": f"{scripted.url}/api/chat", **dict(model)}
    return {"models": {"m": model}, "completion": {"predictor": False, "parameters": {"messages": [], **parameters}}}


def refusal(message, status=400, **more):
    return as_json({"error": {"message": message, **more}}, status)


@pytest.mark.parametrize(
    ("kind", "name", "extra"),
    [
        ("open_ai", "gpt-5", {"reasoning_effort": "high"}),
        ("open_ai", "m", {"thinking": {"type": "disabled"}, "chat_template_kwargs": {"a": [1]}, "top_k": 3}),
        ("ollama", "m", {"think": True}),
        ("anthropic", "claude-opus-5", {"thinking": {"type": "adaptive"}}),
        ("gemini", "m", {"safetySettings": [{"threshold": "OFF"}]}),
    ],
)
def test_other_parameters_are_sent_as_written_and_ours_are_not(start, scripted, kind, name, extra):
    client = start(chatting(scripted, kind, name, max_context=500, **extra))
    assert (client.complete(CODE), client.messages()) == (["1, 2"], [])
    body = scripted.seen[-1].body
    assert ({key: body[key] for key in extra}, "max_context" in body) == (extra, False)


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [("anthropic", {"presence_penalty": 1}), ("open_ai", {"options": {"a": 1}}), ("open_ai", {"n": 2})],
)
def test_a_parameter_that_is_not_sent_is_named_once(start, scripted, kind, parameters):
    client = start(chatting(scripted, kind, **parameters))
    assert client.complete(CODE) == client.complete(CODE, "b.py") == ["1, 2"]
    (name,), (message,) = parameters, client.messages()
    assert f"`{name}`" in message and name not in scripted.seen[-1].body


@pytest.mark.parametrize(
    ("kind", "name", "key", "value"),
    [
        ("open_ai", "o3", "reasoning_effort", "low"),
        ("open_ai", "gpt-5.4-mini", "reasoning_effort", "none"),
        ("open_ai", "gpt-4.1", "reasoning_effort", None),
        ("ollama", "qwen3", "think", False),
        ("anthropic", "claude-sonnet-5", "thinking", {"type": "disabled"}),
        ("anthropic", "claude-haiku-4-5", "thinking", None),
        ("gemini", "gemini-2.5-flash", "thinkingConfig", {"thinkingBudget": 0}),
        ("gemini", "gemini-3-pro-preview", "thinkingConfig", {"thinkingLevel": "LOW"}),
    ],
)
def test_a_completion_asks_for_the_least_thinking(start, scripted, kind, name, key, value):
    start(chatting(scripted, kind, name)).complete(CODE)
    body = scripted.seen[-1].body
    assert body.get("generationConfig", body).get(key) == value


@pytest.mark.parametrize(
    ("is_wrong", "reply", "is_told"),
    [
        (lambda body: "temperature" in body, refusal("Unsupported value: 'temperature'"), True),
        (lambda body: "flavour" in body, refusal("flavour: Extra inputs are not permitted", 422), True),
        (lambda body: "max_tokens" in body, refusal("Use 'max_completion_tokens' instead."), False),
        (lambda body: "model" in body, as_json({"error": "Repository Not Found for url"}, 404), False),
        (lambda body: body["stream"] or "stream_options" in body, refusal("Verify first", param="stream"), False),
        (lambda body: body["messages"][0]["role"] == "system", refusal("System role not supported"), False),
        (lambda body: body["messages"][0]["role"] == "system", refusal("System role not supported", 500), False),
    ],
)
def test_a_refusal_gets_one_retry_whose_lesson_is_kept(start, scripted, is_wrong, reply, is_told):
    client = start(chatting(scripted, temperature=0.5, flavour=1))
    scripted.reply = lambda seen: reply if is_wrong(seen.body) else ANSWER
    assert client.complete(CODE) == client.complete(CODE, "again.py") == ["1, 2"]
    assert [bool(is_wrong(seen.body)) for seen in scripted.seen] == [True, False, False]
    assert scripted.seen[-1].body["messages"][0]["content"].startswith("You are a code completion engine")
    assert ["refused the parameter" in message for message in client.messages()] == [True] * is_told


def test_a_refused_effort_is_followed_by_the_next(start, scripted):
    client = start(chatting(scripted, name="gpt-5.1-codex"))
    scripted.in_turn(refusal("Unsupported value: 'none'", param="reasoning_effort"), ANSWER)
    assert client.complete(CODE) == ["1, 2"]
    assert [seen.body["reasoning_effort"] for seen in scripted.seen] == ["none", "low"]


@pytest.mark.parametrize("first", [as_json({"error": text}, 404) for text in ("still loading", "no such repository")])
def test_one_bad_reply_changes_nothing_for_good(start, scripted, first):
    client = start(chatting(scripted))
    scripted.reply = lambda seen: (
        first if len(scripted.seen) == 1 else ANSWER if "model" in seen.body else refusal("name one")
    )
    assert (client.complete(CODE), client.complete(CODE, "again.py")) == ([], ["1, 2"])


def test_a_refusal_that_persists_is_asked_twice_and_shown(start, scripted):
    client = start(chatting(scripted))
    scripted.reply = refusal("System role not supported")
    assert (client.complete(CODE), len(scripted.seen)) == ([], 2)
    assert "System role not supported" in client.messages()[0]


@pytest.mark.parametrize(("kind", "ending"), [("open_ai", "/api/chat"), ("gemini", "m:generateContent")])
def test_a_setting_turns_streaming_off(start, scripted, kind, ending):
    assert start(chatting(scripted, kind, model={"stream": False})).complete(CODE) == ["1, 2"]
    (seen,) = scripted.seen
    assert seen.path.endswith(ending) and not seen.body.get("stream") and "stream_options" not in seen.body


@pytest.mark.parametrize(
    "message", [{"content": "", "reasoning_content": "Hm"}, {"content": None}, {"content": "<think>Hm, 1"}]
)
def test_a_reply_that_is_all_reasoning_is_one_message(start, scripted, message):
    client = start(chatting(scripted))
    scripted.reply = as_json({"choices": [{"message": message, "finish_reason": "length"}]})
    assert client.complete(CODE) == client.complete(CODE, "again.py") == []
    assert ["raise `max_tokens`, or turn its reasoning off" in each for each in client.messages()] == [True]


@pytest.mark.parametrize(
    ("name", "parameters", "temperature"),
    [("gemini-2.5-flash", {}, 0), ("gemini-3-flash", {}, None), ("gemini-3.5-pro", {"temperature": 0.2}, 0.2)],
)
def test_from_gemini_3_on_a_temperature_is_sent_only_if_set(start, scripted, name, parameters, temperature):
    start(chatting(scripted, "gemini", name, **parameters)).complete(CODE)
    assert scripted.seen[-1].body["generationConfig"].get("temperature") == temperature


@pytest.mark.parametrize(("field", "spelling"), [("temperature", "temperature"), ("topP", "generation_config.top_p")])
def test_a_sampling_field_that_gemini_refuses_is_dropped(start, scripted, field, spelling):
    client = start(chatting(scripted, "gemini", "gemini-3-flash", temperature=0.5, top_p=0.9))
    scripted.in_turn(refusal(f"{spelling} is not supported by this model"), ANSWER)
    assert client.complete(CODE) == ["1, 2"]
    first, second = (seen.body["generationConfig"] for seen in scripted.seen)
    assert first.keys() - second.keys() == {field}


def test_claude_is_asked_in_both_ways_not_to_think_before_it_gets_a_low_effort(start, scripted):
    client = start(chatting(scripted, "anthropic", "claude-opus-5"))
    scripted.in_turn(*[refusal("thinking.type: this value is not supported by this model")] * 2, ANSWER)
    assert client.complete(CODE) == ["1, 2"]
    asked = [seen.body.get("thinking") or seen.body["output_config"] for seen in scripted.seen]
    assert asked == [{"type": "disabled"}, {"type": "between_tools"}, {"effort": "low"}]


@pytest.mark.parametrize(("host", "store"), [("api.openai.com", False), ("127.0.0.1", None)])
async def test_openai_is_asked_not_to_keep_a_chat(host, store):
    """The request is built, and not sent."""
    settings = OpenAi(type="open_ai", model="gpt-4.1", chat_endpoint=f"https://{host}/v1/chat/completions")
    backend = create(settings, Host(Terminal(), Trace(Terminal())))
    call = await backend.call(Request(ChatPrompt((Message("user", "hi"),)), Parameters(), 8))
    assert call.body.get("store") is store
