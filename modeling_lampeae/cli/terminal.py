"""The readable view of a record on a terminal."""

import os
import re

from ..data.records import NOT_IN_PASSAGE, Event, Record
from ..formats.tables.argument_rows import trigger_in_context

# A text must not move the cursor, change colours or reorder the line.
_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def render(record: Record) -> str:
    """Return each event's type and factuality, its trigger in context, and a line per argument."""
    lines = []
    if "error" in record:
        lines.append(f"{_plain(record['id'])}: not extracted\n")
    else:
        for event in record["events"]:
            lines += _event(record, event)
    return "\n".join(lines) or f"{_plain(record['id'])}: no events\n"


def _event(record: Record, event: Event) -> list[str]:
    label = _style(_plain(str(event.get("type", "?"))), "1")
    if factuality := event.get("factuality"):
        label += "  " + _style(_plain(str(factuality)), "2" if factuality == "asserted" else "1;31")
    title = f"{label}  {_style(_plain(record['id']), '2')}"
    if "error" in event:
        return [title, "  not extracted", ""]
    before, trigger, after = trigger_in_context(record["text"], event)
    width = max((len(argument["role"]) for argument in event["arguments"]), default=0)
    arguments = [
        f"    {_style(_plain(a['role']).ljust(width), '36')}  {_plain(a['text'])}  " + _style(f"{a['score']:.2f}", "2")
        for a in event["arguments"]
    ]
    arguments += [
        f"    {_plain(a['role'])}  {_plain(a['text'])}  (not in the passage)" for a in event.get(NOT_IN_PASSAGE, ())
    ]
    context = _plain(before) + _style(_plain(trigger), "1;33") + _plain(after)
    return [title, f"  {context}", *(arguments or ["    no arguments"]), ""]


def _plain(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _style(text: str, code: str) -> str:
    return text if os.environ.get("NO_COLOR") else f"\x1b[{code}m{text}\x1b[0m"
