"""Find the next edit: the nearest likely one by the rules, or else the model's."""

import asyncio
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lsp_ai.base.tasks import Tasks
from lsp_ai.context.workspace import Workspace
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.rejections import Rejections
from lsp_ai.next_edit.rewriting import Rewriter
from lsp_ai.next_edit.rules import scoring
from lsp_ai.next_edit.rules.search import Candidate, Search
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import family_of
from lsp_ai.text.tokens import by_words

RULES = "(next edit)"
_LEAST_PROBABILITY = 0.65
_LEAST_PROBABILITY_HERE = 0.45  # on the cursor's line, where a suggestion takes the eye nowhere else
_RULE_PENALTY = 1.0  # in log-odds, for each rejected edit of a rule
_GENERAL_PENALTY = 0.7  # the same for every rule, if the last edit was rejected
_PENALTY_SHARE_HERE = 0.5  # how much of those two counts on the cursor's line
_ASKED_FOR_BONUS = 1.5  # in log-odds, when the user wants all edits of a kind
_ALL_LOCATIONS = 500


class _Scored(NamedTuple):
    candidate: Candidate
    probability: float
    is_at_cursor: bool
    distance: tuple[int, int, bool]  # in files by their last use, then in lines, and then whether it is above
    objection: Reason | None


class _Rewriting(NamedTuple):
    place: object
    task: asyncio.Task[list[Replacement]]


class NextEditSource:
    def __init__(
        self,
        rewriter: Rewriter | None,
        workspace: Workspace,
        rejections: Rejections,
        why_off: Callable[[Document], Silence | None],
    ) -> None:
        self._rewriter = rewriter
        self._workspace = workspace
        self._rejections = rejections
        self._why_off = why_off
        self._search = Search()
        self._tasks = Tasks()
        self._rewriting: _Rewriting | None = None

    def stop_rewriting(self) -> None:
        if self._rewriting:
            self._rewriting.task.cancel()
        self._rewriting = None

    async def close(self) -> None:
        await self._tasks.stop()

    def by_rules(self, document: Document, cursor: Point, *, elsewhere: bool) -> ProposedEdit | Silence:
        """`elsewhere` allows one in another file."""
        scored = list(self._scored(self._search, document, cursor, elsewhere, bonus=0))
        if likely := _ranked(scored):
            best = likely[0]
            return ProposedEdit(best.document, Suggestion.of(best.document, [best.replacement], RULES), best.rules)
        likeliest = max(scored, key=lambda each: each.probability, default=None)
        return Silence(likeliest.objection if likeliest and likeliest.objection else Reason.NO_EDIT)

    async def by_model(self, document: Document, cursor: Point) -> ProposedEdit | Silence | None:
        """None if there is no model. Requests for one place share a reply."""
        if not self._rewriter:
            return None
        model = self._rewriter.model
        place = document.uri, id(document.lines), cursor.line
        if not self._rewriting or self._rewriting.place != place or self._rewriting.task.cancelling():
            self.stop_rewriting()
            self._rewriting = _Rewriting(place, self._tasks.start(self._rewriter.edits(document, cursor)))
        task = self._rewriting.task
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.cancelled():
            return Silence(Reason.SUPERSEDED)
        edits = task.result()
        if not edits:
            return Silence(Reason.MODEL_FAILED, str(model.error)) if model.error else Silence(Reason.NO_EDIT)
        if self._rejections.has(document.uri, edits, None):
            return Silence(Reason.REJECTED)
        if self._undoes(document, edits):
            return Silence(Reason.UNDOES_EDIT)
        return ProposedEdit(document, Suggestion.of(document, edits, model.name))

    def all_like(self, edit: ProposedEdit) -> dict[Document, list[Replacement]]:
        """It and the others that its rules give, in each document's order."""
        replacements = edit.suggestion.replacements
        found = {edit.document: list(replacements)}
        if not edit.rules:
            return found
        scored = self._scored(Search(_ALL_LOCATIONS), edit.document, replacements[0].start, True, _ASKED_FOR_BONUS)
        for candidate in _ranked(list(scored)):
            new = candidate.replacement
            is_apart = all(
                new.old_end < old.start or old.old_end < new.start for old in found.get(candidate.document, ())
            )
            if is_apart and candidate.rules.intersection(edit.rules):
                found.setdefault(candidate.document, []).append(new)
        return {document: sorted(taken, key=lambda each: each.start) for document, taken in found.items()}

    def _scored(
        self, search: Search, document: Document, cursor: Point, elsewhere: bool, bonus: float
    ) -> Iterator[_Scored]:
        edits = self._workspace.history.edits
        if not edits:
            return
        others = [
            each
            for each in reversed(self._workspace.buffers.documents.values())
            if each.uri != document.uri
            and family_of(each.language) == family_of(document.language)
            and not self._why_off(each)
        ]
        file_ranks = {each.uri: rank for rank, each in enumerate([document, *others])}
        for candidate in search.candidates(document, cursor, others, edits):
            uri = candidate.document.uri
            is_here = uri == document.uri
            is_at_cursor = any(why["at the cursor"] and not why["line was edited"] for _, why in candidate.reasons)
            probability = scoring.probability(candidate, self._penalty(candidate, is_at_cursor) - bonus)

            objection = None
            if self._rejections.has(uri, [candidate.replacement], cursor.line if is_here else None):
                objection = Reason.REJECTED
            elif probability < (_LEAST_PROBABILITY_HERE if is_at_cursor else _LEAST_PROBABILITY):
                objection = Reason.LOW_CONFIDENCE
            elif not (is_here or elsewhere):
                objection = Reason.EDITOR_CANNOT_SHOW

            lines_away = candidate.replacement.start.line - (cursor.line if is_here else 0)
            distance = file_ranks[uri], abs(lines_away), lines_away < 0
            yield _Scored(candidate, probability, is_at_cursor, distance, objection)

    def _penalty(self, candidate: Candidate, is_at_cursor: bool) -> float:
        penalty = _RULE_PENALTY * self._rejections.count(candidate.rules)
        if self._rejections.was_last_rejected:
            penalty += _GENERAL_PENALTY
        return penalty * _PENALTY_SHARE_HERE if is_at_cursor else penalty

    def _undoes(self, document: Document, edits: list[Replacement]) -> bool:
        """Whether the model would put back a line that the user has changed, or take out one that they have added."""
        for past in self._workspace.history.edits:
            if past.uri != document.uri:
                continue
            done = by_words(Replacement(Point(past.line, 0), past.before, past.after))
            for edit in edits:
                is_there = edit.start.line <= past.last_line + 1 and past.line <= edit.old_end.line
                if is_there and edit.removed.strip() in done.inserted and edit.inserted.strip() in done.removed:
                    return True
        return False


def _ranked(scored: list[_Scored]) -> list[Candidate]:
    """Those of one rule first, the nearest ahead. That rule is the likeliest at the cursor, or else anywhere."""
    likely = [each for each in scored if not each.objection]
    if not likely:
        return []
    leading_rules = max(likely, key=lambda each: (each.is_at_cursor, each.probability)).candidate.rules

    def rank(each: _Scored) -> tuple[object, ...]:
        is_of_another_rule = leading_rules.isdisjoint(each.candidate.rules)
        return is_of_another_rule, each.distance, -each.probability, each.candidate.replacement.start

    return [each.candidate for each in sorted(likely, key=rank)]
