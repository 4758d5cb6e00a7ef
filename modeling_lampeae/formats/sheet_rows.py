"""A table for spreadsheets: a row for each argument, and one for an event or a record that has none."""

import csv
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from ..data.records import Event, Record, offsets
from .columns import free_name
from .jsonl import to_line
from .streams import BOM

_SPAN = ("text", "start", "end", "score")
# A column is known by the part that it comes from and that part's field, since a user's names may repeat ours.
_COLUMNS = {
    ("record", "id"): "id",
    ("row", "event"): "event",
    ("event", "type"): "type",
    **{("trigger", field): f"trigger_{field}".removesuffix("_text") for field in _SPAN},
    ("argument", "role"): "role",
    **{("argument", field): f"argument_{field}".removesuffix("_text") for field in _SPAN},
    ("row", "context"): "context",
    ("row", "error"): "error",
    ("record", "text"): "text",
}
_CONTEXT = 100
# Repeating a document in each of its rows would make the file grow with the square of its length.
_REPEATED = 1000
# Excel holds 32,767 UTF-16 units in a cell, and a character can take two.
_CELL = 16_000
_FORMULA = re.compile(r"[\t\r\0]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

Row = dict[tuple[str, str], str]


def write_report(records: Iterable[Record], stream: IO[str], separator: str) -> None:
    """Write checked or marked records."""
    names = {(*key, 0): name for key, name in _COLUMNS.items()}
    taken = set(names.values())
    # The last record may add a column, so the rows wait on disk for their header.
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for row in (row for record in records for row in _rows(record)):
            cells = {}
            for (part, field), value in row.items():
                for start in range(0, len(value) or 1, _CELL):
                    if (key := (part, field, start)) not in names:
                        names[key] = free_name(field if part == "record" else f"{part}_{field}", taken)
                        taken.add(names[key])
                    cells[names[key]] = _inert(value[start : start + _CELL])
            print(json.dumps(cells), file=waiting)
        # Without the mark, Excel reads UTF-8 as the system's code page.
        stream.write(BOM)
        writer = csv.DictWriter(stream, list(names.values()), delimiter=separator)
        writer.writerow({name: _inert(name) for name in names.values()})
        waiting.seek(0)
        writer.writerows(map(json.loads, waiting))


def _rows(record: Record) -> Iterator[Row]:
    shared = _cells("record", record, "events", "words", "error")
    events = () if "error" in record else record.get("events", ())
    rows = (row for index, event in enumerate(events) for row in _event_rows(record["text"], index, event))
    yield shared | next(rows, _cells("row", {"error": record.get("error")}))
    shared = {key: cell for key, cell in shared.items() if len(cell) <= _REPEATED}
    yield from (shared | row for row in rows)


def _event_rows(text: str, index: int, event: Event) -> Iterator[Row]:
    trigger = event.get("trigger")
    own = {"event": index, "error": event.get("error"), "context": None if "error" in event else _context(text, event)}
    shared = _cells("row", own) | _cells("event", event, "trigger", "arguments", "error")
    shared |= _cells("trigger", trigger if isinstance(trigger, Mapping) else {"text": trigger})
    for argument in event.get("arguments") or [{}]:
        yield shared | _cells("argument", argument)


def trigger_in_context(text: str, event: Event) -> tuple[str, str, str]:
    """Return the text just before an event's trigger, the trigger in brackets, and the text just after it."""
    start, end = offsets(event["trigger"])
    before = ("..." if start > _CONTEXT else "") + text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT] + ("..." if end + _CONTEXT < len(text) else "")
    return before, f"[{text[start:end]}]", after


def _context(text: str, event: Event) -> str:
    return " ".join("".join(trigger_in_context(text, event)).split())


def _cells(part: str, fields: Mapping[str, Any], *left_out: str) -> Row:
    return {
        (part, name): value if isinstance(value, str) else to_line(value).rstrip()
        for name, value in fields.items()
        if name not in left_out and value is not None
    }


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
