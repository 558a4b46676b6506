"""Fit a `Network`, and write it down."""

import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from benchmarks.typings import COMMITS
from lsp_ai.predictor.network import Network, Table

_DIGITS = 4
_LAST_STEPS = 1e-4

T = TypeVar("T")


class Examples(NamedTuple):
    table: Table
    is_right: NDArray[np.bool_]


class Size(NamedTuple):
    units: int
    penalty: float  # for large weights
    passes: int
    batch: int


def fit(examples: Mapping[str, Examples], size: Size) -> Network:
    """Typing from commits is marked as such while fitting, so the network's base rates are those of real people."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    table = np.concatenate([each.table for each in examples.values()])
    is_right = np.concatenate([each.is_right for each in examples.values()])
    is_made = np.concatenate([np.full(len(each.table), name == COMMITS) for name, each in examples.items()])
    mean = table.mean(axis=0)
    scale = 1 / np.maximum(table.std(axis=0), 0.1)
    model = MLPClassifier(
        [size.units], alpha=size.penalty, batch_size=size.batch, max_iter=size.passes, random_state=0, tol=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        inputs = np.column_stack([(table - mean) * scale, is_made]).astype(np.float32)
        model.fit(inputs, is_right)
        # Short steps at the end, or the weights would depend on the last few cases.
        model.set_params(warm_start=True, learning_rate_init=_LAST_STEPS, max_iter=size.passes // 3).fit(
            inputs, is_right
        )
    hidden = model.coefs_[0][:-1] * scale[:, None]
    hidden_bias = model.intercepts_[0] - mean @ hidden
    # The penalty leaves it too timid, so its output is scaled to fit real keys.
    real = ~is_made if (~is_made).any() else is_made
    outputs = np.maximum(table[real] @ hidden + hidden_bias, 0) @ model.coefs_[1]
    scaling = LogisticRegression().fit(outputs, is_right[real])
    return Network(hidden, hidden_bias, model.coefs_[1][:, 0] * scaling.coef_[0], float(scaling.intercept_[0]))


def without(by_origin: Mapping[str, T], name: str | None) -> dict[str, T]:
    return {origin: each for origin, each in by_origin.items() if origin != name}


def held_out(examples: Mapping[str, Examples], size: Size) -> dict[str, Network]:
    """For each recording, a network that has not seen it. Commits are many, and get one that has seen all."""
    return {origin: fit(without(examples, None if origin == COMMITS else origin), size) for origin in examples}


def score(network: Network, examples: Examples) -> str:
    said = np.clip(network.probabilities(examples.table), 1e-6, 1 - 1e-6)
    loss = -np.log(np.where(examples.is_right, said, 1 - said)).mean()
    likely = said > 0.3
    calibration = f"above 0.3 it said {said[likely].mean():.2f}, and {examples.is_right[likely].mean():.2f} were right"
    return f"{len(said)} cases, log loss {loss:.4f}; {calibration}"


def write(network: Network, features: Sequence[str], path: Path) -> None:
    def line(values: Table) -> str:
        return json.dumps([round(value, _DIGITS) + 0.0 for value in values.tolist()])

    hidden = ",\n".join(
        f"  {json.dumps(name)}: {line(row)}" for name, row in zip(features, network.hidden, strict=True)
    )
    fields = [
        f' "hidden": {{\n{hidden}\n }}',
        f' "hidden bias": {line(network.hidden_bias)}',
        f' "output": {line(network.output)}',
        f' "output bias": {round(network.output_bias, _DIGITS)}',
    ]
    path.write_text("{\n" + ",\n".join(fields) + "\n}\n", encoding="utf-8")
