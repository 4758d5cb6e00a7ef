"""Between log-odds and scores."""

import math
from collections.abc import Sequence

# About the smallest gap below 1 that float32 shows.
_EDGE = 1e-7


def probability(log_odds: float, calibration: Sequence[float] | None = None) -> float:
    """Return the sigmoid of `log_odds`, after the calibration's slope and intercept if there is one."""
    slope, intercept = calibration or (1.0, 0.0)
    # Unlike the exponential, this form cannot overflow.
    return (1 + math.tanh((slope * log_odds + intercept) / 2)) / 2


def to_log_odds(score: float) -> float:
    """Invert the sigmoid, and stay finite at 0 and 1."""
    score = min(max(score, _EDGE), 1 - _EDGE)
    return math.log(score / (1 - score))


def is_kept(score: float | None, threshold: float) -> bool:
    """Whether a score is above the threshold. A threshold of 0 keeps everything, and so does a missing score."""
    return score is None or score > threshold or not threshold


def kept_score(log_odds: float, calibration: Sequence[float] | None, threshold: float) -> float | None:
    """Return the score that a record shows, or None if it is not kept."""
    score = round(probability(log_odds, calibration), 4)
    return score if is_kept(score, threshold) else None
