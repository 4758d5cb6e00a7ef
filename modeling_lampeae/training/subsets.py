"""A random part of the training events, for experiments with little data."""

import logging
import random

from ..data.errors import LampeaeError
from ..data.records import Record

logger = logging.getLogger(__name__)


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
