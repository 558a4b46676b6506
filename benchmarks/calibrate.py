"""Fit the predictor's weights: python -m benchmarks.calibrate PROJECT...

Cuts lines out of each project, asks the predictor at every character of them, and fits a logistic regression
from its evidence to whether each word was right. Use projects that no benchmark uses.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.holes import SOURCE_ENDINGS
from lsp_ai.predictor import matches, votes
from lsp_ai.predictor.shard import Shard, flatten
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import WORD, indent_of


def examples(project: Path, lines_cut: int, rng: random.Random) -> Iterator[tuple[tuple[float, ...], bool]]:
    paths = sorted(path for path in project.rglob("*") if path.suffix in SOURCE_ENDINGS)
    files = {str(path): path.read_text(encoding="utf-8").split("\n") for path in paths}
    shards = [Shard({key: flatten(lines) for key, lines in files.items()})]
    places = [
        (key, row) for key, lines in files.items() for row, line in enumerate(lines) if 4 < len(line.strip()) < 100
    ]
    for key, row in rng.sample(places, lines_cut):
        lines = files[key]
        answer = files[key][row]
        # The lines near the cursor are read from the document, so the index's copy of the answer is never seen.
        document = Document.of(Path(key).absolute().as_uri(), "\n".join([*lines[:row], "", *lines[row + 3 :]]))
        for column in range(len(indent_of(answer)), len(answer) + 1):
            typed = answer[:column]
            rest = answer[column:]
            now, _ = document.edited(Point(row, 0), Point(row, 0), typed)
            for word, features in votes.evidence(matches.find(now, key, Point(row, column), shards), typed, row, ()):
                wanted = WORD.match(rest)
                yield features, (right := wanted is not None and wanted[0] == word)
                if not right:
                    break
                rest = rest[len(word) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--lines", type=int, default=150, help="to cut from each project")
    args = parser.parse_args()
    rows = [row for project in args.projects for row in examples(project, args.lines, random.Random(0))]
    x = np.array([features for features, _ in rows])
    y = np.array([right for _, right in rows], float)
    weights = np.zeros(x.shape[1])
    for _ in range(20):  # Newton's method
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve((x.T * (p * (1 - p))) @ x + np.eye(len(weights)), x.T @ (y - p) - weights)
    print(f"{len(y)} words\nWEIGHTS = {tuple(round(float(weight), 2) for weight in weights)}")
    for low in np.arange(0, 1, 0.2):
        band = (low <= p) & (p < low + 0.2)
        print(f"said {p[band].mean():.2f}, right {y[band].mean():.2f} of {band.sum()}")


if __name__ == "__main__":
    main()
