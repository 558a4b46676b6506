"""Carry replacements over a change of their document. Everything that follows the user's edits goes through here."""

from collections.abc import Sequence
from dataclasses import replace

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import PAIRS


def rebase(
    replacements: Sequence[Replacement], change: Replacement, before: Document
) -> tuple[Replacement, ...] | None:
    """The same replacements for the document after the change, or None if they no longer apply.

    They stand in order and do not overlap. A change elsewhere moves them. One that leaves a start of the new text in
    a range, as typing through a suggestion does, becomes that range's `removed`. Any other that touches one ends all.
    """
    for index, each in enumerate(replacements):
        held = _held_after(each, change, before)
        if held is None:
            continue
        editor_closed_a_pair = held[-2:] in PAIRS and not each.inserted.startswith(held)
        typed = held[:-1] if editor_closed_a_pair else held
        if each.inserted.startswith(typed):
            later = (_shifted(other, replace(each, inserted=held)) for other in replacements[index + 1 :])
            return (*replacements[:index], replace(each, removed=typed), *later)
    if any(_collides(each, change) for each in replacements):
        return None
    return tuple(each if each.old_end <= change.start else _shifted(each, change) for each in replacements)


def _held_after(replacement: Replacement, change: Replacement, before: Document) -> str | None:
    """What the range holds after the change, if the change can be read as one inside it."""
    start = replacement.start
    end = replacement.old_end
    if replacement.changes_nothing or not start <= change.start <= end.after(replacement.inserted):
        return None
    head = before.between(start, change.start) + change.inserted
    if change.old_end <= end:
        return head + before.between(change.old_end, end)
    # An editor that compares texts reports an `a` typed before `ab` as one typed after that `a`.
    passed = before.between(end, change.old_end)
    held = head.removesuffix(passed)
    comes_nearer = len(held) > len(replacement.removed) or held == replacement.inserted
    return held if head.endswith(passed) and comes_nearer else None


def _collides(replacement: Replacement, change: Replacement) -> bool:
    """Text typed at the edge of a marked range stays outside it. At a real replacement's, it would run into ours."""
    if replacement.changes_nothing:
        return change.start < replacement.old_end and replacement.start < change.old_end
    return change.start <= replacement.old_end and replacement.start <= change.old_end


def _shifted(replacement: Replacement, change: Replacement) -> Replacement:
    (line, column) = replacement.start
    old = change.old_end
    new = change.new_end
    start = Point(line + new.line - old.line, column + new.column - old.column if line == old.line else column)
    return replace(replacement, start=start)
