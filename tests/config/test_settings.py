import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.base.errors import SettingsError
from lsp_ai.config import sources
from lsp_ai.config.parameters import PostProcess
from lsp_ai.config.settings import Settings
from lsp_ai.config.validation import validate, warnings

LOCAL = {"type": "llama_cpp", "file_path": "m.gguf"}
CHAT = {"trigger": "!C", "action_display_name": "Chat", "model": "m"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"complection": {}}, "unknown setting `complection`; did you mean `completion`?"),
        ({"models": {"m": {"type": "llama_cpp", "filepath": "x"}}}, "`models.m.filepath`; did you mean `file_path`?"),
        ({"models": {"m": {"type": "openai"}}}, "`models.m.type` `openai`; did you mean `open_ai`?"),
        ({"models": {"m": {"model": "x"}}}, "`models.m.type` is missing"),
        ({"models": {"m": {"type": "ollama", "modle": "x"}}}, "did you mean `model`?"),
        ({"models": {"m": {"type": "llama_server", "url": "localhost:8080"}}}, "`models.m.url` must be a full URL"),
        ({"models": {"model1": LOCAL}, "completion": {"model": "model"}}, "did you mean `model1`?"),
        ({"completion": {"model": "m"}}, "`completion.model` names no model"),
        ({"completion": {"post_process": {"extractor": "(a"}}}, "extractor` is not a valid regular expression"),
        (
            {"completion": {"parameters": {"max_tokens": "many"}}},
            "`completion.parameters.max_tokens` should be a valid",
        ),
        ({"models": {"m": LOCAL}, "chat": [CHAT | {"triger": ""}]}, "did you mean `trigger`?"),
        ({"memory": {"file_store": {"crawl": 3}}}, "`memory.file_store.crawl` should be a table"),
        ({"completion": {"predictor": "Only"}}, "`completion.predictor` should be a valid boolean or 'only'"),
        ({"completion": {"parameters": {"keep_alive": []}}}, "should be a valid string or a valid integer"),
    ],
)
def test_a_mistake_is_one_line_with_the_key(table, message):
    with pytest.raises(SettingsError) as caught:
        validate(table)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_mistake_never_quotes_a_key():
    with pytest.raises(SettingsError) as caught:
        validate({"models": {"m": {"type": "anthropic", "model": "x", "auth_token": ["hunter22"]}}})
    assert "hunter22" not in str(caught.value)


def test_lua_has_one_empty_table():
    table = {"memory": {"file_store": []}, "models": [], "completion": {"parameters": []}, "actions": {}}
    assert validate(table).completion_models == ["default"]


def test_which_model_completes():
    assert validate({"models": {"m": LOCAL}}).completion_models == ["m"]
    assert validate({"models": {"m": LOCAL}, "chats": [CHAT]}).completion_models == []
    assert validate({"completion": {"predictor": "only"}}).completion_models == []


def test_an_unknown_parameter_is_legal_but_a_near_miss_is_named():
    settings = validate({"completion": {"parameters": {"max_token": 3, "flavour": 1}}})
    assert list(warnings(settings)) == ["the parameter `max_token` is ignored; did you mean `max_tokens`?"]


def test_layers(user_settings, tmp_path):
    user_settings({"stats": False, "models": {"m": LOCAL}, "chats": [CHAT], "completion": {"confidence": 0.1}})
    (flag := tmp_path / "flag.toml").write_text(
        "[initializationOptions.completion]\nconfidence = 0.2\nautomatic = false\n"
    )
    options = {"chats": [CHAT], "completion": {"automatic": True}, "models": []}
    settings = validate(sources.merge(sources.read_layers(flag), options))
    assert (settings.stats, settings.completion.confidence, settings.completion.automatic) == (False, 0.2, True)
    assert len(settings.chats) == 2
    assert settings.models["m"].file_path == str(sources.user_file().with_name("m.gguf"))


def test_a_model_of_another_type_replaces_the_one_below():
    above = {"models": {"m": {"type": "ollama", "model": "x"}}}
    assert sources.merge({"models": {"m": LOCAL}}, above) == above


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ['chat_model = "é"\r\nstats = false\r\n', '{"chat_model": "é",\r\n"stats": false}'])
def test_files_as_people_save_them(text, encoding):
    assert sources.parse(text.encode(encoding), "settings") == {"chat_model": "é", "stats": False}


def test_a_broken_file_is_named_with_its_line():
    with pytest.raises(SettingsError, match=r"config\.json is not valid JSON.*line 2"):
        sources.parse(b'{\n"stats": nope}', "config.json")


def test_extractors_in_rust_syntax():
    assert PostProcess(extractor=r"(?s)<a>(?<code>[[:alpha:]\n]+)</a>\z").extract("<a>x\ny</a>") == "x\ny"


def _words(schema):
    return sorted({key for table in (schema, *schema["$defs"].values()) for key in table["properties"]})


WORDS = st.sampled_from([*_words(Settings.model_json_schema()), "m", "open_ai", "llama_cpp", "http://[", "(", "\ud800"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=12,
)
TABLES = st.dictionaries(st.sampled_from(list(Settings.model_fields)), VALUES, max_size=2)


@given(TABLES, TABLES)
def test_fuzzed_tables_give_settings_or_one_line(below, above):
    try:
        assert isinstance(validate(sources.merge(sources.parse(json.dumps(below).encode(), "a"), above)), Settings)
    except SettingsError as error:
        assert "\n" not in str(error)


@given(st.binary(max_size=40) | st.text("{}[]\"=.,a1 \n'\\", max_size=30).map(str.encode))
def test_fuzzed_bytes_give_a_table_or_an_error(data):
    with contextlib.suppress(SettingsError):
        assert isinstance(sources.parse(data, "settings"), dict)
