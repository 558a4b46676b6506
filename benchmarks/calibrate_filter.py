"""Fit the learnt filter.

  python -m benchmarks.calibrate_filter MODEL.gguf --recordings TRACE... --repositories CLONE... --replies FOLDER

After every key, each word of the model's reply is right if the person went on to type it, and so are the space
before it and the predictor's rival. Each recording's evidence comes from a predictor that has not seen it, and is
scored with a filter that has not.
"""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from benchmarks import calibrate, networks, typings
from benchmarks.networks import Examples
from benchmarks.replies import Case, Replies
from lsp_ai.completion import confidence, learnt_filter, spacing
from lsp_ai.predictor.network import Network, Table
from lsp_ai.predictor.prediction import LINE_END, SPACE, Word

SIZE = networks.Size(units=32, penalty=1.0, passes=60, batch=256)

_MOST_WORDS = 4  # later ones come again with each key


def _rows(case: Case) -> Iterator[tuple[Table, list[bool]]]:
    _, written = confidence.usable(case.reply, "", case.context)
    words = written.words[: len(written.words) - written.last_may_grow]
    text = ""
    nothing: list[Word | None] = [None] if written.has_ended else []
    for word in words[:_MOST_WORDS] or nothing:
        if word and LINE_END in word.text:
            return
        if word and word.text.startswith(SPACE) and spacing.may_follow(text, case.context):
            space = learnt_filter.space_case(case.prediction, text, case.reply.probability_after("", text))
            yield space, [case.moment.meant.startswith(text + SPACE)]
        candidates, table = learnt_filter.cases(case.prediction, text, word)
        yield table, [case.moment.meant.startswith(text + each) for each in candidates]
        if not (word and case.moment.meant.startswith(text := text + word.text)):
            return


def examples(cases: Iterable[Case]) -> Examples:
    rows = [row for case in cases for row in _rows(case)]
    return Examples(np.concatenate([table for table, _ in rows]), np.array([each for _, some in rows for each in some]))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path)
    typings.add_arguments(parser, commits=25)
    parser.add_argument("--replies", type=Path, required=True, help="a folder that keeps the model's replies")
    parser.add_argument("--windows", type=int, default=24, help="stretches of 300 keys in each recording")
    parser.add_argument("--replied-commits", type=int, default=3, help="of each repository, which the model answers")
    parser.add_argument("--threads", type=int)


def cases_by_origin(args: argparse.Namespace, predictors: Mapping[str, Network]) -> dict[str, list[Case]]:
    replies = Replies(args.model, args.replies, args.threads)
    few = argparse.Namespace(**vars(args) | {"commits": args.replied_commits})
    return {
        origin: [case for typing in typed for case in replies.cases(typing, predictors[origin])]
        for origin, typed in typings.by_origin(few, args.windows, seed=2).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--without", metavar="RECORDING", help="the name of one that the written weights must not see")
    args = parser.parse_args()
    words = {origin: calibrate.examples(typed) for origin, typed in typings.by_origin(args).items()}
    cases = cases_by_origin(args, networks.held_out(words, calibrate.SIZE))
    found = {origin: examples(each) for origin, each in cases.items()}
    for origin, network in networks.without(networks.held_out(found, SIZE), typings.COMMITS).items():
        print(f"{origin}: {networks.score(network, found[origin])}")
    network = networks.fit(networks.without(found, args.without), SIZE)
    networks.write(network, learnt_filter.FEATURES, learnt_filter.WEIGHTS_FILE)


if __name__ == "__main__":
    main()
