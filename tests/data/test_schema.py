import json

import pytest
from support import DIE, RECORDS, SELL, record

from modeling_lampeae import LampeaeError, Schema
from modeling_lampeae.formats.schema_files import read_schema

NAMES = [DIE, "Life.Injure.Unspecified", "Attack.Bomb.n/a", "Attack.Bomb.Car", "Move.Go.Walk", "Move.Go.Run", "Buy.One"]
SCHEMA = Schema.from_dict({name: ["Agent"] for name in NAMES})


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        *((name, DIE) for name in ("Life:Die", "life.die", "LIFE_DIE", "life-die-unspecified")),
        ("attack.bomb", "Attack.Bomb.n/a"),
        ("buy", "Buy.One"),
    ],
)
def test_names_match_loosely(asked, meant):
    assert SCHEMA.resolve(asked).name == meant


@pytest.mark.parametrize(("asked", "near"), [("Life", DIE), ("Move.Go", "Move.Go.Run"), ("Life.Dye", DIE)])
def test_other_types_are_refused_with_the_nearest(asked, near):
    with pytest.raises(LampeaeError, match=f"unknown event type.*{near}"):
        SCHEMA.resolve(asked)


def test_a_schema_is_derived_and_survives_sorted_json():
    schema = Schema.from_records(RECORDS)
    assert schema.resolve(DIE).slots == {"Victim": 2, "Place": 1}
    stored = json.loads(json.dumps(schema.to_dict(), sort_keys=True))
    assert [t.prompt_parts() for t in Schema.from_dict(stored).types] == [t.prompt_parts() for t in schema.types]
    expected = [("die:", None), ("victim", 0), ("and", None), ("victim", 0), (",", None), ("place", 1)]
    assert schema.resolve(DIE).prompt_parts() == expected


def test_spellings_of_one_name_are_merged():
    records = [record("a", "x y", ("A:B", "x", ("Big_Role", "y"))), record("b", "x y", ("a.b", "x", ("big role", "y")))]
    assert Schema.from_records(records).to_dict() == {"A:B": {"roles": ["Big_Role"], "slots": {"Big_Role": 1}}}


def test_a_given_schema_is_kept_and_completed_by_the_data():
    given = {DIE: {"roles": ["Cause", "victim"], "prompt": "{Cause} killed {Victim}"}, "Unseen": ["Who"]}
    schema = Schema.from_dict(given, RECORDS)
    assert schema.resolve(DIE).slots == {"Cause": 1, "victim": 1, "Place": 1}
    assert schema.resolve(DIE).prompt == "{Cause} killed {Victim}, {Place}"
    assert [t.name for t in schema.types] == [DIE, SELL, "Unseen"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A: [x\nB: y", r"schema.yaml:2: broken YAML"),
        ("A: [x]\nA: [y]", r"schema.yaml:2: .*given twice"),
        ("", "must hold a mapping"),
        ("A: [x, X]", "name the same role"),
        ("A: [no]", "put quotes around it"),
        ("A: {roles: [x], slot: {x: 2}}", "unknown key 'slot'"),
        ("A: {roles: [x], slots: {x: 0}}", "between 1 and 64"),
        ("A: {roles: [x], prompt: '{y}'}", "'y' is not one of its roles"),
        ("A: {roles: [x, y], prompt: '{y}'}", "prompt has no {x}"),
    ],
)
def test_bad_schema_files(tmp_path, content, message):
    (tmp_path / "schema.yaml").write_text(content)
    with pytest.raises(LampeaeError, match=message):
        read_schema(tmp_path / "schema.yaml", RECORDS)


def test_a_json_schema_with_tabs(tmp_path):
    (tmp_path / "schema.JSON").write_text(json.dumps({"A": ["x"]}, indent="\t"))
    assert read_schema(tmp_path / "schema.JSON", RECORDS) == {"A": ["x"]}


def spreadsheet(text):
    return "".join(f'"{line}",,\n' for line in text.splitlines())


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "  \r\n\r\n"), spreadsheet])
def test_a_paie_prompt_file_is_a_schema(tmp_path, dress):
    lines = "Life.Die:so, Victim ( or Victim ) fell at the place Place\nLife.Bury: Victim lies at Place\n"
    (tmp_path / "prompts.csv").write_bytes(dress(lines).encode())
    schema = Schema.from_dict(read_schema(tmp_path / "prompts.csv", RECORDS), RECORDS)
    assert schema.resolve("Life:Die").prompt == "so, {Victim} ( or {Victim} ) fell at the place {Place}"
    assert schema.resolve("Life:Die").slots == {"Victim": 2, "Place": 1}
    assert schema.resolve("Life.Bury").slots == {"Victim": 1, "Place": 1}
    assert [t.name for t in schema.types] == ["Life.Bury", DIE, SELL]


def test_a_bad_prompt_line_is_located(tmp_path):
    (tmp_path / "prompts.csv").write_text("Life.Die:Victim fell\nLife.Bury,Victim lies\n")
    with pytest.raises(LampeaeError, match=r"prompts\.csv:2"):
        read_schema(tmp_path / "prompts.csv", RECORDS)
