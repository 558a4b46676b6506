"""The suggestion on show in one document, and what the user has done with it."""

from dataclasses import replace

from lsp_ai.accounting.stats import Stats
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import PAIRS, WORD


class Shown:
    def __init__(self, stats: Stats) -> None:
        self.suggestion: Suggestion | None = None
        self.dismissed = False
        self._stats = stats
        self._last_fit: tuple[Suggestion, Document] | None = None
        self._typed = ""  # of the suggestion, by key or by accepting a part
        self._asked_for = self._accepted = False

    def text_at(self, point: Point) -> str:
        return self.suggestion.text_at(point) if self.suggestion and not self.dismissed else ""

    def show(self, suggestion: Suggestion, point: Point, asked_for: bool) -> Suggestion:
        """One that begins as the last one goes on is the same to the user, so it keeps that one's id and start."""
        old = self.suggestion
        text = self.text_at(point)
        if old and text and suggestion.text_at(point).startswith(text[0]):
            head, *others = (_from_start_of(old, each, point) for each in suggestion.candidates)
            self.suggestion = replace(head, id=old.id, alternatives=tuple(others))
            self._asked_for = self._asked_for or asked_for
        else:
            self.suggestion = suggestion
            self._asked_for = asked_for
            self._typed = ""
            self.dismissed = False
            self._accepted = False
            self._stats.add(suggestion.source, "shown")
        return self.suggestion

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        """Most editors report no acceptance, so it is read from the change: several of its characters came at once."""
        if self.suggestion:
            self._last_fit = self.suggestion, before
            self.suggestion = self.suggestion.rebased(change, before, after.version)
        elif self._last_fit and self._last_fit[1].lines == after.lines:  # a typo has been taken back
            self.suggestion = replace(self._last_fit[0], version=after.version)
        now = self.suggestion
        if not now:
            return
        typed = "".join(each.removed for each in now.replacements if each.inserted.startswith(each.removed))
        gain = typed[len(self._typed) :]
        self._typed = typed
        if len(gain) > 1 and gain.strip() and change.inserted not in PAIRS:
            self._stats.add(now.source, "accepted", not self._accepted)
            self._stats.add(now.source, "characters_saved", len(gain) - 1)
            self._accepted = True

    def should_replace(self, shown: str, later: str, is_final: bool) -> bool:
        """Whether a later answer for the same cursor takes the place of the text on show."""
        if shown.startswith(later):
            return False
        if not later.startswith(shown):
            return is_final and not self._asked_for
        # While the user types along, the text would creep on at each key.
        is_at_last_word = len(WORD.findall(shown)) <= 1
        return is_at_last_word or not self._typed.strip()

    def was_dismissed_at(self, point: Point) -> bool:
        return bool(self.dismissed and self.suggestion and self.suggestion.replacements[0].old_end == point)

    def was_dismissed(self, text: str, point: Point) -> bool:
        old = self.suggestion.text_at(point) if self.suggestion and self.dismissed else ""
        return bool(old) and (text.startswith(old) or old.startswith(text))


def _from_start_of(old: Suggestion, new: Suggestion, point: Point) -> Suggestion:
    """So that a backspace into what was typed through brings it back."""
    (typed,) = old.replacements
    text = new.text_at(point)
    return replace(new, replacements=(replace(typed, inserted=typed.removed + text),)) if text else new
