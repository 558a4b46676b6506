"""What a next-edit model is shown, within its budget and the privacy rules."""

import re
from collections.abc import Collection

from lsp_ai.base.masking import LABEL_REACH_LINES
from lsp_ai.context.history import PastEdit
from lsp_ai.context.workspace import Workspace
from lsp_ai.next_edit.formats import Format
from lsp_ai.next_edit.templates import Diff, PromptInput
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.file_syntax import syntax_of
from lsp_ai.text.redactor import Redactor
from lsp_ai.text.sources import Sources

_MOST_DIFFS = 6
_MOST_SNIPPETS = 3
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")


def _lines(document: Document, start: int, end: int) -> str:
    return "".join(document.line(row) + "\n" for row in range(max(0, start), min(end, _line_count(document))))


def _line_count(document: Document) -> int:
    count = len(document.lines)
    return count if document.lines[-1] else max(1, count - 1)


def _may_be_sent(edit: PastEdit, document: Document, redactor: Redactor) -> bool:
    """An edit is a few lines out of their place, where the redactor could not tell that they are part of a key."""
    if not redactor.is_remote():
        return True
    start, end = (document.point_at(line, 0, "utf-32") for line in (edit.line, edit.last_line + 1))
    is_masked = redactor.document(document, start, end, 0).between(start, end) != document.between(start, end)
    return not (is_masked or _KEY_MATERIAL.search(f"{edit.before}\n{edit.after}"))


def _old_text(edit: PastEdit, document: Document, redactor: Redactor) -> str:
    """It is blotted in its place, since a secret's name may stand above it."""
    above = _lines(document, edit.line - LABEL_REACH_LINES, edit.line)
    return redactor.uncut(above + edit.before, syntax_of(document.key, document.language))[len(above) :]


async def prompt_input_at(
    workspace: Workspace,
    document: Document,
    cursor: Point,
    layout: Format,
    redactor: Redactor,
    budget_chars: int,
    sources: Collection[str],
) -> tuple[PromptInput, Sources] | None:
    """None if nothing has been edited, or the region is too long, or holds a secret or one of the format's tags."""

    def fits(text: str) -> bool:
        nonlocal budget_chars
        if len(text) > budget_chars or any(tag in text for tag in layout.tags):
            return False
        budget_chars -= len(text)
        return True

    first = max(0, cursor.line - layout.lines_above)
    end = min(_line_count(document), cursor.line + layout.lines_below + 1)
    end = max(end, cursor.line + 1)
    region = "".join(document.line(row) + "\n" for row in range(first, end))
    if not fits(region):
        return None
    start = Point(first, 0)
    safe = redactor.document(document, start, Point(end - 1, len(document.line(end - 1))), budget_chars)
    if safe.lines[first:end] != document.lines[first:end]:
        return None
    documents = workspace.buffers.documents
    edits = [
        edit
        for edit in workspace.history.edits[-_MOST_DIFFS:]
        if (edit.uri == document.uri or workspace.is_shared(documents[edit.uri].key))
        and _may_be_sent(edit, documents[edit.uri], redactor)
    ]
    edits = [edit for edit in reversed(edits) if fits(edit.before + edit.after)][::-1]
    if not edits:
        return None
    original = region.split("\n")
    last = edits[-1]
    if last.uri == document.uri and first <= last.line and last.last_line < end:
        original[last.line - first : last.last_line + 1 - first] = [_old_text(last, document, redactor)]
    edited = [(edit, documents[edit.uri]) for edit in edits]
    diffs = [
        Diff(workspace.label(each.key), edit.line, _old_text(edit, each, redactor), edit.after) for edit, each in edited
    ]
    sides = _lines(safe, first - layout.context_lines, first), _lines(safe, end, end + layout.context_lines)
    above, below = (text if fits(text) else "" for text in sides)
    shown = range(first - layout.context_lines, end + layout.context_lines)
    found = await workspace.snippets(document, cursor, shown, set(sources) & {"definitions"})
    snippets = [each for each in found[:_MOST_SNIPPETS] if fits(each.text)]
    path = workspace.label(document.key)
    offset = len(document.between(start, cursor))
    prompt_input = PromptInput(
        path, document.language, first, above, region, below, offset, "\n".join(original), diffs, snippets
    )
    quoted = {each.key for _, each in edited} | {snippet.key for snippet in snippets}
    return prompt_input, Sources(document, quoted)
