"""One search for next edits, by refactorings and by rules. It runs on a thread, and sees only its context."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lsp_ai.next_edit.refactorings import written
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.next_edit.refactorings.imports import MissingImport
from lsp_ai.next_edit.refactorings.lisps import lisp_renames
from lsp_ai.next_edit.refactorings.renames import Respelling, respellings
from lsp_ai.next_edit.refactorings.signatures import Signature, signatures
from lsp_ai.next_edit.refactorings.tags import tags
from lsp_ai.next_edit.refactorings.unknown_names import UnknownName
from lsp_ai.next_edit.refactorings.unparsed import UnparsedRename, unparsed_renames
from lsp_ai.next_edit.rejections import Rejections
from lsp_ai.next_edit.rules import scoring
from lsp_ai.next_edit.rules.search import Candidate, Search
from lsp_ai.next_edit.rules.search_window import REACH_LINES
from lsp_ai.next_edit.vetting import Vetting
from lsp_ai.suggestions.silence import Reason
from lsp_ai.symbols.project import Cache, Project
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Replacement

_LEAST_PROBABILITY = 0.65
_LEAST_PROBABILITY_HERE = 0.45  # on the cursor's line, where a suggestion takes the eye nowhere else
_RULE_PENALTY = 1.0  # in log-odds, for each rejected edit of a rule
_GENERAL_PENALTY = 0.7  # the same for every rule, if the last edit was rejected
_PENALTY_SHARE_HERE = 0.5  # how much of those two counts on the cursor's line
_ASKED_FOR_BONUS = 1.5  # in log-odds, when the user wants all edits of a kind
_ALL_LOCATIONS = 500
_MOST_REJECTIONS = 2  # after these, a refactoring waits until the user comes to one of its places
_MOST_VETTED = 8


class Guess(NamedTuple):
    candidate: Candidate
    probability: float
    is_at_cursor: bool
    objection: Reason | None


@dataclass
class Findings:
    places: dict[Refactoring, list[Place]] = field(default_factory=dict)
    guesses: list[Guess] = field(default_factory=list)  # the best first
    objection: Reason | None = None  # to the likeliest, if there is none to offer
    is_cut_short: bool = False

    @property
    def has_a_sure_place(self) -> bool:
        return any(each.certainty is Certainty.SURE for places in self.places.values() for each in places)


class Wishes(NamedTuple):
    rejections: Rejections
    explicit: bool = False
    elsewhere: bool = True  # an edit may lie in another file


class Finder:
    def __init__(self) -> None:
        self.cache = Cache()
        self._search = Search()
        self._lock = threading.Lock()

    def prepare(self, document: Document) -> None:
        """Load its grammar and parse it, so that the first search need not."""
        with self._lock:
            if file := Project(self.cache, [document]).file(document):
                file.matches(file.lines(0, 0))

    def next(self, context: EditContext, wishes: Wishes) -> Findings:
        with self._lock:
            return _Attempt(context, wishes, self._search).next()

    def all_like(self, context: EditContext, wishes: Wishes, rules: Collection[object]) -> Findings:
        with self._lock:
            return _Attempt(context, wishes, Search(_ALL_LOCATIONS)).all_like(rules)


def distance(context: EditContext, document: Document, replacement: Replacement) -> tuple[int, int, bool]:
    """In files by their last use, then in lines, and then whether it is above."""
    is_here = document.uri == context.document.uri
    lines_away = replacement.start.line - (context.cursor.line if is_here else 0)
    return context.project.rank(document), abs(lines_away), lines_away < 0


def is_wanted(context: EditContext, wishes: Wishes, refactoring: Refactoring, place: Place) -> bool:
    is_here = place.document.uri == context.document.uri
    is_asked_for = wishes.explicit or (is_here and place.replacement.start.line == context.cursor.line)
    if wishes.rejections.has(place.document, [place.replacement], is_asked_for=is_asked_for):
        return False
    is_given_up = wishes.rejections.count([refactoring.rule]) >= _MOST_REJECTIONS
    return (is_asked_for or not is_given_up) and (is_here or wishes.elsewhere)


class _Attempt:
    def __init__(self, context: EditContext, wishes: Wishes, search: Search) -> None:
        self._context = context
        self._wishes = wishes
        self._search = search

    def next(self) -> Findings:
        found = Findings()
        has_an_offer = False
        for refactoring in self._refactorings():
            places = self._first_places(refactoring)
            if places:
                found.places[refactoring] = places
            if has_an_offer := any(each.certainty >= Certainty.LIKELY for each in places):
                break
        guesses = self._guesses(bonus=0)
        likely = _ranked(self._context, [each for each in guesses if not each.objection])
        found.guesses = self._vetted(likely[:_MOST_VETTED], most=1)
        if guesses and not (found.guesses or has_an_offer):
            found.objection = max(guesses, key=lambda each: each.probability).objection
        return found

    def all_like(self, rules: Collection[object]) -> Findings:
        found = Findings()
        if refactoring := next((each for each in self._refactorings() if each.rule in rules), None):
            places = [place for in_file in refactoring.places() for place in in_file]
            found.places[refactoring] = [each for each in places if self._is_wanted(refactoring)(each)]
            found.is_cut_short = self._context.project.is_cut_short or refactoring.is_cut_short
            return found
        guesses = [each for each in self._guesses(_ASKED_FOR_BONUS) if each.candidate.rules.intersection(rules)]
        likely = [each._replace(is_at_cursor=False) for each in guesses if not each.objection]
        found.guesses = self._vetted(_ranked(self._context, likely), most=len(likely))
        is_long = any(len(each.candidate.document.lines) > REACH_LINES for each in found.guesses)
        found.is_cut_short = is_long or len(guesses) >= _ALL_LOCATIONS
        return found

    # Refactorings.

    @cached_property
    def _respellings(self) -> list[Respelling]:
        return respellings(self._context)

    @cached_property
    def _signatures(self) -> list[Signature]:
        return signatures(self._context)

    @cached_property
    def _unparsed(self) -> list[UnparsedRename]:
        return list(unparsed_renames(self._context))

    def _refactorings(self) -> Iterator[Refactoring]:
        """What the user has begun, the newest first, and then what their new code lacks."""
        context = self._context
        renames = [rename for each in self._respellings for rename in each.renames]
        # Arguments that have been moved look like those that have not.
        unfinished = [each for each in self._signatures if not self._wishes.rejections.is_finished(each.rule)]
        begun: list[Refactoring] = [*tags(context), *renames, *lisp_renames(context), *self._unparsed, *unfinished]
        yield from sorted(begun, key=lambda each: (not each.comes_first, -each.edit.number))
        for stranger in written.strangers(context):
            yield MissingImport(context, stranger)
            yield UnknownName(context, stranger)

    def _is_wanted(self, refactoring: Refactoring) -> Callable[[Place], bool]:
        return lambda place: is_wanted(self._context, self._wishes, refactoring, place)

    def _first_places(self, refactoring: Refactoring) -> list[Place]:
        """Up to the first file that has one to offer. The cursor's file is always among them."""
        here = self._context.document
        subject = refactoring.subject
        is_here_seen = not subject or subject.declaration.file.key == here.key
        found: list[Place] = []
        for in_file in refactoring.places():
            found += filter(self._is_wanted(refactoring), in_file)
            is_here_seen |= any(each.document.key == here.key or each.document.is_from_the_index for each in in_file)
            if is_here_seen and any(each.certainty >= Certainty.LIKELY for each in found):
                break
        return found

    # Rules.

    def _guesses(self, bonus: float) -> list[Guess]:
        context = self._context
        others = [each for each in context.project.open_like(context.document) if each.uri != context.document.uri]
        candidates = self._search.candidates(context.document, context.cursor, others, context.edits)
        return [self._scored(each, bonus) for each in candidates]

    def _scored(self, candidate: Candidate, bonus: float) -> Guess:
        context = self._context
        is_here = candidate.document.uri == context.document.uri
        is_at_cursor = any(why["at the cursor"] and not why["line was edited"] for _, why in candidate.reasons)
        probability = scoring.probability(candidate, self._penalty(candidate, is_at_cursor) - bonus)
        is_asked_for = self._wishes.explicit or (is_here and candidate.replacement.start.line == context.cursor.line)
        objection = None
        if probability < (_LEAST_PROBABILITY_HERE if is_at_cursor else _LEAST_PROBABILITY):
            objection = Reason.LOW_CONFIDENCE
        if self._wishes.rejections.has(candidate.document, [candidate.replacement], is_asked_for=is_asked_for):
            objection = Reason.REJECTED
        elif not (objection or is_here or self._wishes.elsewhere):
            objection = Reason.EDITOR_CANNOT_SHOW
        return Guess(candidate, probability, is_at_cursor, objection)

    def _penalty(self, candidate: Candidate, is_at_cursor: bool) -> float:
        rejections = self._wishes.rejections
        penalty = _RULE_PENALTY * rejections.count(candidate.rules)
        if rejections.was_last_rejected:
            penalty += _GENERAL_PENALTY
        return penalty * _PENALTY_SHARE_HERE if is_at_cursor else penalty

    def _vetted(self, guesses: list[Guess], most: int) -> list[Guess]:
        vetting = Vetting(self._context, self._respellings, self._signatures, self._unparsed)
        found: list[Guess] = []
        for each in guesses:
            if len(found) < most and vetting.allows(each.candidate, is_at_cursor=each.is_at_cursor):
                found.append(each)
        return found


def _ranked(context: EditContext, likely: list[Guess]) -> list[Guess]:
    """Those of one rule first, the nearest ahead. That rule is the likeliest at the cursor, or else anywhere."""
    if not likely:
        return []
    leading_rules = max(likely, key=lambda each: (each.is_at_cursor, each.probability)).candidate.rules

    def rank(each: Guess) -> tuple[object, ...]:
        candidate = each.candidate
        is_of_another_rule = leading_rules.isdisjoint(candidate.rules)
        away = distance(context, candidate.document, candidate.replacement)
        return is_of_another_rule, away, -each.probability, candidate.replacement.start

    return sorted(likely, key=rank)
