"""The record: the one shape of input, gold and prediction, and its checks."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from numbers import Integral
from typing import Any

from ..text.words import Span, occurrences, split_words, word_boundaries
from .errors import LampeaeError, at

Record = dict[str, Any]
Event = dict[str, Any]
# Splits the text the first time that it is called: few triggers need that, but all of a text's may.
Boundaries = Callable[[], tuple[set[int], set[int]]]

# About two thousand pages. All of a text's words are held in memory at once.
MAX_CHARACTERS = 5_000_000
# Datasets have fixed columns, so fields that are not ours travel as JSON under this name.
OTHER_FIELDS = "other_fields"
# On an event: the strings that free decoding wrote and the passage lacks. They have no offsets, and score as wrong.
NOT_IN_PASSAGE = "not_in_passage"
RECORD_FIELDS = ("id", "doc_id", "language", "text", "words", "events", "error")
EVENT_FIELDS = ("type", "trigger", "factuality", "arguments", "error")
FACTUALITY = ("asserted", "negated", "hypothetical")
SPAN_FIELDS = ("role", "start", "end", "text", "score")


def check_record(raw: Any, position: int, *, mark: bool = False, keep_arguments: bool = True) -> Record:
    """Return a checked copy of `raw`, with a string id, and offsets and text on every span.

    Args:
        raw: may be the error of a record that could not be read, which is then raised.
        position: the id of a record that has none.
        mark: give a bad event an `error` field instead of raising. A bad record always raises.
        keep_arguments: if false, drop earlier arguments and errors unread, as extraction does.
    """
    if isinstance(raw, LampeaeError):
        raise raw
    record = _fields(raw, "a record", RECORD_FIELDS)
    record = {"id": str(position), **record}
    for name in ("id", "doc_id", "language"):
        if name in record:
            record[name] = _name(record, name)
    text = _required(record, "text", str, "a string")
    if len(text) > MAX_CHARACTERS:
        raise LampeaeError(f"'text' has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; split it up")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise LampeaeError(f"'text' has half a surrogate pair at offset {error.start}") from None
    if "words" in record:
        record["words"] = _check_words(record["words"], len(text))
    if not keep_arguments:
        record.pop("error", None)
    if "events" in record:
        events = []
        boundaries = cache(partial(word_boundaries, text))
        for index, event in enumerate(_required(record, "events", (list, tuple), "a list")):
            try:
                events.append(_check_event(event, text, keep_arguments, boundaries))
            except LampeaeError as error:
                if not mark:
                    raise LampeaeError(f"event {index}: {error}") from None
                events.append(failed_event(event, error))
        record["events"] = events
    return record


def check_gold(record: Record, arguments: bool = True) -> Record:
    """Refuse a checked record that is unlabelled, in whole or in part. Without `arguments`, events need none."""
    if "events" not in record:
        raise LampeaeError(_missing(record, "events") + ", so it is unlabelled; write [] for a text with no event")
    for index, event in enumerate(record["events"]):
        if arguments and "arguments" not in event:
            raise LampeaeError(
                f"event {index}: {_missing(event, 'arguments')}, so it is unlabelled; write [] if it has none"
            )
    return record


def labels_only_factuality(records: Iterable[Record]) -> bool:
    """Whether checked gold has factuality, and no event of it has `arguments`. Such gold can still be scored."""
    events = [event for record in records if "error" not in record for event in record.get("events", ())]
    return any(event.get("factuality") for event in events) and not any("arguments" in event for event in events)


def check_records(records: Any, keep_arguments: bool = True) -> list[Record]:
    """Check one record or many, naming the bad one in any error."""
    checked = []
    for position, raw in enumerate([records] if isinstance(records, Mapping | str) else records):
        with at(describe(raw, position)):
            checked.append(check_record(raw, position, keep_arguments=keep_arguments))
    return checked


def check_gold_records(records: Any) -> list[Record]:
    """Check records that must be labelled."""
    checked = check_records(records)
    for record in checked:
        with at(f"record {record['id']!r}"):
            check_gold(record)
    return checked


def check_prediction(raw: Any, position: int) -> Record:
    """Check a predicted record. What extraction marked as failed may be malformed, and is kept unread."""
    if isinstance(raw, Mapping) and raw.get("error") is not None:
        return {"id": _id(raw, position), "error": raw["error"]}
    record = check_record(raw, position, mark=True)
    given = raw.get("events") or ()
    failed = {
        i: event for i, event in enumerate(given) if isinstance(event, Mapping) and event.get("error") is not None
    }
    for index, event in enumerate(record.get("events", ())):
        if index in failed:
            record["events"][index] = dict(failed[index])
        elif "error" in event:
            raise LampeaeError(f"event {index}: {event['error']}")
    return record


def describe(raw: Any, position: int) -> str:
    """Name a record in a message."""
    return f"record {_id(raw, position)!r}"


def failed_record(raw: Any, position: int, error: Exception) -> Record:
    """Return what there is of a bad record, with an `error` field."""
    known = dict(raw) if isinstance(raw, Mapping) else {"text": raw} if isinstance(raw, str) else {}
    return {**known, "id": _id(raw, position), "error": str(error)}


def failed_event(raw: Any, error: Exception) -> Event:
    """Return what there is of a bad event, with an `error` field and without arguments."""
    known = {key: value for key, value in raw.items() if key != "arguments"} if isinstance(raw, Mapping) else {}
    return {**known, "error": str(error)}


def problems(record: Record) -> list[str]:
    """Return the messages that a record was marked with."""
    if "error" in record:
        return [str(record["error"])]
    return [f"event {i}: {event['error']}" for i, event in enumerate(record.get("events", ())) if "error" in event]


def as_offset(value: Any, name: str) -> int:
    """Return an offset as an int. Tables that have passed through pandas hold them as floats."""
    if isinstance(value, int | Integral) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise LampeaeError(f"{name!r} must be an integer, not {_show(value)}")


def make_span(text: str, start: int, end: int) -> dict[str, Any]:
    """Return the span `start:end` of `text`."""
    return {"start": start, "end": end, "text": text[start:end]}


def offsets(span: Mapping[str, Any]) -> Span:
    """Return a span's start and end."""
    return span["start"], span["end"]


def words_of(record: Record) -> list[Span]:
    """Return the offsets of a checked record's own words, or else of those that our splitter finds."""
    return [(start, end) for start, end in record.get("words") or split_words(record["text"]) if start < end]


def without_events(record: Record) -> Record:
    """Return a copy that asks for its triggers to be found."""
    return {name: value for name, value in record.items() if name != "events"}


def from_marked_text(marked: str, event_type: str) -> Record:
    """Return the record for a string whose trigger stands between `<t>` and `</t>`."""
    match = re.fullmatch(r"(.*)<t>(.*)</t>(.*)", marked, re.DOTALL) if marked.count("<t>") == 1 else None
    if match is None or marked.count("</t>") != 1:
        raise LampeaeError("mark exactly one trigger in the text, as in 'A missile <t>killed</t> five civilians.'")
    before, trigger, after = match.groups()
    text = before + trigger + after
    start = len(before) + len(trigger) - len(trigger.lstrip())
    span = make_span(text, start, start + len(trigger.strip()))
    return {"text": text, "events": [{"type": event_type, "trigger": span}]}


def _id(raw: Any, position: int) -> str:
    given = raw.get("id") if isinstance(raw, Mapping) else None
    return str(position if given is None else given)


def _fields(raw: Any, what: str, ours: tuple[str, ...]) -> dict[str, Any]:
    """Copy a mapping, without our null fields and with any JSON column unpacked."""
    if not isinstance(raw, Mapping):
        raise LampeaeError(f"{what} must be an object, not {_show(raw)}")
    fields = {key: value for key, value in raw.items() if value is not None or key not in (*ours, OTHER_FIELDS)}
    if OTHER_FIELDS in fields:
        try:
            return {**json.loads(fields.pop(OTHER_FIELDS)), **fields}
        except TypeError, ValueError:
            raise LampeaeError(f"{OTHER_FIELDS!r} must be a string that holds a JSON object") from None
    return fields


def _show(value: Any) -> str:
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."


def _missing(fields: Mapping[str, Any], name: str) -> str:
    near = [key for key in fields if str(key).strip().lower() == name]
    return f"it has no {name!r}" + (f" (rename {near[0]!r}: field names are in lower case)" if near else "")


def _required(fields: Mapping[str, Any], name: str, kind: type | tuple[type, ...], description: str) -> Any:
    if name not in fields:
        raise LampeaeError(_missing(fields, name))
    value = fields[name]
    if not isinstance(value, kind) or isinstance(value, bool):
        raise LampeaeError(f"{name!r} must be {description}, not {_show(value)}")
    return value


def _name(fields: Mapping[str, Any], name: str) -> str:
    return str(_required(fields, name, (str, Integral, float), "a string"))


def _label(fields: Mapping[str, Any], name: str) -> str:
    label = _required(fields, name, str, "a string")
    if not label.strip():
        raise LampeaeError(f"{name!r} is empty")
    return label


def _check_words(words: Any, length: int) -> list[list[int]]:
    checked, position = [], 0
    try:
        for start, end in words:
            if not position <= start <= end <= length:
                raise LampeaeError(f"word [{start}, {end}] is out of order or outside the text ({length} characters)")
            checked.append([int(start), int(end)])
            position = end
    except LampeaeError:
        raise
    except TypeError, ValueError:
        raise LampeaeError("'words' must be a list of [start, end] offsets") from None
    return checked


def _check_event(raw: Any, text: str, keep_arguments: bool, boundaries: Boundaries) -> Event:
    event = _fields(raw, "an event", EVENT_FIELDS)
    if not keep_arguments:
        event = {
            key: value
            for key, value in event.items()
            if key not in ("factuality", "arguments", "error", NOT_IN_PASSAGE)
        }
    # Another value is refused only where it is used, since a stored record may have a field of its own by this name.
    if str(event.get("factuality")).strip().lower() in FACTUALITY:
        event["factuality"] = event["factuality"].strip().lower()
    if event.get(NOT_IN_PASSAGE) is not None:
        with at(NOT_IN_PASSAGE):
            for item in _required(event, NOT_IN_PASSAGE, (list, tuple), "a list"):
                _label(_fields(item, "an entry", SPAN_FIELDS), "role")
                _required(item, "text", str, "a string")
    _label(event, "type")
    trigger = _fields(_required(event, "trigger", Mapping, "an object"), "a trigger", SPAN_FIELDS)
    with at("trigger"):
        event["trigger"] = _check_span(trigger, text, boundaries)
    if "arguments" in event:
        arguments = []
        for index, item in enumerate(_required(event, "arguments", (list, tuple), "a list")):
            with at(f"argument {index}"):
                argument = _fields(item, "an argument", SPAN_FIELDS)
                _label(argument, "role")
                arguments.append(_check_span(argument, text, boundaries))
        event["arguments"] = arguments
    return event


def _check_span(span: dict[str, Any], text: str, boundaries: Boundaries) -> dict[str, Any]:
    if "text" in span and "start" not in span and "end" not in span:
        span["start"], span["end"] = _find(text, _label(span, "text"), boundaries)
    start, end = (as_offset(_required(span, name, object, "an integer"), name) for name in ("start", "end"))
    if not 0 <= start < end <= len(text):
        raise LampeaeError(f"offsets {start}:{end} are empty or out of range for a text of {len(text)} characters")
    found = text[start:end]
    if span.get("text", found) != found:
        raise LampeaeError(f"its text is {_show(span['text'])}, but offsets {start}:{end} hold {_show(found)}")
    return {**span, "start": start, "end": end, "text": found}


def _find(text: str, phrase: str, boundaries: Boundaries) -> Span:
    """Return the one place where `phrase` stands as whole words."""
    starts, ends = boundaries()
    found = [(start, end) for start, end in occurrences(text, phrase) if start in starts and end in ends]
    if not found:
        raise LampeaeError(f"{_show(phrase)} is not a whole word of the text; give 'start' and 'end'")
    if len(found) > 1:
        places = ", ".join(f"{start}:{end}" for start, end in found[:20]) + (", ..." if len(found) > 20 else "")
        raise LampeaeError(f"{_show(phrase)} occurs {len(found)} times, at {places}; give 'start' and 'end'")
    return found[0]
