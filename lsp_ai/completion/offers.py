"""What the user was offered in a document, and what they have done since."""

from dataclasses import dataclass

from lsp_ai.accounting.stats import Stats
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import PAIRS, WORD, common_prefix_length


@dataclass
class _Offer:
    start: Point
    suggestions: list[Suggestion]  # from `start`; the first is the one on show
    rest_of_line: str
    asked_for: bool
    entered: int = 0  # how many characters of it are in the document
    accepted: bool = False
    dismissed: bool = False


class Offers:
    def __init__(self, stats: Stats) -> None:
        self._stats = stats
        self._offer: _Offer | None = None
        self.last_edit: Replacement | None = None

    def deleting(self, point: Point) -> bool:
        edit = self.last_edit
        return bool(edit and edit.removed and not edit.inserted and edit.start == point)

    def _typed(self, document: Document, point: Point) -> str | None:
        """The text from the offer's start to the cursor, if the offer starts with it."""
        offer = self._offer
        if not offer or point < offer.start or not document.holds(offer.start):
            return None
        text = offer.suggestions[0].text
        if point > offer.start.after(text) or not text.startswith(typed := document.between(offer.start, point)):
            return None
        return typed

    def remaining(self, document: Document, point: Point) -> tuple[Suggestion, str] | None:
        """What is left of the offer that the user is typing through, and the rest of the line as it was then."""
        offer, typed = self._offer, self._typed(document, point)
        if not offer or typed is None or len(typed) != offer.entered or offer.dismissed:
            return None
        shown = offer.suggestions[0]
        return (Suggestion(rest, shown.source), offer.rest_of_line) if (rest := shown.text[len(typed) :]) else None

    def gives_way(self, shown: str, text: str, final: bool) -> bool:
        """Whether a later answer takes the place of what is on show.

        One that goes another way does if it is final, unless the user asked for this one. A longer one waits while
        the user types along, until they reach the last word, so that the text does not creep at each key.
        """
        if shown.startswith(text):
            return False
        if not text.startswith(shown):
            return final and not (self._offer and self._offer.asked_for)
        typing_along = self._offer and self._offer.suggestions[0].text[: self._offer.entered].strip()
        return not typing_along or len(WORD.findall(shown)) <= 1

    def was_dismissed(self, document: Document, point: Point, text: str) -> bool:
        offer, typed = self._offer, self._typed(document, point)
        if not offer or not offer.dismissed or typed is None or not (old := offer.suggestions[0].text[len(typed) :]):
            return False
        return text.startswith(old) or old.startswith(text)

    def dismiss(self) -> None:
        if self._offer:
            self._offer.dismissed = True

    def show(
        self, document: Document, point: Point, suggestions: list[Suggestion], rest_of_line: str, explicit: bool
    ) -> None:
        remaining, offer = self.remaining(document, point), self._offer
        if offer and remaining and common_prefix_length(remaining[0].text, suggestions[0].text):
            typed = offer.suggestions[0].text[: offer.entered]
            offer.suggestions = [Suggestion(typed + each.text, each.source) for each in suggestions]
            offer.rest_of_line, offer.asked_for = rest_of_line, offer.asked_for or explicit
        else:
            self._offer = _Offer(point, suggestions, rest_of_line, explicit)
            self._stats.add(suggestions[0].source, "shown")

    def edited(self, document: Document, edit: Replacement) -> None:
        """Most editors report no acceptance, so it is read from the edit: several of its characters came at once."""
        self.last_edit, offer = edit, self._offer
        if not offer:
            return
        longest = max((each.text for each in offer.suggestions), key=len)
        if not offer.start <= edit.start <= offer.start.after(longest) or len(edit.removed) > 1 + len(edit.inserted):
            self._offer = None
            return
        written = document.between(offer.start, max(offer.start, edit.new_end))
        taken = max(offer.suggestions, key=lambda each: common_prefix_length(each.text, written))
        entered = common_prefix_length(taken.text, written)
        gain = taken.text[offer.entered : entered]
        typed_with_closer = edit.inserted in PAIRS
        if len(gain) > 1 and gain.strip() and not typed_with_closer:
            self._stats.add(taken.source, "accepted", not offer.accepted)
            self._stats.add(taken.source, "characters_saved", len(gain) - 1)
            offer.accepted = True
        offer.entered = min(entered, offer.entered + 1) if typed_with_closer else entered
