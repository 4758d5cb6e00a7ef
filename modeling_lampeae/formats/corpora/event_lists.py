"""DyGIE++ and EEQA, which write an event as a list of its trigger and its arguments."""

import re
from collections.abc import Iterator
from typing import Any

from ...data.records import as_offset
from .tokenised import Mention, Tokenised

# PHEE's ids are a PubMed id and a sentence number.
_ABSTRACT = re.compile(r"(\d+)_\d+")


def read_dygie(line: dict[str, Any]) -> Tokenised:
    """A line is a document. Its events are listed by sentence, with offsets into the document."""
    listed = line.get("events")
    return Tokenised(
        [token for sentence in line["sentences"] for token in sentence],
        None if listed is None else _from_lists([event for sentence in listed for event in sentence]),
        {"id": line["doc_key"], "doc_id": line["doc_key"]},
    )


def write_dygie(source: Tokenised) -> Iterator[dict[str, Any]]:
    yield {"doc_key": source.fields["id"], "sentences": [source.tokens], "events": [_to_lists(source)]}


def read_eeqa(line: dict[str, Any]) -> Tokenised:
    """A line is a sentence, but its offsets count the document's tokens. PAIE's ACE05 and PHEE are like this."""
    abstract = _ABSTRACT.fullmatch(str(line.get("id")))
    return Tokenised(
        line["sentence"],
        _from_lists(line["event"], as_offset(line["s_start"], "s_start")),
        {"id": line.get("id"), "doc_id": abstract[1] if abstract else None},
    )


def write_eeqa(source: Tokenised) -> Iterator[dict[str, Any]]:
    yield {"id": source.fields["id"], "sentence": source.tokens, "s_start": 0, "event": _to_lists(source)}


def _from_lists(events: list[Any], first_token: int = 0) -> list[tuple[Mention, list[Mention]]]:
    """Read `[[index, type] or [start, end, type], [start, end, role], ...]` per event, with inclusive ends."""

    def mention(item: list[Any]) -> Mention:
        start, end, label = [item[0], *item[:2]] if len(item) < 3 or not isinstance(item[2], str) else item[:3]
        return Mention(as_offset(start, "start") - first_token, as_offset(end, "end") - first_token + 1, label)

    return [(mention(event[0]), [mention(item) for item in event[1:]]) for event in events]


def _to_lists(line: Tokenised) -> list[Any]:
    """The reverse of `_from_lists`. A trigger of one token takes the short form."""
    return [
        [
            [t.start, t.label] if t.end - t.start == 1 else [t.start, t.end - 1, t.label],
            *([a.start, a.end - 1, a.label] for a in arguments),
        ]
        for t, arguments in line.events or ()
    ]
