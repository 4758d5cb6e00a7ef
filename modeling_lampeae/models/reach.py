"""How far a gold argument is from its trigger and how long it is, which decides whether a model can reach it."""

from dataclasses import dataclass
from typing import Any

from ..data.records import Event, offsets
from ..data.schema import name_key
from ..text.windows import Passage

NO_WORD = "without a word"
OUTSIDE_WINDOW = "outside the window"
TOO_LONG = "longer than max_span"


@dataclass(frozen=True)
class Gold:
    """A gold argument, measured in subwords.

    Attributes:
        reach: the window that it needs. None if it holds no word.
        length: the `max_span` that it needs.
        exact: whether it starts and ends on boundaries.
    """

    argument: dict[str, Any]
    reach: int | None
    length: int = 0
    exact: bool = False

    def obstacle(self, window: int, max_span: int) -> str | None:
        """Return why it cannot be a training target under these limits, or None."""
        if self.reach is None:
            return NO_WORD
        return OUTSIDE_WINDOW if self.reach > window else TOO_LONG if self.length > max_span else None


def measure(passage: Passage, event: Event) -> list[Gold]:
    """Measure an event's distinct gold arguments."""
    trigger = passage.find(offsets(event["trigger"]))
    measured = []
    for (_, span), argument in {(name_key(a["role"]), offsets(a)): a for a in event["arguments"]}.items():
        units = passage.find(span)
        if not units or not trigger:
            measured.append(Gold(argument, None))
            continue
        exact = (passage.units[units[0]][0], passage.units[units[-1]][1]) == span
        measured.append(Gold(argument, passage.reach(trigger, units), passage.length(trigger, units), exact))
    return measured
