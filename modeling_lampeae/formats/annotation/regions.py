"""Events from labelled regions and the relations between them, as Label Studio and doccano store them."""

import logging
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...data.errors import LampeaeError, at
from ...data.records import Event
from .standoff import ENTITY_TYPE, EVENT, take_fields_from_attributes

logger = logging.getLogger(__name__)

TRIGGER, ARGUMENT, ENTITY = "trigger", "argument", "entity"


@dataclass
class Region:
    """A labelled span.

    Attributes:
        kind: `TRIGGER`, `ARGUMENT` or `ENTITY`, or None if the tool does not say.
        marks: its attributes and note.
        events: the positions of its events in the record. A trigger has one for each label.
    """

    kind: str | None
    labels: list[str]
    span: dict[str, Any]
    marks: dict[str, Any] = field(default_factory=dict)
    events: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.labels[0]} {self.span['text'][:60]!r}"


class Relation(NamedTuple):
    """An arrow between two regions, which are given by their ids."""

    source: Any
    target: Any
    labels: list[str]
    both_ways: bool = False

    def __str__(self) -> str:
        return f"the relation from {self.source} to {self.target}"


def events_of(regions: dict[Any, Region], relations: list[Relation], name: str, no_trigger: str) -> list[Event]:
    """Return one text's events, and warn of what belongs to none.

    Args:
        name: of the text, for the warning.
        no_trigger: the error for regions among which no trigger can be told.
    """
    for relation in relations:
        if relation.source not in regions or relation.target not in regions:
            raise LampeaeError(f"{relation}: one of its ends is not a labelled region")
    if not any(region.kind == TRIGGER for region in regions.values()):
        _find_triggers(regions, relations)
    events: list[Event] = []
    for region in regions.values():
        for label in region.labels if region.kind == TRIGGER else ():
            region.events.append(len(events))
            events.append({"type": label, "trigger": dict(region.span), "arguments": [], **deepcopy(region.marks)})
    if not events and any(region.kind is None for region in regions.values()):
        raise LampeaeError(no_trigger)
    used: set[Any] = set()
    left_out = []
    for relation in relations:
        # The arrow's direction matters only between two triggers.
        trigger, other = sorted((regions[key] for key in relation[:2]), key=lambda region: region.kind != TRIGGER)
        if trigger.kind != TRIGGER:
            left_out.append(f"the relation from {trigger} to {other}")
            continue
        used.update(relation[:2])
        for position in trigger.events:
            with at(str(relation)):
                events[position]["arguments"] += _arguments(relation, other)
    for region in (region for key, region in regions.items() if region.kind != TRIGGER and key not in used):
        if region.kind == ARGUMENT:
            raise LampeaeError(f"the argument {region} belongs to no event; draw a relation to it from its trigger")
        left_out.append(str(region))
    if left_out:
        logger.warning("%s: left out, as tied to no trigger: %s", name, ", ".join(left_out))
    for event in events:
        take_fields_from_attributes(event)
    return events


def _find_triggers(regions: dict[Any, Region], relations: list[Relation]) -> None:
    """A labelled relation runs from trigger to argument. A region with the same label as a trigger is one too."""
    sources = (regions[relation.source] for relation in relations if relation.labels and not relation.both_ways)
    types = {label for region in sources if region.kind is None for label in region.labels}
    for region in regions.values():
        if region.kind is None and types.intersection(region.labels):
            region.kind = TRIGGER


def _arguments(relation: Relation, region: Region) -> list[dict[str, Any]]:
    """Return an argument for each role of a relation: its own labels, or else those of the region."""
    roles = relation.labels or (region.labels if region.kind == ARGUMENT else None)
    if not roles:
        raise LampeaeError(f"it has no label to give {region.span['text']!r} a role")
    if region.kind == TRIGGER and relation.both_ways:
        raise LampeaeError("it points both ways; point it from the event to the one that is its argument")
    if region.kind == TRIGGER:
        return [{"role": role, **region.span, EVENT: position} for role in roles for position in region.events]
    typed = {} if region.kind == ARGUMENT else {ENTITY_TYPE: region.labels[0]}
    return [{"role": role, **region.span, **typed, **deepcopy(region.marks)} for role in roles]
