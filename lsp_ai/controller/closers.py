"""A suggestion that writes the rest of its line goes around that, and on beyond it. Most often, that is closers."""

from dataclasses import replace

from lsp_ai import postprocess
from lsp_ai.completion.request import CompletionRequest
from lsp_ai.controller.options import RequestOptions
from lsp_ai.postprocess.overlap import at_closer_on_line, through_rest_of_line
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.edits import Point, Replacement

_CLOSERS = ")]}"


def _can_pass(request: CompletionRequest, options: RequestOptions) -> bool:
    return options.takes_edits and not options.wants_others and request.context.remove_duplicate_end


def to_pass(request: CompletionRequest, options: RequestOptions) -> str:
    """The rest of the line, if it is only closers and the editor can put text on both sides of them."""
    rest = request.context.rest_of_line
    return rest if _can_pass(request, options) and not rest.strip(_CLOSERS) else ""


def passed_by(suggestion: Suggestion, request: CompletionRequest, options: RequestOptions) -> str:
    """The rest of the line, if the suggestion is to go around it."""
    context = request.context
    if _can_pass(request, options) and through_rest_of_line(request.text_of(suggestion), context) is not None:
        return context.rest_of_line
    return to_pass(request, options)


def unseen(request: CompletionRequest, options: RequestOptions) -> CompletionRequest:
    """For a source, whose text would otherwise end at the first closer."""
    closers = to_pass(request, options)
    context = request.context
    if not (context.rest_of_line and _can_pass(request, options)):
        return request
    return replace(request, context=replace(context, after=context.after[len(closers) :], may_pass_rest=True))


def added(rest_of_line_then: str, rest_of_line: str) -> str:
    return rest_of_line.removesuffix(rest_of_line_then) if rest_of_line.endswith(rest_of_line_then) else ""


def around(suggestion: Suggestion, passed: str, request: CompletionRequest) -> Suggestion | None:
    """`passed` stands after the cursor. Nothing of it is removed."""
    text = request.text_of(suggestion)
    end = through_rest_of_line(text, request.context) if passed.strip(_CLOSERS) else None
    if end is None:
        by_offset = dict(enumerate(_between_closers(text, passed, request.context)))
    else:
        rest = request.context.rest_of_line.rstrip()
        by_offset = {0: text[:end], len(rest): text[end:].lstrip(" ").removeprefix(rest.lstrip())}
    line, column = request.point
    insertions = tuple(Replacement(Point(line, column + at), "", each) for at, each in by_offset.items() if each)
    return replace(suggestion, replacements=insertions) if insertions else None


def _between_closers(text: str, closers: str, context: postprocess.CursorContext) -> list[str]:
    """A piece before each of the closers that the text reaches, and one after the last."""
    pieces = []
    for closer in closers:
        end = at_closer_on_line(text, context)
        if end is None or not text.startswith(closer, end):
            text, _ = postprocess.trim(text, context)
            break
        pieces.append(text[:end])
        context = replace(context, before=context.before + text[: end + 1], after=context.after[1:])
        text = text[end + 1 :]
    return [*pieces, text]
