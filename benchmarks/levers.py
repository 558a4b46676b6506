"""What does each lever add on real keys, and why are the other keys not saved?

  python -m benchmarks.levers MODEL.gguf --recordings TRACE... --repositories CLONE... --replies FOLDER

Each row takes one lever away. No weights have seen the recording that they are scored on.
"""

import argparse
import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest.mock import patch

from benchmarks import calibrate, calibrate_filter, networks, typings
from benchmarks.offline import Judge, Scoring
from benchmarks.replies import Case
from lsp_ai.completion import confidence, learnt_filter, worth
from lsp_ai.completion.bar import Bar
from lsp_ai.completion.confidence import Verdict
from lsp_ai.config.settings import Completion
from lsp_ai.predictor.network import Network
from lsp_ai.predictor.place import Place

_SILENCE = Verdict("", is_final=True)


def _both(case: Case, bar: Bar) -> Verdict:
    return confidence.confident(case.reply, "", case.context, case.prediction, bar)


def _unfiltered(case: Case, bar: Bar) -> Verdict:
    return confidence.confident(case.reply, "", case.context, None, bar)


def _predictor(case: Case, bar: Bar) -> Verdict:
    return confidence.predicted(case.prediction, case.context, bar)


def _except(is_excepted: Callable[[Place], float]) -> Judge:
    return lambda case, bar: _SILENCE if is_excepted(case.prediction.evidence.place) else _both(case, bar)


@contextlib.contextmanager
def _replaced(module: object, **names: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for name, value in names.items():
            stack.enter_context(patch.object(module, name, value))
        yield


class Table:
    def __init__(
        self, cases: Mapping[str, Sequence[Case]], keys: Mapping[str, int], filters: Mapping[str, Network]
    ) -> None:
        self._cases = cases
        self._keys = keys
        self._filters = filters

    def row(
        self, name: str, judge: Judge = _both, threshold: float = Completion().confidence, adapts: bool = True
    ) -> list[Scoring]:
        found = []
        cells = []
        for origin, cases in self._cases.items():
            with _replaced(learnt_filter, network=lambda origin=origin: self._filters[origin]):
                found.append(Scoring(judge, threshold, adapts=adapts).run(cases))
            score = found[-1].score
            cells.append(f"{score['saved'] / self._keys[origin]:.1%}; {score['taken'] / score['shown']:.1%}")
        print("|", " | ".join([name, *cells]), "|", flush=True)
        return found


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
    table.row("Without the model", _predictor)
    table.row("Without the filter", _unfiltered)
    table.row("Without mid-line", _except(lambda place: place.before_closers or place.before_other_text))
    table.row("Without suggestions after a deletion", _except(lambda place: place.after_deletion))
    table.row("Without adapting", adapts=False)
    with _replaced(worth, best_cut=lambda starts: max(starts, key=len)):
        table.row("Without the cut by expected keys")
    with _replaced(worth, SHORTEST_CHARS=1):
        table.row("With scraps")
    with _replaced(confidence, breaks_parse=lambda *_: False):
        table.row("Without the parse check")
    place = [learnt_filter.FEATURES.index(name) for name in Place._fields]
    Table(cases, keys, networks.held_out(examples, calibrate_filter.SIZE, place)).row("Without the place in the filter")
    for threshold in (0.05, 0.15, 0.35, 0.5):
        table.row(f"confidence = {threshold}", threshold=threshold)

    for origin, scoring in zip(cases, everything, strict=True):
        scoring.causes["a paste, or several cursors"] = keys[origin] - len(cases[origin])
        print(origin, {cause: f"{count / keys[origin]:.1%}" for cause, count in scoring.causes.most_common()})


if __name__ == "__main__":
    main()
