"""Arg-C's counts shared out by role, type and distance, and by kind of error."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ...data.records import NOT_IN_PASSAGE, words_of
from ...data.schema import name_key
from ...text.words import Span, covering
from ..scoring.items import Item, number
from ..scoring.matching import Counts, equal
from ..scoring.record_counts import Evaluation

# The paper's Table 4: the least distance of each band.
BANDS = {"short": 0, "medium": 5, "long": 15}


def distance(words: Sequence[Span], one: Span, other: Span) -> int:
    """Return the steps between the nearest words of two spans: 1 for neighbours, and 0 if they share a word."""
    first, second = covering(words, *one), covering(words, *other)
    return max(0, second.start - first.stop + 1, first.start - second.stop + 1)


def _band(words: Sequence[Span], item: Item) -> str:
    if isinstance(item.place, str):
        return NOT_IN_PASSAGE
    steps = distance(words, item.owner[1], item.place)
    return next(name for name, least in reversed(BANDS.items()) if steps >= least)


def breakdowns(evaluation: Evaluation) -> dict[str, Any]:
    """Return `by_role` and `by_type`, most gold first; `by_distance`; and `gate_by_distance` if there are gates."""
    bands: dict[Item, str] = {}
    gates: dict[str, list[float]] = {name: [] for name in BANDS}
    for record, matching in zip(evaluation.gold, evaluation.matchings, strict=True):
        words = words_of(record) if matching.gold or matching.predicted else []
        bands |= {item: _band(words, item) for item in (*matching.gold, *matching.predicted)}
        for item in matching.predicted:
            if (gate := number(item.argument, "gate")) is not None and bands[item] in gates:
                gates[bands[item]].append(gate)
        # Under `textee` and `overlap` the two halves of a match can lie in different bands.
        bands |= {found: bands[wanted] for found, wanted in matching.pairs}
    report = {
        "by_role": _by_name(evaluation, lambda item: item.argument["role"]),
        "by_type": _by_name(evaluation, lambda item: item.event["type"]),
        "by_distance": _table(evaluation, bands.__getitem__, *BANDS),
    }
    if any(gates.values()):
        report["gate_by_distance"] = {
            name: {"mean": fmean(values) if values else None, "count": len(values)} for name, values in gates.items()
        }
    return report


def _table(evaluation: Evaluation, row_of: Callable[[Item], str], *always: str) -> dict[str, Any]:
    """Count each argument in its row. The rows in `always` are given even if they are empty."""
    gold = Counter(row_of(item) for matching in evaluation.matchings for item in matching.gold)
    predicted = Counter(row_of(item) for matching in evaluation.matchings for item in matching.predicted)
    correct = Counter(row_of(item) for matching in evaluation.matchings for _, item in matching.pairs)
    return {row: Counts(gold[row], predicted[row], correct[row]).to_dict() for row in (*always, *gold, *predicted)}


def _by_name(evaluation: Evaluation, name_of: Callable[[Item], str]) -> dict[str, Any]:
    """Return a row for each name. It has the first spelling that is met, and the gold is counted first."""
    spellings: dict[str, str] = {}
    table = _table(evaluation, lambda item: spellings.setdefault(name_key(name_of(item)), name_of(item)))
    return dict(sorted(table.items(), key=lambda row: (-row[1]["gold"], -row[1]["predicted"], row[0])))


def errors(evaluation: Evaluation) -> dict[str, int]:
    """Pair what Arg-C left over, first by span and then by role. What is still left is missing, or extra."""
    counts = Counter(missing=0, extra=0, wrong_span=0, wrong_role=0)
    for matching in evaluation.matchings:
        left = _unpaired(matching.predicted, matching.gold, matching.pairs)
        wrong_role = evaluation.rules.pair(*left, roles=False)
        left = _unpaired(*left, wrong_role)
        wrong_span = equal(*left, evaluation.rules.role_of)
        extra, missing = _unpaired(*left, wrong_span)
        counts.update(missing=len(missing), extra=len(extra), wrong_span=len(wrong_span), wrong_role=len(wrong_role))
    return dict(counts)


def _unpaired(predicted: list[Item], gold: list[Item], pairs: list[tuple[Item, Item]]) -> tuple[list[Item], list[Item]]:
    paired = {item for pair in pairs for item in pair}
    return [item for item in predicted if item not in paired], [item for item in gold if item not in paired]
