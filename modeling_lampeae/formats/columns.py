"""What the columns of a table mean, whatever their case and separators."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..data.errors import LampeaeError
from ..data.records import OTHER_FIELDS, RECORD_FIELDS, Record

# Each field, and the columns that may give it. The first that a table has is used.
_OF_RECORD: dict[str, tuple[str, ...]] = {
    "id": ("id",),
    "doc_id": ("docid",),
    "language": ("language",),
    "text": ("text",),
}
_OF_EVENT = {
    "trigger": ("trigger", "triggertext"),
    "type": ("eventtype", "type"),
    "start": ("triggerstart", "start"),
    "end": ("triggerend", "end"),
}
_KNOWN = {key for keys in (*_OF_RECORD.values(), *_OF_EVENT.values()) for key in keys}
_OF_REPORT = {"role", "argument", "argumentstart", "argumentend", "context"}
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:[.,]0+)?")


def column_key(name: str) -> str:
    """Return what is compared of a column's name."""
    return re.sub(r"[\s_.-]+", "", name).casefold()


def free_name(name: str, taken: Any) -> str:
    """Return `name`, with a number after it if it is taken."""
    number, free = 1, name
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


class Columns:
    """Turns the rows under a header into records. A row has at most one event, and other columns pass through."""

    def __init__(self, header: Sequence[str], text_column: str | None, id_column: str | None) -> None:
        self.header = header
        self.keys = [column_key(name) for name in header]
        if _OF_REPORT.issubset(self.keys):
            raise LampeaeError(
                "this table has a row per argument, which is for spreadsheets and is not read back; write .jsonl or "
                ".parquet to keep records"
            )
        self.fields: dict[str, int] = {}
        self._name("text", text_column or "text")
        if id_column:
            self._name("id", id_column)
        for field, keys in _OF_RECORD.items():
            self._find(field, keys)
        # Without a trigger, `type`, `start` and `end` are likely to be about something else.
        has = {field for field, keys in _OF_EVENT.items() if set(keys).intersection(self.keys)}
        if "trigger" in has or "triggerstart" in self.keys or has == {"type", "start", "end"}:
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

    @staticmethod
    def known(keys: Iterable[str]) -> int:
        """Count the columns that have a meaning."""
        return len(_KNOWN.intersection(keys))

    def record(self, cells: Sequence[Any]) -> Record:
        """Return the unchecked record of a row."""
        given = {field: _trimmed(cells[index]) for field, index in self.fields.items() if field != "text"}
        given = {field: value for field, value in given.items() if value not in ("", None)}
        record = {field: given.pop(field) for field in _OF_RECORD if field in given}
        record["text"] = cells[self.fields["text"]]
        if given:
            record["events"] = [_event(given)]
        others = self.others.items()
        # Spreadsheets save empty columns with no name.
        return record | {name: cells[index] for name, index in others if self.keys[index] or cells[index] != ""}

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
    return {"type": given.get("type"), "trigger": trigger or None}


def _offset(cell: Any) -> Any:
    """What is not a number is left for the record's check to name."""
    number = _WHOLE_NUMBER.fullmatch(str(cell))
    return int(number[1]) if number else cell
