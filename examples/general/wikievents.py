"""WikiEvents as it was labelled, and again with phrases, times and factuality taken from the parse."""

import random

from cues import factuality_of, time_of
from editing import Corpus, Json, detokenise, mostly_detokenised, overlap
from naming import renamed, role_counts, table
from phrases import parse, tokens, widen
from spacy.tokens import Doc


def _with_phrases(event: Json, doc: Doc) -> Json:
    word = tokens(doc, event["trigger"]).root
    arguments = [widen(doc, argument, event["trigger"]) for argument in event["arguments"]]
    time = time_of(word)
    if time and not overlap(time, event["trigger"]):
        arguments.append(time)
    return {**event, "arguments": arguments, "factuality": factuality_of(word)}


def corpora(records: list[Json]) -> dict[str, Corpus]:
    rng = random.Random("wikievents")
    records = [record for record in records if record["events"]]
    built_in, everyday, counts = table("schema.yaml"), table("wikievents_names.yaml"), role_counts(records)

    def schema(*extra: str) -> Json:
        return {
            name: {**built_in[name], "roles": {role: built_in[name]["roles"][role] for role in [*roles, *extra]}}
            for name, roles in counts.items()
        }

    natural = [detokenise(record, hyphens=True) for record in records]
    wide = [
        {**r, "events": [_with_phrases(e, doc) for e in r["events"]]}
        for r, doc in zip(natural, parse(natural), strict=False)
    ]
    rng.shuffle(wide)

    names, plain = {}, {}
    for name, entry in schema("Time").items():
        new_name, own = everyday[name]
        roles = {"Time": rng.choice(["Time", "Date"]), "Place": rng.choice(["Place", "Location"]), **own}
        names[name] = new_name, {role: roles.get(role, role) for role in entry["roles"]}
        plain[new_name] = {**entry, "roles": {roles.get(role, role): text for role, text in entry["roles"].items()}}
    return {
        "wikievents": (mostly_detokenised(records, hyphens=True, share=0.5), schema()),
        "wikievents_phrases": (wide[::2], schema("Time")),
        "wikievents_plain": (renamed(wide[1::2], names.__getitem__), plain),
    }
