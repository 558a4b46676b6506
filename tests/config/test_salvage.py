"""A wrong setting costs only its own feature."""

import json

import pytest
from hypothesis import given

from lsp_ai.config import sources
from lsp_ai.config.salvage import salvage
from lsp_ai.config.validation import validate
from tests.config.test_settings import CHAT, LOCAL, TABLES
from tests.support.scripted import says

HOSTED = {"type": "anthropic", "model": "c"}
ACTION = {"action_display_name": "Tidy", "model": "other"}
GOOD = {"models": {"m": LOCAL, "other": HOSTED}, "completion": {"model": "m"}, "chats": [CHAT], "actions": [ACTION]}
ALL = {"completion", "m", "other", "Chat", "Tidy", "stats"}


def working(settings):
    titles = {use.action_display_name for use in (*settings.chats, *settings.actions)}
    return (
        titles | set(settings.models) | {*["completion"] * len(settings.completion_models), *["stats"] * settings.stats}
    )


@pytest.mark.parametrize(
    ("mistake", "key", "lost"),
    [
        ({"completion": {"model": "mm"}}, "completion.model", {"completion"}),
        ({"completion": {"model": "mm", "fallback": ["m"]}}, "completion.model", set()),
        ({"completion": {"fallback": ["x"]}}, "completion.fallback.0", set()),
        ({"completion": {"debounce": 3}}, "completion.debounce", set()),
        ({"completion": {"confidence": 7}}, "completion.confidence", set()),
        ({"completion": {"parameters": {"fim": {"start": "a"}}}}, "completion.parameters.fim.middle", set()),
        ({"completion": {"disabled_path": ["a"]}}, "completion.disabled_path", ALL),
        ({"completion": {"automatic": "never"}}, "completion.automatic", {"completion"}),
        ({"colour": 1}, "colour", set()),
        ({"stat": False}, "stat", {"stats"}),
        ({"chat_model": "x"}, "chat_model", set()),
        ({"memory": {"file_store": {"crawl": 3}}}, "memory.file_store.crawl", set()),
        ({"models": {"other": {"comment": "x"}}}, "models.other.comment", set()),
        ({"models": {"other": {"base_url": "http://own"}}}, "models.other.base_url", {"other", "Tidy"}),
        ({"models": {"other": {"chat_endpiont": "http://own"}}}, "models.other.chat_endpiont", {"other", "Tidy"}),
        ({"models": {"other": {"headers": {"A": "b\nc"}}}}, "models.other.headers", {"other", "Tidy"}),
        ({"models": {"m": {"n_ctx": "big"}}}, "models.m.n_ctx", {"m", "completion", "Chat"}),
        ({"actions": [{"action_display_name": "Bad", "model": "x"}]}, "actions.1.model", set()),
        ({"chats": [{"action_display_name": "Bad", "model": "m"}]}, "chats.1.trigger", set()),
    ],
)
def test_one_mistake_is_one_message_and_costs_what_it_touches(mistake, key, lost):
    settings, (error,) = salvage(sources.merge(GOOD, mistake))
    assert f"`{key}`" in str(error)
    assert working(settings) == ALL - lost


@pytest.mark.parametrize(
    "table", [{"modles": {"m": LOCAL}}, {"models": {"m": {"type": "openai"}}}, {"models": {"m": 1, "other": HOSTED}}]
)
def test_no_other_model_takes_the_place_of_a_wrong_one(table):
    assert salvage(table)[0].completion_models == []


@given(TABLES)
def test_fuzzed_tables_lose_nothing_without_a_message(table):
    settings, mistakes = salvage(table := sources.merge(GOOD, table))
    assert mistakes or settings == validate(table)


def test_keys_beside_the_wrapper_count():
    text = json.dumps({"initializationOptions": {"models": GOOD["models"]}, "actions": [ACTION]})
    assert "Tidy" in working(validate(sources.parse(text.encode(), "a.json")))


@pytest.mark.parametrize("more", [{"models": {"b": HOSTED}}, {"chats": [CHAT]}], ids=["several", "chat"])
def test_with_no_model_for_completion_the_rest_works_and_the_user_is_told(start, scripted, cli, user_settings, more):
    scripted.reply = says("1", chat=True)
    models = {"models": scripted.settings(chat=True)["models"]}
    client = start(sources.merge(models, more))
    params = client.at(client.open("a.py", "a = "), 4) | {"model": "m"}
    assert client.call("textDocument/generation", params) == {"generatedText": "1"}
    assert client.complete("f(‸") == client.complete("g(‸") == []
    assert ["set `completion.model`" in message for message in client.messages()] == [True]
    user_settings(models | {"chats": [CHAT]})
    assert "no model completes code" in cli("doctor").stdout
