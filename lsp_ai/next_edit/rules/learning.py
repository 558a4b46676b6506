"""What each example teaches: which rules it bears out, and where in a window they apply."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_ai.next_edit.rules import blocks, calls, leftovers, lines, places, renames, shapes, siblings
from lsp_ai.next_edit.rules.examples import EditLocation, Example
from lsp_ai.next_edit.rules.search_window import SearchWindow


class LearntRules(NamedTuple):
    example: Example
    call: calls.Change | None
    rules: set[object]

    @classmethod
    def of(cls, example: Example) -> "LearntRules":
        rewrite = example.rewrite
        call = calls.change_in(example)
        rules: set[object] = {*rewrite.pairs, rewrite.pairs, *leftovers.rules_of(rewrite), *siblings.rules_of(example)}
        for hunk in rewrite.changes:
            rules.update(map(rewrite.texts, rewrite.words_swapped(hunk)), filter(None, [shapes.rule_of(rewrite, hunk)]))
        return cls(example, call, rules | ({(call.name, call.new)} if call else set()))

    def locations(self, window: SearchWindow) -> Iterator[EditLocation]:
        example = self.example
        rewrite = self.example.rewrite
        if self.call:
            yield from calls.locations(self.call, window)
        yield from leftovers.locations(example, window)
        yield from siblings.locations(example, window)
        if not rewrite.before.strip():
            yield from blocks.added(example, window)
        elif not rewrite.after.strip():
            yield from blocks.removed(example, window)
        else:
            yield from lines.rewritten(example, window)
            for hunk in rewrite.changes:
                for each in (hunk, *rewrite.words_swapped(hunk)):
                    if renames.renamed(rewrite, each):
                        yield from renames.locations(example, each, window)
                if not renames.renamed(rewrite, hunk):
                    yield from shapes.literal(rewrite, hunk, window)
                    yield from shapes.alike(rewrite, hunk, window)
                    yield from places.locations(example, hunk, window)
