"""Checks both sides, and gives each gold record its prediction."""

import logging
from collections.abc import Iterable, Mapping

from ...data.errors import LampeaeError, at
from ...data.records import Event, Record, check_gold, check_prediction, check_record, describe, labels_only_factuality
from .factuality import check_labels

logger = logging.getLogger(__name__)


def index_gold(gold: Iterable[Record]) -> dict[str, Record]:
    """Return the checked gold records by id."""
    golds = _by_id(gold, "gold")
    arguments = not labels_only_factuality(golds.values())
    for name, record in golds.items():
        with at(f"gold record {name!r}"):
            check_gold(record, arguments)
    return golds


def align(predicted: Iterable[Record], golds: dict[str, Record], side: str = "predicted") -> list[Record]:
    """Return the checked prediction of each gold record, or an empty one. `side` names them in messages."""
    predictions = _by_id(predicted, side)
    for name, record in predictions.items():
        if name not in golds:
            raise LampeaeError(f"{side} record {name!r}: the gold has no record with this id")
        if "error" not in record and record["text"] != golds[name]["text"]:
            raise LampeaeError(f"{side} record {name!r}: its text differs from the gold's")
    missing = [name for name in golds if "events" not in predictions.get(name, ())]
    if missing:
        logger.warning(
            "%d of %d gold records have no %s, and their arguments count as missed; the first is %r",
            *(len(missing), len(golds), "prediction" if side == "predicted" else f"{side} prediction", missing[0]),
        )
    return [predictions.get(name, {}) for name in golds]


def whole_events(prediction: Record) -> list[Event]:
    """Return a checked prediction's events, without those that failed."""
    return [event for event in prediction.get("events", ()) if "error" not in event]


def _by_id(records: Iterable[Record], side: str) -> dict[str, Record]:
    found: dict[str, Record] = {}
    for position, raw in enumerate([records] if isinstance(records, Mapping) else records):
        with at(f"{side} {describe(raw, position)}"):
            record = check_record(raw, position) if side == "gold" else check_prediction(raw, position)
            check_labels(record)
            if found.setdefault(record["id"], record) is not record:
                raise LampeaeError("its id is repeated")
    return found
