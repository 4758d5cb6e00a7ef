"""Counts of whether events were rightly judged asserted, negated or hypothetical."""

from collections.abc import Iterable

from ...data.errors import LampeaeError
from ...data.records import FACTUALITY, Event, Record
from .matching import Counts

# The predicted and the gold factuality of one event. The prediction may lack it.
Labels = tuple[str | None, str]


def check_labels(record: Record) -> None:
    """Refuse an unknown factuality in a checked record. An empty one counts as none."""
    for index, event in enumerate(record.get("events", ())):
        if "error" not in event and (given := event.get("factuality")) not in (*FACTUALITY, None, ""):
            raise LampeaeError(f"event {index}: 'factuality' must be one of {', '.join(FACTUALITY)}, not {given!r}")


def labels_of(pairs: Iterable[tuple[Event, Event]]) -> list[Labels]:
    """Return the labels of the matched events whose gold has one."""
    return [(found.get("factuality"), wanted["factuality"]) for found, wanted in pairs if wanted.get("factuality")]


def class_counts(labels: list[Labels], *classes: str) -> Counts:
    """Count `classes` as one class, against all the others."""
    found, wanted = ([pair[side] in classes for pair in labels] for side in (0, 1))
    return Counts(sum(wanted), sum(found), sum(map(min, found, wanted, strict=True)))


def factuality_counts(labels: list[Labels]) -> dict[str, Counts]:
    """Return the counts of both metrics."""
    return {
        "not_asserted": class_counts(labels, "negated", "hypothetical"),
        "factuality": sum((class_counts(labels, name) for name in FACTUALITY), Counts()),
    }
