"""Between probabilities and log-odds."""

import math

_SUREST = 0.999


def log_odds(probability: float) -> float:
    bounded = min(_SUREST, max(1 - _SUREST, probability))
    return math.log(bounded / (1 - bounded))


def shifted(probability: float, by_log_odds: float) -> float:
    """0 and 1 stay as they are."""
    raised = probability * math.exp(by_log_odds)
    return raised / (raised + 1 - probability)
