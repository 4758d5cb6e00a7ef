"""Puts the parts of an analysis, or of a comparison, together."""

from typing import Any

from ...data.errors import LampeaeError
from ...data.records import Record, labels_only_factuality
from ..scoring.record_counts import Evaluation
from .breakdowns import breakdowns, errors
from .thresholds import calibration, scores_are_usable, sweep

Report = dict[str, Any]
RESAMPLES = 2000


def check_resampling(resamples: int, seed: int) -> None:
    if resamples < 100:
        raise LampeaeError(f"resamples must be at least 100 for a 95% interval, not {resamples}")
    if seed < 0:
        raise LampeaeError(f"seed must be 0 or more, not {seed}")


def check_has_arguments(gold: list[Record]) -> None:
    if labels_only_factuality(gold):
        raise LampeaeError("an analysis breaks down Arg-C, and the gold has no arguments")


def analysis(
    evaluation: Evaluation, candidates: list[Record], *, complete: bool = False, resamples: int, seed: int
) -> Report:
    """Return what `analyze` returns.

    Args:
        candidates: the evaluation's predictions before any threshold.
        complete: whether they were extracted with the threshold at 0.
    """
    # Plain scoring starts sooner without numpy.
    from .resampling import intervals

    check_resampling(resamples, seed)
    check_has_arguments(evaluation.gold)
    report = {
        "protocol": evaluation.protocol,
        **breakdowns(evaluation),
        "errors": errors(evaluation),
        "intervals": intervals(evaluation, resamples, seed),
    }
    if scores_are_usable(candidates):
        report |= {"sweep": sweep(evaluation, candidates, complete), "calibration": calibration(evaluation)}
    return report


def comparison(a: Evaluation, b: Evaluation, resamples: int, seed: int) -> Report:
    """Return what `compare` returns."""
    from .resampling import paired_test

    check_resampling(resamples, seed)
    return paired_test(a, b, resamples, seed)
