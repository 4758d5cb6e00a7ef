"""OneIE and its relatives (WikiEvents, GENEVA, X-Gear, TextEE): arguments point at entities; ends are exclusive."""

from collections.abc import Callable, Iterator
from typing import Any

from ...data.errors import LampeaeError
from .tokenised import Mention, Tokenised


def entity_finder(line: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """Return a function from an argument to the entity that it names."""
    entities = {entity["id"]: entity for entity in line["entity_mentions"]}

    def find(item: dict[str, Any]) -> dict[str, Any]:
        if item["entity_id"] not in entities:
            raise LampeaeError(f"an argument names the entity {item['entity_id']!r}, which is not in 'entity_mentions'")
        return entities[item["entity_id"]]

    return find


def read(line: dict[str, Any]) -> Tokenised:
    tokens, entity = line["tokens"], entity_finder(line)

    def argument(item: dict[str, Any]) -> Mention:
        # An entity's own text can differ from its tokens, so only the offsets count.
        return Mention(entity(item)["start"], entity(item)["end"], item["role"])

    return Tokenised(
        tokens,
        [
            (Mention(e["trigger"]["start"], e["trigger"]["end"], e["event_type"]), list(map(argument, e["arguments"])))
            for e in line["event_mentions"]
        ],
        {"id": _id(line), "doc_id": line.get("doc_id"), "language": line.get("lang")},
        line.get("text", line.get("sentence")),
    )


def _id(line: dict[str, Any]) -> Any:
    document = line.get("doc_id")
    part = line.get("wnd_id", line.get("sent_id"))
    if part is None:
        return document
    # Some files number the sentences of each document from zero.
    return f"{document}-{part}" if isinstance(part, int) and document is not None else part


def write(source: Tokenised) -> Iterator[dict[str, Any]]:
    name, events = source.fields["id"], source.events or []

    def span(mention: Mention) -> dict[str, Any]:
        start, end, _ = mention
        return {"start": start, "end": end, "text": " ".join(source.tokens[start:end])}

    def entity(mention: Mention) -> str:
        return f"{name}-{mention.start}-{mention.end}"

    entities = {entity(a): span(a) for _, arguments in events for a in arguments}
    yield {
        "doc_id": source.fields.get("doc_id", name),
        "wnd_id": name,
        "lang": source.fields.get("language"),
        "text": source.text,
        "tokens": source.tokens,
        "entity_mentions": [{"id": key, **value} for key, value in entities.items()],
        "event_mentions": [
            {
                "id": f"{name}-E{index}",
                "event_type": trigger.label,
                "trigger": span(trigger),
                "arguments": [{"entity_id": entity(a), "role": a.label, "text": span(a)["text"]} for a in arguments],
            }
            for index, (trigger, arguments) in enumerate(events)
        ],
    }
