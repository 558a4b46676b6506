"""What does each lever add on real keys, and why are the other keys not saved?

  python -m benchmarks.levers MODEL.gguf --recordings TRACE... --repositories CLONE... --replies FOLDER

Each row takes one lever away. No weights have seen the recording that they are scored on.
"""

import argparse
import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest.mock import patch

from benchmarks import calibrate, calibrate_filter, networks, typings
from benchmarks.instant import percentiles
from benchmarks.offline import Judge, Scoring
from benchmarks.replies import Case
from lsp_ai.completion import confidence, learnt_filter, spacing, worth
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.confidence import Verdict
from lsp_ai.completion.spacing import may_follow
from lsp_ai.config.settings import Completion
from lsp_ai.postprocess import CursorContext
from lsp_ai.predictor.network import Network
from lsp_ai.predictor.place import Place
from lsp_ai.suggestions.silence import Reason

_CONFIDENCE = Completion().confidence
_LOWEST_CONFIDENCE = 0.05
_CLOSE_ENOUGH = 0.002
_MOST_TRIES = 4
_MISJUDGED_LOG_ODDS = 1.4  # four times the odds, as for a user or a model unlike those of the fit
_SILENCE = Verdict("", is_final=True)


def _both(case: Case, bar: Bar) -> Verdict:
    return _SILENCE if confidence.is_hopeless(case.prediction, case.context, bar) else _ungated(case, bar)


def _ungated(case: Case, bar: Bar) -> Verdict:
    return confidence.confident(case.reply, "", case.context, case.prediction, bar)


def _unfiltered(case: Case, bar: Bar) -> Verdict:
    return confidence.confident(case.reply, "", case.context, None, bar)


def _predictor(case: Case, bar: Bar) -> Verdict:
    return confidence.predicted(case.prediction, case.context, bar)


def _except(is_excepted: Callable[[Place], float]) -> Judge:
    return lambda case, bar: _SILENCE if is_excepted(case.prediction.evidence.place) else _both(case, bar)


def _may_follow_a_long_enough_text(text: str, context: CursorContext) -> bool:
    return may_follow(worth.unless_scrap(text), context)


@contextlib.contextmanager
def _replaced(module: object, **names: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name, value in names.items():
            stack.enter_context(patch.object(module, name, value))
        yield


def _overrated(case: Case, bar: Bar) -> Verdict:
    return _both(case, bar._replace(leniency=bar.leniency + _MISJUDGED_LOG_ODDS))


def _underrated(case: Case, bar: Bar) -> Verdict:
    return _both(case, bar._replace(leniency=bar.leniency - _MISJUDGED_LOG_ODDS))


def _taken(scoring: Scoring) -> float:
    return scoring.score["taken"] / scoring.score["shown"]


def _spaces_wanted(scoring: Scoring) -> str:
    return f"{scoring.score['spaces wanted']} of {scoring.score['spaces']}"


class Table:
    def __init__(
        self, cases: Mapping[str, Sequence[Case]], keys: Mapping[str, int], filters: Mapping[str, Network]
    ) -> None:
        self._cases = cases
        self._keys = keys
        self._filters = filters

    def row(
        self, name: str, judge: Judge = _both, threshold: float = _CONFIDENCE, adapts: bool = True
    ) -> list[Scoring]:
        found = [self._score(origin, judge, threshold, adapts) for origin in self._cases]
        self._print(name, found)
        return found

    def row_like(self, others: list[Scoring], name: str, judge: Judge = _both) -> None:
        """At the confidence which has as large a share taken, so that the keys saved can be compared."""
        found = []
        for origin, other in zip(self._cases, others, strict=True):
            threshold = _CONFIDENCE
            tried = [self._score(origin, judge, threshold)]
            while abs(miss := _taken(other) - _taken(tried[-1])) > _CLOSE_ENOUGH and len(tried) < _MOST_TRIES:
                threshold += miss  # the share taken grows about as fast as the confidence
                tried.append(self._score(origin, judge, threshold))
            found.append(min(tried, key=lambda each: abs(_taken(each) - _taken(other))))
        self._print(name, found)

    def share_asleep(self, origin: str) -> float:
        """Of the keys that are judged, those at which the model is not woken."""
        asleep = []

        def judge(case: Case, bar: Bar) -> Verdict:
            asleep.append(confidence.is_hopeless(case.prediction, case.context, bar))
            return _both(case, bar)

        self._score(origin, judge, _CONFIDENCE)
        return sum(asleep) / len(asleep)

    def _score(self, origin: str, judge: Judge, threshold: float, adapts: bool = True) -> Scoring:
        with _replaced(learnt_filter, network=lambda: self._filters[origin]):
            return Scoring(judge, threshold, adapts=adapts).run(self._cases[origin])

    def _print(self, name: str, found: list[Scoring]) -> None:
        shares = (each.score["saved"] / self._keys[origin] for origin, each in zip(self._cases, found, strict=True))
        cells = (f"{saved:.1%}; {_taken(each):.1%}" for saved, each in zip(shares, found, strict=True))
        print("|", " | ".join([name, *cells]), "|", flush=True)


def _dropped(cases: Sequence[Case]) -> dict[str, str]:
    """What the parse check takes out where the confidence lets nearly all through."""
    verdicts = {
        "the model's whole lines": [_unfiltered(case, Bar(0)) for case in cases if case.is_whole],
        "the predictor's": [_predictor(case, Bar(_LOWEST_CONFIDENCE)) for case in cases],
    }
    broken = {name: sum(each.reason is Reason.BREAKS_PARSE for each in found) for name, found in verdicts.items()}
    return {name: f"{broken[name]} of {len(found)}" for name, found in verdicts.items()}


def _decision_ms(cases: Sequence[Case]) -> dict[str, float]:
    """From a whole reply to a verdict. The predictor's words have been worked out by an earlier row."""
    seconds = []
    for case in cases:
        began = time.perf_counter()
        _ungated(case, Bar(_CONFIDENCE))
        seconds.append(time.perf_counter() - began)
    return percentiles(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    calibrate_filter.add_arguments(parser)
    args = parser.parse_args()
    words = {origin: calibrate.examples(typed) for origin, typed in typings.by_origin(args).items()}
    predictors = networks.held_out(words, calibrate.SIZE)
    trained = calibrate_filter.cases_by_origin(args, predictors)
    examples = {origin: calibrate_filter.examples(each) for origin, each in trained.items()}
    filters = networks.held_out(examples, calibrate_filter.SIZE)

    cases = networks.without(trained, typings.COMMITS)
    scored = typings.by_origin(argparse.Namespace(recordings=args.recordings, repositories=[]), args.windows)
    keys = {origin: sum(len(burst.keys) for each in typed for burst in each.bursts) for origin, typed in scored.items()}
    table = Table(cases, keys, filters)
    print("| Keys saved; taken |", " | ".join(cases), "|")
    everything = table.row("All")
    print("keys:", keys)
    print("deciding:", {origin: _decision_ms(each) for origin, each in cases.items()})
    table.row_like(everything, "Without the model", _predictor)
    table.row_like(everything, "Without the filter", _unfiltered)
    table.row_like(everything, "Without mid-line", _except(lambda at: at.before_closers or at.before_other_text))
    table.row_like(everything, "Without suggestions after a deletion", _except(lambda at: at.after_deletion))
    with _replaced(spacing, may_follow=lambda *_: False):
        table.row_like(everything, "Without the last space")
    with _replaced(spacing, may_follow=_may_follow_a_long_enough_text):
        table.row_like(everything, "With it only after three characters")
    with _replaced(worth, SHORTEST_CHARS=1):
        table.row_like(everything, "With scraps")
    table.row_like(everything, "With the model asked at every key", _ungated)
    print("spaces wanted:", {origin: _spaces_wanted(each) for origin, each in zip(cases, everything, strict=True)})
    print("asleep:", {origin: f"{table.share_asleep(origin):.1%}" for origin in cases})
    with _replaced(confidence, breaks_parse=lambda *_: False):
        table.row("Without the parse check")
    print("dropped for the parse:", {origin: _dropped(each) for origin, each in trained.items()})
    for name, judge in {"Odds too high": _overrated, "Odds too low": _underrated}.items():
        table.row(name, judge)
        table.row(f"{name}, without adapting", judge, adapts=False)
    for threshold in (_LOWEST_CONFIDENCE, 0.15, 0.25, 0.4):
        table.row(f"confidence = {threshold}", threshold=threshold)

    for origin, scoring in zip(cases, everything, strict=True):
        scoring.causes["a paste, or several cursors"] = keys[origin] - len(cases[origin])
        print(origin, {cause: f"{count / keys[origin]:.1%}" for cause, count in scoring.causes.most_common()})


if __name__ == "__main__":
    main()
