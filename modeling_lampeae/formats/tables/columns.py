"""What the columns of a table mean, whatever their case and separators."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...data.errors import LampeaeError
from ...data.records import OTHER_FIELDS, RECORD_FIELDS, Record

logger = logging.getLogger(__name__)

# The rows in which the header is looked for.
HEADER_ROWS = 30
# Excel holds 32,767 UTF-16 units in a cell, and a character can take two.
MAX_CELL = 16_000

# Each field, and the columns that may give it. The first that a table has is used.
_OF_RECORD: dict[str, tuple[str, ...]] = {
    "id": ("id",),
    "doc_id": ("docid",),
    "language": ("language",),
    "text": ("text",),
}
_OF_EVENT = {
    "trigger": ("trigger", "triggertext", "triggerword"),
    "type": ("eventtype", "type"),
    "start": ("triggerstart", "start"),
    "end": ("triggerend", "end"),
    "factuality": ("factuality",),
    "score": ("triggerscore",),
}
KNOWN = {key for keys in (*_OF_RECORD.values(), *_OF_EVENT.values()) for key in keys}
_OF_REPORT = {"role", "argument", "argumentstart", "argumentend", "context"}
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:[.,]0+)?")


class Table(NamedTuple):
    """A table in any kind of file.

    Attributes:
        place: of the header.
        rows: the place of each row that is not blank, and its cells or the reason why it cannot be read.
        has_title: there are rows above the header.
        has_guards: a cell that looks like a formula may have been written with a `'` in front.
    """

    place: str
    header: Sequence[str]
    rows: Iterator[tuple[str, Any]]
    has_title: bool = False
    has_guards: bool = True


def column_key(name: str) -> str:
    """Return a column's name without case and separators, for comparing."""
    return re.sub(r"[\s_.-]+", "", name).casefold()


def free_name(name: str, taken: Any) -> str:
    """Return `name`, with a number after it if it is taken."""
    number, free = 1, name
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def find_header(head: Sequence[Sequence[Sequence[str]]], text_column: str | None) -> tuple[int, int]:
    """Return which of a table's first rows is its header, and which of the ways to split that row is right.

    If no row has the text's column, this is the likeliest one, so that the error can list its columns.
    """
    ranked, widest = [], 0
    for index, ways in enumerate(head):
        above = widest
        for way, cells in enumerate(ways):
            keys = [column_key(cell) for cell in cells if cell.strip()]
            known, widest = len(KNOWN.intersection(keys)), max(widest, len(keys))
            # A header is wider than any title above it, unlike a later row that happens to say "text".
            if len(keys) > above or len(keys) == above == 1 or known > 1 or not index:
                ranked.append(((column_key(text_column or "text") in keys, known, -index, len(keys)), index, way))
    return max(ranked, key=lambda entry: entry[0])[1:]


def has_event(record: Record) -> bool:
    """Whether a row's record has words for a type or trigger, and not just a dash or a total."""
    labels = (f"{event['type'] or ''}{(event['trigger'] or {}).get('text', '')}" for event in record.get("events", ()))
    return any(map(str.isalnum, "".join(labels)))


class Columns:
    """Turns the rows under a header into records. A row has at most one event, and other columns pass through."""

    def __init__(self, header: Sequence[str], text_column: str | None, id_column: str | None) -> None:
        self.header = header
        self.keys = [column_key(name) for name in header]
        if _OF_REPORT.issubset(self.keys):
            raise LampeaeError(
                "this table has a row per argument, which is for spreadsheets and is not read back; write it with "
                "--rows event, or as .jsonl or .parquet"
            )
        self.fields: dict[str, int] = {}
        self._name("text", text_column or "text")
        if id_column:
            self._name("id", id_column)
        for field, keys in _OF_RECORD.items():
            self._find(field, keys)
        # Without a trigger, `type`, `start` and `end` are likely to be about something else.
        has = {field for field, keys in _OF_EVENT.items() if set(keys).intersection(self.keys)}
        self.has_triggers = "trigger" in has or "triggerstart" in self.keys or has >= {"type", "start", "end"}
        if self.has_triggers:
            for field, keys in _OF_EVENT.items():
                self._find(field, keys)
            if "type" not in self.fields:
                raise LampeaeError(f"there is a column of triggers, but none named 'type'; {self._listed()}")
        self.others: dict[str, int] = {}
        taken = {*RECORD_FIELDS, OTHER_FIELDS}
        for index, name in enumerate(header):
            if index not in self.fields.values():
                name = free_name(name.strip() or f"column_{index + 1}", taken)
                taken.add(name)
                self.others[name] = index

    def record(self, cells: Sequence[Any]) -> Record:
        """Return the unchecked record of a row."""
        given = {field: _trimmed(cells[index]) for field, index in self.fields.items() if field != "text"}
        given = {field: value for field, value in given.items() if value not in ("", None)}
        record = {field: given.pop(field) for field in _OF_RECORD if field in given}
        record["text"] = cells[self.fields["text"]]
        if given.keys() - {"factuality", "score"}:
            record["events"] = [_event(given)]
        others = self.others.items()
        # Spreadsheets save empty columns with no name.
        return record | {name: cells[index] for name, index in others if self.keys[index] or cells[index] != ""}

    @staticmethod
    def is_textless(place: str, record: Record) -> bool:
        """Whether a row has no text and no event, like a row of totals or units. If so, say that it is skipped."""
        if str(record["text"] or "").strip() or has_event(record):
            return False
        logger.warning("%s: the row has no text, so it is skipped", place)
        return True

    def _name(self, field: str, name: str) -> None:
        if self.header.count(name) == 1:
            self.fields[field] = self.header.index(name)
        self._find(field, (column_key(name),))
        if field not in self.fields:
            raise LampeaeError(f"no column is named {name!r}; {self._listed()}. Name one with --{field}-column")

    def _find(self, field: str, keys: Sequence[str]) -> None:
        for key in keys:
            found = [index for index, other in enumerate(self.keys) if other == key]
            if found and field not in self.fields and found[0] not in self.fields.values():
                if len(found) > 1:
                    raise LampeaeError(f"{len(found)} columns are named {self.header[found[0]]!r}; rename all but one")
                self.fields[field] = found[0]

    def _listed(self) -> str:
        return "the columns are " + ", ".join(repr(name[:40]) for name in self.header[:30])


def _trimmed(cell: Any) -> Any:
    return cell.strip() if isinstance(cell, str) else cell


def _event(given: dict[str, Any]) -> dict[str, Any]:
    trigger: dict[str, Any] = {name: _offset(given[name]) for name in ("start", "end") if name in given}
    if "trigger" in given:
        trigger["text"] = given["trigger"]
        if "end" not in trigger and isinstance(trigger.get("start"), int) and isinstance(trigger["text"], str):
            trigger["end"] = trigger["start"] + len(trigger["text"])
    with suppress(KeyError, TypeError, ValueError):
        trigger["score"] = float(str(given["score"]).replace(",", "."))
    factuality = {"factuality": given["factuality"]} if "factuality" in given else {}
    return {"type": given.get("type"), "trigger": trigger or None, **factuality}


def _offset(cell: Any) -> Any:
    """What is not a number is left for the record's check to name."""
    number = _WHOLE_NUMBER.fullmatch(str(cell))
    return int(number[1]) if number else cell
