"""A table with a row for each event and a column for each role, which `examples.py` reads back."""

from collections.abc import Iterable
from contextlib import suppress

from ...data.errors import LampeaeError
from ...data.records import Event, Record, offsets
from ...text.words import Span
from ..annotation.standoff import trimmed
from .argument_rows import Key, Row, cells_of, context_of, event_cells
from .columns import KNOWN, MAX_CELL, column_key, free_name
from .examples import CONTEXT, CONTINUED, ERROR, META, ROLE, START, UNLABELLED
from .phrases import SEPARATORS, Phrases

_FIRST = {
    ("record", "id"): "id",
    ("record", "text"): "text",
    ("row", CONTEXT): CONTEXT,
    ("event", "type"): "type",
    ("trigger", "text"): "trigger",
    ("event", "factuality"): "factuality",
}
_LAST = {
    ("trigger", "score"): "trigger_score",
    ("trigger", "start"): "trigger_start",
    ("record", "doc_id"): "doc_id",
    ("record", "language"): "language",
    ("row", UNLABELLED): UNLABELLED,
    ("row", "error"): ERROR,
}
_ALWAYS = ("id", "text", "type", "trigger", "factuality", "trigger_start")
_TAKEN = KNOWN | {column_key(name) for name in (ERROR, UNLABELLED, CONTEXT)}
# In a longer text, the trigger is hard to find without its context.
_SHORT = 500


def event_rows(record: Record, for_file: bool = True) -> list[Row]:
    """Return the rows of a checked or marked record. In a file, a text too long for a cell has a row of its own."""
    shared = cells_of("record", record, "events", "words", "error")
    if "error" in record:
        return [shared | {("row", "error"): record["error"]}]
    if "events" not in record:
        shared["row", UNLABELLED] = "yes"
    phrases = Phrases(record["text"])
    rows = [_row(event, phrases) for event in record.get("events", ())]
    for row in rows:
        # A field that is a phrase of the text would be read back as a role, unless the header says otherwise.
        fields = [key for key in (*shared, *row) if key[0] in ("record", "event") and key not in _FIRST]
        cells = {key: str((shared | row)[key]) for key in fields}
        row |= {(META + part, name): True for (part, name), cell in cells.items() if phrases.holds(cell)}
    short = {key: cell for key, cell in shared.items() if not for_file or len(str(cell)) <= MAX_CELL}
    return ([shared] if not rows or len(short) < len(shared) else []) + [short | row for row in rows]


def event_header(keys: Iterable[Key], for_file: bool = True) -> dict[Key, str]:
    """Return the name of each column, in order."""
    keys = dict.fromkeys(keys)
    names = {key: name for key, name in _FIRST.items() if key in keys or name in _ALWAYS}
    roles = [role for part, role in keys if part == "role"]
    for role in roles:
        names["role", role] = ROLE + role if for_file and _is_taken(role) else free_name(role, names.values())
    if for_file and not roles:
        # Without a column for a role, the sheet would be read back as unlabelled.
        names["role", ""] = ROLE + "Role"
    for key, name in _LAST.items():
        names |= {key: free_name(name, names.values())} if key in keys or name in _ALWAYS else {}
    names |= {("start", role): f"{names['role', role]}_start" for role in roles if ("start", role) in keys}
    for part, field in (key for key in keys if key[0] in ("record", "event") and key not in names):
        name = field if part == "record" else f"event_{field}"
        mistakable = (META + part, field) in keys or _is_taken(name) or name in names.values()
        names[part, field] = free_name(META + name if for_file and mistakable else name, names.values())
    return names


def _row(event: Event, phrases: Phrases) -> Row:
    row = event_cells(event)
    if "error" in event:
        return row
    [(start, end)] = _trimmed(phrases, [event["trigger"]])
    row |= {("trigger", "start"): start, ("trigger", "text"): phrases.text[start:end]}
    if len(phrases.text) > _SHORT:
        row["row", CONTEXT] = context_of(phrases.text, event)
    if "arguments" not in event:
        row["row", UNLABELLED] = "yes"
    by_role: dict[str, list[dict]] = {}
    for argument in event.get("arguments", ()):
        by_role.setdefault(argument["role"], []).append(argument)
    for role, arguments in by_role.items():
        row |= _role_cells(role, _trimmed(phrases, arguments), phrases)
    return row


def _role_cells(role: str, spans: list[Span], phrases: Phrases) -> Row:
    """Return the plainest cells that are read back as `spans`. Their starts are given only if they are needed."""
    given = [start for start, _ in spans]
    # Searching a long text for each of its arguments would take time that grows with the square of its length.
    for starts in ([], given) if len(phrases.text) <= MAX_CELL else (given,):
        for separator in SEPARATORS:
            cell = f"{separator} ".join(phrases.text[start:end] for start, end in spans)
            with suppress(LampeaeError):
                if phrases.spans(cell, starts, role) == spans:
                    return {("role", role): cell} | ({("start", role): "; ".join(map(str, starts))} if starts else {})
    raise LampeaeError(
        f"the arguments of {role!r} hold every separator, so they cannot share a cell; use a row per argument"
    )


def _trimmed(phrases: Phrases, spans: list[dict]) -> list[Span]:
    found = [trimmed(phrases.text, *offsets(span)) for span in spans]
    if any(start >= end for start, end in found):
        raise LampeaeError("a trigger or argument is only white space, so a cell cannot hold it")
    return found


def _is_taken(name: str) -> bool:
    """Whether a column of this name would be read as something else."""
    special = START.fullmatch(name) or CONTINUED.fullmatch(name) or name.lower().startswith((ROLE, META))
    return bool(special) or column_key(name) in _TAKEN
