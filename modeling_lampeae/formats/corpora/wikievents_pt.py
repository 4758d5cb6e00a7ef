"""WikiEvents as LinguAligner put it into Portuguese: OneIE's fields, but offsets count characters, end inclusive."""

import logging
from typing import Any

from ...data.records import Record, as_offset
from .oneie import entity_finder

logger = logging.getLogger(__name__)


def matches(line: dict[str, Any]) -> bool:
    return "event_mentions" in line and "text_en" in line and "tokens" not in line


def read(line: dict[str, Any]) -> Record:
    entity = entity_finder(line)
    events: list[dict[str, Any]] = [
        {
            "type": event["event_type"],
            "trigger": _span(event["trigger"]),
            "arguments": [{"role": item["role"], **_span(entity(item))} for item in event["arguments"]],
        }
        for event in line["event_mentions"]
    ]
    # The lines have no id of their own, but their mentions' ids start with the English document's.
    mentions = (*line["event_mentions"], *line["entity_mentions"])
    name = next((str(mention.get("id", "")).rpartition("-")[0] for mention in mentions), None) or None
    lost = sum(span["text"] is None for event in events for span in (event["trigger"], *event["arguments"]))
    if lost:
        logger.warning(
            "Record %r: the translation did not align %d of its triggers and arguments. They keep the file's "
            "placeholder offsets, so they count as missed",
            *(name, lost),
        )
    return {"id": name, "doc_id": name, "language": "pt", "text": line["text"], "events": events}


def _span(mention: dict[str, Any]) -> dict[str, Any]:
    return {"start": mention["start"], "end": as_offset(mention["end"], "end") + 1, "text": mention["text"]}
