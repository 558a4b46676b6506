"""The shape of a menu item in each editor. No one shape works in all, and the wrong one deletes code."""

import re
from collections.abc import Sequence
from typing import Any

from lsprotocol import types

from lsp_ai.server.session import Json, Session
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import first_line, indent_of, trailing_word

_PAST_ANY_LINE = 2**31 - 1


def menu(session: Session, document: Document, point: Point, typed: str, texts: Sequence[str]) -> Any:
    """`document` and `point` are those of the request, and `typed` is what the user has typed there since."""
    editor = session.client.editor
    if editor == "micro-lsp":
        # Only a label is safe: it lands at the cursor, where a late `textEdit` deletes all that lies between.
        return [{"label": texts[0]}] if texts else None
    line = document.lines[point.line][: point.column]
    if editor == "mlsp":  # it too inserts at the cursor as it is by then
        line, typed = line + typed, ""
    word = trailing_word(line)
    span = None if editor == "mlsp" else session.range(document, Point(point.line, point.column - len(word)), point)
    indent = indent_of(line)
    if editor == "neovim":
        texts = [_within_indent(text, indent) for text in texts]
    items = []
    for rank, text in enumerate(dict.fromkeys(word + typed + text for text in texts if text.strip())):
        item: Json = {
            "label": _label(text),
            "kind": types.CompletionItemKind.Text,
            "detail": "lsp-ai",
            "sortText": f"{rank:02}",
        }
        # Helix matches this against the word at the cursor, which may have begun inside `typed`.
        item["filterText"] = text.partition("\n")[0] or item["label"]
        new_text = session.with_newlines(document, text)
        if "\n" in text:
            item["documentation"] = {"kind": "markdown", "value": f"````{document.language}\n{indent}{text}\n````"}
        # Neovim cuts plain text at the first line. It indents a snippet, and may turn its tabs into spaces.
        if editor == "neovim" and "\n\t" in text and point.column == len(document.line(point.line)):
            new_text, _, below = text.partition("\n")
            line_end = {"line": point.line, "character": _PAST_ANY_LINE}
            item["additionalTextEdits"] = [{"range": {"start": line_end, "end": line_end}, "newText": "\n" + below}]
        elif editor == "neovim" and "\n" in text:
            new_text = re.sub(r"[\\$}]", r"\\\g<0>", text.replace("\n" + indent, "\n"))
            item["insertTextFormat"] = types.InsertTextFormat.Snippet
        if span:
            item["textEdit"] = {"range": span, "newText": new_text}
        if editor in ("mlsp", "other"):
            item["insertText"] = new_text
        if editor == "other":
            item["insertTextMode"] = types.InsertTextMode.AsIs
        items.append(item)
    return {"isIncomplete": bool(items), "items": items}


def _label(text: str) -> str:
    head = first_line(text)
    more = text[len(head) :].count("\n")
    return head.strip() + (f" … +{more} line{'s' * (more > 1)}" if more else "")


def _within_indent(text: str, indent: str) -> str:
    """A snippet cannot stand further out than the cursor's line."""
    lines = text.split("\n")
    end = next((n for n, line in enumerate(lines) if n and line and not line.startswith(indent)), len(lines))
    return "\n".join(lines[:end]).rstrip("\n")
