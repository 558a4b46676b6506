"""How any layer speaks to the user, in an editor or a terminal."""

from typing import Protocol


class Reporter(Protocol):
    def say(self, message: str, *, error: bool = False) -> None: ...

    def progress(self, title: str, percent: int | None) -> None:
        """Begin or advance a piece of work; None ends it."""
