"""Pairs predicted things with gold ones, and counts the result."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from ...text.words import Span

type Key[T] = Callable[[T], Hashable]


@dataclass(frozen=True)
class Counts:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct)

    def to_dict(self) -> dict[str, float]:
        return {
            "precision": self.correct / self.predicted if self.predicted else 0.0,
            "recall": self.correct / self.gold if self.gold else 0.0,
            "f1": 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0,
            **vars(self),
        }


def distinct[T](things: Iterable[T], key: Key[T]) -> list[T]:
    """Keep the first of the things that share a key."""
    first: dict[Hashable, T] = {}
    for thing in things:
        first.setdefault(key(thing), thing)
    return list(first.values())


def grouped[T](predicted: Iterable[T], gold: Iterable[T], key: Key[T]) -> Iterable[tuple[list[T], list[T]]]:
    """Return the predicted and the gold things of each key."""
    groups: dict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
    for side, things in enumerate((predicted, gold)):
        for thing in things:
            groups[key(thing)][side].append(thing)
    return groups.values()


def equal[T](predicted: Iterable[T], gold: Iterable[T], key: Key[T]) -> list[tuple[T, T]]:
    """Pair things that share a key, in order, each at most once."""
    return [pair for sides in grouped(predicted, gold, key) for pair in zip(*sides, strict=False)]


def overlapping[T](
    predicted: Iterable[T], gold: Iterable[T], key: Key[T], span: Callable[[T], Span]
) -> list[tuple[T, T]]:
    """Pair as many things as possible that share a key and a character, each at most once.

    Greedy is optimal here: the prediction that ends first takes the overlapping gold span that ends first.
    """

    def end(thing: T) -> int:
        return span(thing)[1]

    pairs = []
    for found, wanted in grouped(predicted, gold, key):
        ahead = sorted(wanted, key=span)[::-1]
        started: list[T] = []
        for thing in sorted(found, key=end):
            while ahead and span(ahead[-1])[0] < end(thing):
                insort(started, ahead.pop(), key=end)
            if (index := bisect_right(started, span(thing)[0], key=end)) < len(started):
                pairs.append((thing, started.pop(index)))
    return pairs
