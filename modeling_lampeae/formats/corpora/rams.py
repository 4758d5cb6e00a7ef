"""RAMS: a passage a line, with offsets into its flattened sentences and inclusive ends."""

import re
from collections.abc import Iterator
from typing import Any

from ...data.errors import LampeaeError
from .tokenised import Mention, Tokenised

_ROLE_PREFIX = re.compile(r"^evt\d+arg\d+")


def read(line: dict[str, Any]) -> Tokenised:
    arguments: dict[tuple[int, ...], list[Mention]] = {(start, end): [] for start, end, _ in line["evt_triggers"]}
    for trigger, (start, end), role in line["gold_evt_links"]:
        if tuple(trigger) not in arguments:
            raise LampeaeError(f"a link names the trigger {trigger}, which is not in 'evt_triggers'")
        arguments[tuple(trigger)].append(Mention(start, end + 1, _ROLE_PREFIX.sub("", role)))
    triggers = [
        (start, end, name) for start, end, (first, *more) in line["evt_triggers"] for name, *_ in (first, *more)
    ]
    return Tokenised(
        [token for sentence in line["sentences"] for token in sentence],
        [(Mention(start, end + 1, name), arguments[start, end]) for start, end, name in triggers],
        {"id": line.get("doc_key"), "doc_id": line.get("source_url"), "language": line.get("language_id")},
    )


def write(source: Tokenised) -> Iterator[dict[str, Any]]:
    """Yield a line per event, as the corpus has."""
    events = source.events or []
    for index in range(max(len(events), 1)):
        chosen = events[index : index + 1]
        links = [
            [[t.start, t.end - 1], [a.start, a.end - 1], f"evt000arg00{a.label}"] for t, args in chosen for a in args
        ]
        yield {
            "doc_key": source.fields["id"] + (f"-{index}" if len(events) > 1 else ""),
            "source_url": source.fields.get("doc_id", source.fields["id"]),
            "language_id": source.fields.get("language"),
            "sentences": [source.tokens],
            "evt_triggers": [[t.start, t.end - 1, [[t.label, 1.0]]] for t, _ in chosen],
            "ent_spans": [[*span, [[role, 1.0]]] for _, span, role in links],
            "gold_evt_links": links,
        }
