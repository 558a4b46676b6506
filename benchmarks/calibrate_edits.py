"""Fit the weights of the next-edit rules: python -m benchmarks.calibrate_edits GIT_REPOSITORY...

Redoes commits a change at a time. After each, every candidate is labelled by whether the commit makes it, with the
cursor at that change, at the next one, and on a line that does not change. Use projects that no benchmark uses.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Indel
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.edits import changes, commits, distance
from lsp_ai.context.history import History
from lsp_ai.next_edit.rules.scoring import WEIGHTS_FILE, evidence_for, tables_for
from lsp_ai.next_edit.rules.search import Candidate, Search
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

_MARGIN_LINES = 3
_WANDER_LINES = 15
# Commits are redone from the top down, a whole line at a time. People skip about, so these say less of them.
_LEAST_WEIGHT = {"passed over": -3.0, "line was edited": -3.0}


class Row(NamedTuple):
    identity: object
    lines_away: int
    reasons: list[tuple[str, dict[str, float]]]
    is_right: bool


def _is_right(candidate: Candidate, target: list[str], pairs: dict[int, int]) -> bool:
    """`pairs` are the lines that the document shares with the target. Only the lines nearby are compared."""
    lines = candidate.document.lines
    replacement = candidate.replacement
    first = next((n for n in range(replacement.start.line - _MARGIN_LINES, -1, -1) if n in pairs), None)
    last = next((n for n in range(replacement.old_end.line + _MARGIN_LINES, len(lines)) if n in pairs), None)
    text = "".join(lines[first:last])
    wanted = "".join(target[first and pairs[first] : last and pairs[last]])
    start = sum(map(len, lines[first : replacement.start.line])) + replacement.start.column
    changed = text[:start] + replacement.inserted + text[start + len(replacement.removed) :]
    return distance(text, changed) + distance(changed, wanted) == distance(text, wanted)


def asks(files: Mapping[str, Sequence[str]], rng: random.Random) -> Iterator[tuple[str, list[Row]]]:
    history = History(lambda _: False)
    search = Search()
    documents = dict[str, Document]()
    targets: dict[str, list[str]] = {}

    def ask(document: Document, line: int) -> list[Row]:
        others = [each for each in reversed(documents.values()) if each.uri != document.uri]
        found = search.candidates(document, Point(line, 0), others, history.edits)
        pairs = {}
        for each in {candidate.document for candidate in found}:
            blocks = Indel.opcodes(each.lines, targets[each.uri]).as_matching_blocks()
            pairs[each.uri] = {block.a + n: block.b + n for block in blocks for n in range(block.size)}
        return [
            Row(
                (
                    uri := each.document.uri,
                    len(each.document.lines) - (at := each.replacement.start.line),
                    each.replacement.inserted,
                ),
                abs(at - line) if uri == document.uri else 10_000 + at,
                each.reasons,
                _is_right(each, targets[uri], pairs[uri]),
            )
            for each in found
        ]

    for name, (old, new) in files.items():
        document = documents[name] = Document.of(Path("/", name).as_uri(), old)
        targets[document.uri] = Document.of(document.uri, new).lines
        shift = 0
        for change in changes(old, new):
            start = Point(0, 0).after(document.text[: change.offset + shift])
            if history.edits:
                yield "at the next change", ask(document, max(0, start.line - (not change.old)))
                line = start.line + rng.choice((-1, 1)) * rng.randint(2, _WANDER_LINES)
                yield "elsewhere", ask(document, min(max(0, line), len(document.lines) - 1))
            before = document
            shift = shift + len(change.new) - len(change.old)
            document, replacement = before.edited(start, start.after(change.old), change.new)
            documents[name] = document
            history.add(replacement, before, document)
            yield "at the change", ask(document, max(start.line, start.after(change.new).line - 1))


def fit(labelled: Iterable[Sequence[tuple[str, list[Row]]]]) -> dict[str, dict[str, float]]:
    """A logistic regression. Each weight is one that all kinds of rule share, plus one of the kind's own."""
    evidence = []
    labels = []
    shares = []
    for commit in labelled:
        rows = [row for _, each in commit for row in each]
        counts = Counter(row.identity for row in rows for _ in row.reasons)  # a location comes up again and again
        for row in rows:
            for kind, values in evidence_for(row.reasons):
                owners = ["", *tables_for(kind, values)]
                evidence.append(
                    {f"{own}:{name}": float(value) for name, value in values.items() if value for own in owners}
                )
                labels.append(row.is_right)
                shares.append(counts[row.identity] ** -0.5)
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(evidence)
    table.indices = table.indices.astype("int32")
    table.indptr = table.indptr.astype("int32")
    model = LogisticRegression(C=0.5, max_iter=500, fit_intercept=False).fit(table, labels, sample_weight=shares)
    fitted = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    weights = dict[str, dict[str, float]]()
    for (kind, _, name), weight in ((key.partition(":"), weight) for key, weight in fitted.items()):
        if kind == "at the cursor":
            weights.setdefault(kind, {})[name] = round(weight, 2) * (name not in _LEAST_WEIGHT)
        elif kind:
            weights.setdefault(kind, {})[name] = round(
                max(weight + fitted[f":{name}"], _LEAST_WEIGHT.get(name, -99)), 2
            )
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=250, help="commits of each")
    args = parser.parse_args()
    chosen = (files for each in args.repositories for _, files in islice(commits(each, 1), args.count))
    WEIGHTS_FILE.write_text(json.dumps(fit(list(asks(files, random.Random(0))) for files in chosen), indent=1) + "\n")


if __name__ == "__main__":
    main()
