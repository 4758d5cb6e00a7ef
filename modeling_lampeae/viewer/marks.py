"""The triggers and arguments that the page highlights, judged against any gold by the strict protocol."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from numbers import Real
from typing import Any

from ..data.records import NOT_IN_PASSAGE, Event, offsets
from ..data.schema import name_key

# A trigger or argument: `name` (the number of its type or role), `start`, `end`, and perhaps `score` and `status`.
# A trigger has `arguments`, and perhaps `factuality` and, where the gold's differs, `goldFactuality`.
# A generated string that the passage lacks has `text` in place of offsets.
Mark = dict[str, Any]


class Names:
    """Numbers the types or the roles. Spellings that scoring takes for one name share a number."""

    def __init__(self) -> None:
        self.spellings: list[str] = []
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        number = self._numbers.setdefault(name_key(name), len(self.spellings))
        if number == len(self.spellings):
            self.spellings.append(name)
        return number


def mark_events(
    predicted: list[Event], gold: list[Event] | None, types: Names, roles: Names, metrics: Collection[str] = ()
) -> list[Mark]:
    """Return a mark per event, in the order of the text. With gold, each has a status, and what was missed is added.

    Args:
        metrics: those that scoring reports. Given triggers get no status, nor do arguments if the gold has none.
    """
    found = [_event(event, types, roles) for event in predicted]
    if gold is not None:
        found = _judge(found, [_event({**event, NOT_IN_PASSAGE: None}, types, roles) for event in gold])
        for trigger in found:
            if "trig_c" not in metrics:
                del trigger["status"]
                trigger.pop("score", None)
            for argument in () if "arg_c" in metrics else trigger["arguments"]:
                del argument["status"]
    return sorted(found, key=offsets)


def _event(event: Event, types: Names, roles: Names) -> Mark:
    marks = [_mark(argument, roles.number(argument["role"])) for argument in event.get("arguments", ())]
    # Within an event duplicates collapse, and the best scored stays.
    arguments = sorted({_key(mark): mark for mark in sorted(marks, key=_rank)}.values(), key=offsets)
    invented = {(roles.number(item["role"]), item["text"]): None for item in event.get(NOT_IN_PASSAGE) or ()}
    arguments += [{"name": role, "text": text} for role, text in invented]
    mark = {**_mark(event["trigger"], types.number(event["type"])), "arguments": arguments}
    return {**mark, "factuality": str(event["factuality"])} if event.get("factuality") else mark


def _mark(span: Mapping[str, Any], name: int) -> Mark:
    mark = {"name": name, "start": span["start"], "end": span["end"]}
    score = span.get("score")
    return {**mark, "score": float(score)} if isinstance(score, Real) and math.isfinite(score) else mark


def _key(mark: Mark) -> Hashable:
    return mark["name"], mark.get("start"), mark.get("end")


def _rank(mark: Mark) -> float:
    """Return the highest threshold that keeps a mark."""
    return mark.get("score", math.inf)


def _judge(predicted: list[Mark], gold: list[Mark]) -> list[Mark]:
    found, wanted = _merged(predicted), _merged(gold)
    for key in found.keys() | wanted.keys():
        arguments = _match(*(side[key]["arguments"] if key in side else [] for side in (found, wanted)))
        (found.get(key) or wanted[key])["arguments"] = arguments
    for key in found.keys() & wanted.keys():
        own = found[key].get("factuality", "asserted")
        if wanted[key].get("factuality", own) != own:
            found[key]["goldFactuality"] = wanted[key]["factuality"]
    return _match([*found.values()], [*wanted.values()])


def _merged(events: list[Mark]) -> dict[Hashable, Mark]:
    """Events that share trigger and type count as one trigger, and their arguments match across them."""
    merged: dict[Hashable, Mark] = {}
    for event in sorted(events, key=_rank, reverse=True):
        if merged.setdefault(_key(event), event) is not event:
            merged[_key(event)]["arguments"] += event["arguments"]
    return merged


def _match(found: list[Mark], wanted: list[Mark]) -> list[Mark]:
    """Pair equal marks one to one. Return those that were found and those that were missed, each with its status."""
    waiting: dict[Hashable, list[Mark]] = defaultdict(list)
    for mark in wanted:
        mark.pop("score", None)
        waiting[_key(mark)].append(mark)
    # The best scored go first, so that a match which the score filter hides has no other to take its place.
    for mark in sorted(found, key=_rank, reverse=True):
        partners = waiting[_key(mark)]
        mark["status"] = "correct" if partners and partners.pop() else "spurious"
    return found + [{**mark, "status": "missed"} for left in waiting.values() for mark in left]
