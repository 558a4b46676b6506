"""Choose the next edit to offer: the nearest likely one by the rules, or else the model's."""

import asyncio
from collections.abc import Callable

from lsp_ai.accounting.stats import Stats
from lsp_ai.base.tasks import Tasks
from lsp_ai.config.settings import NextEdit
from lsp_ai.context.workspace import Workspace
from lsp_ai.next_edit.offers import Offer, Offers
from lsp_ai.next_edit.rewriting import Rewriter
from lsp_ai.next_edit.rules.scoring import probability
from lsp_ai.next_edit.rules.search import Candidate, Search
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.languages import family_of
from lsp_ai.text.tokens import by_words

RULES = "(next edit)"
_LEAST_PROBABILITY = 0.65
_LEAST_PROBABILITY_HERE = 0.45  # on the cursor's line, where an offer takes the eye nowhere else
_STRIKE = 1.0  # in log-odds, for each offer of a rule that was not taken
_GENERAL_STRIKE = 0.7  # the same for every rule, if the last offer was not taken
_STRIKES_HERE = 0.5  # how much of those two counts on the cursor's line
_ASKED_FOR = 1.5  # in log-odds, when the user wants all edits of a kind
_ALL_SITES = 500


class Proposer:
    def __init__(
        self,
        settings: NextEdit,
        rewriter: Rewriter | None,
        workspace: Workspace,
        stats: Stats,
        why_off: Callable[[Document], str | None],
    ) -> None:
        self.offers = Offers(workspace.buffers, stats)
        self._settings = settings
        self._rewriter = rewriter
        self._workspace = workspace
        self._why_off = why_off
        self._search = Search()
        self._tasks = Tasks()
        self._rewriting: tuple[object, asyncio.Task[list[Replacement]]] | None = None  # and for which place

    def edited(self, change: Replacement, before: Document, after: Document) -> None:
        self.offers.follow(change, before, after)
        self._stop_rewriting()

    def _stop_rewriting(self) -> None:
        if self._rewriting:
            self._rewriting[1].cancel()
        self._rewriting = None

    async def close(self) -> None:
        await self._tasks.stop()

    async def propose(self, document: Document, cursor: Point, *, elsewhere: bool) -> Offer | None:
        """It fits its document as that is now. `elsewhere` allows one in another file."""
        await self._workspace.checked(document)
        if not self._is_on(document):
            return None
        offer = self.by_rules(document, cursor, elsewhere=elsewhere)
        if offer or not self._rewriter:
            return offer
        place = document.uri, id(document.lines), cursor.line
        if not self._rewriting or self._rewriting[0] != place or self._rewriting[1].cancelling():
            self._stop_rewriting()
            self._rewriting = place, self._tasks.start(self._rewriter.edits(document, cursor))
        task = self._rewriting[1]
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.cancelled() or not self._is_on(document) or not (edits := task.result()):
            return None
        if self.offers.is_spent(document.uri, edits, None) or self._undoes(document, edits):
            return None
        return self._made(Offer(document, Suggestion(tuple(edits), document.version, self._rewriter.model.name)))

    def by_rules(self, document: Document, cursor: Point, *, elsewhere: bool) -> Offer | None:
        if not self._is_on(document):
            return None
        rest = self.offers.settle(self._last_edit())
        if rest and rest.document.uri == document.uri:
            return self._made(rest)
        found = self._likely(self._search, document, cursor, elsewhere, 0)
        best = next(iter(found), None)
        if not best:
            return None
        return self._made(
            Offer(best.document, Suggestion((best.replacement,), best.document.version, RULES), best.rules)
        )

    def all_like(self, offer: Offer) -> dict[Document, list[Replacement]]:
        """The offer and the others that its rules give, in each document's order."""
        document = offer.document
        replacements = offer.suggestion.replacements
        found = {document: list(replacements)}
        likely = (
            self._likely(Search(_ALL_SITES), document, replacements[0].start, True, _ASKED_FOR) if offer.rules else []
        )
        for each in likely:
            taken = found.setdefault(each.document, [])
            new = each.replacement
            if each.rules.intersection(offer.rules) and all(
                new.old_end < old.start or old.old_end < new.start for old in taken
            ):
                taken.append(new)
        return {
            each: sorted(taken, key=lambda replacement: replacement.start) for each, taken in found.items() if taken
        }

    def _is_on(self, document: Document) -> bool:
        return self._settings.enabled and self._workspace.buffers.is_current(document) and not self._why_off(document)

    def _last_edit(self) -> object:
        return next(((edit.uri, edit.line, edit.before) for edit in self._workspace.history.edits[-1:]), None)

    def _made(self, offer: Offer) -> Offer:
        return self.offers.make(offer, self._last_edit())

    def _likely(
        self, search: Search, document: Document, cursor: Point, elsewhere: bool, favour: float
    ) -> list[Candidate]:
        """Those of one rule first, the nearest ahead. It is the likeliest at the cursor, or else anywhere."""
        edits = self._workspace.history.edits
        if not edits:
            return []
        others = [
            each
            for each in reversed(self._workspace.buffers.documents.values())
            if each.uri != document.uri
            and family_of(each.language) == family_of(document.language)
            and not self._why_off(each)
        ]
        doubt = _GENERAL_STRIKE * self.offers.was_last_refused
        order = {each.uri: rank for rank, each in enumerate([document, *others])}
        ranked = []
        for each in search.candidates(document, cursor, others, edits):
            uri = each.document.uri
            start = each.replacement.start
            is_here = uri == document.uri
            is_at_hand = any(why["at the cursor"] and not why["line was edited"] for _, why in each.reasons)
            penalty = _STRIKE * self.offers.strikes(each.rules) + doubt
            likelihood = probability(each, penalty * (_STRIKES_HERE if is_at_hand else 1) - favour)
            if likelihood < (_LEAST_PROBABILITY_HERE if is_at_hand else _LEAST_PROBABILITY) or not (
                is_here or elsewhere
            ):
                continue
            if not self.offers.is_spent(uri, [each.replacement], cursor.line if is_here else None):
                away = start.line - cursor.line * is_here
                ranked.append(((is_at_hand, likelihood), (order[uri], abs(away), away < 0, -likelihood, start), each))
        best = max(ranked, key=lambda row: row[0])[2].rules if ranked else set()
        return [each for _, _, each in sorted(ranked, key=lambda row: (best.isdisjoint(row[2].rules), row[1]))]

    def _undoes(self, document: Document, edits: list[Replacement]) -> bool:
        """Whether the model would put back a line that the user has changed, or take out one that they have added."""
        for past in self._workspace.history.edits:
            if past.uri == document.uri:
                start = Point(past.line, 0)
                done = by_words(Replacement(start, past.before, past.after))
                for each in edits:
                    is_there = each.start.line <= past.last_line + 1 and past.line <= each.old_end.line
                    removed = each.removed.strip()
                    inserted = each.inserted.strip()
                    if is_there and removed in done.inserted and inserted in done.removed:
                        return True
        return False
