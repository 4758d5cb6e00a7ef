"""What counts as one item, and as a match, under each protocol. Each method takes what one record holds."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from ...data.errors import LampeaeError
from ...data.records import Event, offsets
from ...data.schema import name_key
from ...text.words import Span
from .heads import HeadFinder
from .items import Item
from .matching import Counts, distinct, equal, grouped, overlapping

Pairs = list[tuple[Item, Item]]


@dataclass(frozen=True)
class Matching:
    """The items that count, and the pairs of a predicted and a gold one that match."""

    predicted: list[Item]
    gold: list[Item]
    pairs: Pairs

    @property
    def counts(self) -> Counts:
        return Counts(len(self.gold), len(self.predicted), len(self.pairs))


@dataclass(frozen=True)
class Protocol:
    """The rules of one protocol.

    Attributes:
        owner: how much of `Item.owner` two items must share: 1 is the type, 2 the trigger too, 3 the very event.
        per_event: whether duplicates collapse only within an event, and not over all that share an owner.
        overlap: whether spans match if they share a character.
        gold_list: whether duplicate gold stays, and scores each time, where roles count.
        heads: what Head-C compares, "position" or "text". None if there is no Head-C.
    """

    owner: int
    per_event: bool = True
    overlap: bool = False
    gold_list: bool = False
    heads: str | None = None

    def role_of(self, item: Item) -> Hashable:
        """Return what two items share if they fill one role of one owner."""
        return item.owner[: self.owner], item.role

    def match(
        self, predicted: list[Item], gold: list[Item], roles: bool = True, place: Callable[[Item], Any] | None = None
    ) -> Matching:
        """Match as Arg-C does, or without `roles` as Arg-I does. `place` stands in for an item's span."""
        where = place or attrgetter("place")

        def identity(item: Item) -> Hashable:
            if isinstance(item.place, str):
                return item.owner, roles and item.role, item.place
            return item.owner if self.per_event else item.owner[: self.owner], roles and item.role, where(item), True

        predicted, gold = distinct(predicted, identity), _placed(gold)
        if self.gold_list and roles:
            found = {identity(item): item for item in predicted}
            return Matching(predicted, gold, [(found[key], item) for item in gold if (key := identity(item)) in found])
        gold = distinct(gold, identity)
        return Matching(predicted, gold, self.pair(predicted, gold, roles, where))

    def pair(
        self, predicted: list[Item], gold: list[Item], roles: bool, where: Callable[[Item], Any] = attrgetter("place")
    ) -> Pairs:
        """Pair items one to one, duplicates or not."""
        return self._pair(_placed(predicted), gold, lambda item: (item.owner[: self.owner], roles and item.role), where)

    def match_heads(self, predicted: list[Item], gold: list[Item], finder: HeadFinder) -> Matching:
        """Match as Head-C does."""
        heads = {}
        for found, wanted in grouped(_placed(predicted), _placed(gold), self.role_of):
            items: list[Any] = found + wanted
            labels = finder.labels({item.place for item in items}, as_text=self.heads == "text")
            heads.update({item: labels[item.place] for item in items})
        return self.match(predicted, gold, place=heads.get)

    def trigger_counts(self, predicted: list[Event], gold: list[Event], types: bool) -> Counts:
        """Count distinct spans with their types (Trig-C), or without (Trig-I)."""
        found, wanted = (
            {(types and name_key(event["type"]), offsets(event["trigger"])) for event in side}
            for side in (predicted, gold)
        )
        return Counts(len(wanted), len(found), len(self._pair(found, wanted, lambda key: key[0], lambda key: key[1])))

    def pair_events(self, predicted: list[Event], gold: list[Event]) -> list[tuple[Event, Event]]:
        """Pair events one to one by trigger and type. Those that share both are paired in order."""

        def trigger(event: Event) -> Span:
            return offsets(event["trigger"])

        return self._pair(sorted(predicted, key=trigger), gold, lambda event: name_key(event["type"]), trigger)

    def _pair(self, predicted: Any, gold: Any, label: Callable[[Any], Any], where: Callable[[Any], Any]) -> list[Any]:
        if self.overlap:
            return overlapping(predicted, gold, label, where)
        return equal(predicted, gold, lambda thing: (label(thing), where(thing)))


def _placed(items: list[Item]) -> list[Item]:
    """Leave out generated strings without offsets, which match nothing."""
    return [item for item in items if not isinstance(item.place, str)]


PROTOCOLS = {
    "strict": Protocol(owner=2, heads="position"),
    "paie": Protocol(owner=3, gold_list=True, heads="text"),
    "textee": Protocol(owner=1, per_event=False),
    "overlap": Protocol(owner=2, overlap=True),
}


def check_protocol(name: str) -> None:
    if name not in PROTOCOLS:
        raise LampeaeError(f"unknown protocol {name!r}; choose one of {', '.join(PROTOCOLS)}")
