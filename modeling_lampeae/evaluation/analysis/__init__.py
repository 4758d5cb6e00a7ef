"""Where a system goes wrong, how sure its scores are, and whether it differs from another."""

from collections.abc import Iterable

from ...data.records import Record
from ..scoring.alignment import align, index_gold
from ..scoring.record_counts import Evaluation
from .report import RESAMPLES, Report, analysis, comparison
from .thresholds import above

__all__ = ["analyze", "compare"]


def analyze(
    predicted: Iterable[Record],
    gold: Iterable[Record],
    protocol: str = "strict",
    *,
    threshold: float | None = None,
    heads: bool = False,
    triggers: bool | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Report:
    """Break down Arg-C, under the protocol that `score` would use.

    Args:
        threshold: keep only the arguments that score above this. The sweep still sees them all.
        heads: whether Head-C gets an interval too. This and `triggers` are as in `score`.
        resamples: of the documents, for the intervals.

    Returns:
        `by_role`, `by_type`, `by_distance`, `errors` and `intervals`; `sweep` and `calibration` if arguments have a
        `score`; and `gate_by_distance` if they have a `gate`.
    """
    golds = index_gold(gold)
    candidates = align(predicted, golds)
    evaluation = Evaluation(above(candidates, threshold), golds.values(), protocol, heads, triggers)
    return analysis(evaluation, candidates, resamples=resamples, seed=seed)


def compare(
    a: Iterable[Record],
    b: Iterable[Record],
    gold: Iterable[Record],
    protocol: str = "strict",
    *,
    threshold: float | None = None,
    heads: bool = False,
    triggers: bool | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Report:
    """Test whether two systems' F1 differ, pairing them by document. The settings are those of `analyze`.

    Returns:
        `documents`, `resamples`, `seed`, and for each metric the F1 of `a` and of `b`, their `difference` (a less b),
        its 95% interval from `low` to `high`, and the two-sided `p_value`.
    """
    golds = index_gold(gold)
    one, other = (
        Evaluation(above(align(side, golds, name), threshold), golds.values(), protocol, heads, triggers)
        for name, side in (("predicted", a), ("other system's", b))
    )
    return comparison(one, other, resamples, seed)
