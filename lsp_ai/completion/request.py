"""What goes down through this package for one cursor, and what comes back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from lsp_ai.accounting.usage import Usage
from lsp_ai.base.errors import BackendError
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.confidence import Verdict
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.postprocess import CursorContext
from lsp_ai.predictor.prediction import Prediction
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import PREDICTOR, Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_EMPTY = Silence(Reason.EMPTY_REPLY)


@dataclass(frozen=True)
class CompletionRequest:
    document: Document
    point: Point
    explicit: bool
    context: CursorContext
    prediction: Prediction | None
    bar: Bar
    predictor_bar: Bar  # at which the predictor's words are offered alone
    soft_deadline_s: float | None  # from this time on the clock, half an answer beats none
    usage: Usage  # what it costs is added here
    deleted: str = ""  # at the cursor, by the last key
    may_hurry: bool = False  # the editor takes better words later, so the first may come from a very short prompt

    def suggest(self, text: str, source: str) -> Suggestion | None:
        return Suggestion.at_cursor(self.document, self.point, text, source)

    def result(self, verdict: Verdict, source: str) -> "CompletionResult":
        suggestion = self.suggest(verdict.text, PREDICTOR if verdict.is_predicted else source)
        return CompletionResult(
            suggestion and replace(suggestion, probability=verdict.probability),
            verdict.is_final,
            silence=Silence(verdict.reason),
        )

    def text_of(self, suggestion: Suggestion | None) -> str:
        return suggestion.text_at(self.point) if suggestion else ""


@dataclass(frozen=True)
class CompletionResult:
    suggestion: Suggestion | None = None
    is_final: bool = True  # more of the reply would not change it
    cached: bool = False  # no model was waited for
    reply: StreamedReply | None = None  # that of the last model to be asked
    error: BackendError | None = None  # why no model answered
    usage: Usage = field(default_factory=Usage)
    silence: Silence = _EMPTY  # why there is no suggestion, if there is none


Revised = Callable[[CompletionResult], Awaitable[None]]
