"""FewFC, in Chinese: offsets count characters, ends are exclusive, and the trigger is one of an event's mentions."""

from typing import Any

from ...data.errors import LampeaeError
from ...data.records import Event, Record


def read(line: dict[str, Any]) -> Record:
    events = [_event(event, index) for index, event in enumerate(line["events"])]
    return {"id": line.get("id"), "language": "zh", "text": line["content"], "events": events}


def _event(event: dict[str, Any], index: int) -> Event:
    triggers, arguments = [], []
    for mention in event["mentions"]:
        start, end = mention["span"]
        span = {"start": start, "end": end, "text": mention.get("word")}
        if str(mention["role"]).strip().lower() == "trigger":
            triggers.append(span)
        else:
            arguments.append({"role": mention["role"], **span})
    if len(triggers) != 1:
        roles = [mention["role"] for mention in event["mentions"]]
        raise LampeaeError(
            f"event {index} has {len(triggers)} mentions in the role 'trigger', and needs one; its roles are {roles}"
        )
    return {"type": event["type"], "trigger": triggers[0], "arguments": arguments}
