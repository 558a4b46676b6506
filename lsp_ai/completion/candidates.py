"""Other suggestions for one cursor. Each takes a reply of its own, so they are made only when the user asks."""

import asyncio
import contextlib
import re
from collections.abc import Sequence

from lsp_ai import postprocess
from lsp_ai.base.errors import BackendError
from lsp_ai.completion.chain import ModelChain
from lsp_ai.completion.request import CompletionRequest
from lsp_ai.suggestions.suggestion import PREDICTOR, Suggestion

_WANTED = 3
_MOST_REPLIES = 4
_PATIENCE_S = 10.0  # Helix gives up after 20


def _substance(text: str) -> list[str]:
    return re.findall(r"\w+", text) or text.split()


def _is_new(text: str, others: Sequence[str]) -> bool:
    """It is not if only spacing, punctuation or length sets it apart."""
    words = _substance(text)
    return bool(words) and all(any(map(str.__ne__, words, _substance(other))) for other in others)


def _opening(text: str) -> str:
    """Up to the end of its first word."""
    match = re.match(r"\W*\w+", text)
    return match[0] if match else text


async def gather(request: CompletionRequest, chain: ModelChain, known: Sequence[Suggestion]) -> Suggestion | None:
    """After those `known` come the model's, and where it has too few, the ways that the workspace goes on."""
    found = list(known)
    avoid = [_opening(request.text_of(each)) for each in found]

    def is_short() -> bool:
        texts = [request.text_of(each) for each in found]
        return sum(_is_new(text, texts[:index]) for index, text in enumerate(texts)) < _WANTED

    def offer(text: str, source: str) -> None:
        if _is_new(text, [request.text_of(each) for each in found]) and (new := request.suggest(text, source)):
            found.append(new)

    model = next((each for each in chain.models if not each.backing_off(True) and not each.downloading), None)
    with contextlib.suppress(TimeoutError, BackendError):  # the model reports its own failures
        async with asyncio.timeout(_PATIENCE_S):
            for _ in range(_MOST_REPLIES):
                if not (model and is_short()):
                    break
                text = await (await chain.ready(model)).another(request, tuple(avoid))
                if not text:
                    break
                offer(text, model.name)
                avoid.append(_opening(text))
    for line in request.prediction.lines() if request.prediction else ():
        if not is_short():
            break
        offer(postprocess.trim(line, request.context)[0], PREDICTOR)
    return Suggestion.first_of(found)
