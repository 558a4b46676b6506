"""Try each rule of each example on each page, and gather what they agree on."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.rules import calls, lines, renames, shapes
from lsp_ai.next_edit.rules.examples import Example, Rewrite, Site, examples
from lsp_ai.next_edit.rules.page import Page
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.tokens import by_words

_TRIED_CHANGES, _MOST_EXAMPLES = 3, 40  # the older ones only back those up
_SITES = 6  # for each rule, on each side of the cursor
_OTHER_FILES, _OTHER_CHARS = 20, 1_000_000


@dataclass
class Candidate:
    document: Document
    replacement: Replacement
    rules: set[object] = field(default_factory=set)
    reasons: list[tuple[str, dict[str, float]]] = field(default_factory=list)  # each rule's kind and evidence


def _sites(example: Example, change: calls.Change | None, page: Page) -> Iterator[Site]:
    rewrite = example.rewrite
    if change:
        yield from calls.sites(change, page)
    if not rewrite.before.strip():
        yield from lines.added(example, page)
    elif not rewrite.after.strip():
        yield from lines.removed(example, page)
    else:
        yield from lines.rewritten(example, page)
        for hunk in rewrite.changes:
            if renames.renamed(rewrite, hunk):
                yield from renames.sites(example, hunk, page)
            else:
                yield from shapes.literal(rewrite, hunk, page)
                yield from shapes.alike(rewrite, hunk, page)


def _rules_of(example: Example, change: calls.Change | None) -> set[object]:
    rewrite = example.rewrite
    rules: set[object] = {*rewrite.pairs, rewrite.pairs}
    rules.update(filter(None, map(partial(shapes.rule_of, rewrite), rewrite.changes)))
    return rules | ({(change.name, change.new)} if change else set())


def _undoes(replacement: Replacement, page: Page, known: Sequence[tuple[range, Rewrite]]) -> bool:
    """Whether it removes what the user has just written there, or brings back what they took out."""
    first, last = (point.line - page.top for point in (replacement.start, replacement.old_end))
    old, new = replacement.removed.strip(), replacement.inserted.strip()
    for rows, rewrite in known:
        if rows.start - 1 <= last and first <= rows.stop:
            is_on_it = rows.start <= last and first < rows.stop
            for removed, inserted in rewrite.pairs:
                takes_back = is_on_it and old and inserted.strip() and (old in inserted or inserted.strip() in old)
                if (
                    takes_back
                    or (new and new == removed.strip())
                    or (is_on_it and new and new == inserted.strip() and not old)
                ):
                    return True
    return False


class _Lesson(NamedTuple):
    example: Example
    call: calls.Change | None
    rules: set[object]


def _worth_trying(lessons: Sequence[_Lesson]) -> list[_Lesson]:
    """Of the newest few changes that differ, the last time that each was made, and the first."""
    by_change: dict[object, list[_Lesson]] = {}
    for lesson in lessons:
        by_change.setdefault(lesson.example.rewrite.pairs, []).append(lesson)
    return [each[n] for each in islice(by_change.values(), _TRIED_CHANGES) for n in {0, len(each) - 1}]


def _of_rule(rewrite: Rewrite, backers: Sequence[Example], page: Page) -> dict[str, float]:
    changed = sum(hunk.end - hunk.start + hunk.new_end - hunk.new_start for hunk in rewrite.changes)
    return {
        "base": 1,
        "done twice": len(backers) > 1,
        "times done": math.log2(len(backers)),
        "age": math.log2(1 + backers[0].age),
        "just done": not backers[0].age,
        "other file": all(each.page is not page for each in backers),
        "share changed": changed / max(1, len(rewrite.old + rewrite.new)),
        "one of several": len(rewrite.changes) > 1,
    }


def _of_row(row: int, done: Sequence[int]) -> dict[str, float]:
    """`done` are the rows of this page where the change has been made."""
    away = min((abs(row - each) for each in done), default=0)
    return {
        "distance": math.log2(1 + away) / 8,
        "next to it": bool(done) and away <= 1,
        "passed over": bool(away) and min(done) < row < max(done),
    }


def _reasons(
    found: Sequence[Site], page: Page, cursor: int | None, lesson: _Lesson, lessons: Sequence[_Lesson]
) -> Iterator[tuple[Site, Replacement, dict[str, float]]]:
    counts = Counter((site.kind, site.rule) for site in found)
    known = [(each.example.rows, each.example.rewrite) for each in lessons if each.example.page is page]
    backing = {rule: [each.example for each in lessons if rule in each.rules] or [lesson.example] for _, rule in counts}
    of_rules = {rule: _of_rule(lesson.example.rewrite, backers, page) for rule, backers in backing.items()}
    edited = {row for rows, _ in known for row in rows}
    for site in found:
        replacement = by_words(page.replacement(site.start, site.end, site.text))
        if replacement.changes_nothing or "\0" in replacement.removed or _undoes(replacement, page, known):
            continue
        row, backers = replacement.start.line - page.top, backing[site.rule]
        done = [each.row for each in backers if each.page is page]
        evidence = of_rules[site.rule] | _of_row(row, done) | site.evidence
        evidence["sites"] = math.log2(counts[site.kind, site.rule])
        evidence["at the cursor"] = cursor is not None and 0 <= cursor - row <= replacement.removed[:-1].count("\n")
        holds_the_name_twice = site.kind == "rename" and row in done
        evidence["line was edited"] = row in edited and not holds_the_name_twice
        stayed_inside = site.scope and all(
            each.page is lesson.example.page and each.row in site.scope for each in backers
        )
        is_done = site.kind == "call" and evidence["line was edited"]
        evidence["another variable"] = bool(stayed_inside) and not evidence["at the cursor"]
        if not is_done:
            yield site, replacement, evidence


class Search:
    """It keeps the pages of the documents that have not changed, and what each example found there."""

    def __init__(self, most_sites: int = _SITES) -> None:
        self._most_sites = most_sites
        self._pages: dict[str, Page] = {}
        self._found: dict[tuple[Rewrite, Page], list[Site]] = {}
        self._lessons: dict[Rewrite, _Lesson] = {}

    def _page(self, document: Document, line: int | None, edits: Sequence[PastEdit]) -> Page:
        old = self._pages.get(document.uri)
        if old and old.document.lines is document.lines and line in (None, old.top + old.focus):
            old.document = document
            return old
        if line is None:
            line = next((edit.line for edit in reversed(edits) if edit.uri == document.uri), 0)
        return Page(document, min(line, len(document.lines) - 1), self._most_sites)

    def _lesson(self, example: Example) -> _Lesson:
        if known := self._lessons.get(example.rewrite):
            return known._replace(example=example)
        return _Lesson(example, call := calls.change_in(example), _rules_of(example, call))

    def candidates(
        self, document: Document, cursor: Point, others: Sequence[Document], edits: Sequence[PastEdit]
    ) -> list[Candidate]:
        """`others` are the open documents, most recently used first."""
        here, room = self._page(document, cursor.line, edits), _OTHER_CHARS
        pages = {document.uri: here}
        for each in others[:_OTHER_FILES]:
            if each.size <= room:
                room, pages[each.uri] = room - each.size, self._page(each, None, edits)
        lessons = [self._lesson(each) for each in islice(examples(edits, pages), _MOST_EXAMPLES)]
        self._pages, self._lessons = pages, {each.example.rewrite: each for each in lessons}
        earlier, self._found, gathered = self._found, {}, dict[object, Candidate]()
        for lesson, page in product(_worth_trying(lessons), pages.values()):
            key = lesson.example.rewrite, page
            self._found[key] = earlier[key] if key in earlier else list(_sites(lesson.example, lesson.call, page))
            row = here.focus if page is here else None
            for site, replacement, evidence in _reasons(self._found[key], page, row, lesson, lessons):
                candidate = gathered.setdefault((page, replacement), Candidate(page.document, replacement))
                candidate.rules.add(site.rule)
                candidate.reasons.append((site.kind, evidence))
        return [each for each in gathered.values() if not any(why["another variable"] for _, why in each.reasons)]
