"""What is offered to the user."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Suggestion:
    """Text to insert at the cursor. Never empty."""

    text: str
    source: str  # a model's name, or PREDICTOR


PREDICTOR = "(predictor)"
