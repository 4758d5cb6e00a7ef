"""The corpora whose types are FrameNet's frames: its own examples, GENEVA and MAVEN."""

import random
from pathlib import Path

from editing import Corpus, Json, load, load_schema, mostly_detokenised
from naming import renamed, table, used_schema
from phrases import cleaned

from modeling_lampeae import read


def corpora(root: Path) -> dict[str, Corpus]:
    found = {}
    for name, folder in {"framenet": "framenet_examples", "framenet_partial": "framenet_examples_partial"}.items():
        records = cleaned(load(root / "general" / folder))
        found[name] = records, used_schema(records, load_schema(root / "general" / folder))
    records, schema = found["framenet_partial"]
    marked = [
        r for r in records for e in r["events"] if any(a["role"] in schema[e["type"]]["roles"] for a in e["arguments"])
    ]
    found["framenet_partial"] = marked, schema

    everyday = table("maven_names.yaml")
    records = cleaned(mostly_detokenised([dict(record) for record in read(root / "geneva/train.json")], hyphens=True))
    schema = used_schema(records, load_schema(root / "geneva"))
    for name in schema.keys() & everyday.keys():
        # GENEVA's description of a type runs several frames' definitions together, often the least apt first.
        schema[name]["description"] = everyday[name][1]
    found["geneva"] = records, schema

    sources = [found[name][1] for name in ("geneva", "framenet", "framenet_partial")]
    maven = {}
    for name, (_, description) in everyday.items():
        roles: Json = next((source[name]["roles"] for source in sources if name in source), {})
        maven[name] = {"description": description, "roles": dict(list(roles.items())[:4])}
    records = mostly_detokenised(load(root / "general/maven_part"))
    random.Random("maven").shuffle(records)
    cut = len(records) * 6 // 10
    found["maven"] = records[:cut], maven
    found["maven_plain"] = (
        renamed(records[cut:], lambda name: (everyday[name][0], {})),
        {everyday[name][0]: entry for name, entry in maven.items()},
    )
    return found
