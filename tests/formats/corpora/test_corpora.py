import json

import pytest
from support import RECORDS, record, spans_of, write_jsonl

from modeling_lampeae import FEATURES, LampeaeError, read, to_dataset
from modeling_lampeae.data.records import check_records

TOKENS = ["It", "rained", ".", "Rebels", "shelled", "the", "town"]
EXPECTED = record("x", " ".join(TOKENS), ("Attack", "shelled", ("Attacker", "Rebels"), ("Target", "the town")))
LINKS = [[3, 3, "Attacker"], [5, 6, "Target"]]
ONEIE = {
    "doc_id": "d",
    "sent_id": "x",
    "tokens": TOKENS,
    "text": "It rained.Rebels  shelled the town",
    "entity_mentions": [{"id": "1", "start": 3, "end": 4, "text": "other"}, {"id": "2", "start": 5, "end": 7}],
    "event_mentions": [
        {
            "event_type": "Attack",
            "trigger": {"start": 4, "end": 5},
            "arguments": [{"entity_id": "1", "role": "Attacker"}, {"entity_id": "2", "role": "Target"}],
        }
    ],
}
LINES = {
    "oneie": ONEIE,
    "rams": {
        "doc_key": "x",
        "sentences": [TOKENS[:3], TOKENS[3:]],
        "evt_triggers": [[4, 4, [["Attack", 1.0]]]],
        "gold_evt_links": [[[4, 4], link[:2], f"evt001arg02{link[2]}"] for link in LINKS],
    },
    "dygie": {"doc_key": "x", "sentences": [TOKENS[:3], TOKENS[3:]], "events": [[], [[[4, "Attack"], *LINKS]]]},
    "eeqa": {
        "id": "x",
        "sentence": TOKENS,
        "s_start": 10,
        "event": [[[14, "Attack"], [13, 13, "Attacker"], [15, 16, "Target"]]],
    },
    "phee": {"id": "x", "sentence": TOKENS, "s_start": 0, "event": [[[4.0, 4.0, "Attack"], *LINKS]]},
}


@pytest.mark.parametrize("name", LINES)
def test_each_format_gives_the_same_record(tmp_path, name):
    (found,) = read(write_jsonl(tmp_path / "any.name", [LINES[name]]))
    assert {key: found[key] for key in EXPECTED} == EXPECTED
    assert [found["text"][start:end] for start, end in found["words"]] == TOKENS


def test_fewfc(tmp_path):
    mentions = [{"word": "甲厂", "span": [1, 3], "role": "sub"}, {"word": "收购", "span": [3, 5], "role": "trigger"}]
    line = {"id": "x", "content": "😀甲厂收购了它", "events": [{"type": "投资", "mentions": mentions}]}
    expected = {**record("x", line["content"], ("投资", "收购", ("sub", "甲厂"))), "language": "zh"}
    assert list(read(write_jsonl(tmp_path / "a", [line]))) == [expected]
    mentions.pop()
    with pytest.raises(LampeaeError, match="a:1: read as fewfc: event 0 has 0 mentions in the role 'trigger'"):
        list(read(write_jsonl(tmp_path / "a", [line])))


def test_portuguese_wikievents(tmp_path, caplog):
    entities = [
        {"id": "d-1-T1", "start": 0, "end": 4, "text": "O cão"},
        {"id": "d-1-T2", "start": 5, "end": 5, "text": None},
    ]
    arguments = [{"entity_id": "d-1-T1", "role": "Who"}, {"entity_id": "d-1-T2", "role": "Where"}]
    event = {"id": "d-1-E1", "event_type": "Go", "trigger": {"start": 6, "end": 10, "text": "fugiu"}}
    line = {"text": "O cão fugiu", "text_en": "The dog fled", "entity_mentions": entities}
    line["event_mentions"] = [{**event, "arguments": arguments}]
    (found,) = read(write_jsonl(tmp_path / "a", [line]))
    assert (found["id"], found["language"], found["events"][0]["trigger"]["text"]) == ("d-1", "pt", "fugiu")
    assert spans_of([found]) == [[[("Where", 5, 6, " "), ("Who", 0, 5, "O cão")]]]
    assert "did not align 1 of its" in caplog.text
    entities[0]["end"] = 3
    with pytest.raises(LampeaeError, match="a:1: event 0: argument 0: its text is 'O cão'"):
        list(read(write_jsonl(tmp_path / "a", [line])))


def test_original_text(tmp_path):
    (found,) = read(write_jsonl(tmp_path / "a", [ONEIE]), original_text=True)
    assert found["text"] == ONEIE["text"]
    assert spans_of([found]) == [[[("Attacker", 10, 16, "Rebels"), ("Target", 26, 34, "the town")]]]


@pytest.mark.parametrize(
    ("file", "events", "arguments"),
    [
        ("wikievents/train.jsonl", 3241, 4542),
        ("wikievents/dev.jsonl", 345, 428),
        ("wikievents/test.jsonl", 365, 566),
        ("rams/dev.jsonlines", 924, 2188),
        ("rams/test.jsonlines", 871, 2023),
        ("phee/train.json", 3006, 15320),
        ("phee/dev.json", 1003, 5220),
        ("geneva/train.json", 4057, None),
        ("geneva/val.json", 1442, None),
        ("fewfc/train_base.json", 4682, None),
        ("fewfc/test_base.json", 3320, None),
        ("wikievents_pt/dev_pt.jsonl", 345, 428),
    ],
)
def test_corpora_have_their_published_counts(shared, file, events, arguments):
    records = list(read(shared / "corpora" / file))
    found = [event for record in records for event in record["events"]]
    assert len(found) == events
    assert len({record["id"] for record in records}) == len(records)
    if arguments is not None:
        assert sum(len(event["arguments"]) for event in found) == arguments


@pytest.mark.parametrize(("name", "file"), [("wikievents", "dev.jsonl"), ("rams", "dev.jsonlines")])
def test_readers_agree_with_the_reference_records(shared, name, file):
    reference = list(read(shared / "scoring" / f"{name}.gold.jsonl"))
    found = list(read(shared / "corpora" / name / file))[: len(reference)]
    assert [{key: record[key] for key in reference[0]} for record in found] == reference


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n\n"])
def test_files_as_people_save_them(tmp_path, ending):
    records = [{"text": "a\u2028b\x85c"}, {"text": "é"}]
    text = "\ufeff" + ending + ending.join(json.dumps(r, ensure_ascii=False) for r in records)
    (tmp_path / "a").write_bytes(text.encode())
    assert list(read(tmp_path / "a")) == [{"id": "0", **records[0]}, {"id": "1", **records[1]}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "a: the file is empty"),
        (b'{"text": "a"}\n\n{"text": ', "a:3: broken JSON at column 9"),
        (b'{"text": "a"}\n{"text": "\xe9"}', "a:2: column 11 is not UTF-8"),
        ('{"text": "a"}'.encode("utf-16"), "a:1: the file is not UTF-8"),
        (b"Plain words.", "a:1: expected JSON objects.*--format text"),
        (b'{"text": "a"}\n3', "a:2: a record must be a JSON object"),
        ({**LINES["eeqa"], "s_start": 0}, "a:1: read as eeqa: 'Attack' at tokens 14 to 14 is out of range"),
        ({**LINES["eeqa"], "s_start": 14}, "'Attacker' at tokens -1 to -1 is out of range"),
        ({**LINES["eeqa"], "event": [[4]]}, "wrong shape"),
        ({**ONEIE, "entity_mentions": []}, "names the entity '1'"),
        ({"event_mentions": []}, "read as oneie: the field 'tokens' is missing"),
    ],
)
def test_faults_name_file_line_and_cause(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(LampeaeError, match=message):
        list(read(tmp_path / "a"))


@pytest.mark.parametrize("name", ["rams", "oneie", "dygie", "eeqa"])
def test_convert_and_back(cli, tmp_path, name):
    off_boundary = record("g", "The gunmen took off.", ("Go", "took off", ("Who", "men")))
    source = write_jsonl(tmp_path / "source", [*RECORDS, off_boundary])
    assert cli("convert", source, "--to", name, "--output", tmp_path / "there")[0] == 0

    def events(path):
        return [
            (e["type"], e["trigger"]["text"], [(a["role"], a["text"]) for a in e["arguments"]])
            for r in read(path)
            for e in r["events"]
        ]

    assert events(tmp_path / "there") == events(source)


def test_a_dataset_keeps_every_field():
    unlabelled = {"text": "x y", "events": [{"type": "T", "trigger": {"text": "x"}, "negated": True}], "meta": {"a": 1}}
    records = [*RECORDS, unlabelled, {"text": "no events", "language": "en", "words": [[0, 2], [3, 9]]}]
    dataset = to_dataset(records)
    assert dataset.features == FEATURES
    assert check_records(dataset) == check_records(records)


def test_a_mistyped_file_name_is_not_looked_up_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError):
        list(read("patients/notes.jsonl"))
