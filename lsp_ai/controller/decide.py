"""Whether a source's answer goes on the screen. Nothing here has a side effect."""

from dataclasses import dataclass

from lsp_ai.completion.request import CompletionRequest, CompletionResult
from lsp_ai.controller.options import RequestOptions
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.strings import WORD


@dataclass(frozen=True)
class Screen:
    """What the user has before them at the cursor."""

    suggestion: Suggestion | None = None  # what is left of the one on show
    was_asked_for: bool = False
    is_typed_through: bool = False  # the user has typed or accepted some of it
    closers: str = ""  # that the editor has put after the cursor since it was shown, and which it may have too
    dismissed_text: str = ""  # what is left of the one that the user has dismissed
    is_dismissed: bool = False  # at this very place


@dataclass(frozen=True)
class Show:
    suggestion: Suggestion


@dataclass(frozen=True)
class Keep:
    suggestion: Suggestion


@dataclass(frozen=True)
class Hide:
    silence: Silence


Decision = Show | Keep | Hide


def decide(request: CompletionRequest, result: CompletionResult, screen: Screen, options: RequestOptions) -> Decision:
    text = request.text_of(result.suggestion)
    is_key = not options.explicit

    decision: Show | Keep
    if is_key and screen.suggestion and not _replaces(request.text_of(screen.suggestion), text, result, screen):
        decision = Keep(screen.suggestion)
    elif not result.suggestion:
        return Hide(result.silence)
    elif is_key and _is_alike(text, screen.dismissed_text):
        return Hide(Silence(Reason.REJECTED))
    elif is_key and request.deleted and text.startswith(request.deleted):
        return Hide(Silence(Reason.DELETING))
    else:
        decision = Show(result.suggestion)

    if options.can_show and not options.can_show(request.document, request.point, decision.suggestion):
        return Hide(Silence(Reason.EDITOR_CANNOT_SHOW))
    return decision


def _replaces(shown: str, later: str, result: CompletionResult, screen: Screen) -> bool:
    if shown.startswith(later):
        return False
    if not later.startswith(shown):
        return result.is_final and not screen.was_asked_for
    # While the user types along, the text would creep on at each key.
    is_at_last_word = len(WORD.findall(shown)) <= 1
    return is_at_last_word or not screen.is_typed_through


def _is_alike(text: str, dismissed: str) -> bool:
    if not dismissed:
        return False
    return text.startswith(dismissed) or dismissed.startswith(text)
