"""The error that a reply's status or body stands for."""

import contextlib
from typing import Any

from lsp_ai.backends.shapes import as_count, as_list, at
from lsp_ai.base import limits
from lsp_ai.base.errors import ContextOverflow, LspAiError, Rejected, Unavailable
from lsp_ai.base.masking import mask
from lsp_ai.base.model_io import REFUSES_SYSTEM
from lsp_ai.text.strings import one_line, without_surrogates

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
_ADVICE = {
    401: "check the API key",
    402: "check the account's credit",
    403: "check the API key",
    404: "check the endpoint and `model`",
    405: "check the endpoint",
    501: "use a model with FIM tokens, or another endpoint",
}


def _retry_delay_s(detail: Any) -> float | None:
    """Gemini gives it in the body."""
    for each in as_list(at(detail, "details")):
        with contextlib.suppress(ValueError):
            seconds = float(str(at(each, "retryDelay")).removesuffix("s"))
            if seconds >= 0:
                return min(seconds, limits.RETRY_AFTER_S)
    return None


def error_in(body: Any, status: int = 200, retry_after_s: float | None = None) -> LspAiError | None:
    """Errors also come under status 200."""
    places = (("error",), (0, "error"), ("response", "error"), ("promptFeedback", "blockReason"))
    detail = next(filter(None, (at(body, *place) for place in places)), None)
    if status < 300 and not detail and "error" not in (at(body, "object"), at(body, "type")):
        return None
    detail = detail or at(body, "message") or at(body, "detail") or body or ""
    text = one_line(without_surrogates(mask(str(at(detail, "message") or detail)[:4000])), 160)
    if status < 300:
        status = as_count(at(detail, "code")) or (529 if at(detail, "type") == "overloaded_error" else 0)
    message = ": ".join(filter(None, (f"the server answered {status or 'with an error'}", text)))
    if any(sign in str(detail).lower() for sign in _OVERFLOW):
        return ContextOverflow(f"{message}; lower `max_context`")
    advice = "redirects are not followed, so use the final URL" if 300 <= status < 400 else _ADVICE.get(status)
    if advice:
        return Rejected(f"{message}; {advice}", status, body)
    # llama.cpp's server gives a template's refusal the status 500.
    if (status in (0, 408, 409, 429) or status >= 500) and not REFUSES_SYSTEM.search(str(detail)[:4000]):
        return Unavailable(message, _retry_delay_s(detail) if retry_after_s is None else retry_after_s)
    return Rejected(message, status, body)
