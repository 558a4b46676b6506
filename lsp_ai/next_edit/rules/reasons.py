"""What the history says for and against a location: how often its change was made, how lately, and where."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from lsp_ai.next_edit.rules import soundness
from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.learning import LearntRules
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.edits import Replacement
from lsp_ai.text.tokens import by_words

_SHORTEST_WORD = 3


def _undoes(replacement: Replacement, window: SearchWindow, known: Sequence[tuple[range, Example]]) -> bool:
    """Whether it removes what the user has just written there, or brings back what they took out."""
    first, last = (point.line - window.top for point in (replacement.start, replacement.old_end))
    old = replacement.removed.strip()
    new = replacement.inserted.strip()
    for rows, example in known:
        if rows.start - 1 <= last and first <= rows.stop:
            is_on_it = rows.start <= last and first < rows.stop
            for removed, inserted in example.rewrite.pairs:
                takes_back = is_on_it and old and inserted.strip() and (old in inserted or inserted.strip() in old)
                doubles = is_on_it and new and new == inserted.strip() and not old and not example.age
                if takes_back or doubles or (new and new == removed.strip()):
                    return True
    return False


def _has_written(earlier: Example, example: Example) -> bool:
    """Whether it wrote the code that the example changes. The rest of that is as open to change as any."""
    rewrite = earlier.rewrite
    has_grown = len(rewrite.new_lines) > len(rewrite.old_lines)
    return has_grown and earlier.age > example.age and earlier.window is example.window and example.row in earlier.rows


def _repeats_a_word(location: EditLocation) -> bool:
    return (
        location.kind in ("rename", "literal")
        and location.end - location.start >= _SHORTEST_WORD
        and not location.evidence.get("part of a name")
    )


def _of_rule(rewrite: Rewrite, backers: Sequence[Example], window: SearchWindow) -> dict[str, float]:
    changed = sum(hunk.end - hunk.start + hunk.new_end - hunk.new_start for hunk in rewrite.changes)
    return {
        "base": 1,
        "done twice": len(backers) > 1,
        "times done": math.log2(len(backers)),
        "age": math.log2(1 + backers[0].age),
        "just done": not backers[0].age,
        "other file": all(each.window is not window for each in backers),
        "share changed": changed / max(1, len(rewrite.old + rewrite.new)),
        "one of several": len(rewrite.changes) > 1,
    }


def _of_row(row: int, done: Sequence[int]) -> dict[str, float]:
    """`done` are the rows of this window where the change has been made."""
    away = min((abs(row - each) for each in done), default=0)
    return {
        "distance": math.log2(1 + away) / 8,
        "next to it": bool(done) and away <= 1,
        "passed over": bool(away) and min(done) < row < max(done),
    }


def weighed(
    found: Sequence[EditLocation],
    window: SearchWindow,
    cursor: int | None,
    example: Example,
    learnt_rules: Sequence[LearntRules],
) -> Iterator[tuple[EditLocation, Replacement, dict[str, float]]]:
    """The locations that the example found, less those that the history rules out. `cursor` is a row of the window."""
    counts = Counter((location.kind, location.rule) for location in found)
    in_window = (each.example for each in learnt_rules if each.example.window is window)
    known = [(each.rows, each) for each in in_window if not _has_written(each, example)]
    backing = {rule: [each.example for each in learnt_rules if rule in each.rules] or [example] for _, rule in counts}
    of_rules = {rule: _of_rule(example.rewrite, backers, window) for rule, backers in backing.items()}
    rows_done = {rule: [each.row for each in backers if each.window is window] for rule, backers in backing.items()}
    # A line that has only a part of the change, or was edited before that was first made, may still want it.
    pairs = set(example.rewrite.pairs)
    ages = {row: each.age for rows, each in reversed(known) if not pairs > set(each.rewrite.pairs) for row in rows}
    for location in found:
        replacement = by_words(window.replacement(location.start, location.end, location.text))
        if replacement.changes_nothing or "\0" in replacement.removed or _undoes(replacement, window, known):
            continue
        row = replacement.start.line - window.top
        backers = backing[location.rule]
        done = rows_done[location.rule]
        holds_the_name_twice = location.kind == "rename" and row in done
        was_edited = ages.get(row, math.inf) <= backers[-1].age and not holds_the_name_twice
        if location.kind == "call" and was_edited:
            continue
        is_at_cursor = cursor is not None and 0 <= cursor - row <= replacement.removed[:-1].count("\n")
        stayed_inside = location.scope and all(
            each.window is example.window and each.row in location.scope for each in backers
        )
        evidence = (
            of_rules[location.rule]
            | _of_row(row, done)
            | location.evidence
            | soundness.of(replacement, window, example)
        )
        evidence |= {
            "locations": math.log2(counts[location.kind, location.rule]),
            "at the cursor": is_at_cursor,
            "line was edited": was_edited,
            "edited before": ages.get(row, -1) > backers[-1].age,
            "name twice": holds_the_name_twice,
            "another variable": bool(stayed_inside) and not is_at_cursor,
        }
        if example.paste and window is example.window and row in example.paste and _repeats_a_word(location):
            evidence |= {"plain": True, "passed over": False}
        yield location, replacement, evidence
