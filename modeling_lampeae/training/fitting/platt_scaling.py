"""A calibration and a threshold from candidate arguments that are known to be right or wrong."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# With fewer right or fewer wrong candidates than this, a fit would be noise.
MIN_EXAMPLES = 10
# Candidates fitted per gold argument. The rest are slots that are plainly empty, and would decide the slope.
_CANDIDATES_PER_GOLD = 1.5


def fit_scores(candidates: Sequence[tuple[float, bool]], gold: int) -> tuple[list[float], float] | None:
    """Return the slope and intercept of Platt scaling, and the threshold; or None if the data cannot give them.

    Args:
        candidates: each one's log-odds, and whether it is right.
        gold: the number of gold arguments, found or not.
    """
    best = sorted(candidates, key=lambda candidate: -candidate[0])[: round(_CANDIDATES_PER_GOLD * gold)]
    log_odds, right = np.array(best, dtype=float).reshape(-1, 2).T
    hits, misses = right.sum(), (1 - right).sum()
    if min(hits, misses) < MIN_EXAMPLES:
        return None
    # Platt's softened targets keep the slope finite where right and wrong do not overlap.
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
    inputs = np.stack([log_odds, np.ones_like(log_odds)], 1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights
        return (np.logaddexp(0, logits) - targets * logits).mean(), (expit(logits) - targets) @ inputs / len(inputs)

    calibration = [round(float(weight), 4) for weight in minimize(loss, np.zeros(2), jac=True).x]
    if calibration[0] <= 0:
        return None
    # For calibrated scores the best threshold is half the best F1 (Lipton et al., 2014), which is far steadier than
    # the place of the peak in a small dev set.
    f1 = 2 * right.cumsum() / (np.arange(1, len(right) + 1) + gold)
    return calibration, round(float(f1.max()) / 2, 2)
