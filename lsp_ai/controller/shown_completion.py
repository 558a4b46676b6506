"""The completion on show in one document."""

from dataclasses import replace
from typing import NamedTuple

from lsp_ai import postprocess
from lsp_ai.completion.request import CompletionRequest
from lsp_ai.completion.worth import least_part, unless_scrap
from lsp_ai.controller import closers
from lsp_ai.controller.decide import Screen
from lsp_ai.controller.outcome import Outcome, Recorder
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import PAIRS


class _Promise(NamedTuple):
    """Of a suggestion as it was first shown: how likely the user was to want this start of it."""

    start: str
    probability: float


class ShownCompletion:
    def __init__(self, recorder: Recorder) -> None:
        self.suggestion: Suggestion | None = None
        self.is_dismissed = False
        self._recorder = recorder
        self._last_fit: tuple[Suggestion, Document] | None = None
        self._typed = ""  # of the suggestion, by key or by accepting a part
        self._furthest = 0  # the most characters of it that the buffer has held
        self._rest_of_line = ""  # when it was shown
        self._was_asked_for = False
        self._is_accepted = False
        self._promise: _Promise | None = None  # until the user has taken or passed it

    def text_at(self, point: Point) -> str:
        if not self.suggestion or self.is_dismissed:
            return ""
        return self.suggestion.text_at(point)

    @property
    def is_visible(self) -> bool:
        return bool(self.suggestion and self._worth_keeping(self.text_at(self.suggestion.replacements[0].old_end)))

    def _worth_keeping(self, rest: str) -> str:
        return rest if self._was_asked_for else unless_scrap(rest)

    def screen(self, request: CompletionRequest, takes_edits: bool) -> Screen:
        if not self.suggestion:
            return Screen()
        point = request.point
        if self.is_dismissed:
            is_here = self.suggestion.replacements[0].old_end == point
            return Screen(dismissed_text=self.suggestion.text_at(point), is_dismissed=is_here)

        text = self.text_at(point)
        rest_of_line = request.context.rest_of_line
        added = closers.added(self._rest_of_line, rest_of_line) if takes_edits else ""
        if added and not text:
            after_empty_pair = self.text_at(point.after(added))
            text = added + after_empty_pair if after_empty_pair else ""
        if text and not added and self._rest_of_line != rest_of_line:  # the editor has closed a bracket since
            text, _ = postprocess.trim(text, request.context)
        return Screen(
            request.suggest(self._worth_keeping(text), self.suggestion.source),
            was_asked_for=self._was_asked_for,
            is_typed_through=bool(self._typed.strip()),
            closers=added,
        )

    def show(self, suggestion: Suggestion, point: Point, rest_of_line: str | None, *, asked_for: bool) -> Suggestion:
        """One that begins as the last one goes on is the same to the user, so it keeps that one's id and start.

        `rest_of_line` is None for one that was made before the editor added closers.
        """
        if rest_of_line is not None:
            self._rest_of_line = rest_of_line
        old = self.suggestion
        text = self.text_at(point)
        if old and text and suggestion.text_at(point).startswith(text[0]):
            head, *others = (_from_start_of(old, each, point) for each in suggestion.candidates)
            self.suggestion = replace(head, id=old.id, alternatives=tuple(others))
            self._was_asked_for = self._was_asked_for or asked_for
            return self.suggestion

        if self._last_fit and not (self._is_accepted or self.is_dismissed):
            self._recorder.record(self._last_fit[0], Outcome.IGNORED)
            self._judge(was_right=False)
        start = least_part(suggestion.text_at(point))
        self._promise = _Promise(start, suggestion.probability) if start and suggestion.probability else None
        self.suggestion = suggestion
        self._last_fit = None
        self._was_asked_for = asked_for
        self._typed = ""
        self._furthest = 0
        self.is_dismissed = False
        self._is_accepted = False
        self._recorder.record(suggestion, Outcome.SHOWN)
        return suggestion

    def dismiss(self) -> None:
        if self.suggestion and not self.is_dismissed:
            self._recorder.record(self.suggestion, Outcome.DISMISSED)
            self._judge(was_right=False)
        self.is_dismissed = True

    def withdraw(self) -> None:
        """One that was dismissed is still remembered."""
        if not self.is_dismissed:
            self.suggestion = None
            self._last_fit = None

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        if self.suggestion:
            self._last_fit = self.suggestion, before
            self.suggestion = self.suggestion.rebased(change, before, after.version)
        elif self._last_fit:
            last, document = self._last_fit
            if document.lines == after.lines:  # a typo has been taken back
                self.suggestion = replace(last, version=after.version)
        if not self.suggestion:
            return
        self._read_acceptance(self.suggestion, change)
        if change.start < self.suggestion.replacements[0].start:
            self.suggestion = None  # it would still fit, but was made to follow other text

    def _read_acceptance(self, suggestion: Suggestion, change: Replacement) -> None:
        """Several of its characters have come at once."""
        typed = "".join(each.removed for each in suggestion.replacements if each.inserted.startswith(each.removed))
        gain = typed[len(self._typed) :]
        self._typed = typed
        new_chars = max(0, len(typed) - self._furthest)  # Helix takes back what was typed along, then inserts it all
        self._furthest += new_chars
        if self._promise and typed.startswith(self._promise.start):
            self._judge(was_right=True)
        if len(gain) <= 1 or gain.isspace() or change.inserted in PAIRS:
            return
        if not self._is_accepted:
            self._recorder.record(suggestion, Outcome.ACCEPTED)
        self._is_accepted = True
        self._recorder.record_saving(suggestion, new_chars)

    def _judge(self, *, was_right: bool) -> None:
        if self._promise:
            self._recorder.record_judgement(self._promise.probability, was_right)
        self._promise = None


def _from_start_of(old: Suggestion, new: Suggestion, point: Point) -> Suggestion:
    """So that a backspace into what was typed through brings it back."""
    text = new.text_at(point)
    if not text:
        return new
    (typed,) = old.replacements
    return replace(new, replacements=(replace(typed, inserted=typed.removed + text),))
