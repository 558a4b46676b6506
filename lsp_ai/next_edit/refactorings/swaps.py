"""Find the words that the user has replaced by others."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lsp_ai.context.history import PastEdit
from lsp_ai.context.reformatting import WRAPPED_LINES
from lsp_ai.next_edit.rules.examples import Rewrite, rewrites
from lsp_ai.symbols.files import Occurrence, SourceFile

_MOST_HUNKS = 3  # a line with more was written anew


class Swap(NamedTuple):
    old: str
    new: str
    row: int  # counted from the edit's first line
    earlier: int  # times that the new word stands on its line before it
    is_plain: bool  # the line is otherwise much the same


@lru_cache(256)
def swaps_in(rewrite: Rewrite) -> list[Swap]:
    hunks = [each for hunk in rewrite.hunks for each in rewrite.words_swapped(hunk) or [hunk]]
    is_plain = len(set(map(rewrite.texts, hunks))) <= _MOST_HUNKS and len(rewrite.old_lines) == len(rewrite.new_lines)
    found = []
    for hunk in hunks:
        old, new = rewrite.texts(hunk)
        have_changed_places = new in rewrite.old and old in rewrite.new and (new, old) in map(rewrite.texts, hunks)
        if old.isidentifier() and new.isidentifier() and not have_changed_places:
            head = "".join(rewrite.new[: hunk.new_start])
            earlier = re.findall(r"\w+", head.rpartition("\n")[2]).count(new)
            found.append(Swap(old, new, head.count("\n"), earlier, is_plain))
    return found


def swaps_of(edit: PastEdit) -> Iterator[Swap]:
    for row, rewrite in rewrites(edit.before, edit.after):
        for swap in swaps_in(rewrite):
            yield swap._replace(row=row + swap.row)


def located(swap: Swap, edit: PastEdit, file: SourceFile) -> Occurrence | None:
    """Where its new word stands now, if it still does."""
    line = edit.line + swap.row
    if line >= len(file.document.lines):
        return None
    written = edit.after.split("\n")[swap.row]
    is_wrapped = file.document.line(line) != written and written.startswith(file.document.line(line).rstrip())
    reach = file.lines(line, line + WRAPPED_LINES if is_wrapped else line)
    words = [word for word in file.words(reach) if file.text(word) == swap.new]
    return file.name_around(words[min(swap.earlier, len(words) - 1)]) if words else None
