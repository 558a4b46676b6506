"""The probability that the user wants a candidate. `python -m benchmarks.calibrate_edits` fits the weights."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import starmap
from pathlib import Path

from lsp_ai.next_edit.rules.search import Candidate

_PLAIN_ODDS = 1.35  # enough for an offer, even after another was refused
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text())  # by kind of rule


def evidence_for(reasons: list[tuple[str, dict[str, float]]]) -> Iterator[tuple[str, Mapping[str, float]]]:
    agree = len({kind for kind, _ in reasons}) > 1
    return ((kind, evidence | {"rules agree": agree}) for kind, evidence in reasons)


def tables_for(kind: str, evidence: Mapping[str, float]) -> list[str]:
    """Evidence weighs differently once the user has gone to the place."""
    return [kind, "at the cursor"] if evidence.get("at the cursor") else [kind]


def probability(candidate: Candidate, penalty: float = 0) -> float:
    """`penalty` is in log-odds."""
    return 1 / (1 + math.exp(penalty - max(starmap(_odds, evidence_for(candidate.reasons)))))


def _odds(kind: str, evidence: Mapping[str, float]) -> float:
    """A plain case of a rule is offered however seldom commits have one, until the user goes on to other things."""
    tables = [_WEIGHTS[name] for name in tables_for(kind, evidence)]
    odds = sum(weights.get(name, 0) * value for name, value in evidence.items() if value for weights in tables)
    is_plain = (
        evidence.get("plain") and evidence["just done"] and not (evidence["passed over"] or evidence["line was edited"])
    )
    return max(odds, _PLAIN_ODDS) if is_plain else odds
