"""The report of an analysis or a comparison, and the names under which its parts are shown."""

import re
from collections.abc import Iterable
from typing import Any

from ...data.errors import LampeaeError
from ...data.records import NOT_IN_PASSAGE, Record, labels_only_factuality
from ..scoring.alignment import align, index_gold
from ..scoring.record_counts import Evaluation
from .breakdowns import BANDS, breakdowns, errors
from .thresholds import above, calibration, scores_are_usable, sweep

Report = dict[str, Any]
RESAMPLES = 2000
# What tables and plots call a report's keys.
METRICS = {
    "arg_i": "Arg-I",
    "arg_c": "Arg-C",
    "head_c": "Head-C",
    "trig_i": "Trig-I",
    "trig_c": "Trig-C",
    "not_asserted": "Not asserted",
    "factuality": "Factuality",
}
DISTANCES = {
    "short": f"d < {BANDS['medium']}",
    "medium": f"{BANDS['medium']} <= d < {BANDS['long']}",
    "long": f"d >= {BANDS['long']}",
    NOT_IN_PASSAGE: "not in the passage",
}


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


def printable(name: str) -> str:
    """Escape what in a user's name could move a cursor, reorder a line or break an SVG."""
    return re.sub(r"[^ -~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], name)
