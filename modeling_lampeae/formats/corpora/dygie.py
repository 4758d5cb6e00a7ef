"""DyGIE++: a document a line, with events listed by sentence, offsets into the document, and inclusive ends."""

from collections.abc import Iterator
from typing import Any

from .tokenised import Tokenised, events_from_lists, events_to_lists


def read(line: dict[str, Any]) -> Tokenised:
    listed = line.get("events")
    return Tokenised(
        [token for sentence in line["sentences"] for token in sentence],
        None if listed is None else events_from_lists([event for sentence in listed for event in sentence]),
        {"id": line["doc_key"], "doc_id": line["doc_key"]},
    )


def write(source: Tokenised) -> Iterator[dict[str, Any]]:
    yield {"doc_key": source.fields["id"], "sentences": [source.tokens], "events": [events_to_lists(source)]}
