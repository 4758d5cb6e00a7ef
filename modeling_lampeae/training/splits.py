"""Parts of the training data: a dev set of whole documents, and a random draw of events."""

import logging
import random
from collections import Counter, defaultdict

from scipy.cluster.hierarchy import DisjointSet

from ..data.errors import LampeaeError
from ..data.records import Record
from ..data.schema import name_key

logger = logging.getLogger(__name__)

MIN_EVENTS = 200
# More would slow every epoch, and tell little more.
MAX_HELD_OUT = 1000


def hold_out(records: list[Record], share: float) -> tuple[list[Record], list[Record] | None]:
    """Split gold into training records and about `share` of the events for dev. Too little gold is not split.

    The split depends on the records alone, so that runs with different seeds share it.
    """
    left = _types(records)
    total = left.total()
    if not share or total < MIN_EVENTS:
        return records, None
    wanted = min(share * total, MAX_HELD_OUT)
    documents = _documents(records)
    random.Random(0).shuffle(documents)
    held: set[int] = set()
    count = 0
    for document in documents:
        types = _types([records[index] for index in document])
        # No type may lose its last example.
        if count < wanted and count + types.total() <= 2 * wanted and all(left[t] > n for t, n in types.items()):
            held.update(document)
            left.subtract(types)
            count += types.total()
    if not count:
        logger.warning("No dev set is held out, because the documents are too few; give one with --dev")
        return records, None
    logger.warning(
        "Holding out whole documents as dev: %d of %d records, with %d of %d events. --holdout 0 trains on all",
        *(len(held), len(records), count, total),
    )
    return [r for i, r in enumerate(records) if i not in held], [r for i, r in enumerate(records) if i in held]


def _types(records: list[Record]) -> Counter[str]:
    return Counter(name_key(event["type"]) for record in records for event in record["events"])


def _documents(records: list[Record]) -> list[list[int]]:
    """Group the positions of records that are linked by `doc_id` or by their text."""
    linked = DisjointSet(range(len(records)))
    first: dict[tuple[str, str], int] = {}
    for index, record in enumerate(records):
        for name in ("doc_id", "text"):
            if name in record:
                linked.merge(index, first.setdefault((name, record[name]), index))
    groups = defaultdict(list)
    for index in range(len(records)):
        groups[linked[index]].append(index)
    return list(groups.values())


def draw_events(records: list[Record], amount: float, seed: int) -> list[Record]:
    """Keep `amount` of the events: a number, or up to 1 their share. With one seed, more events include fewer."""
    events = [(row, index) for row, record in enumerate(records) for index in range(len(record["events"]))]
    count = max(round(amount * len(events)), 1) if amount <= 1 else round(amount)
    if count > len(events):
        raise LampeaeError(f"train_events is {count}, but there are only {len(events)} events to train on")
    random.Random(seed).shuffle(events)
    kept = set(events[:count])
    logger.warning("Training on %d of %d events, drawn with seed %d", count, len(events), seed)
    drawn = (
        {**record, "events": [event for index, event in enumerate(record["events"]) if (row, index) in kept]}
        for row, record in enumerate(records)
    )
    return [record for record in drawn if record["events"]]
