"""Which predicted arguments are right, one by one."""

from collections.abc import Iterable

from ...data.records import Record
from .alignment import pair_records
from .items import items_of
from .protocols import PROTOCOLS


def judged(predicted: Iterable[Record], gold: Iterable[Record]) -> list[tuple[float, bool]]:
    """Return each scored predicted argument's score, and whether it is a strict Arg-C match.

    Matching is one to one, and among duplicates the higher score wins.
    """
    return [
        verdict
        for events, record in pair_records(predicted, gold)
        for verdict in PROTOCOLS["strict"].match(items_of(events), items_of(record["events"])).verdicts()
    ]
