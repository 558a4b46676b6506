"""`else:`, closers and labels stand further out than the editor has put the cursor, so they replace the indentation."""

import re
from dataclasses import replace

from lsp_ai.completion.chain import ModelChain
from lsp_ai.completion.request import CompletionRequest, CompletionResult
from lsp_ai.postprocess import CursorContext
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.definitions import defined_names
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import first_line, indent_of

_OPENERS = {
    "else": "if elif elsif elseif unless for while except",
    "elif": "if elif",
    "elsif": "if elsif",
    "elseif": "if elseif",
    "except": "try except",
    "finally": "try except else",
}
_ANY_OPENER = frozenset(" ".join(_OPENERS.values()).split())
_CLOSER_OR_LABEL = re.compile(r"\s*(?:[)\]}].*|</.*|(?:end|fi|done|esac|until|rescue|when)\b.*|(?:case\b.*|\w+):)\s*")


def _keyword(line: str) -> str:
    match = re.match(r"\s*(\w+)", line)
    return match[1] if match else ""


def _headers(context: CursorContext) -> list[str]:
    """Those of the blocks around a cursor that stands alone, as deep as the line above it. Innermost first."""
    if not context.line.isspace() or context.rest_of_line:
        return []
    above = [line for line in context.before.split("\n") if line.strip()]
    if not above or context.line != indent_of(above[-1]) or _keyword(above[-1]) in _ANY_OPENER:
        return []
    depth = len(context.line)
    found = []
    for line in reversed(above):
        if len(indent_of(line)) < depth and line.lstrip()[0] not in ")]}":
            depth = len(indent_of(line))
            found.append(line)
    return [line for line in found if _keyword(line) in _ANY_OPENER and not line.rstrip().endswith("{")]


async def _from_margin(request: CompletionRequest, chain: ModelChain) -> str:
    margin = Point(request.point.line, 0)
    document, _ = request.document.edited(margin, request.point, "")
    context = replace(request.context, before=request.context.before.removesuffix(request.context.line))
    again = replace(request, document=document, point=margin, context=context, prediction=None)
    return again.text_of((await chain.ask(again)).suggestion)


async def with_branch(request: CompletionRequest, result: CompletionResult, chain: ModelChain) -> CompletionResult:
    branched = await _with_keyword(request, result, chain)
    return _stepping_out(request, result) if branched is result else branched


def _stepping_out(request: CompletionRequest, result: CompletionResult) -> CompletionResult:
    """A model cannot take the editor's indentation back, so it leaves that line empty and goes on further out."""
    context = request.context
    if not (result.reply and context.line.isspace()) or context.rest_of_line.strip():
        return result
    shown = request.text_of(result.suggestion)
    text = shown or first_line(result.reply.after(result.reply.typed))
    blank, _, line = first_line(text).rpartition("\n")
    starts_below = "\n" in first_line(text)
    if not (starts_below and line.strip() and len(indent_of(line)) < len(context.line)):
        return result
    is_whole = shown or result.reply.finish or "\n" in result.reply.after(result.reply.typed)[len(text) :]
    stands_below = context.following[:1] and context.following[0].startswith(line.rstrip())
    if not shown and not (is_whole and _CLOSER_OR_LABEL.fullmatch(line) and not stands_below):
        return result
    keeps_a_gap = "\n" in blank or line.lstrip().startswith("@") or any(defined_names(line))
    inserted = text.lstrip(" \t") if keeps_a_gap else text[len(blank) + 1 :]
    edit = Replacement(Point(request.point.line, 0), context.line, inserted)
    return replace(result, suggestion=Suggestion.of(request.document, [edit], result.reply.model.name))


async def _with_keyword(request: CompletionRequest, result: CompletionResult, chain: ModelChain) -> CompletionResult:
    """A model that had nothing to write at the cursor is asked what it would write from the margin."""
    if not (result.reply and (headers := _headers(request.context))):
        return result
    written = request.text_of(result.suggestion) or result.reply.after(result.reply.typed)
    is_at_cursor = bool(written.partition("\n")[0].strip())
    if not written.strip() and result.reply.finish:
        written = await _from_margin(request, chain)
    line = first_line(written).rpartition("\n")[2]
    fitting = [indent_of(each) for each in headers if _keyword(each) in _OPENERS.get(_keyword(line), "").split()]
    if is_at_cursor and fitting and result.suggestion:
        line = fitting[0] + line.lstrip()
    elif is_at_cursor or indent_of(line) not in fitting:
        return result
    edit = Replacement(Point(request.point.line, 0), request.context.line, line)
    return replace(result, suggestion=Suggestion.of(request.document, [edit], result.reply.model.name))
