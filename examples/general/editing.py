"""Read records, and change their text while their spans follow."""

import gzip
import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# A corpus's records and its schema.
Corpus = tuple[list[Json], Json]

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"', "`": "'"}
_EXTRA_SPACE = re.compile(
    r" (?=[,.;:!?%)\]”’](?!\w)|-R[RS]B-|''|(?:n ?['’] ?t|['’](?:s|re|ve|ll|d|m))\b)"
    r"|(?<=[(\[“‘$£€`]) |(?<=-L[RS]B-) |(?<=s) (?=' )| (?=' (?:s|t|re|ve|ll|d|m) )"
    r"|(?<= ['’]) (?=(?:s|t|re|ve|ll|d|m) )|(?<=\b[A-Za-z] \.) (?=[A-Za-z] \.)"
    r"|(?<=\d ,) (?=\d{3}\b)|(?<=\d :) (?=\d\d\b)|(?<=\b\d \.) (?=\d{1,2}\b)"
)
_SPLIT_HYPHEN = re.compile(r"(?<=\w) (?=[-/] \w)|(?<=\w [-/]) (?=\w)")
_SMALL_WORDS = {"a", "an", "the", "and", "or", "of", "in", "on", "at", "to", "for", "by"}


def load(folder: Path) -> list[Json]:
    """Return the records of every split in `folder`."""
    records = []
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            records += [json.loads(line) for line in lines]
    return [{**record, "events": [{"arguments": [], **event} for event in record["events"]]} for record in records]


def load_schema(folder: Path) -> Json:
    schema: Json = json.loads((folder / "schema.json").read_text(encoding="utf-8"))
    return schema


def spans(event: Json) -> Iterator[Json]:
    yield event["trigger"]
    yield from event["arguments"]


def covered(record: Json, span: Json) -> str:
    return str(record["text"][span["start"] : span["end"]])


def overlap(one: Json, other: Json) -> bool:
    return bool(one["start"] < other["end"] and other["start"] < one["end"])


def alone_in_role(event: Json, argument: Json) -> bool:
    return sum(other["role"] == argument["role"] for other in event["arguments"]) == 1


def moved(event: Json, offsets: Sequence[int]) -> Json:
    """Return `event` with each offset looked up in `offsets`."""
    trigger, *arguments = [{**s, "start": offsets[s["start"]], "end": offsets[s["end"]]} for s in spans(event)]
    return {**event, "trigger": trigger, "arguments": arguments}


def detokenise(record: Json, hyphens: bool = False) -> Json:
    """Return `record` with natural spacing. `hyphens` says that its corpus splits words at hyphens."""
    text = record["text"]
    pieces = list(text)
    for match in [*_EXTRA_SPACE.finditer(text), *(_SPLIT_HYPHEN.finditer(text) if hyphens else ())]:
        pieces[match.start()] = ""
    for match in re.finditer(r'(?<!\S)"( )[^"]{1,400}( )"(?!\S)', text):
        pieces[match.start(1)] = pieces[match.start(2)] = ""
    for match in re.finditer("|".join(_ESCAPES), text):
        pieces[match.start() : match.end()] = [_ESCAPES[match[0]]] + [""] * (len(match[0]) - 1)
    offsets = [0, *accumulate(map(len, pieces))]
    return {**record, "text": "".join(pieces), "events": [moved(event, offsets) for event in record["events"]]}


def mostly_detokenised(records: list[Json], hyphens: bool = False, share: float = 0.75) -> list[Json]:
    """Detokenise a share of the records, so that a model meets both spacings."""
    return [detokenise(r, hyphens) if random.Random(r["text"]).random() < share else r for r in records]


def vary_case(text: str, rng: random.Random) -> str:
    """Now and then, return a short text as a headline or in lower case."""
    draw = rng.random()
    if draw >= 0.06 or len(text.split()) > 25:
        return text
    headline = re.sub(r"(?<![\w'’])[a-z]+", lambda word: word[0] if word[0] in _SMALL_WORDS else word[0].title(), text)
    changed = text.lower() if draw < 0.01 else headline
    return changed if len(changed) == len(text) else text


def join(records: list[Json], separator: str) -> Json:
    """Return consecutive records as one passage."""
    events, start = [], 0
    for record in records:
        events += [moved(event, range(start, start + len(record["text"]) + 1)) for event in record["events"]]
        start += len(record["text"]) + len(separator)
    return {"text": separator.join(record["text"] for record in records), "events": events}


def sentences(record: Json) -> Iterator[Json]:
    """Yield each line or sentence with the events that lie wholly inside it."""
    text = record["text"]
    for match in re.finditer(r"\S.*?(?:\.(?= [A-Z])|$)", text, re.MULTILINE):
        start, end = match.span()
        inside = [e for e in record["events"] if all(start <= s["start"] and s["end"] <= end for s in spans(e))]
        yield {"text": match[0], "events": [moved(event, range(-start, len(text))) for event in inside]}


def sample(records: list[Json], events: int, rng: random.Random) -> list[Json]:
    """Return random records that hold about so many events."""
    shuffled = rng.sample(records, len(records))
    totals = accumulate(len(record["events"]) for record in shuffled)
    return [record for record, total in zip(shuffled, totals, strict=False) if total <= events and record["events"]]
