"""Read text and usage from a reply's frames. The reader is chosen by each frame's shape, never by URL."""

import math
import re
from dataclasses import replace
from typing import Any

from lsp_ai.backends import logprobs
from lsp_ai.backends.refusals import error_in
from lsp_ai.backends.shapes import as_count, as_list, as_text, at
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import Chunk, Counts, Finish
from lsp_ai.text.strings import one_line

Json = dict[str, Any]

# Finish reasons, in lower case and without signs. A reply that ends for any other reason may be missing its end.
_NO_REASON = ("", "none", "null", "finishreasonunspecified")
_NORMAL_END = re.compile(
    r"(?:eos|eog|eot|stop|word|end)(?:of)?(?:token|sequence|string|word|turn|text|id)?(?:found|reached)?"
    r"|stopped|completed?|finish(?:ed)?|done|success|normal|load"
)
_OUT_OF_TOKENS = re.compile(r"length|^limit$|max\w*tokens|tokenlimit|window")
_END_TOKEN = re.compile(r"(?:</s>|<eos>|<end_of_turn>| ?<EOT>|<[|｜][^<>]{1,30}[|｜]>)\Z")


def _plus(count: int | None, *more: int | None) -> int | None:
    return None if count is None else count + sum(filter(None, more))


def _finish(reason: Any) -> Finish | None:
    name = re.sub(r"[^a-z]", "", as_text(reason)[:100].lower())
    if name in _NO_REASON:
        return None
    if _OUT_OF_TOKENS.search(name):
        return "length"
    if not _NORMAL_END.fullmatch(name):
        raise BackendError(f"the provider stopped the reply ({one_line(as_text(reason), 60)}), so it was not used")
    return "stop"


class Reply:
    """Reads the frames of one reply in order."""

    def __init__(self) -> None:
        self.finished = False
        self.streamed = False  # a frame was of a kind that only streams have
        self.positions: list[logprobs.Position] = []  # the last frame's tokens, if it lists their rivals
        self._anthropic_input: Json = {}
        self._has_deltas = False
        self._half = ""  # of a character that the server has cut between two frames

    def read(self, frame: Any) -> Chunk:
        if error := error_in(frame):
            raise error
        if not isinstance(frame, dict):
            raise BackendError(f"unknown reply shape: a JSON {type(frame).__name__}")
        self.positions = []
        if isinstance(frame.get("choices"), list):
            chunk = self._open_ai(frame)
        elif frame.get("object") == "response" or as_text(frame.get("type")).startswith(("response.", "keepalive")):
            chunk = self._responses(frame)
        elif isinstance(frame.get("content"), str):
            chunk = self._llama_cpp(frame)
        elif frame.keys() & {"candidates", "usageMetadata"}:
            chunk = self._gemini(frame)
        elif isinstance(frame.get("response"), str) or isinstance(at(frame, "message", "content"), str):
            chunk = self._ollama(frame)
        elif isinstance(frame.get("content"), list) or as_text(frame.get("type")).startswith(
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
        text = (
            as_text(at(choice, "text"))
            + as_text(content)
            + "".join(as_text(at(part, "text")) for part in as_list(content))
        )
        if at(choice, "finish_reason") == "stop" and "stop_reason" in choice:  # vLLM writes the last token out
            text = _END_TOKEN.sub("", text)
        reasoning = as_text(at(message, "reasoning_content")) or as_text(at(message, "reasoning"))
        self.streamed = self.streamed or at(choice, "delta") is not None
        if entries := at(choice, "logprobs", "content"):
            logprob = self._logprob(entries)
        else:
            self.positions = logprobs.from_columns(at(choice, "logprobs"))
            logprob = _sum(at(choice, "logprobs", "token_logprobs"))
        shape = ("OpenAI chat" if message is not None else "OpenAI completions") if choice else ""
        return Chunk(text, logprob, reasoning, finish=_finish(at(choice, "finish_reason")), shape=shape)

    def _responses(self, frame: Json) -> Chunk:
        """The last frame of a stream has the whole text again."""
        kind = as_text(frame.get("type"))
        response = frame.get("response", frame)
        self.streamed = self.streamed or bool(kind)
        delta = as_text(frame.get("delta"))
        is_last = kind in ("", "response.completed", "response.incomplete", "response.failed")
        items = as_list(at(response, "output")) if is_last and not self._has_deltas else []
        parts = [part for item in items for part in as_list(at(item, "content"))]
        if kind.startswith("response.refusal") or any(at(part, "type") == "refusal" for part in parts):
            raise BackendError("the model refused to answer, so its reply was not used")
        text = "".join(as_text(at(part, "text")) for part in parts if at(part, "type") == "output_text")
        if kind == "response.output_text.delta":
            text = delta
            self._has_deltas = True
        reason = at(response, "incomplete_details", "reason") or at(response, "status") or kind.partition(".")[2]
        finish = _finish(reason) if is_last else None
        reasoning = delta if "reasoning" in kind else ""
        return Chunk(text, reasoning=reasoning, finish=finish, shape="OpenAI Responses")

    def _llama_cpp(self, frame: Json) -> Chunk:
        self.streamed = self.streamed or frame.get("stop") is False
        finish = None
        if frame.get("stop") is True or frame.get("stop_type") not in (None, "none"):
            finish = "length" if frame.get("stopped_limit") else _finish(frame.get("stop_type")) or "stop"
        logprob = self._logprob(frame.get("completion_probabilities"))
        return Chunk(as_text(frame["content"]), logprob, finish=finish, shape="llama.cpp")

    def _logprob(self, tokens: Any) -> float | None:
        self.positions = logprobs.from_entries(tokens)
        return _sum([at(token, "logprob") for token in as_list(tokens)])

    def _ollama(self, frame: Json) -> Chunk:
        self.streamed = self.streamed or frame.get("done") is False
        text = as_text(frame.get("response")) or as_text(at(frame, "message", "content"))
        reasoning = as_text(frame.get("thinking")) or as_text(at(frame, "message", "thinking"))
        finish = _finish(frame.get("done_reason")) or "stop" if frame.get("done") else None
        return Chunk(text, self._logprob(frame.get("logprobs")), reasoning, finish=finish, shape="Ollama")

    def _anthropic(self, frame: Json) -> Chunk:
        kind = frame.get("type")
        self.streamed = self.streamed or kind not in ("message", None)
        blocks = [*as_list(frame.get("content")), frame.get("content_block"), frame.get("delta")]
        text, reasoning = ("".join(as_text(at(block, key)) for block in blocks) for key in ("text", "thinking"))
        finish = _finish(frame.get("stop_reason") or at(frame, "delta", "stop_reason"))
        if kind == "message_stop" and not self.finished:
            finish = "stop"
        return Chunk(text, reasoning=reasoning, finish=finish, shape="Anthropic")

    def _gemini(self, frame: Json) -> Chunk:
        parts = as_list(at(frame, "candidates", 0, "content", "parts"))
        text = "".join(as_text(at(part, "text")) for part in parts if not at(part, "thought"))
        reasoning = "".join(as_text(at(part, "text")) for part in parts if at(part, "thought"))
        return Chunk(text, None, reasoning, finish=_finish(at(frame, "candidates", 0, "finishReason")), shape="Gemini")

    def _usage(self, frame: Json) -> Counts:
        """Any provider's names may come with any shape."""
        usage = frame.get("usage") or at(frame, "message", "usage") or at(frame, "response", "usage")
        gemini = frame.get("usageMetadata")
        timings = frame.get("timings")
        # Anthropic's three parts of the input may arrive in different frames.
        parts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        self._anthropic_input |= {key: count for key in parts if (count := as_count(at(usage, key))) is not None}
        fresh, cache_read, cache_written = map(self._anthropic_input.get, parts)
        cache_n = as_count(at(timings, "cache_n"), frame.get("timings/cache_n"))
        thoughts = as_count(at(gemini, "thoughtsTokenCount"))
        candidates = as_count(at(gemini, "candidatesTokenCount"))
        return Counts(
            input=as_count(
                at(usage, "prompt_tokens"),
                _plus(fresh, cache_read, cache_written),
                at(gemini, "promptTokenCount"),
                frame.get("tokens_evaluated"),
                frame.get("prompt_eval_count"),
                _plus(as_count(at(timings, "prompt_n")), cache_n),
            ),
            cached=as_count(
                at(usage, "prompt_tokens_details", "cached_tokens"),
                at(usage, "input_tokens_details", "cached_tokens"),
                at(usage, "prompt_cache_hit_tokens"),
                cache_read,
                at(gemini, "cachedContentTokenCount"),
                cache_n,  # not `tokens_cached`, which is how full the slot is
            ),
            output=as_count(
                at(usage, "completion_tokens"),
                at(usage, "output_tokens"),
                _plus(candidates, thoughts),
                thoughts,
                frame.get("tokens_predicted"),
                frame.get("eval_count"),
                at(timings, "predicted_n"),
            ),
            reasoning=as_count(
                at(usage, "completion_tokens_details", "reasoning_tokens"),
                at(usage, "output_tokens_details", "thinking_tokens"),
                at(usage, "output_tokens_details", "reasoning_tokens"),
                thoughts,
            ),
        )


def _sum(logprobs: Any) -> float | None:
    values = as_list(logprobs)
    if not values or not all(type(value) in (int, float) and -1e9 < value < 1 for value in values):
        return None
    return min(0.0, math.fsum(values))
