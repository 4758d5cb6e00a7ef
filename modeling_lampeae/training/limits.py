"""The limits that let a model reach nearly all of the gold, and a count of what it still cannot reach."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..data.records import Record
from ..data.schema import Schema, percentile
from ..models.reach import Gold, measure
from ..text.windows import Passage, WordTokenizer

LIMIT_COVERAGE = 0.995
# Little data shows few long distances, so limits never fall below these.
MIN_WINDOW = 32
MIN_SPAN = 16

UNKNOWN_TYPE = "of a type that the schema lacks"
UNKNOWN_ROLE = "in a role that the schema lacks"
NO_SLOT = "beyond their role's slots"
OFF_BOUNDARY = "off a word boundary"


class GoldSurvey:
    """The measurements of every argument in some checked gold records."""

    def __init__(self, records: Iterable[Record], tokenizer: Any, as_written: bool = False) -> None:
        words = WordTokenizer(tokenizer)
        self.events: list[tuple[str, list[Gold]]] = []
        for record in records:
            passage = Passage(record["text"], words, as_written)
            self.events += ((event["type"], measure(passage, event)) for event in record["events"])

    def limits(self, widest: int) -> dict[str, int]:
        """Return the `window`, at most `widest`, and the `max_span` that each hold nearly all of the gold."""
        gold = [(g.reach, g.length) for _, measured in self.events for g in measured if g.reach is not None]
        return {
            "window": min(max(percentile([reach for reach, _ in gold], LIMIT_COVERAGE), MIN_WINDOW), widest),
            "max_span": max(percentile([length for _, length in gold], LIMIT_COVERAGE), MIN_SPAN),
        }

    def unreachable(self, schema: Schema, window: int, max_span: int, slots: bool = True) -> Counter[str]:
        """Count the arguments that a model cannot predict exactly, by cause."""
        causes = (cause for event in self.events for cause in _causes(*event, schema, window, max_span))
        return Counter(cause for cause in causes if slots or cause != NO_SLOT)

    def summary(self, schema: Schema, window: int, max_span: int, slots: bool = True) -> str:
        """Say in a sentence how much of the gold is out of reach, and why."""
        causes = self.unreachable(schema, window, max_span, slots)
        total = sum(len(measured) for _, measured in self.events)
        reasons = ", ".join(f"{count} {cause}" for cause, count in causes.most_common())
        return f"{causes.total()} of {total} gold arguments are out of reach" + (f": {reasons}" if causes else "")


def _causes(type_name: str, measured: list[Gold], schema: Schema, window: int, max_span: int) -> Iterator[str]:
    event_type = schema.find(type_name)
    if event_type is None:
        yield from [UNKNOWN_TYPE] * len(measured)
        return
    free = list(event_type.slots.values())
    for gold in measured:
        role = event_type.role_index(gold.argument["role"])
        if role is None:
            yield UNKNOWN_ROLE
        elif cause := gold.obstacle(window, max_span) or (not gold.exact and OFF_BOUNDARY):
            yield cause
        elif free[role] == 0:
            yield NO_SLOT
        else:
            free[role] -= 1
