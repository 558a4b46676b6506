"""Score suggestions as benchmarks/keystrokes.py does, from stored replies, with no server and no next edits."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

from benchmarks.keystrokes import wanted_part
from benchmarks.recordings import cursor_after
from benchmarks.replies import Case
from lsp_ai.accounting.adaptation import Adaptation
from lsp_ai.accounting.usage import Usage
from lsp_ai.completion import worth
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.confidence import Verdict
from lsp_ai.completion.request import CompletionRequest
from lsp_ai.controller.decide import Hide, Screen, decide
from lsp_ai.controller.options import RequestOptions
from lsp_ai.predictor.prediction import SPACE
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.strings import is_word, trailing_word

Judge = Callable[[Case, Bar], Verdict]


def _cause(burst: Sequence[Case], number: int) -> str:
    """Why this key had to be typed."""
    patch = burst[number].moment.burst.keys[number][0]
    if not patch.inserted:
        return "a deletion"
    if not number:
        return "the first key at a place"
    before = burst[number - 1]
    meant = before.moment.meant
    if not meant.startswith(patch.inserted):
        return "deleted again"
    if not is_word(patch.inserted[0]):
        return "a space or a sign"
    if not trailing_word(before.context.line):
        return "a word's first letter"
    is_near_end = len(meant) < worth.SHORTEST_CHARS or not all(map(is_word, meant[: worth.SHORTEST_CHARS]))
    return "a word's last two letters" if is_near_end else "a word not foreseen yet"


class Scoring:
    def __init__(self, judge: Judge, threshold: float, *, adapts: bool = True) -> None:
        self.score = Counter[str]()
        self.causes = Counter[str]()
        self._judge = judge
        self._threshold = threshold
        self._adaptation = Adaptation() if adapts else None

    def run(self, cases: Sequence[Case]) -> "Scoring":
        for _, burst in groupby(cases, key=lambda case: id(case.moment.burst)):
            self._retype(list(burst))
        return self

    def _retype(self, burst: Sequence[Case]) -> None:
        number = 0
        foretold = ""
        is_taken = False
        while number < len(burst):
            self.causes[_cause(burst, number)] += 1
            keys = burst[number].moment.burst
            patch = keys.keys[number][0]
            follows = not patch.deleted and foretold.startswith(patch.inserted)
            foretold = foretold.removeprefix(patch.inserted) if follows else ""
            while suggestion := self._shown(burst[number], foretold):
                shown = suggestion.text_at(burst[number].moment.point).partition("\n")[0]
                if shown and not (foretold and shown.startswith(foretold)):
                    self.score["shown"] += 1
                    self._learn(burst[number], shown, suggestion.probability)
                    self._count_space(shown, burst[number].moment.meant)
                    is_taken = False
                foretold = shown
                if not (wanted := wanted_part(shown, keys, number)):
                    break
                part, reached = wanted
                self.score.update(saved=reached - number - 1, taken=not is_taken)
                self.causes["accepting"] += 1
                is_taken = True
                foretold = shown.removeprefix(part)
                number = reached
            number += 1

    def _shown(self, case: Case, foretold: str) -> Suggestion | None:
        burst, number, document, point, _ = case.moment
        patch = burst.keys[number][0]
        before = burst.texts[number - 1] if number else burst.before
        deleted = "" if patch.inserted else before[patch.offset : patch.offset + patch.deleted]
        bar = Bar(self._threshold, self._adaptation.log_odds if self._adaptation else 0)
        bar = bar.after_deletion() if deleted else bar
        request = CompletionRequest(document, point, False, case.context, None, bar, bar, None, Usage(), deleted)
        result = request.result(self._judge(case, bar)._replace(is_final=True), "")
        screen = Screen(request.suggest(worth.unless_scrap(foretold), ""), is_typed_through=True)
        decision = decide(request, result, screen, RequestOptions())
        return None if isinstance(decision, Hide) else decision.suggestion

    def _count_space(self, shown: str, meant: str) -> None:
        """One that ends words which are right. The user would accept those, and get the space unseen."""
        if shown.endswith(SPACE) and meant.startswith(shown.removesuffix(SPACE)):
            self.score.update({"spaces": 1, "spaces wanted": meant.startswith(shown)})

    def _learn(self, case: Case, shown: str, probability: float | None) -> None:
        burst, number, *_ = case.moment
        cursor = cursor_after(burst.keys[number])
        if self._adaptation and probability:
            is_typed = any(text.startswith(worth.least_part(shown), cursor) for text in burst.texts[number + 1 :])
            self._adaptation.learn(is_typed - probability)
