"""The threshold sweep of Arg-C, and the calibration of the scores."""

import logging
from bisect import bisect_left
from itertools import pairwise
from statistics import fmean
from typing import Any

from ...data.errors import LampeaeError
from ...data.records import NOT_IN_PASSAGE, Event, Record
from ...data.scores import is_kept
from ..scoring.alignment import whole_events
from ..scoring.items import items_of, number
from ..scoring.matching import Counts
from ..scoring.record_counts import Evaluation

logger = logging.getLogger(__name__)

THRESHOLDS = (0.01, *(step / 20 for step in range(1, 20)), 0.99)
BINS = 10
_SCORED = ("arguments", NOT_IN_PASSAGE)


def above(predictions: list[Record], threshold: float | None) -> list[Record]:
    """Return checked predictions as extraction gives them at `threshold`. An argument without a score stays."""
    if not threshold:
        return predictions
    if not 0 <= threshold <= 1:
        raise LampeaeError(f"threshold must be from 0 to 1, not {threshold}")

    def kept(event: Event) -> Event:
        fields = [name for name in _SCORED if event.get(name) and "error" not in event]
        return event | {name: [item for item in event[name] if is_kept(number(item), threshold)] for name in fields}

    return [
        record | {"events": list(map(kept, record["events"]))} if "events" in record else record
        for record in predictions
    ]


def scores_are_usable(predictions: list[Record]) -> bool:
    """Whether arguments have scores, and all of those are from 0 to 1. If one is not, say so."""
    found = False
    for record in predictions:
        for item in (item for event in whole_events(record) for name in _SCORED for item in event.get(name) or ()):
            if item.get("score") is None:
                continue
            if (score := number(item)) is None or not 0 <= score <= 1:
                logger.warning(
                    "The sweep and the calibration are left out: they need scores from 0 to 1, and in predicted "
                    "record %r the argument %r has %r",
                    *(record["id"], item["text"], item["score"]),
                )
                return False
            found = True
    return found


def sweep(evaluation: Evaluation, candidates: list[Record], complete: bool) -> dict[str, Any]:
    """Return Arg-C at each threshold. Unless `complete`, nothing is known below the candidates' lowest score."""
    totals, lowest = [Counts()] * len(THRESHOLDS), 1.0
    for record, matching in zip(candidates, evaluation.matchings, strict=True):
        items = items_of(whole_events(record))
        lowest = min([lowest, *(item.score for item in items if item.score is not None)])
        # Most steps drop nothing from a given record.
        known: dict[int, Counts] = {}
        for index, threshold in enumerate(THRESHOLDS):
            items = [item for item in items if is_kept(item.score, threshold)]
            if len(items) not in known:
                known[len(items)] = evaluation.rules.match(items, matching.gold).counts
            totals[index] += known[len(items)]
    rows = [{"threshold": t, **counts.to_dict()} for t, counts in zip(THRESHOLDS, totals, strict=True)]
    return {"lowest_score": lowest, "thresholds": rows[0 if complete else bisect_left(THRESHOLDS, lowest) :]}


def calibration(evaluation: Evaluation) -> dict[str, Any]:
    """Return the expected calibration error of the kept arguments, and its bins, which include their upper edges."""
    edges = [index / BINS for index in range(BINS + 1)]
    groups: list[list[tuple[float, bool]]] = [[] for _ in range(BINS)]
    for score, right in evaluation.verdicts():
        groups[bisect_left(edges, score, lo=1) - 1].append((score, right))
    bins = []
    for (low, high), group in zip(pairwise(edges), groups, strict=True):
        mean, accuracy = map(fmean, zip(*group, strict=True)) if group else (None, None)
        bins.append({"low": low, "high": high, "count": len(group), "score": mean, "accuracy": accuracy})
    count = sum(map(len, groups))
    gap = sum(abs(sum(score - right for score, right in group)) for group in groups)
    return {"ece": gap / count if count else None, "count": count, "bins": bins}
