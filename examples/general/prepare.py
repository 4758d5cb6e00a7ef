"""Turn public corpora into training files for a model that reads any schema.

    python examples/general/prepare.py CORPORA OUT

Each corpus gives OUT/NAME.jsonl and OUT/NAME.schema.json. A trailing number, as in `acquisition.7`, tells apart types
that read alike. It needs spaCy's en_core_web_sm. Times and factuality added to WikiEvents come from its parse, not
from people.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import frames
import kinds
import lists
import propbank
import qa
import specialist
import wikievents
from editing import Corpus, Json, covered, load, load_schema, mostly_detokenised, overlap, spans, vary_case
from lexicon import Lexicon
from naming import unnumbered

from modeling_lampeae import read
from modeling_lampeae.data.schema import name_key, name_words

# The files whose events kinds.py renames, and those whose events lists.py gives lists.
RENAMED = ("qa", "geneva", "propbank_nouns", "wikievents_plain")
LISTED = ("qa", "geneva", "propbank_nouns", "framenet")
FACTUALITIES = ("asserted", "negated", "hypothetical")


def corpora(root: Path) -> Iterator[tuple[str, Corpus]]:
    general = root / "general"
    sentences = load(general / "propbank_ewt")
    nouns, verbs = (mostly_detokenised([r for r in load(general / n) if r["events"]]) for n in ("qanom", "qasrl_gs"))
    lexicon = Lexicon([r for r in sentences if r["events"]], load_schema(general / "propbank_ewt"), nouns)
    yield from propbank.corpora(sentences, load(general / "uds_ih2"), lexicon).items()
    yield "qa", qa.corpus(nouns, verbs, lexicon)
    yield from frames.corpora(root).items()
    yield from wikievents.corpora([dict(record) for record in read(root / "wikievents/train.jsonl")]).items()
    for build in (specialist.phee, specialist.bionlp, specialist.procedures, specialist.megaveridicality):
        yield build.__name__, build(root)


def stored(event: Json, schema: Json) -> Json:
    """Return an event as it is written: with listed roles only, and no two spans of a role overlapping."""
    arguments: list[Json] = []
    for argument in sorted(event["arguments"], key=lambda a: (a["start"], -a["end"])):
        repeated = any(other["role"] == argument["role"] and overlap(other, argument) for other in arguments)
        if argument["role"] in schema[event["type"]]["roles"] and not repeated:
            arguments.append({key: argument[key] for key in ("role", "start", "end")})
    trigger = {key: event["trigger"][key] for key in ("start", "end")}
    factuality = {"factuality": event["factuality"]} if event.get("factuality") else {}
    return {"type": event["type"], "trigger": trigger, "arguments": arguments, **factuality}


def check(records: list[Json], schema: Json) -> None:
    for names in [schema, *(entry["roles"] for entry in schema.values())]:
        repeated = [key for key, count in Counter(map(name_key, names)).items() if count > 1]
        if repeated:
            raise ValueError(f"two names read as {repeated[0]!r}")
    for record in records:
        for span in (span for event in record["events"] for span in spans(event)):
            if not (0 <= span["start"] < span["end"] <= len(record["text"]) and covered(record, span).strip()):
                raise ValueError(f"{record['id']} has a span with no text: {span}")


def write(name: str, corpus: Corpus, out: Path) -> str:
    """Write a corpus, and return its row of the summary."""
    rng, schema = random.Random(name), corpus[1]
    records: list[Json] = [
        {"id": f"{name}-{i}", "text": vary_case(r["text"], rng), "events": [stored(e, schema) for e in r["events"]]}
        for i, r in enumerate(corpus[0])
    ]
    check(records, schema)
    lines = "".join(json.dumps(record) + "\n" for record in records)
    (out / f"{name}.jsonl").write_text(lines, encoding="utf-8")
    (out / f"{name}.schema.json").write_text(json.dumps(schema, indent=1), encoding="utf-8")

    events = [event for record in records for event in record["events"]]
    prompts = [" ".join([unnumbered(e["type"]), *schema[e["type"]]["roles"]]) for e in events]
    cells = [
        *(name, len(records), len(events), sum(len(event["arguments"]) for event in events)),
        sum(len(record["text"].split()) for record in records),
        round(sum(len(name_words(prompt).split()) for prompt in prompts) / len(events), 1),
        *(sum(event.get("factuality") == factuality for event in events) for factuality in FACTUALITIES),
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def written(name: str, out: Path) -> Corpus:
    lines = (out / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines)), json.loads((out / f"{name}.schema.json").read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder that holds general/, geneva/, phee/ and wikievents/")
    parser.add_argument("out", type=Path, help="the folder to write to")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    columns = ["file", "records", "events", "arguments", "words of text", "mean words of prompt names", *FACTUALITIES]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for name, corpus in corpora(options.corpora):
        print(write(name, corpus, options.out), flush=True)
    print(write("kinds", kinds.corpus(written(name, options.out) for name in RENAMED), options.out))
    print(write("lists", lists.corpus(written(name, options.out) for name in LISTED), options.out))


if __name__ == "__main__":
    main()
