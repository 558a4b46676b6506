"""Who answers a request: the suggestion on show, the predictor, or a model."""

from dataclasses import replace

from lsp_ai import postprocess
from lsp_ai.completion import closers, confidence
from lsp_ai.completion.blending import likely
from lsp_ai.completion.chain import ModelChain
from lsp_ai.completion.request import CompletionRequest, CompletionResult
from lsp_ai.predictor.prediction import joined
from lsp_ai.suggestions.shown import Shown
from lsp_ai.suggestions.suggestion import PREDICTOR, Suggestion
from lsp_ai.text.strings import first_line

_SURE = 0.9  # the predictor answers alone if this sure of its start
_EXPLICIT_PREDICTION_PROBABILITY = 0.1


def _predicted(request: CompletionRequest, threshold: float) -> Suggestion | None:
    return request.suggest(confidence.predicted(request.prediction.words, request.site, threshold), PREDICTOR)


def typed_through(
    request: CompletionRequest, chain: ModelChain, shown: Shown, rest_of_line_then: str, takes_edits: bool
) -> CompletionResult | None:
    """What is on show, for as long as the keys agree with it."""
    text = shown.text_at(request.point)
    added = closers.added(rest_of_line_then, request.site.rest_of_line) if takes_edits else ""
    if added and not text and (rest := shown.text_at(request.point.after(added))):  # it began with that empty pair
        text = added + rest
    if text and not added and rest_of_line_then != request.site.rest_of_line:  # the editor has closed a bracket since
        text, _ = postprocess.trim(text, request.site)
    if not (text and shown.suggestion):
        return None
    later = chain.known(request) or CompletionResult(
        _predicted(request, request.least_predicted_probability), is_final=False
    )
    if shown.should_replace(text, request.text_of(later.suggestion), later.is_final):
        return CompletionResult(later.suggestion, cached=True)
    return CompletionResult(request.suggest(text, shown.suggestion.source), cached=True, closers=added)


async def for_key(request: CompletionRequest, chain: ModelChain, threshold: float) -> CompletionResult:
    is_sure = len(joined(likely(request.prediction.words, _SURE))) >= confidence.SHORTEST_CHARS
    none_is_ready = chain.models and all(model.error or (model.is_local and not model.info) for model in chain.models)
    spares_the_wait = (is_sure or none_is_ready) and not chain.known(request)
    if spares_the_wait and (guessed := _predicted(request, request.least_predicted_probability)):
        return CompletionResult(guessed)
    result = await chain.ask(request)
    return replace(result, suggestion=_predicted(request, threshold)) if result.error or not chain.models else result


async def for_explicit(request: CompletionRequest, chain: ModelChain, threshold: float) -> CompletionResult:
    """The model's whole reply, with its first line and the predictor's opinion as alternatives."""
    guessed = _predicted(request, _EXPLICIT_PREDICTION_PROBABILITY)
    if not chain.models or (guessed and chain.models[0].downloading):
        return CompletionResult(guessed)
    result = await chain.ask(request)
    block = result.suggestion
    if not block:
        return replace(result, suggestion=guessed if result.error else None)
    by_text: dict[str, Suggestion] = {}
    line = request.suggest(first_line(request.text_of(block)), block.source)
    for each in filter(None, (block, line, _predicted(request, threshold))):
        by_text.setdefault(request.text_of(each), each)
    return replace(result, suggestion=Suggestion.first_of(list(by_text.values())))
