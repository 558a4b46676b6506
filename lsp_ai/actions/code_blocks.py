"""Where a code block from a chat belongs in a file."""

from collections.abc import Sequence

from lsp_ai.actions.assistant import Selection
from lsp_ai.base.errors import InputError
from lsp_ai.base.model_io import Message
from lsp_ai.postprocess import unwrapping
from lsp_ai.text.definitions import defined_names
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import indent_of, to_lf


def last_reply(turns: Sequence[Message]) -> str:
    """The last that has a block."""
    return next((each.content for each in reversed(turns) if each.role == "assistant" and "```" in each.content), "")


def placed(reply: str, selection: Selection) -> Selection:
    """The selection. With none, the definition that the block is a new version of, or else the cursor."""
    document = selection.document
    blocks = list(unwrapping.fenced_blocks(to_lf(reply), document.language, ""))
    if not blocks:
        raise InputError("the chat has no code block to apply")
    if selection.start != selection.end:
        return selection
    text = to_lf(document.text)
    for name in (name for block in blocks for name, _ in list(defined_names(block.code))[:1]):
        rows = [row for defined, row in defined_names(text) if defined == name]
        if rows:
            return _definition(document, min(rows, key=lambda row: abs(row - selection.start.line)))
    return selection


def _definition(document: Document, first: int) -> Selection:
    """It goes on while lines are further in, or close a bracket at its own depth."""
    depth = len(indent_of(document.line(first)))
    last = first
    for row in range(first + 1, len(document.lines)):
        line = document.line(row)
        if not line.strip():
            continue
        is_a_closer = len(indent_of(line)) == depth and line.strip().startswith((")", "]", "}", "{", "end"))
        if len(indent_of(line)) <= depth and not is_a_closer:
            break
        last = row
    return Selection(document, Point(first, 0), Point(last, len(document.line(last))))
