"""Clean-up and stopping: small pure functions, all listed here, run on a reply as it streams.

Over-cleaning is the worse fault, so a rule acts only on evidence from the text around the cursor.
"""

from collections.abc import Callable

from lsp_ai.postprocess import fitting, overlap, scope
from lsp_ai.postprocess.cursor_context import CursorContext
from lsp_ai.postprocess.stops import at_marker, at_runaway, at_unfinished_line

__all__ = ["CursorContext", "at_marker", "trim", "unwrap", "without_overlap"]

# Each turns the reply, from its start, into text that could be typed at the cursor.
REWRITES: tuple[Callable[[str, CursorContext], str], ...] = (
    fitting.drop_wrappers,
    fitting.drop_echo,
    fitting.match_indentation,
)
# Each says where the suggestion ends for good, or None. They run in this order, each on what is left.
STOPS: tuple[Callable[[str, CursorContext], int | None], ...] = (
    at_marker,
    at_runaway,
    overlap.at_closer_on_line,
    scope.at_end_of_scope,
    overlap.at_following_lines,
    overlap.at_rest_of_line,
    at_unfinished_line,
)
# Text that an action inserts may leave its scope or repeat itself on purpose, so it gets only these.
OVERLAPS = (overlap.at_closer_on_line, overlap.at_following_lines, overlap.at_rest_of_line)


def without_overlap(text: str, context: CursorContext) -> str:
    text = fitting.drop_echo(text, context)
    for stop in OVERLAPS if context.chat else (at_marker, *OVERLAPS):
        text = text[: stop(text, context)]
    return text


def unwrap(reply: str, context: CursorContext) -> str:
    text = reply
    for rewrite in REWRITES:
        text = rewrite(text, context)
    return text


def trim(text: str, context: CursorContext) -> tuple[str, bool]:
    """The text to insert, and whether more of the reply would add nothing."""
    stopped = False
    for stop in STOPS:
        end = stop(text, context)
        if end is not None:
            text = text[:end]
            stopped = True
    if not context.rest_of_line.strip():
        text = text.rstrip()
    elif not text.startswith("\n") and context.line.strip():
        text = text.removesuffix("\n")
    return (text if text.strip() else ""), stopped
