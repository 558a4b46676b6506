"""A small neural network, whose weights are data. The commands that fit them are in docs/quality.md."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float32]  # a row of features for each case


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    hidden: Table
    hidden_bias: Table
    output: Table
    output_bias: float

    @classmethod
    def load(cls, path: Path, features: Sequence[str]) -> "Network":
        stored = json.loads(path.read_text(encoding="utf-8"))
        hidden = [stored["hidden"][name] for name in features]
        tables = (np.array(each, np.float32) for each in (hidden, stored["hidden bias"], stored["output"]))
        return cls(next(tables), next(tables), next(tables), stored["output bias"])

    def probabilities(self, table: Table) -> list[float]:
        log_odds = np.maximum(table @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        return list((0.5 + 0.5 * np.tanh(log_odds / 2)).tolist())
