"""Ways to pair predicted things with gold ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from typing import TypeVar

from ...text.words import Span

T = TypeVar("T")
Key = Callable[[T], Hashable]


def distinct(things: Iterable[T], key: Key[T]) -> list[T]:
    """Keep the first of the things that share a key."""
    first: dict[Hashable, T] = {}
    for thing in things:
        first.setdefault(key(thing), thing)
    return list(first.values())


def grouped(predicted: Iterable[T], gold: Iterable[T], key: Key[T]) -> Iterable[tuple[list[T], list[T]]]:
    """Return the predicted and the gold things of each key."""
    groups: dict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
    for side, things in enumerate((predicted, gold)):
        for thing in things:
            groups[key(thing)][side].append(thing)
    return groups.values()


def equal(predicted: Iterable[T], gold: Iterable[T], key: Key[T]) -> list[tuple[T, T]]:
    """Pair things that share a key, in order, each at most once."""
    return [pair for sides in grouped(predicted, gold, key) for pair in zip(*sides, strict=False)]


def overlapping(predicted: Iterable[T], gold: Iterable[T], key: Key[T], span: Callable[[T], Span]) -> list[tuple[T, T]]:
    """Pair as many things as can be that share a key and a character, each at most once."""
    return [
        (found[one], wanted[other])
        for found, wanted in grouped(predicted, gold, key)
        if found and wanted
        for one, other in _largest_matching(list(map(span, found)), list(map(span, wanted)))
    ]


def _largest_matching(*sides: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """Yield pairs of indices. The span that ends first loses nothing by taking the partner that ends first."""
    spans = [(end, index, side, start) for side, own in enumerate(sides) for index, (start, end) in enumerate(own)]
    unopened = sorted(spans, key=lambda span: -span[3])
    opened: tuple[list[tuple[int, int, int, int]], ...] = ([], [])
    done = set()
    for span in sorted(spans):
        end, index, side, _ = span
        if span in done:
            continue
        done.add(span)
        while unopened and unopened[-1][3] < end:
            heappush(opened[unopened[-1][2]], unopened.pop())
        while opened[1 - side]:
            partner = heappop(opened[1 - side])
            if partner not in done:
                done.add(partner)
                yield (partner[1], index) if side else (index, partner[1])
                break
