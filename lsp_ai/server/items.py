"""A suggestion in the shape that the client wants. No one shape works in all menus, and the wrong one deletes code."""

import re
from typing import Any

from lsprotocol import types

from lsp_ai.server.params import optional
from lsp_ai.server.session import Json, Session
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import counted, first_line, indent_of, trailing_word

_PAST_ANY_LINE = 2**31 - 1


def texts(suggestion: Suggestion | None, point: Point) -> list[str]:
    """Those of the candidates that only insert at the cursor."""
    return [text for each in (suggestion.candidates if suggestion else ()) if (text := each.text_at(point))]


def inline(session: Session, document: Document, point: Point, suggestion: Suggestion | None) -> list[Json]:
    def item(replacement: Replacement) -> Json:
        edit = session.text_edit(document, replacement)
        return {"insertText": edit["newText"], "range": edit["range"]}

    items = []
    client = session.client
    for each in suggestion.candidates if suggestion else ():
        left = [replacement.trimmed() for replacement in each.replacements if not replacement.changes_nothing]
        if text := each.text_at(point):
            left = [Replacement(point, "", text)]
        if left and client.takes_edits:
            edits = [session.text_edit(document, replacement) for replacement in left]
            items.append(item(left[0]) | {"id": each.id, "version": each.version, "edits": edits})
        elif text or (len(left) == 1 and left[0].removed.isspace() and client.honours_ranges):
            items.append(item(left[0]))
    return items


def extending(
    session: Session, document: Document, point: Point, suggestion: Suggestion | None, selected: Json
) -> list[Json]:
    """While a row of the editor's own menu is selected, an item must have its range and go on from its text."""
    start = session.point(document, selected, "range.start")
    row = optional(selected, "text", str) or ""
    typed = document.between(start, point) if start <= point else None
    whole = [typed + text for text in texts(suggestion, point)] if typed is not None else []
    return [
        {"insertText": session.with_newlines(document, text), "range": selected["range"]}
        for text in whole
        if text.startswith(row) and text != row and session.point(document, selected, "range.end") == point
    ]


def menu(session: Session, document: Document, point: Point, typed: str, texts: list[str]) -> Any:
    """`document` and `point` are those of the request, and `typed` is what the user has typed there since."""
    shape = session.client.menu
    line = document.lines[point.line][: point.column]
    if shape == "label":  # it lands at the cursor, where a late `textEdit` would delete all that lies between
        return [{"label": texts[0]}] if texts else None
    if shape == "word":  # it replaces the word at the cursor as that is by then
        line = line + typed
        typed = ""
    word = trailing_word(line)
    indent = indent_of(line)
    if shape == "snippet":
        texts = [_within_indent(text, indent) for text in texts]
    items = []
    for rank, text in enumerate(dict.fromkeys(word + typed + text for text in texts if text.strip())):
        item: Json = {"label": _label(text), "kind": types.CompletionItemKind.Text, "detail": "lsp-ai"}
        # Helix matches the filter against the word at the cursor, which may have begun inside `typed`.
        item |= {"sortText": f"{rank:02}", "filterText": text.partition("\n")[0] or item["label"]}
        if shape == "edit":  # its menu shows only the label and the kind, and no kind says whose a row is
            item["label"] = f"AI {item['label']}"
            del item["kind"]
        if "\n" in text:
            item["documentation"] = {"kind": "markdown", "value": f"````{document.language}\n{indent}{text}\n````"}
        if shape != "word":
            item["textEdit"] = session.text_edit(document, Replacement(document.start_of(word, point), word, text))
        if shape in ("word", "standard"):
            item["insertText"] = session.with_newlines(document, text)
        if shape == "standard":
            item["insertTextMode"] = types.InsertTextMode.AsIs
        if shape == "snippet" and "\n" in text:
            _make_snippet(item, text, indent, point.line if point.column == len(document.line(point.line)) else None)
        items.append(item)
    return {"isIncomplete": bool(items), "items": items}


def _make_snippet(item: Json, text: str, indent: str, line_at_whose_end: int | None) -> None:
    """Neovim cuts plain text at the first line. It indents a snippet, and may turn its tabs into spaces."""
    if "\n\t" in text and line_at_whose_end is not None:
        item["textEdit"]["newText"], _, below = text.partition("\n")
        end = {"line": line_at_whose_end, "character": _PAST_ANY_LINE}
        item["additionalTextEdits"] = [{"range": {"start": end, "end": end}, "newText": "\n" + below}]
    else:
        item["textEdit"]["newText"] = re.sub(r"[\\$}]", r"\\\g<0>", text.replace("\n" + indent, "\n"))
        item["insertTextFormat"] = types.InsertTextFormat.Snippet


def _label(text: str) -> str:
    head = first_line(text)
    more = text[len(head) :].count("\n")
    return f"{head.strip()} … +{counted(more, 'line')}" if more else head.strip()


def _within_indent(text: str, indent: str) -> str:
    """A snippet cannot stand further out than the cursor's line."""
    lines = text.split("\n")
    end = next((n for n, line in enumerate(lines) if n and line and not line.startswith(indent)), len(lines))
    return "\n".join(lines[:end]).rstrip("\n")
