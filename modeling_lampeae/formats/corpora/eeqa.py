"""EEQA and PAIE (ACE05, PHEE): a sentence a line, with offsets that still count the document's tokens."""

import re
from collections.abc import Iterator
from typing import Any

from ...data.records import as_offset
from .tokenised import Tokenised, events_from_lists, events_to_lists

# PHEE's ids are a PubMed id and a sentence number.
_ABSTRACT = re.compile(r"(\d+)_\d+")


def read(line: dict[str, Any]) -> Tokenised:
    abstract = _ABSTRACT.fullmatch(str(line.get("id")))
    return Tokenised(
        line["sentence"],
        events_from_lists(line["event"], as_offset(line["s_start"], "s_start")),
        {"id": line.get("id"), "doc_id": abstract[1] if abstract else None},
    )


def write(source: Tokenised) -> Iterator[dict[str, Any]]:
    yield {"id": source.fields["id"], "sentence": source.tokens, "s_start": 0, "event": events_to_lists(source)}
