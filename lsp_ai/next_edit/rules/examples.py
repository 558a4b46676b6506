"""Cut the history into examples: one rewritten line, or one block that was rewritten, added or removed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.tokens import TOKEN, Hunk, hunks, whole_changes

_MOST_CHARS = 800
_MOST_CHANGES = 4  # a line with more was written anew


@dataclass(frozen=True, eq=False)
class Rewrite:
    """Whole lines. An empty side means that lines were added or removed."""

    old_lines: tuple[str, ...]
    new_lines: tuple[str, ...]
    old: tuple[str, ...]  # tokens
    new: tuple[str, ...]
    changes: tuple[Hunk, ...]

    @cached_property
    def before(self) -> str:
        return "\n".join(self.old_lines)

    @cached_property
    def after(self) -> str:
        return "\n".join(self.new_lines)

    @cached_property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        """The text before and after, of each change."""
        return tuple(map(self.texts, self.changes)) or ((self.before.strip(), self.after.strip()),)

    @cached_property
    def hunks(self) -> list[Hunk]:
        return hunks(self.old, self.new)

    @cached_property
    def may_change_a_list(self) -> bool:
        """A quick test, before the lines around it are read."""
        texts = "".join(text for pair in self.pairs for text in pair)
        return "," in texts or "()" in self.before + self.after or len(self.old_lines) != len(self.new_lines)

    def words_swapped(self, hunk: Hunk) -> list[Hunk]:
        """The tokens that differ, if the change has as many before as after, and only words differ."""
        olds = range(hunk.start, hunk.end)
        news = range(hunk.new_start, hunk.new_end)
        found = [Hunk(a, a + 1, b, b + 1) for a, b in zip(olds, news, strict=False) if self.old[a] != self.new[b]]
        are_words = all(text.isidentifier() for each in found for text in self.texts(each))
        return found if len(olds) == len(news) > 1 and are_words else []

    def sides(self, hunk: Hunk) -> tuple[str, str]:
        """The old text on each side of the change, as far as its lines go."""
        return "".join(self.old[: hunk.start]).rpartition("\n")[2], "".join(self.old[hunk.end :]).partition("\n")[0]

    def texts(self, hunk: Hunk) -> tuple[str, str]:
        return "".join(self.old[hunk.start : hunk.end]), "".join(self.new[hunk.new_start : hunk.new_end])


class Example(NamedTuple):
    rewrite: Rewrite
    window: SearchWindow
    row: int
    age: int  # in edits
    paste: range | None = None  # the rows of the earlier paste that it was made in

    @property
    def rows(self) -> range:
        return range(self.row, self.row + len(self.rewrite.new_lines))


class EditLocation(NamedTuple):
    """A rule's proposal, with what speaks for and against it. Offsets are the window's."""

    kind: str
    rule: object  # equal for proposals that make the same change
    start: int
    end: int
    text: str
    evidence: dict[str, float]
    scope: range | None = None  # the rows outside which a change in them says nothing


def _rewrite(old_lines: Sequence[str], new_lines: Sequence[str]) -> Rewrite:
    old, new = (tuple(TOKEN.findall("\n".join(lines))) for lines in (old_lines, new_lines))
    changes = whole_changes(old, new) if old_lines and new_lines else []
    if len(changes) > _MOST_CHANGES:
        changes = [changes[0].through(changes[-1])]
    return Rewrite(tuple(old_lines), tuple(new_lines), old, new, tuple(changes))


@lru_cache(128)
def rewrites(before: str, after: str) -> list[tuple[int, Rewrite]]:
    """Each with its first row in `after`."""
    old = before.split("\n")
    new = after.split("\n")
    found = []
    start = 0
    new_start = 0
    for block in Indel.opcodes(old, new).as_matching_blocks():
        removed = old[start : block.a]
        added = new[new_start : block.b]
        if len(removed) == len(added):
            for row, (old_line, new_line) in enumerate(zip(removed, added, strict=True), new_start):
                found.append((row, _rewrite([old_line], [new_line])))
        elif sum(map(len, removed + added)) <= _MOST_CHARS:
            found.append((new_start, _rewrite(removed, added)))
        start = block.a + block.size
        new_start = block.b + block.size
    return [
        (row, each)
        for row, each in found
        if each.before.strip() != each.after.strip() and len(each.before + each.after) <= 2 * _MOST_CHARS
    ]


def examples(edits: Sequence[PastEdit], windows: dict[str, SearchWindow]) -> Iterator[Example]:
    """Newest first."""
    pastes = [edit for edit in reversed(edits) if edit.is_paste]
    for age, edit in enumerate(reversed(edits)):
        if window := windows.get(edit.uri):
            for row, rewrite in reversed(rewrites(edit.before, edit.after)):
                line = edit.line + row
                earlier = (each for each in pastes if each.uri == edit.uri and each.number < edit.number)
                lines = next((each.written_lines for each in earlier if line in each.written_lines), None)
                paste = range(lines.start - window.top, lines.stop - window.top) if lines else None
                yield Example(rewrite, window, line - window.top, age, paste)
