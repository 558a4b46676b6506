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
        return cls(
            np.array(hidden, np.float32),
            np.array(stored["hidden bias"], np.float32),
            np.array(stored["output"], np.float32),
            stored["output bias"],
        )

    def probabilities(self, table: Table) -> list[float]:
        log_odds = np.maximum(table @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        return list((0.5 + 0.5 * np.tanh(log_odds / 2)).tolist())
