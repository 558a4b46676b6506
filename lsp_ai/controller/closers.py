"""A suggestion that has a closer goes around the one that stands after the cursor, and may go on beyond it."""

from dataclasses import replace

from lsp_ai import postprocess
from lsp_ai.completion.request import CompletionRequest
from lsp_ai.controller.options import RequestOptions
from lsp_ai.postprocess.overlap import at_closer_on_line
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.edits import Point, Replacement


def to_pass(request: CompletionRequest, options: RequestOptions) -> str:
    """The rest of the line, if it is only closers and the editor can put text on both sides of them."""
    rest = request.context.rest_of_line
    can_pass = options.takes_edits and not options.wants_others and request.context.remove_duplicate_end
    return rest if can_pass and not rest.strip(")]}") else ""


def unseen(request: CompletionRequest, options: RequestOptions) -> CompletionRequest:
    """For a source, whose text would otherwise end at the first closer."""
    closers = to_pass(request, options)
    if not closers:
        return request
    return replace(request, context=replace(request.context, after=request.context.after[len(closers) :]))


def added(rest_of_line_then: str, rest_of_line: str) -> str:
    return rest_of_line.removesuffix(rest_of_line_then) if rest_of_line.endswith(rest_of_line_then) else ""


def around(suggestion: Suggestion, closers: str, request: CompletionRequest) -> Suggestion | None:
    """An insertion before each of the closers that the text reaches, and one after the last."""
    text = request.text_of(suggestion)
    context = request.context
    pieces = []
    for closer in closers:
        end = at_closer_on_line(text, context)
        if end is None or not text.startswith(closer, end):
            text, _ = postprocess.trim(text, context)
            break
        pieces.append(text[:end])
        context = replace(context, before=context.before + text[: end + 1], after=context.after[1:])
        text = text[end + 1 :]
    line, column = request.point
    insertions = tuple(
        Replacement(Point(line, at), "", each) for at, each in enumerate([*pieces, text], column) if each
    )
    return replace(suggestion, replacements=insertions) if insertions else None
