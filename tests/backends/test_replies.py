"""Recorded and documented replies give the right text, usage or message, however their bytes are split."""

import contextlib
import json
import random
import re
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.accounting.trace import Trace
from lsp_ai.backends.frames import DONE, Frames
from lsp_ai.backends.http import Call, Http
from lsp_ai.backends.replies import Reply
from lsp_ai.base.errors import BackendError, ContextOverflow
from lsp_ai.base.model_io import Counts
from tests.support.scripted import sse

WIRE = Path(__file__).parent.parent / "data" / "wire"
NOT_REPLIES = re.compile(r"props|health\.|tokenize|models|count-tokens|api-(ps|show|tags|version)")
RECORDINGS = [
    pytest.param(folder / name, entry, id=f"{folder.name}/{name}")
    for folder in sorted(WIRE.glob("*/"))
    for name, entry in json.loads((folder / "index.json").read_text()).items()
    if name.startswith("error") or not NOT_REPLIES.search(name)
]


async def read(pieces, status=200, content_type="application/json"):
    async def body():
        for piece in pieces:
            yield piece

    http = Http(Trace(None), {})
    transport = httpx.MockTransport(
        lambda _: httpx.Response(status, headers={"content-type": content_type}, content=body())
    )
    http.connections._new_client = lambda _: httpx.AsyncClient(transport=transport)
    text, counts = "", Counts()
    try:
        async for chunk in http.stream(Call("http://localhost/", {}), Reply()):
            text, counts = text + chunk.text, counts.updated(chunk.reported or Counts())
    finally:
        await http.close()
    return text, counts


def splits(data):
    cuts = sorted(random.Random(len(data)).sample(range(len(data)), min(9, len(data))))
    return (
        [data],
        [data[n : n + 1] for n in range(len(data))],
        [data[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)],
    )


def expected(raw):
    """Read with patterns, and so without the code under test."""

    def last(*names):
        found = [int(value) for name in names for value in re.findall(rf'"{name}":\s*(\d+)', raw)]
        return found[-1] if found else None

    outer = re.sub(r'"generation_settings":\s*\{.*?"lora":\s*\[\]\}', "", raw)
    text = "".join(
        json.loads(value) for value in re.findall(r'"(?:content|text|response)":\s*("(?:[^"\\]|\\.)*")', outer)
    )
    fresh = last("input_tokens")
    whole = last("tokens_evaluated", "prompt_eval_count", "prompt_tokens") or (
        fresh and fresh + (last("cache_read_input_tokens") or 0)
    )
    if whole is None and last("prompt_n"):
        whole = last("prompt_n") + last("cache_n")
    output = last("predicted_n", "tokens_predicted", "eval_count", "completion_tokens", "output_tokens")
    return text, Counts(whole, last("cache_n", "timings/cache_n", "cached_tokens", "cache_read_input_tokens"), output)


@pytest.mark.parametrize(("path", "entry"), RECORDINGS)
async def test_recordings(path, entry):
    data = path.read_bytes()
    raw = data.decode()
    for pieces in splits(data):
        reading = read(pieces, entry["status"], entry["content_type"])
        if path.name.startswith("error"):
            quoted = re.search(r'"(?:message|error)":\s*"([^"\\]{6,30})', raw)
            message = quoted[1] if quoted else "404 page not found" if "404" in raw[:3] else "ended early"
            overflow = path.name.startswith("error-context")
            with pytest.raises(ContextOverflow if overflow else BackendError, match=re.escape(message.strip())):
                await reading
        elif '"done":false' in raw and '"done":true' not in raw:  # Ollama gave up, and did not say so
            with pytest.raises(BackendError, match="ended early"):
                await reading
        else:
            assert await reading == expected(raw)


ANTHROPIC = sse(
    {
        "type": "message_start",
        "message": {
            "content": [],
            "usage": {
                "input_tokens": 3,
                "cache_read_input_tokens": 20,
                "cache_creation_input_tokens": 4,
                "output_tokens": 1,
            },
        },
    },
    {"type": "ping"},
    {"type": "content_block_start", "content_block": {"type": "text", "text": "a"}},
    {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "hm"}},
    {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "\u2028b"}},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 5, "output_tokens": 9}},
    {"type": "message_stop"},
)
GEMINI = {
    "candidates": [
        {"content": {"parts": [{"text": "hm", "thought": True}, {"text": 'a "b"'}]}, "finishReason": "STOP"}
    ],
    "usageMetadata": {
        "promptTokenCount": 9,
        "cachedContentTokenCount": 4,
        "candidatesTokenCount": 2,
        "thoughtsTokenCount": 5,
    },
}
MISTRAL = {"choices": [{"message": {"content": [{"type": "text", "text": "a"}]}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("data", "text", "counts"),
    [
        (b"".join(ANTHROPIC), "a\u2028b", (29, 20, 9, None)),
        (sse(GEMINI)[0].replace(b"\n", b"\r\n"), 'a "b"', (9, 4, 7, 5)),
        (json.dumps([GEMINI], indent=2).encode(), 'a "b"', (9, 4, 7, 5)),
        (b"\n\n: keep-alive\n\n" + sse(MISTRAL)[0] + b"data: [DONE]", "a", (None,) * 4),
        (
            b'{"content": "a", "stopped_eos": true, "tokens_evaluated": 7, "tokens_cached": 8}',
            "a",
            (7, None, None, None),
        ),
        (
            json.dumps(
                MISTRAL | {"usage": {"prompt_tokens": -1, "completion_tokens": "2", "prompt_cache_hit_tokens": 3}},
                indent=1,
            ).encode(),
            "a",
            (None, 3, None, None),
        ),
        (
            b"".join(sse(MISTRAL, {"usage": {"prompt_tokens": 4, "completion_tokens": True}})),
            "a",
            (4, None, None, None),
        ),
    ],
)
async def test_documented_shapes(data, text, counts):
    for pieces in splits(data):
        assert await read(pieces) == (text, counts)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"output": "a", "took": 3}', "unknown reply shape, with the keys output, took"),
        (b'{"choices": [{"words": "a"}]}', "choices: words"),
        (b"<html>Bad gateway</html>", "not JSON: <html>Bad gateway"),
        (b'{"error": {"message": "No credit", "code": 402}}', "402: No credit; check the account's credit"),
        (b'{"promptFeedback": {"blockReason": "SAFETY"}}', "SAFETY"),
        (b"".join(ANTHROPIC[:4]), "ended early"),
        (b'data: {"choices": [{"text": "a"}]}\n\ndata: [DONE]\n\n', "ended early"),
        (b"", "ended early"),
    ],
)
async def test_failures_under_status_200(data, message):
    with pytest.raises(BackendError, match=message):
        await read([data])


KEYS = st.sampled_from(re.findall(r'"(\w+)"', (Path(__file__).parents[2] / "lsp_ai/backends/replies.py").read_text()))
FRAMES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=15,
)


@given(FRAMES, st.sampled_from(["choices", "content", "candidates", "message", "usage", "timings"]), FRAMES)
def test_fuzzed_frames_give_text_or_our_error(frame, key, value):
    with contextlib.suppress(BackendError):
        assert isinstance(Reply().read(frame | {key: value} if isinstance(frame, dict) else {key: [value]}).text, str)


@given(
    st.lists(
        st.sampled_from([b"data:", b" ", b"\n", b"\r", b"{", b"}", b'"a"', b":", b"1", b"[DONE]", b"\xff", b"["]),
        max_size=20,
    )
)
def test_fuzzed_streams_do_not_depend_on_the_split(pieces):
    def outcome(pieces):
        frames = Frames()
        try:
            return [
                value if value is not DONE else "DONE"
                for piece in [*pieces, None]
                for value in (frames.close() if piece is None else frames.feed(piece))
            ]
        except BackendError as error:
            return str(error)

    assert outcome(pieces) == outcome([b"".join(pieces)])
