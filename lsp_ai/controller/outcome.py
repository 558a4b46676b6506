"""What becomes of a suggestion."""

from enum import StrEnum
from typing import Protocol

from lsp_ai.suggestions.suggestion import Suggestion


class Outcome(StrEnum):
    SHOWN = "shown"
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"
    IGNORED = "ignored"


class Recorder(Protocol):
    def record(self, suggestion: Suggestion, outcome: Outcome) -> None: ...

    def record_saving(self, suggestion: Suggestion, inserted_chars: int) -> None:
        """Of one key that has accepted some of it."""

    def record_judgement(self, probability: float, was_right: bool) -> None:
        """Of a completion that was shown with this probability."""
