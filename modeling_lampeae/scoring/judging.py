"""Which predicted arguments are right, one by one."""

from collections.abc import Iterable

from ..core.records import Record, offsets
from ..core.schema import name_key
from . import pair_records


def judged(predicted: Iterable[Record], gold: Iterable[Record]) -> list[tuple[float, bool]]:
    """Return each scored predicted argument's score, and whether it is a strict Arg-C match."""
    from collections import Counter

    verdicts = []
    for events, record in pair_records(predicted, gold):
        sides = []
        for side in (events, record["events"]):
            items = []
            for event in side:
                best: dict[tuple, float] = {}
                for argument in event.get("arguments", ()):
                    key = (
                        offsets(event["trigger"]),
                        name_key(event["type"]),
                        name_key(argument["role"]),
                        offsets(argument),
                    )
                    best[key] = max(best.get(key, -1), argument.get("score", -1))
                items += best.items()
            sides.append(items)
        left = Counter(key for key, _ in sides[1])
        for key, score in sorted(sides[0], key=lambda item: -item[1]):
            if score >= 0:
                verdicts.append((score, left[key] > 0))
            left[key] -= 1
    return verdicts
