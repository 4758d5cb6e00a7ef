"""Extraction for requests from a network: within limits, and one at a time."""

import threading
from collections.abc import Mapping
from typing import Any

from ..data.errors import LampeaeError
from ..data.records import Record, problems
from ..text.writing_systems import foreign_script
from .limits import check_size
from .options import OPTIONS, read_options


class Service:
    """What the demo's page and its API both call."""

    def __init__(self, extractor: Any) -> None:
        self.extractor = extractor
        # Tokenizers and the prior's cache are not made for threads.
        self._lock = threading.Lock()

    def extract(self, request: Any) -> Any:
        """Return a record for a text or a record, or raise. For a list of them, return a list with its faults marked.

        Options stand beside a record's `text`, or beside a list that is given as `records`. A request with
        `event_type` has a `text` whose trigger stands between `<t>` and `</t>`.
        """
        if isinstance(request, list):
            return [_warned(record, _unused_options(record)) for record in self._extract_many(request, {})]
        if not isinstance(request, dict):
            return self._extract_one(request, {})
        rest = {name: value for name, value in request.items() if name not in OPTIONS}
        options = read_options(request)
        if "records" in rest and "text" not in rest:
            if len(rest) > 1 or not isinstance(rest["records"], list):
                raise LampeaeError(
                    f"'records' must be a list, and only these may stand beside it: {', '.join(OPTIONS)}"
                )
            return self._extract_many(rest["records"], options)
        if _is_marked(rest):
            if rest.keys() != {"text", "event_type"} or not all(isinstance(value, str) for value in rest.values()):
                raise LampeaeError("a request with 'event_type' holds two strings, that and 'text', and any options")
            return self._extract_one(rest["text"], {**options, "event_type": rest["event_type"]})
        return self._extract_one(rest, options)

    def _extract_one(self, item: Any, options: dict[str, Any]) -> Record:
        (record,) = self._extract_many([item], options)
        if faults := problems(record):
            # Whoever marks a trigger in a text has not numbered any events.
            raise LampeaeError(faults[0].removeprefix("event 0: ") if "event_type" in options else faults[0])
        return record

    def _extract_many(self, items: list[Any], options: dict[str, Any]) -> list[Record]:
        _check_sizes(items)
        if any(map(_is_marked, items)):
            raise LampeaeError("'event_type' goes with one text; in a list, each record gives its own 'events'")
        with self._lock:
            records = self.extractor(items, errors="mark", **options)
        return [record if "error" in record else _warned(record, self._warnings(record["text"])) for record in records]

    def _warnings(self, text: str) -> list[str]:
        """The processor logs a foreign script only once, and only to the terminal, so each request is checked here."""
        pipelines = [pipeline for pipeline in (self.extractor, self.extractor.triggers) if pipeline is not None]
        warnings = [
            f"The text is in {script} script, and the model was trained only on {' and '.join(known)}. "
            "Its results on this text may mean nothing."
            for pipeline in pipelines
            if (known := pipeline.processor.config.scripts) and (script := foreign_script(text, known))
        ]
        if "<t>" in text:
            warnings.append("<t> was read as ordinary text. For it to mark a trigger, give an event type.")
        return warnings


def _is_marked(item: Any) -> bool:
    return isinstance(item, Mapping) and item.get("event_type") is not None


def _unused_options(record: Record) -> list[str]:
    return [
        f'{name!r} was kept as a field of the record. To use it as an option, send {{"records": [...], "{name}": ...}}.'
        for name in OPTIONS
        if name in record
    ]


def _warned(record: Record, warnings: list[str]) -> Record:
    """Add to a record's `warnings`, keeping whatever it came with."""
    if not warnings:
        return record
    earlier = record.get("warnings") or []
    earlier = earlier if isinstance(earlier, list) else [earlier]
    return {**record, "warnings": earlier + [warning for warning in dict.fromkeys(warnings) if warning not in earlier]}


def _check_sizes(items: list[Any]) -> None:
    records = [item if isinstance(item, Mapping) else {"text": item} for item in items]
    for field, kind, unit in (("text", str, "characters"), ("events", list, "events")):
        check_size(sum(len(record[field]) for record in records if isinstance(record.get(field), kind)), unit)
    check_size(len(records), "records")
