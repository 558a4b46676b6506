"""Read text, usage and errors from a reply's frames. The reader is chosen by each frame's shape, never by URL."""

import math
import re
from dataclasses import replace
from typing import Any

from lsp_ai.backends import logprobs
from lsp_ai.base.errors import BackendError, ContextOverflow, LspAiError, Rejected, Unavailable
from lsp_ai.base.masking import mask
from lsp_ai.base.model_io import Chunk, Counts, Finish
from lsp_ai.text.strings import one_line, without_surrogates

Json = dict[str, Any]

_OVERFLOW = (
    "exceed_context_size",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context length",
    "exceeds the available context",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "too large for model",
    "greater than the context length",
    "context size has been exceeded",
    "exceeds the context window",
    "exceed context window",
    "exceed context limit",
    "maximum prompt length",
    "maximum model length",
)
# Finish reasons, in lower case and without signs. A reply that ends for any other reason may be missing its end.
_NO_REASON = ("", "none", "null", "finishreasonunspecified")
_NORMAL_END = re.compile(
    r"(?:eos|eog|eot|stop|word|end)(?:of)?(?:token|sequence|string|word|turn|text|id)?(?:found|reached)?"
    r"|stopped|completed?|finish(?:ed)?|done|success|normal|load"
)
_OUT_OF_TOKENS = re.compile(r"length|^limit$|max\w*tokens|tokenlimit|window")
_ADVICE = {
    401: "check the API key",
    402: "check the account's credit",
    403: "check the API key",
    404: "check the endpoint and `model`",
    405: "check the endpoint",
    501: "use a model with FIM tokens, or another endpoint",
}
_LARGEST_COUNT = 2**40


def at(value: Any, *path: str | int) -> Any:
    """None unless every step is there."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        else:
            value = value[step] if isinstance(value, list) and isinstance(step, int) and step < len(value) else None
    return value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _count(*values: Any) -> int | None:
    """The first value that is a count."""
    valid = (int(v) for v in values if type(v) in (int, float) and 0 <= v < _LARGEST_COUNT and v == int(v))
    return next(valid, None)


def _plus(count: int | None, *more: int | None) -> int | None:
    return None if count is None else count + sum(filter(None, more))


def _finish(reason: Any) -> Finish | None:
    if (name := re.sub(r"[^a-z]", "", _text(reason)[:100].lower())) in _NO_REASON:
        return None
    if _OUT_OF_TOKENS.search(name):
        return "length"
    if not _NORMAL_END.fullmatch(name):
        raise BackendError(f"the provider stopped the reply ({one_line(_text(reason), 60)}), so it was not used")
    return "stop"


def error_in(body: Any, status: int = 200, retry_after_s: float | None = None) -> LspAiError | None:
    """The error that a status or body stands for. Errors also come under status 200."""
    detail = at(body, "error") or at(body, 0, "error") or at(body, "promptFeedback", "blockReason")
    if status < 300 and not detail and at(body, "object") != "error":
        return None
    detail = detail or at(body, "message") or at(body, "detail") or body or ""
    text = one_line(without_surrogates(mask(str(at(detail, "message") or detail)[:4000])), 160)
    if status < 300:
        status = _count(at(detail, "code")) or (529 if at(detail, "type") == "overloaded_error" else 0)
    message = ": ".join(filter(None, (f"the server answered {status or 'with an error'}", text)))
    if any(sign in str(detail).lower() for sign in _OVERFLOW):
        return ContextOverflow(f"{message}; lower `max_context`")
    if advice := _ADVICE.get(status) or ("redirects are not followed, so use the final URL" * (300 <= status < 400)):
        return Rejected(f"{message}; {advice}", status, body)
    if status in (0, 408, 409, 429) or status >= 500:
        return Unavailable(message, retry_after_s)
    return Rejected(message, status, body)


class Reply:
    """Reads the frames of one reply in order."""

    def __init__(self) -> None:
        self.finished = False
        self.streamed = False  # a frame was of a kind that only streams have
        self.positions: list[logprobs.Position] = []  # the last frame's tokens, if it lists their rivals
        self._anthropic_input: Json = {}
        self._half = ""  # of a character that the server has cut between two frames

    def read(self, frame: Any) -> Chunk:
        if error := error_in(frame):
            raise error
        if not isinstance(frame, dict):
            raise BackendError(f"unknown reply shape: a JSON {type(frame).__name__}")
        self.positions = []
        if isinstance(frame.get("choices"), list):
            chunk = self._open_ai(frame)
        elif isinstance(frame.get("content"), str):
            chunk = self._llama_cpp(frame)
        elif frame.keys() & {"candidates", "usageMetadata"}:
            chunk = self._gemini(frame)
        elif isinstance(frame.get("response"), str) or isinstance(at(frame, "message", "content"), str):
            chunk = self._ollama(frame)
        elif isinstance(frame.get("content"), list) or _text(frame.get("type")).startswith(
            ("message", "content_", "ping")
        ):
            chunk = self._anthropic(frame)
        elif frame.keys() & {"usage", "timings", "eval_count", "tokens_predicted", "done"} and self.streamed:
            chunk = Chunk(finish="stop" if frame.get("done") is True else None)
        else:
            raise BackendError(one_line(f"unknown reply shape, with the keys {', '.join(frame) or '(none)'}", 200))
        if self._half or not chunk.text.isascii():
            chunk = replace(chunk, text=self._whole_characters(chunk))
        self.finished = self.finished or chunk.finish is not None
        counts = self._usage(frame)
        return replace(chunk, reported=counts) if any(counts) else chunk  # Ollama's running counts are all zero

    def _whole_characters(self, chunk: Chunk) -> str:
        text = self._half + chunk.text
        self._half = text[-1] if "\ud800" <= text[-1] <= "\udbff" and not chunk.finish else ""
        return text.removesuffix(self._half).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _open_ai(self, frame: Json) -> Chunk:
        choice = at(frame, "choices", 0)
        message = at(choice, "delta") or at(choice, "message")
        if choice and not any(at(choice, key) is not None for key in ("text", "delta", "message", "finish_reason")):
            keys = ", ".join(choice) if isinstance(choice, dict) else type(choice).__name__
            if "finish_reason" not in keys:
                raise BackendError(one_line(f"unknown reply shape, with the keys choices: {keys}", 200))
        if error := error_in(choice):
            raise error
        content = at(message, "content")
        text = _text(at(choice, "text")) + _text(content) + "".join(_text(at(part, "text")) for part in _list(content))
        reasoning = _text(at(message, "reasoning_content")) or _text(at(message, "reasoning"))
        self.streamed = self.streamed or at(choice, "delta") is not None
        if entries := at(choice, "logprobs", "content"):
            logprob = self._logprob(entries)
        else:
            self.positions = logprobs.from_columns(at(choice, "logprobs"))
            logprob = _sum(at(choice, "logprobs", "token_logprobs"))
        shape = ("OpenAI chat" if message is not None else "OpenAI completions") if choice else ""
        return Chunk(text, logprob, reasoning, finish=_finish(at(choice, "finish_reason")), shape=shape)

    def _llama_cpp(self, frame: Json) -> Chunk:
        self.streamed = self.streamed or frame.get("stop") is False
        finish = None
        if frame.get("stop") is True or frame.get("stop_type") not in (None, "none"):
            finish = "length" if frame.get("stopped_limit") else _finish(frame.get("stop_type")) or "stop"
        logprob = self._logprob(frame.get("completion_probabilities"))
        return Chunk(_text(frame["content"]), logprob, finish=finish, shape="llama.cpp")

    def _logprob(self, tokens: Any) -> float | None:
        self.positions = logprobs.from_entries(tokens)
        return _sum([at(token, "logprob") for token in _list(tokens)])

    def _ollama(self, frame: Json) -> Chunk:
        self.streamed = self.streamed or frame.get("done") is False
        text = _text(frame.get("response")) or _text(at(frame, "message", "content"))
        reasoning = _text(frame.get("thinking")) or _text(at(frame, "message", "thinking"))
        finish = _finish(frame.get("done_reason")) or "stop" if frame.get("done") else None
        return Chunk(text, self._logprob(frame.get("logprobs")), reasoning, finish=finish, shape="Ollama")

    def _anthropic(self, frame: Json) -> Chunk:
        kind = frame.get("type")
        self.streamed = self.streamed or kind not in ("message", None)
        blocks = [*_list(frame.get("content")), frame.get("content_block"), frame.get("delta")]
        text, reasoning = ("".join(_text(at(block, key)) for block in blocks) for key in ("text", "thinking"))
        finish = _finish(frame.get("stop_reason") or at(frame, "delta", "stop_reason"))
        if kind == "message_stop" and not self.finished:
            finish = "stop"
        return Chunk(text, reasoning=reasoning, finish=finish, shape="Anthropic")

    def _gemini(self, frame: Json) -> Chunk:
        parts = _list(at(frame, "candidates", 0, "content", "parts"))
        text = "".join(_text(at(part, "text")) for part in parts if not at(part, "thought"))
        reasoning = "".join(_text(at(part, "text")) for part in parts if at(part, "thought"))
        return Chunk(text, None, reasoning, finish=_finish(at(frame, "candidates", 0, "finishReason")), shape="Gemini")

    def _usage(self, frame: Json) -> Counts:
        """Any provider's names may come with any shape."""
        usage, gemini, timings = (
            frame.get("usage") or at(frame, "message", "usage"),
            frame.get("usageMetadata"),
            frame.get("timings"),
        )
        # Anthropic's three parts of the input may arrive in different frames.
        parts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        self._anthropic_input |= {key: count for key in parts if (count := _count(at(usage, key))) is not None}
        fresh, cache_read, cache_written = map(self._anthropic_input.get, parts)
        cache_n = _count(at(timings, "cache_n"), frame.get("timings/cache_n"))
        thoughts, candidates = _count(at(gemini, "thoughtsTokenCount")), _count(at(gemini, "candidatesTokenCount"))
        return Counts(
            input=_count(
                at(usage, "prompt_tokens"),
                _plus(fresh, cache_read, cache_written),
                at(gemini, "promptTokenCount"),
                frame.get("tokens_evaluated"),
                frame.get("prompt_eval_count"),
                _plus(_count(at(timings, "prompt_n")), cache_n),
            ),
            cached=_count(
                at(usage, "prompt_tokens_details", "cached_tokens"),
                at(usage, "prompt_cache_hit_tokens"),
                cache_read,
                at(gemini, "cachedContentTokenCount"),
                cache_n,  # not `tokens_cached`, which is how full the slot is
            ),
            output=_count(
                at(usage, "completion_tokens"),
                at(usage, "output_tokens"),
                _plus(candidates, thoughts),
                thoughts,
                frame.get("tokens_predicted"),
                frame.get("eval_count"),
                at(timings, "predicted_n"),
            ),
            reasoning=_count(
                at(usage, "completion_tokens_details", "reasoning_tokens"),
                at(usage, "output_tokens_details", "thinking_tokens"),
                thoughts,
            ),
        )


def _sum(logprobs: Any) -> float | None:
    values = _list(logprobs)
    if not values or not all(type(value) in (int, float) and -1e9 < value < 1 for value in values):
        return None
    return min(0.0, math.fsum(values))
