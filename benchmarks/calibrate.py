"""Fit the predictor's weights: python -m benchmarks.calibrate --recordings TRACE... --repositories CLONE...

After every key, each word that the predictor considers is right if the person went on to type it. So are the words
that follow a right one. Each recording is scored with weights that have not seen it.
"""

import argparse
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks import networks, typings
from benchmarks.networks import Examples
from benchmarks.recordings import Typing
from lsp_ai.predictor.evidence import FEATURES, Evidence
from lsp_ai.predictor.network import Table
from lsp_ai.predictor.predictor import WEIGHTS_FILE

SIZE = networks.Size(units=48, penalty=1.0, passes=12, batch=512)

_MOST_WORDS = 12
_GOES_ON_CHANCE = 0.6  # later words come again with each key, so a sample of them is enough


def _cases(evidence: Evidence, meant: str, rng: np.random.Generator) -> Iterator[tuple[Table, list[bool]]]:
    text = ""
    for _ in range(_MOST_WORDS):
        words, table = evidence.after(text)
        right = [word for word in words if meant.startswith(text + word)]
        yield table, [word in right for word in words]
        text += max(right, key=len, default="\n")
        if text.endswith("\n") or rng.random() > _GOES_ON_CHANCE:
            return


def examples(typed: Iterable[Typing]) -> Examples:
    rng = np.random.default_rng(0)
    tables = []
    labels = []
    for typing in typed:
        replay = typings.Replay(typing)
        for moment in replay.moments():
            for table, is_right in _cases(replay.evidence(moment), moment.meant, rng):
                tables.append(table)
                labels += is_right
    return Examples(np.concatenate(tables), np.array(labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    typings.add_arguments(parser, commits=25)
    parser.add_argument("--without", metavar="RECORDING", help="the name of one that the written weights must not see")
    args = parser.parse_args()
    found = {origin: examples(typed) for origin, typed in typings.by_origin(args).items()}
    for origin, network in networks.without(networks.held_out(found, SIZE), typings.COMMITS).items():
        print(f"{origin}: {networks.score(network, found[origin])}")
    networks.write(networks.fit(networks.without(found, args.without), SIZE), FEATURES, WEIGHTS_FILE)


if __name__ == "__main__":
    main()
