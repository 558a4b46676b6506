"""The one record of what has reached the editor, what became of it, and why nothing did."""

import logging
from collections import defaultdict
from typing import Literal

from lsp_ai.accounting.adaptation import Adaptation
from lsp_ai.accounting.stats import Stats
from lsp_ai.controller.outcome import Outcome
from lsp_ai.controller.shown_completion import ShownCompletion
from lsp_ai.controller.shown_edit import ShownEdit
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.rejections import Rejections
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.buffers import Buffers
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement

Kind = Literal["completion", "next edit"]

log = logging.getLogger(__name__)


class Tracker:
    """Few editors report an acceptance, and fewer a rejection, so both are read from the changes."""

    def __init__(self, buffers: Buffers, stats: Stats) -> None:
        self._stats = stats
        self.adaptation = Adaptation()
        self.rejections = Rejections()
        self.next_edit = ShownEdit(buffers, self.rejections, self)
        self.completions: dict[str, ShownCompletion] = defaultdict(lambda: ShownCompletion(self))  # by URI
        self._silences: dict[str, dict[Kind, Silence | None]] = defaultdict(dict)  # by URI, of the last requests

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        self.completions[after.uri].follow(change, before, after)
        self.next_edit.follow(change, before, after)

    def finished(self, edit: ProposedEdit) -> None:
        """All edits of its kind have been applied."""
        self.rejections.finish(edit.rules)

    def closed(self, uri: str) -> None:
        self.completions.pop(uri, None)
        self._silences.pop(uri, None)

    def record(self, suggestion: Suggestion, outcome: Outcome) -> None:
        log.debug("suggestion %d of %s in %s: %s", suggestion.id, suggestion.source, suggestion.uri, outcome)
        if outcome in (Outcome.SHOWN, Outcome.ACCEPTED):
            self._stats.add(suggestion.source, outcome.value)

    def record_saving(self, suggestion: Suggestion, inserted_chars: int) -> None:
        self._stats.add(suggestion.source, "characters_saved", max(0, inserted_chars - 1))

    def record_judgement(self, probability: float, was_right: bool) -> None:
        self.adaptation.learn(was_right - probability)

    def answered(self, kind: Kind, uri: str, point: Point, silence: Silence | None) -> None:
        if silence:
            place = f"{uri}:{point.line + 1}:{point.column + 1}"
            log.debug("no %s at %s: %s (%s)", kind, place, silence.name, silence.message)
        is_overtaken = silence and silence.reason is Reason.SUPERSEDED
        if not is_overtaken:
            self._silences[uri][kind] = silence

    def last_silence(self, kind: Kind, uri: str) -> Silence | None:
        """None if the last request in the document got a suggestion, or there has been none."""
        return self._silences.get(uri, {}).get(kind)
