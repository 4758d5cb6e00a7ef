"""What the page is given: each text once, where to cut it into passages, and offsets into it."""

from collections.abc import Iterable, Mapping
from typing import Any

import regex

from ..data.errors import LampeaeError
from ..data.records import MAX_CHARACTERS, Record, check_record, failed_event, failed_record, problems
from ..evaluation.scoring import pair_records
from .marks import Names, mark_events

# Of a passage, in characters. It is short enough that it fits on a screen with its events.
_SHORTEST, _LONGEST = 300, 900
# Places to cut, best first: after a line, a sentence, a word, or any whole character.
_CUTS = [
    regex.compile(cut) for cut in (r"\n\s*", r"\p{STerm}[\p{Pe}\p{Pf}\"']*\s+|[。\uff01\uff1f]\p{Pe}*", r"\s+", r"\X")
]


def page_content(records: Any, gold: Any = None) -> dict[str, Any]:
    """Return the page's data. With gold, records are paired as scoring pairs them, and come in the gold's order."""
    checked = [check_shown(raw, position) for position, raw in enumerate(_many(records))]
    types, roles = Names(), Names()
    if gold is None:
        shown = [_shown(record, record, mark_events(_whole(record), None, types, roles)) for record in checked]
    else:
        by_id = {record["id"]: record for record in checked}
        shown = [
            _shown(wanted, by_id.get(wanted["id"], {}), mark_events(events, wanted["events"], types, roles))
            for events, wanted in pair_records(checked, _many(gold))
        ]
    return {"compared": gold is not None, "types": types.spellings, "roles": roles.spellings, "records": shown}


def check_shown(raw: Any, position: int) -> Record:
    """Check a record and mark its faults. An error that it came with is kept: it names the first cause."""
    if isinstance(raw, Exception):
        return failed_record(None, position, raw)
    if _failed(raw):
        return failed_record(raw, position, raw["error"])
    try:
        record = check_record(raw, position, mark=True)
    except LampeaeError as error:
        return failed_record(raw, position, error)
    for index, event in enumerate(raw.get("events") or ()):
        if _failed(event):
            record["events"][index] = failed_event(event, event["error"])
    return record


def passage_ends(text: str) -> list[int]:
    """Return where each passage of a text ends."""
    ends, start = [], 0
    while len(text) - start > _LONGEST:
        start = next(found.end() for cut in _CUTS if (found := cut.search(text, start + _SHORTEST, start + _LONGEST)))
        ends.append(start)
    return ends if ends and start == len(text) else [*ends, len(text)]


def _many(records: Any) -> Iterable[Any]:
    if isinstance(records, str) or not isinstance(records, Iterable):
        raise LampeaeError(
            f"expected a record or an iterable of them, not {type(records).__name__}; `read` opens a file"
        )
    return [records] if isinstance(records, Mapping) else records


def _failed(raw: Any) -> bool:
    return isinstance(raw, Mapping) and raw.get("error") is not None


def _whole(record: Record) -> list[Any]:
    return [] if "error" in record else [event for event in record.get("events", ()) if "error" not in event]


def _shown(source: Record, predicted: Record, events: list[Any]) -> dict[str, Any]:
    """`source` gives the text. If it failed, any of its fields may be malformed."""
    text, language = source.get("text"), source.get("language")
    text = text if isinstance(text, str) and len(text) <= MAX_CHARACTERS else ""
    return {
        "id": source["id"],
        "language": language if isinstance(language, str) else "",
        "text": text,
        "ends": passage_ends(text),
        "events": events,
        "labelled": "events" in predicted or "error" in predicted,
        "errors": problems(predicted),
    }
