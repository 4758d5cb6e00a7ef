"""The things that are matched: a record's arguments, each with the event that it belongs to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ...data.records import NOT_IN_PASSAGE, Event, offsets
from ...data.schema import name_key
from ...text.words import Span


@dataclass(eq=False, slots=True)
class Item:
    """One argument. No two items are equal, whatever they hold.

    Attributes:
        owner: its event's type and trigger, and the event's rank, from 1, among those that share both.
        role: its role's `name_key`, which ignores case and separators.
        place: its offsets, or the text of a generated string that the passage lacks.
    """

    event: Event
    argument: Mapping[str, Any]
    owner: tuple[str, Span, int]
    role: str
    place: Span | str
    score: float | None


def items_of(events: list[Event]) -> list[Item]:
    """Return the arguments of checked events, highest score first, so that the best of any duplicates is kept."""
    seen: Counter[tuple[str, Span]] = Counter()
    items = []
    for event in events:
        key = name_key(event["type"]), offsets(event["trigger"])
        seen[key] += 1
        owner = (*key, seen[key])
        places: list[tuple[Any, Span | str]] = [(item, offsets(item)) for item in event.get("arguments", ())]
        places += [(item, item["text"]) for item in event.get(NOT_IN_PASSAGE) or ()]
        items += [Item(event, item, owner, name_key(item["role"]), place, number(item)) for item, place in places]
    return sorted(items, key=lambda item: -float("inf") if item.score is None else -item.score)


def number(argument: Mapping[str, Any], field: str = "score") -> float | None:
    """Return a field's value if it is a number."""
    value = argument.get(field)
    return float(value) if isinstance(value, float | Real) and value == value else None
