"""A sheet of examples as gold: a row for each event, with its text, type, trigger and a column for each role."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...data.errors import LampeaeError, at
from ...data.records import EVENT_FIELDS, OTHER_FIELDS, RECORD_FIELDS, Event, Record, make_span
from .columns import Columns, Table, column_key, free_name, has_event
from .delimited import unguarded
from .phrases import Phrases

logger = logging.getLogger(__name__)

# In front of a column's name, these say that it is a role, or that it is not.
ROLE, META = "role:", "meta:"
# Columns that `--rows event` writes where they are needed.
ERROR, UNLABELLED, CONTEXT = "error", "unlabelled", "trigger_context"
START = re.compile(r"(?is)(.+?)[\s_.-]+start")
CONTINUED = re.compile(r"(?s)(.+)_continued_\d+")
_OFFSETS = re.compile(r"[\d\s;|.]*")
_RESERVED = {*RECORD_FIELDS, *EVENT_FIELDS, OTHER_FIELDS}


@dataclass
class _Text:
    """The rows of one record: the place of the first, their events, and the other fields that each row has."""

    place: str
    record: Record
    events: list[Event] = field(default_factory=list)
    rows: list[tuple[Event | None, dict[str, Any]]] = field(default_factory=list)
    labelled: bool = False


class ExampleSheet:
    """Reads a table with triggers in two passes: `survey` each row and `find_roles`, then make the `records`.

    Args:
        gold: read the roles as arguments. Otherwise only the triggers are read.
    """

    def __init__(self, table: Table, columns: Columns, gold: bool) -> None:
        self._table, self._columns, self._gold = table, columns, gold
        self._clean = unguarded if table.has_guards else str
        self._names = {index: self._clean(table.header[index]).strip() for index in columns.others.values()}
        ours = {column_key(name): name for name in (ERROR, UNLABELLED, CONTEXT)}
        self._ours = {ours[key]: index for index, name in self._names.items() if (key := column_key(name)) in ours}
        self._continued = self._companions(CONTINUED)
        for index in (*self._ours.values(), *self._continued):
            del self._names[index]
        self._starts = {owner: index for index, owner in self._companions(START).items()}
        self._roles: dict[int, str] = {}
        self._filled: Counter[int] = Counter()
        self._found: Counter[int] = Counter()
        self._phrases = Phrases("")

    def survey(self, cells: Sequence[Any]) -> None:
        """Count which of a row's cells are phrases of its text."""
        cells = self._whole(cells)
        record = self._columns.record(cells)
        # A row with no text has that of the row above.
        phrases = self._phrases_of(record["text"]) if record["text"].strip() else self._phrases
        if has_event(record):
            for index in (index for index in self._names if not phrases.is_blank(cells[index])):
                self._filled[index] += 1
                if index not in self._starts.values() or not _OFFSETS.fullmatch(cells[index]):
                    self._found[index] += self._has_starts(cells, index) or phrases.holds(cells[index])

    def find_roles(self) -> bool:
        """Decide which columns are roles, say so, and return whether there is any."""
        for index, name in self._names.items():
            if name.lower().startswith(ROLE):
                self._roles[index] = name[len(ROLE) :].strip()
            elif not name.lower().startswith(META) and 0 < self._filled[index] <= 2 * self._found[index]:
                self._roles[index] = name
        self._starts = {role: index for role, index in self._starts.items() if role in self._roles}
        for index in self._starts.values():
            self._roles.pop(index, None)
            del self._names[index]
        others = [
            f"{name!r} ({self._found[index]} of {self._filled[index]})"
            for index, name in self._names.items()
            if index not in self._roles and not name.lower().startswith(META)
            if self._found[index] or (self._roles and self._filled[index])
        ]
        if self._gold and others:
            logger.warning(
                "%s: these columns are not read as roles, since fewer than half of their cells are in the text: %s. "
                "Put %r in front of a column's name if it is a role, or %r to confirm that it is not",
                *(self._table.place, ", ".join(others), ROLE, META),
            )
        if self._gold and not all(self._roles.values()):
            raise LampeaeError(
                f"{self._table.place}: a column holds phrases of the texts, but has no name; name its role"
            )
        return bool(self._roles)

    def records(self, rows: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        """Yield the error of each bad row, and then a record for each text, at the place of its first row."""
        texts: dict[tuple[Any, str], _Text] = {}
        by_id: dict[Any, _Text] = {}
        for place, cells in rows:
            try:
                if isinstance(cells, Exception):
                    raise cells
                cells = self._whole(cells)
                row = self._columns.record(cells)
                if self._cell(cells, ERROR) and (self._gold or not row["text"].strip()):
                    raise LampeaeError(f"correct the row and clear its {ERROR!r}: {self._cell(cells, ERROR)}")
                if not self._continues(row, cells) and self._columns.is_textless(place, row):
                    continue
                if row["text"].strip():
                    fields: Record = {name: row[name] for name in ("id", "doc_id", "language", "text") if name in row}
                    text = texts.setdefault((row.get("id"), row["text"]), _Text(place, fields))
                elif (text := by_id.get(row.get("id"))) is None:  # type: ignore[assignment]
                    raise LampeaeError("the row has no text, and no row above it gives one")
                by_id[None] = by_id[row.get("id")] = text
                self._add(text, row, cells)
            except LampeaeError as error:
                yield place, error
        first: dict[str, _Text] = {}
        for text in texts.values():
            other = first.setdefault(text.record["text"], text)
            if self._gold and _triggers(other) != _triggers(text):
                logger.warning(
                    "%s: this text is also at %s with other events. The rows have different ids, so they are two "
                    "records; give them one id to join them",
                    *(text.place, other.place),
                )
            yield text.place, _record(text)

    def _continues(self, row: Record, cells: list[str]) -> bool:
        """Whether a row has only arguments, taken from the text above. Unlike a row of totals, it is not skipped."""
        is_bare = self._gold and not row["text"].strip() and not has_event(row)
        return is_bare and any(self._phrases.holds(cells[index]) for index in self._roles)

    def _add(self, text: _Text, row: Record, cells: list[str]) -> None:
        phrases = self._phrases_of(text.record["text"])
        event = self._event(row, phrases)
        arguments = []
        for index, role in self._roles.items() if self._gold else ():
            with at(role):
                starts = _offsets(cells[self._starts[index]]) if index in self._starts else []
                spans = phrases.spans(cells[index], starts, f"{self._names[index]}_start")
            arguments += [{"role": role, **make_span(phrases.text, *span)} for span in spans]
        labelled = self._gold and not self._cell(cells, UNLABELLED)
        if event is None and arguments:
            raise LampeaeError(f"the row has a {arguments[0]['role']}, but no type and no trigger")
        if event is not None:
            text.events.append(event)
            event |= {"arguments": arguments} if arguments or labelled else {}
        text.labelled |= labelled
        others: dict[str, str] = {}
        for name, index in self._columns.others.items():
            if index in self._names and not (self._gold and index in self._roles) and cells[index].strip():
                plain = self._names[index]
                plain = plain[len(META) :].strip() if plain.lower().startswith(META) else plain
                others[free_name(plain or name, {*others, *_RESERVED})] = cells[index]
        text.rows.append((event, others))

    def _event(self, row: Record, phrases: Phrases) -> Event | None:
        event = row.get("events", [{"type": None, "trigger": None}])[0]
        trigger = event["trigger"] or {}
        for name in (name for name in ("start", "end") if not isinstance(trigger.get(name, 0), int)):
            raise LampeaeError(
                f"the trigger's {name} must be a number, not {trigger[name]!r}. If that column is a role, put "
                f"{ROLE!r} in front of its name"
            )
        starts = [trigger["start"]] if "start" in trigger else []
        if "trigger" not in self._columns.fields and starts:
            return event
        with at("trigger"):
            spans = phrases.spans(trigger.get("text", ""), starts, "trigger_start")
        if not spans and Phrases("").is_blank(event["type"] or ""):
            return None
        if len(spans) != 1:
            raise LampeaeError(
                f"the row has {len(spans)} triggers; give each event a row with its type and one trigger"
            )
        if not event["type"]:
            raise LampeaeError("the row has a trigger, but no type")
        score = {"score": trigger["score"]} if "score" in trigger else {}
        return {**event, "trigger": make_span(phrases.text, *spans[0]) | score}

    def _whole(self, cells: Sequence[Any]) -> list[str]:
        """Return a row's cells as text, with the long ones put together again."""
        whole = ["" if cell is None else self._clean(str(cell)) for cell in cells]
        for index, owner in self._continued.items():
            whole[owner] += whole[index]
        return whole

    def _companions(self, pattern: re.Pattern[str]) -> dict[int, int]:
        """Return each column whose name is another's with the ending in `pattern`, and that other column."""
        by_name = {self._clean(name).strip(): index for index, name in enumerate(self._table.header)}
        by_name = {column_key(name): index for name, index in by_name.items()} | by_name
        found = {}
        for index, name in self._names.items():
            match = pattern.fullmatch(name)
            if match and (owner := by_name.get(match[1], by_name.get(column_key(match[1])))) is not None:
                found[index] = owner
        return found

    def _cell(self, cells: list[str], name: str) -> str:
        return cells[self._ours[name]].strip() if name in self._ours else ""

    def _has_starts(self, cells: list[str], index: int) -> bool:
        starts = _offsets(cells[self._starts[index]]) if index in self._starts else []
        return bool(starts) and self._phrases.text.startswith(cells[index].strip()[:1], starts[0])

    def _phrases_of(self, text: str) -> Phrases:
        if text != self._phrases.text:
            self._phrases = Phrases(text)
        return self._phrases


def _offsets(cell: str) -> list[int]:
    return [int(number) for number in re.findall(r"(\d{1,9})(?:\.0+)?", cell)]


def _triggers(text: _Text) -> list[str]:
    return sorted(f"{event['type']} {event['trigger'].get('start')}" for event in text.events)


def _record(text: _Text) -> Record:
    """A field on which a text's rows agree is the record's. Any other is a field of each row's event."""
    record = text.record | ({"events": text.events} if text.events or text.labelled else {})
    for name in dict.fromkeys(name for _, fields in text.rows for name in fields):
        given = [(event, fields[name]) for event, fields in text.rows if name in fields]
        agreed = len({value for _, value in given}) == 1
        for event, value in given:
            (record if agreed or event is None else event)[name] = value
    return record
