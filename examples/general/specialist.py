"""Small samples of the corpora on medicine, biology, laboratory procedures and factuality."""

import random
from collections import Counter
from pathlib import Path

from editing import Corpus, Json, load, load_schema, mostly_detokenised, sample, sentences
from naming import table, used_schema
from phrases import cleaned, parse, tokens

from modeling_lampeae import read

_DESCRIBED = table("specialist_descriptions.yaml")
_INTENTIONS = {"want", "hope", "plan", "intend", "promise", "try", "wish", "expect", "threaten", "propose", "offer"}
_INTENTIONS |= {"aim", "attempt", "ask", "urge", "advise", "need", "prepare", "wonder", "suspect"}


def phee(root: Path) -> Corpus:
    records = cleaned(mostly_detokenised([dict(record) for record in read(root / "phee/train.json")], hyphens=True))
    source = {
        name: {"description": text, "roles": _DESCRIBED["phee"]} for name, text in _DESCRIBED["phee_types"].items()
    }
    return records, used_schema(records, source)


def _unshared(record: Json) -> Json:
    """Drop events with the same trigger and type as another, since a prompt cannot tell them apart."""
    keys = [(event["type"], event["trigger"]["start"]) for event in record["events"]]
    return {
        **record,
        "events": [event for event, key in zip(record["events"], keys, strict=False) if keys.count(key) == 1],
    }


def bionlp(root: Path) -> Corpus:
    rng = random.Random("bionlp")
    records, source = [], {}
    for folder in sorted(root.glob("general/bionlp_*")):
        records += sample([part for record in load(folder) for part in sentences(_unshared(record))], 300, rng)
        for name, entry in load_schema(folder).items():
            source[name] = {"description": entry["description"], "roles": _DESCRIBED["bionlp"]}
    return records, used_schema(records, source)


def procedures(root: Path) -> Corpus:
    rng = random.Random("procedures")
    records: list[Json] = []
    schema: Json = {}
    for name, events in {"mspt": 550, "wlp": 1100}.items():
        parts = sample([part for record in load(root / "general" / name) for part in sentences(record)], events, rng)
        # A verb belongs to one corpus only, or its two types would be taught as each other's near misses.
        taken = set(schema)
        for part, doc in zip(parts, parse(parts), strict=False):
            typed = [{**event, "type": tokens(doc, event["trigger"]).root.lemma_.lower()} for event in part["events"]]
            kept = [event for event in typed if event["type"].isalpha() and event["type"] not in taken]
            schema.update({event["type"]: {"description": None, "roles": _DESCRIBED[name]} for event in kept})
            if kept:
                records.append({**part, "events": kept})
    return records, schema


def megaveridicality(root: Path) -> Corpus:
    records = load(root / "general/megaveridicality")
    random.Random("megaveridicality").shuffle(records)
    room, kept = Counter(negated=len(records), asserted=310, hypothetical=80), []
    for record in records:
        factuality = record["events"][0]["factuality"]
        # Its other "maybe" sentences are mostly plain reports, which news corpora count as asserted.
        if room[factuality] and (factuality != "hypothetical" or record["doc_id"] in _INTENTIONS):
            room[factuality] -= 1
            kept.append(record)
    return kept, {"event": {"description": "something happens or is done", "roles": {}}}
