"""doccano's JSONL export with relations. Each relation runs from a trigger to an argument, and its type is the role."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ...data.errors import LampeaeError, at
from ...data.records import Record, as_offset
from ...text.words import word_boundaries
from .regions import ENTITY, Region, Relation, events_of
from .standoff import NO_EVENT, Counting, Quote, span_over, trimmed

_NO_TRIGGER = (
    "it has entities but no relation, so its triggers are unknown. Draw a relation from each trigger to its "
    f"arguments, or mark any word as {NO_EVENT}"
)


def matches(line: dict[str, Any]) -> bool:
    if not {"text", "entities", "relations"} <= line.keys():
        return False
    # A record of the user's may have other fields of these names.
    return not line["entities"] or (isinstance(line["entities"], list) and "start_offset" in str(line["entities"][0]))


def read(line: dict[str, Any]) -> Record:
    """Return a line's record. One with no mark is unlabelled, since doccano also exports unseen texts."""
    if not line["entities"] and not line["relations"]:
        return line
    quotes = {
        entity["id"]: Quote([(as_offset(entity["start_offset"], "start"), as_offset(entity["end_offset"], "end"))], "")
        for entity in line["entities"]
    }
    if len(quotes) < len(line["entities"]):
        raise LampeaeError("two of its entities have the same id")
    counting, regions = _counting(line["text"], quotes.values()), {}
    for entity in line["entities"]:
        with at(f"entity {entity['id']}"):
            span = span_over(counting.text, counting.parts(quotes[entity["id"]]))
        regions[entity["id"]] = Region(None, [entity["label"]], span)
    relations = [Relation(item["from_id"], item["to_id"], [item["type"]]) for item in line["relations"]]
    marked = {key: region for key, region in regions.items() if region.labels != [NO_EVENT]}
    if len(marked) < len(regions) and not relations:
        # The text has no event, so none of its other regions is a trigger.
        marked = {key: replace(region, kind=ENTITY) for key, region in marked.items()}
    events = events_of(marked, relations, f"doccano text {line.get('id')}", _NO_TRIGGER)
    fields = {name: value for name, value in line.items() if name not in ("entities", "relations")}
    return {**fields, "text": counting.text, "events": events}


def _counting(text: str, quotes: Collection[Quote]) -> Counting:
    """Return the way of counting under which most spans are whole words.

    The export does not quote its spans. doccano's editor counts UTF-16 units and may count CRLF once, while labels
    that were imported count as their maker did.
    """

    def whole_words(counting: Counting) -> int:
        starts, ends = word_boundaries(counting.text)
        try:
            spans = [trimmed(counting.text, *counting.parts(quote)[0]) for quote in quotes]
        except LampeaeError:
            return -1
        return sum((start in starts) + (end in ends) for start, end in spans)

    # In a tie, the editor's way wins, and it comes last. The text has not lost any CR.
    ways = [way for way in Counting.ways(text) if not way.wide or way.text[way.wide[0]] != "\n"]
    return ways[0] if len(ways) == 1 else max(reversed(ways), key=whole_words)
