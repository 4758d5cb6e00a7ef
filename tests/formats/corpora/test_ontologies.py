import json

import pytest
import yaml
from support import DIE, RECORDS, ROOT, SELL, write_jsonl

from modeling_lampeae import LampeaeError, Schema, read
from modeling_lampeae.formats.schema_files import read_schema

RAMS = "life.die.unspecified victim 1 place 1\nweather.storm.n/a region 1 witness 2\n"


def kairos(*roles):
    return {"event_id": "1", "template": "<arg1> met <arg2>", "roles": roles, "role_types": [["per"] for _ in roles]}


def slots(path, gold=RECORDS):
    return {t.name: t.slots for t in Schema.from_dict(read_schema(path, gold), gold).types}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", RAMS),
        ("a", "\ufeff# mine\r\n\r\n" + RAMS.replace(" ", "\t").replace("\n", " \r\n\r\n")),
        ("a.csv", RAMS.replace(" ", ";").replace("\n", ";;\n")),
    ],
)
def test_a_rams_ontology_gives_the_least_slots(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert slots(tmp_path / name) == {
        "life.die.unspecified": {"victim": 2, "place": 1},
        "weather.storm.n/a": {"region": 1, "witness": 2},
        SELL: {"Goods": 1, "Seller": 1},
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"hire employer", ":3: expected a type"),
        (b"hire boss 1 Boss 1", ":3: .*the same role"),
        (b"weather.storm.n/a region 1", ":3: .*given twice"),
        (b"caf\xe9 guest 1", "line 3 is not UTF-8"),
        (b"hire boss 99", "between 1 and 64"),
    ],
)
def test_a_broken_rams_ontology(tmp_path, line, message):
    (tmp_path / "a.txt").write_bytes(RAMS.encode() + line)
    with pytest.raises(LampeaeError, match=message):
        read_schema(tmp_path / "a.txt", RECORDS)


def test_yaml_in_a_txt_file_is_still_yaml(tmp_path):
    (tmp_path / "a.txt").write_text("Hire: [Employer]")
    assert slots(tmp_path / "a.txt", []) == {"Hire": {"Employer": 1}}


def test_a_kairos_ontology_lists_a_role_once_per_slot(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({DIE: kairos("Victim"), "Meet": kairos("Guest", "Guest", "Place")}))
    found = slots(tmp_path / "a.json")
    assert (found[DIE], found["Meet"]) == ({"Victim": 2, "Place": 1}, {"Guest": 2, "Place": 1})
    prompts = [entry["prompt"] for entry in read_schema(tmp_path / "a.json", RECORDS).values()]
    assert prompts == ["{Victim} and {Victim} met something", "{Guest} met {Guest}, {Place}"]
    (tmp_path / "a.json").write_text(json.dumps({DIE: {**kairos(), "roles": "Victim"}}))
    with pytest.raises(LampeaeError, match=r"a\.json: type .*must be a list"):
        slots(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("ontology", "data", "types", "added"),
    [
        ("rams/event_role_multiplicities.txt", "rams/test.jsonlines", 139, 0),
        ("wikievents/event_role_KAIROS.json", "wikievents/dev.jsonl", 51, 3),
    ],
)
def test_the_real_ontologies_spell_names_as_their_corpora_do(shared, ontology, data, types, added):
    gold = list(read(shared / "corpora" / data))
    stored = read_schema(shared / "corpora" / ontology, gold)
    schema = Schema.from_dict(stored, gold)
    assert (len(stored), len(schema.types)) == (types, types + added)
    assert all(schema.resolve(name).roles == entry["roles"] for name, entry in stored.items())


def test_a_draft_is_the_derived_schema_and_replaces_nothing(cli, gold_file, tmp_path):
    draft = tmp_path / "schema.yaml"
    # A backbone that cannot be loaded shows that none is needed.
    assert cli("inspect", gold_file, "--draft-schema", draft, "--backbone", tmp_path / "none")[0] == 0
    assert Schema.from_dict(read_schema(draft, [])).to_dict() == Schema.from_records(RECORDS).to_dict()
    draft.write_text("mine")
    status, _, messages = cli("inspect", gold_file, "--draft-schema", draft)
    assert (status, draft.read_text()) == (1, "mine") and "never replaces" in messages


def test_a_draft_extends_a_schema_and_quotes_odd_names(cli, tmp_path):
    events = [{"type": name, "trigger": {"text": "rain"}} for name in ("No", "1", "死亡", "a: b")]
    file = write_jsonl(tmp_path / "a.jsonl", [{"text": "rain", "events": events}])
    _, output, _ = cli("inspect", file, "--draft-schema", "-", "--schema", ROOT / "examples/schema.yaml")
    given = yaml.safe_load((ROOT / "examples/schema.yaml").read_text())
    assert yaml.safe_load(output) == {**given, **{event["type"]: [] for event in events}} and "死亡" in output


def test_no_draft_without_events(cli, tmp_path):
    status, _, messages = cli("inspect", write_jsonl(tmp_path / "a", [{"text": "x"}]), "--draft-schema", tmp_path / "b")
    assert status == 1 and "has no event" in messages and not (tmp_path / "b").exists()
