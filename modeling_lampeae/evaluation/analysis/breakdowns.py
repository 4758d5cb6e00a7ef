"""Arg-C's counts shared out by role, type and distance, and by kind of error."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ...data.records import NOT_IN_PASSAGE, words_of
from ...text.words import Span, covering
from ..scoring.counts import Counts
from ..scoring.items import Item, number
from ..scoring.matching import equal
from ..scoring.protocols import PROTOCOLS
from ..scoring.record_counts import Evaluation

# The paper's Table 4: the least distance of each band.
BANDS = {"short": 0, "medium": 5, "long": 15}
ERRORS = ("missing", "extra", "wrong_span", "wrong_role")


def distance(words: Sequence[Span], one: Span, other: Span) -> int:
    """Return the steps between the nearest words of two spans: 1 for neighbours, and 0 if they share a word."""
    first, second = covering(words, *one), covering(words, *other)
    return max(0, second.start - first.stop + 1, first.start - second.stop + 1)


def _band(words: Sequence[Span], item: Item) -> str:
    if isinstance(item.place, str):
        return NOT_IN_PASSAGE
    steps = distance(words, item.owner[1], item.place)
    return next(name for name, least in reversed(BANDS.items()) if steps >= least)


class _Tally:
    """Counts by key, under the first spelling that the gold has for it."""

    def __init__(self, *keys: str) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter, {key: Counter() for key in keys})
        self._names: dict[str, str] = {}

    def add(self, column: str, key: str, name: str) -> None:
        if not self._counts[key]["gold"] and (column == "gold" or key not in self._names):
            self._names[key] = name
        self._counts[key][column] += 1

    def table(self) -> dict[str, dict[str, float]]:
        return {self._names.get(key, key): Counts(**counts).to_dict() for key, counts in self._counts.items()}


def breakdowns(evaluation: Evaluation) -> dict[str, Any]:
    """Return `by_role` and `by_type`, most gold first; `by_distance`; and `gate_by_distance` if there are gates."""
    roles, types, distances = _Tally(), _Tally(), _Tally(*BANDS)
    gates: dict[str, list[float]] = {name: [] for name in BANDS}
    for record, matching in zip(evaluation.gold, evaluation.matchings, strict=True):
        words = words_of(record) if matching.gold or matching.predicted else []
        bands = {item: _band(words, item) for item in (*matching.gold, *matching.predicted)}
        for item in matching.predicted:
            if (gate := number(item.argument, "gate")) is not None and bands[item] in gates:
                gates[bands[item]].append(gate)
        # Under `textee` and `overlap` the two halves of a match can lie in different bands.
        bands.update({found: bands[wanted] for found, wanted in matching.pairs})
        correct = [wanted for _, wanted in matching.pairs]
        for column, items in (("gold", matching.gold), ("predicted", matching.predicted), ("correct", correct)):
            for item in items:
                roles.add(column, item.role, item.argument["role"])
                types.add(column, item.owner[0], item.event["type"])
                distances.add(column, bands[item], bands[item])
    found: dict[str, Any] = {
        name: dict(sorted(tally.table().items(), key=lambda row: (-row[1]["gold"], -row[1]["predicted"], row[0])))
        for name, tally in (("by_role", roles), ("by_type", types))
    }
    found["by_distance"] = distances.table()
    if any(gates.values()):
        found["gate_by_distance"] = {
            name: {"mean": fmean(values) if values else None, "count": len(values)} for name, values in gates.items()
        }
    return found


def errors(evaluation: Evaluation) -> dict[str, int]:
    """Pair what Arg-C left over, first by span and then by role. What is still left is missing, or extra."""
    rules, counts = PROTOCOLS[evaluation.protocol], dict.fromkeys(ERRORS, 0)
    for matching in evaluation.matchings:
        left = _unpaired(matching.predicted, matching.gold, matching.pairs)
        wrong_role = rules.pair(*left, roles=False)
        left = _unpaired(*left, wrong_role)
        wrong_span = equal(*left, rules.role_of)
        extra, missing = _unpaired(*left, wrong_span)
        for name, count in zip(ERRORS, (len(missing), len(extra), len(wrong_span), len(wrong_role)), strict=True):
            counts[name] += count
    return counts


def _unpaired(predicted: list[Item], gold: list[Item], pairs: list[tuple[Item, Item]]) -> tuple[list[Item], list[Item]]:
    paired = {item for pair in pairs for item in pair}
    return [item for item in predicted if item not in paired], [item for item in gold if item not in paired]
