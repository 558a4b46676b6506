"""Read the tokens of a frame, each with those that might have stood in its place."""

import math
from typing import Any, NamedTuple

from lsp_ai.decoding.spelling import END, Option

_LEAST_LOGPROB = -200.0  # llama.cpp writes the lowest float for a probability of zero


class Position(NamedTuple):
    written: Option
    options: list[Option]  # the likeliest tokens, and the one that was written

    @property
    def least_probability(self) -> float:
        """No token that was left out is likelier."""
        others = [option.probability for option in self.options if option != self.written]
        return min(others, default=self.written.probability)


def _option(entry: Any) -> Option | None:
    logprob = entry.get("logprob") if isinstance(entry, dict) else None
    if not isinstance(logprob, int | float):
        return None
    data = entry.get("bytes")
    text = entry.get("token")
    token = entry.get("id")
    if isinstance(data, list) and all(type(byte) is int and 0 <= byte < 256 for byte in data):
        spelling = bytes(data)
    elif isinstance(text, str):
        spelling = text.encode(errors="replace")
    else:
        return None
    probability = math.exp(min(0.0, max(_LEAST_LOGPROB, logprob)))
    return Option(spelling or END, probability, (), token if type(token) is int else None)


def _position(entry: Any) -> Position | None:
    written = _option(entry)
    if not written or not isinstance(listed := entry.get("top_logprobs"), list):
        return None
    options = list(filter(None, map(_option, listed)))
    # While llama.cpp holds text back for a stop sequence, only its list has the token's own text.
    for option in options:
        if option.token == written.token and (option.token is not None or option.text == written.text):
            return Position(option, options)
    return Position(written, [*options, written])


def from_entries(entries: Any) -> list[Position]:
    """The shape of llama.cpp, Ollama and OpenAI's chats. Empty unless every token has a list."""
    positions = list(map(_position, entries)) if isinstance(entries, list) else []
    return [each for each in positions if each] if None not in positions else []


def from_columns(logprobs: Any) -> list[Position]:
    """The shape of OpenAI's completions."""
    columns = [logprobs.get(key) for key in ("tokens", "token_logprobs", "top_logprobs") if isinstance(logprobs, dict)]
    rows = zip(*(column if isinstance(column, list) else [] for column in columns), strict=False)

    def entry(token: Any, logprob: Any, top: Any = None) -> dict[str, Any]:
        listed = [entry(*pair) for pair in top.items()] if isinstance(top, dict) else None
        return {"token": token, "logprob": logprob, "top_logprobs": listed}

    return from_entries([entry(*row) for row in rows])
