"""A table for spreadsheets: a row for each argument, and one for an event or a record that has none."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...data.records import Event, Record, offsets
from .columns import free_name

# A cell is known by the part of a record that it comes from and by its field, since a user's names may repeat ours.
Key = tuple[str, str]
Row = dict[Key, Any]

_SPAN = ("text", "start", "end", "score")
_COLUMNS = {
    ("record", "id"): "id",
    ("row", "event"): "event",
    ("event", "type"): "type",
    **{("trigger", field): f"trigger_{field}".removesuffix("_text") for field in _SPAN},
    ("argument", "role"): "role",
    **{("argument", field): f"argument_{field}".removesuffix("_text") for field in _SPAN},
    ("event", "factuality"): "factuality",
    ("row", "context"): "context",
    ("row", "error"): "error",
    ("record", "text"): "text",
}
_CONTEXT = 100
# Repeating a document in each of its rows would make a file grow with the square of its length.
_REPEATED = 1000


def argument_rows(record: Record, for_file: bool = True) -> list[Row]:
    """Return the rows of a checked or marked record. In a file, a long field stands only in the first."""
    shared = cells_of("record", record, "events", "words", "error")
    events = () if "error" in record else record.get("events", ())
    rows = [row for index, event in enumerate(events) for row in _event_rows(record["text"], index, event)]
    first, *rest = rows or [cells_of("row", {"error": record.get("error")})]
    repeated = {key: cell for key, cell in shared.items() if not for_file or len(str(cell)) <= _REPEATED}
    return [shared | first, *(repeated | row for row in rest)]


def argument_header(keys: Iterable[Key], for_file: bool = True) -> dict[Key, str]:
    """Return the name of each column, in order. A file and a DataFrame have the same."""
    names = dict(_COLUMNS)
    for part, field in keys:
        if (part, field) not in names:
            names[part, field] = free_name(field if part == "record" else f"{part}_{field}", names.values())
    return names


def cells_of(part: str, fields: Mapping[str, Any], *left_out: str) -> Row:
    """Return a cell for each of `fields` that is set."""
    return {(part, name): value for name, value in fields.items() if name not in left_out and value is not None}


def trigger_in_context(text: str, event: Event) -> tuple[str, str, str]:
    """Return the text just before an event's trigger, the trigger in brackets, and the text just after it."""
    start, end = offsets(event["trigger"])
    before = ("..." if start > _CONTEXT else "") + text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT] + ("..." if end + _CONTEXT < len(text) else "")
    return before, f"[{text[start:end]}]", after


def context_of(text: str, event: Event) -> str | None:
    """Return `trigger_in_context` on one line, or None for an event that failed."""
    return None if "error" in event else " ".join("".join(trigger_in_context(text, event)).split())


def event_cells(event: Event) -> Row:
    """Return the cells of an event and its trigger. An event that failed may have any shape."""
    trigger = event.get("trigger")
    own = cells_of("row", {"error": event.get("error")}) | cells_of("event", event, "trigger", "arguments", "error")
    return own | cells_of("trigger", trigger if isinstance(trigger, Mapping) else {"text": trigger})


def _event_rows(text: str, index: int, event: Event) -> Iterator[Row]:
    shared = cells_of("row", {"event": index, "context": context_of(text, event)}) | event_cells(event)
    for argument in event.get("arguments") or [{}]:
        yield shared | cells_of("argument", argument)
