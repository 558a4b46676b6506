"""Turn a search's findings into one offer, or into all the edits of a kind."""

from dataclasses import dataclass, field

from lsp_ai.base.encoding import Flaw
from lsp_ai.next_edit.finder import Findings, distance
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Replacement

RULES = "(next edit)"


def best(context: EditContext, findings: Findings) -> ProposedEdit | None:
    """What is on the cursor's line, then the rest of a rename, and then the nearest."""
    ranked: list[tuple[tuple[object, ...], ProposedEdit]] = []
    for refactoring, places in findings.places.items():
        offered = [each for each in places if each.certainty >= Certainty.LIKELY]
        if offered:
            nearest = min(offered, key=lambda each: distance(context, each.document, each.replacement))
            away = distance(context, nearest.document, nearest.replacement)
            rank = away[:2] != (0, 0), not refactoring.comes_first, away, 0
            ranked.append((rank, _with_its_line(refactoring, nearest, offered)))
    for guess in findings.guesses:
        candidate = guess.candidate
        rank = not guess.is_at_cursor, True, distance(context, candidate.document, candidate.replacement), 1
        suggestion = Suggestion.of(candidate.document, [candidate.replacement], RULES)
        ranked.append((rank, ProposedEdit(candidate.document, suggestion, candidate.rules)))
    return min(ranked, key=lambda each: each[0])[1] if ranked else None


def _with_its_line(refactoring: Refactoring, place: Place, others: list[Place]) -> ProposedEdit:
    line = place.replacement.start.line
    on_line = [each for each in others if each.document is place.document and each.replacement.start.line == line]
    replacements: list[Replacement] = []
    for each in on_line:
        _add(replacements, each.replacement)
    replacements.sort(key=lambda each: each.start)
    suggestion = Suggestion.of(place.document, replacements, RULES)
    return ProposedEdit(place.document, suggestion, [refactoring.rule], is_refactoring=True)


def _add(taken: list[Replacement], new: Replacement) -> bool:
    """Unless it touches one of them. They are in the document's order but for a few, so the last are tried first."""
    if any(new.start <= old.old_end and old.start <= new.old_end for old in reversed(taken)):
        return new in taken
    taken.append(new)
    return True


@dataclass
class AllEdits:
    edits: dict[Document, list[Replacement]]
    left: list[tuple[Document, int]] = field(default_factory=list)  # the lines of places that are in doubt
    is_cut_short: bool = False  # there may be more, where we did not look
    flawed: dict[str, Flaw] = field(default_factory=dict)  # by key, the closed files that have the name and are left


def everything(edit: ProposedEdit, findings: Findings) -> AllEdits:
    """The edit on show, which the user has seen, and every other that is sure."""
    shown = list(edit.suggestion.replacements)
    by_line: dict[tuple[str, int], list[Replacement]] = {}
    documents = {edit.document.key: edit.document}
    edits: dict[str, list[Replacement]] = {}
    left = []

    def take(document: Document, new: Replacement) -> bool:
        lines = [by_line.setdefault((document.key, n), []) for n in range(new.start.line, new.old_end.line + 1)]
        if any(new in taken for taken in lines):
            return True
        if not all(_add([*taken], new) for taken in lines):
            return False
        for taken in lines:
            taken.append(new)
        documents.setdefault(document.key, document)
        edits.setdefault(document.key, []).append(new)
        return True

    for replacement in shown:
        take(edit.document, replacement)
    for guess in findings.guesses:
        take(guess.candidate.document, guess.candidate.replacement)
    for place in (each for places in findings.places.values() for each in places if each.certainty):
        is_shown = place.document.key == edit.document.key and place.replacement in shown
        if not (is_shown or (place.certainty is Certainty.SURE and take(place.document, place.replacement))):
            left.append((place.document, place.replacement.start.line))
    in_order = {documents[key]: sorted(taken, key=lambda each: each.start) for key, taken in edits.items()}
    return AllEdits(in_order, left, findings.is_cut_short)
