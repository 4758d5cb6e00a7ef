"""PropBank, with its types named by verb, by noun and by gloss."""

import random
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import groupby

from editing import Corpus, Json, covered, join
from lexicon import Lexicon, lemma_of, role_name
from naming import CIRCUMSTANCES, MAX_ROLES, circumstance, first_words, renamed, role_counts
from phrases import cleaned

EVENTS, EVENTS_PER_ROLESET, TRIGGER_SENTENCES = 20_000, 25, 5_000
LIGHT_VERBS = {"be", "have", "do", "get", "go"}
# PropBank and QA-SRL count these as times. A user who asks for the time does not.
NOT_TIMES = re.compile(
    r"always|never|ever|still|again|just|already|often|usually|sometimes|yet|then|finally|first|also|once|anymore"
    r"|eventually|no longer|subsequently|initially|originally|previously|currently|typically|generally|frequently"
    r"|when|whenever|rarely|sometime|.*\btimes an? \w+|twice|(all|most of) the time",
    re.IGNORECASE,
)


def _with_factuality(records: list[Json], judged: list[Json]) -> list[Json]:
    """Drop light verbs and adverbs that are no times, and prefer the factuality that people judged."""
    known = {(r["id"], e["trigger"]["start"]): e.get("factuality") for r in judged for e in r["events"]}

    def event_of(record: Json, event: Json) -> Json:
        factuality = known.get((record["id"], event["trigger"]["start"])) or event.get("factuality")
        kept = [a for a in event["arguments"] if a["role"] != "time" or not NOT_TIMES.fullmatch(covered(record, a))]
        return {**event, "arguments": kept, "factuality": factuality}

    return [
        {**r, "events": [event_of(r, e) for e in r["events"] if lemma_of(e["type"]) not in LIGHT_VERBS]}
        for r in records
    ]


def _thinned(records: list[Json], rng: random.Random) -> list[Json]:
    """Keep the most instructive events of each roleset."""
    by_roleset = defaultdict(list)
    for event in (event for record in records for event in record["events"]):
        roles = {argument["role"] for argument in event["arguments"]}
        worth = len(roles & {"time", "place", "extent"}) + 0.4 * min(len(roles), 3) + 1.5 * rng.random()
        worth += {"negated": 1.2, "hypothetical": 0.4, "asserted": 0.3}.get(event["factuality"], 0)
        by_roleset[event["type"]].append((worth, id(event)))
    best = [pair for pairs in by_roleset.values() for pair in sorted(pairs, reverse=True)[:EVENTS_PER_ROLESET]]
    kept = {key for _, key in sorted(best, reverse=True)[:EVENTS]}
    return [{**record, "events": [e for e in record["events"] if id(e) in kept]} for record in records]


def _passages(document: list[Json], rng: random.Random) -> list[Json]:
    """Join about 30% of a document's sentences with their neighbours."""
    passages, start = [], 0
    while start < len(document):
        group = document[start : start + (rng.choice([2, 3]) if rng.random() < 0.15 else 1)]
        punctuated = all(record["text"][-1] in '.!?"' for record in group[:-1])
        passages.append(join(group, " " if punctuated and rng.random() < 0.85 else "\n"))
        start += len(group)
    return [passage for passage in passages if passage["events"]]


def _roles(frame: Json, used: list[str], rng: random.Random) -> tuple[dict[str, str], Json]:
    """Return the new name of each role, and the description of each new name."""
    names, described = {}, {}
    for role, text in frame["roles"].items():
        if role in used and (text or role not in CIRCUMSTANCES):
            names[role] = role_name(role)
            text = first_words(re.sub(r"\(.*?\)|,? \b[A-Z]{3}\b.*", "", text or "").lower(), 8).rstrip(",")
            described[names[role]] = None if text in ("", role.lower()) or re.search(r"arg\w?\d", text) else text
    for role in dict.fromkeys(["time", "place", *(role for role in used if role not in names)]):
        core = next((name for name in CIRCUMSTANCES[role][0] if name in described), None)
        if core:
            names[role] = core
        elif len(described) < MAX_ROLES or role in ("time", "place"):
            names[role], description = circumstance(role, rng)
            described[names[role]] = description
    return names, described


def corpora(records: list[Json], judged: list[Json], lexicon: Lexicon) -> dict[str, Corpus]:
    rng = random.Random("propbank")
    labelled = iter(cleaned([record for record in records if record["events"]]))
    records = _with_factuality([next(labelled) if record["events"] else record for record in records], judged)
    counts = role_counts(records)

    def named(part: list[Json], name_of: Callable[[str], str]) -> Corpus:
        names, schema = {}, {}
        for number, roleset in enumerate(role_counts(part), 1):
            roles, described = _roles(lexicon.frames[roleset], [r for r, _ in counts[roleset].most_common()], rng)
            name = f"{name_of(roleset)}.{number}"
            names[roleset] = name, roles
            schema[name] = {"description": lexicon.description(roleset), "roles": described}
        return renamed(part, names.__getitem__), schema

    def noun(roleset: str) -> str:
        return lexicon.noun(roleset, rng)

    def gloss(roleset: str) -> str:
        return lexicon.paraphrase(roleset) or noun(roleset)

    parts: list[list[Json]] = [[], [], []]
    for _, document in groupby(_thinned(records, rng), lambda record: record["doc_id"]):
        min(parts, key=len).extend(_passages(list(document), rng))
    long = [record for record in records if len(record["text"].split()) >= 8]
    bare = [
        {**record, "events": [{**event, "arguments": []} for event in record["events"]]}
        for record in rng.sample(long, TRIGGER_SENTENCES)
    ]
    return {
        "propbank_verbs": named(parts[0], lemma_of),
        "propbank_nouns": named(parts[1], noun),
        "propbank_glosses": named(parts[2], gloss),
        "propbank_triggers": named(bare, lambda roleset: rng.choice([noun, gloss])(roleset)),
    }
