"""The same insertion or change of signs, at the like place in a line with other words: its end, or after its name."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lsp_ai.next_edit.rules import likeness
from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.strings import common_prefix_length, indent_of
from lsp_ai.text.tokens import TOKEN, Hunk, is_word

_MOST_CHARS = 40
_CONTEXT_TOKENS = 5


def _outline(tokens: Sequence[str]) -> str:
    """A letter for each word, and a line break at each end."""
    return "".join("a" if is_word(token) else token[0] for token in ["\n", *tokens, "\n"])


@lru_cache(1024)
def _place(rewrite: Rewrite, hunk: Hunk, line: str) -> tuple[int, int, int] | None:
    """The one column whose surroundings are most like the example's, and how many tokens agree on each side."""
    indented = rewrite.old[0].isspace() and hunk.start > 0
    own = _outline(rewrite.old[indented:])
    tokens = TOKEN.findall(line.lstrip(" \t"))
    location = _outline(tokens)
    start = hunk.start + 1 - indented
    end = hunk.end + 1 - indented
    before = own[:start][::-1][:_CONTEXT_TOKENS]
    old = own[start:end]
    after = own[end:][:_CONTEXT_TOKENS]
    found = []
    for at in (at for at in range(1, len(location)) if location.startswith(old, at)):
        left = common_prefix_length(before, location[at - 1 :: -1][:_CONTEXT_TOKENS])
        right = common_prefix_length(after, location[at + len(old) :][:_CONTEXT_TOKENS])
        agreed = before[:left] + after[:right]
        if agreed.strip("a "):
            found.append((left + right + _CONTEXT_TOKENS * agreed.count("\n"), at, left, right))
    found.sort(reverse=True)
    if not found or found[0][0] in (each[0] for each in found[1:2]):
        return None
    _, at, left, right = found[0]
    return len(indent_of(line) + "".join(tokens[: at - 1])), left, right


def locations(example: Example, hunk: Hunk, window: SearchWindow) -> Iterator[EditLocation]:
    """Only at the cursor, and next to the example."""
    rewrite = example.rewrite
    old, new = rewrite.texts(hunk)
    if any(map(is_word, old)) or len(new) > _MOST_CHARS or "\n" in rewrite.before + new:
        return
    beside = (example.row - 1, example.rows.stop) if window.is_of(example.window) else ()
    for row in {window.focus, *beside} - {example.row if beside else None}:
        line = window.line(row)
        if line.strip() and (found := _place(rewrite, hunk, line)):
            column, left, right = found
            head = line[:column]
            tail = line[column + len(old) :]
            start = window.start(row) + column
            is_done = bool(new.strip()) and (head.endswith(new.strip()) or line[column:].startswith(new))
            is_held = (left and right) or not (head.strip() and tail)
            is_code = not likeness.is_prose(head, line) or likeness.is_prose(rewrite.before, rewrite.before)
            if line.startswith(old, column) and is_held and is_code and not is_done:
                evidence = likeness.around(rewrite, hunk, window, start, start + len(old)) | {
                    "outline before": left / _CONTEXT_TOKENS,
                    "outline after": right / _CONTEXT_TOKENS,
                    "outline on both sides": bool(left and right),
                    "ends the line": not tail,
                    "starts the line": not head.strip(),
                    "only signs": not any(map(is_word, new)),
                    "a comment": new.lstrip().startswith(("#", "//")),
                    "same depth": indent_of(line) == indent_of(rewrite.before),
                }
                yield EditLocation("place", (old, new), start, start + len(old), new, evidence)
