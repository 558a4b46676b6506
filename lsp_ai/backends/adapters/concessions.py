"""What to change in a request when a server's refusal names the cause."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lsp_ai.backends.shapes import at
from lsp_ai.base.errors import Rejected
from lsp_ai.base.model_io import REFUSES_SYSTEM

Json = dict[str, Any]

_ABOUT_THINKING = re.compile(r"think|reasoning|effort", re.IGNORECASE)
_REFUSES_STREAM = re.compile(
    r"\bstream(?:ing)?\b.{0,40}(?:not|n't|un)\W?(?:supported|available|allowed)|support\W+stream(?:ing)?\b",
    re.IGNORECASE,
)
# mlx_lm tries to load whatever `model` names. Without the field it uses the model that it was started with.
_FAILED_LOAD = re.compile(r"\brepo(?:sitory)?\b|hugging ?face|snapshot|no such file|safetensors", re.IGNORECASE)


def _has(body: Json, field: str) -> bool:
    return field in body or at(body, *field.split(".")) is not None


def _is_named(field: str, text: str) -> bool:
    """Google's errors spell `topP` as `top_p`."""
    name = field.rpartition(".")[2]
    spellings = (name, re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name))
    return any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", text, re.IGNORECASE) for each in spellings)


@dataclass(frozen=True)
class Concessions:
    dropped: frozenset[str] = frozenset()  # fields of the body, with a dot before one that is nested
    folds_system: bool = False  # into the user's message
    renames_limit: bool = False  # `max_tokens` to `max_completion_tokens`
    thinking_step: int = 0  # this many of the ways to ask for little thinking were refused

    def after(self, error: Rejected, body: Json, optional: Collection[str], thinking: Sequence[Json]) -> "Concessions":
        """The same ones if nothing would help. `thinking` are the ways that are left, the one just tried first."""
        text = str(error.body)[:4000]
        param = at(error.body, "error", "param")
        if REFUSES_SYSTEM.search(text):
            return replace(self, folds_system=True)
        if error.status == 404 and isinstance(at(error.body, "error"), str) and _FAILED_LOAD.search(text):
            return self._without({"model"} & body.keys())
        if error.status not in (400, 422):
            return self
        if param == "stream" or _REFUSES_STREAM.search(text):
            return self._without({"stream"})
        if "max_tokens" in body and "max_completion_tokens" in text:
            return replace(self, renames_limit=True)
        named = {name for name in optional if _has(body, name) and _is_named(name, text)}
        if named and not (thinking and isinstance(param, str) and _ABOUT_THINKING.search(param)):
            return self._without({param} if isinstance(param, str) and param in named else named)
        return (
            replace(self, thinking_step=self.thinking_step + 1) if thinking and _ABOUT_THINKING.search(text) else self
        )

    def applied_to(self, body: Json, prefix: str = "") -> Json:
        kept = {name: value for name, value in body.items() if prefix + name not in self.dropped}
        return {
            name: self.applied_to(value, f"{prefix}{name}.") if isinstance(value, dict) else value
            for name, value in kept.items()
        }

    def _without(self, names: set[str]) -> "Concessions":
        return replace(self, dropped=self.dropped | names)
