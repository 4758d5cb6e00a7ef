"""What holds for every reader: it accounts for all of its input, and damage gives records or a `LampeaeError`."""

import json
import random

import pytest
from support import from_jsonl, record
from test_corpora import LINES

from modeling_lampeae import LampeaeError, read
from modeling_lampeae.formats.annotation import label_studio

TEXT = "A baker sold bread in Cork."
SALE = record("a", TEXT, ("Sale", "sold", ("Seller", "baker"), ("Goods", "bread")))
SHEET = f'id,text,type,trigger,Seller,Goods\na,"{TEXT}",Sale,sold,baker,bread\nb,Al sold jam,Sale,sold,Al,jam\n'
ENTITIES = "T1\tParty 2 7\tbaker\nT2\tThing 13 18\tbread\n"
EVENTS = "T3\tSale 8 12\tsold\nE1\tSale:T3 Seller:T1 Goods:T2\nA1\tFactuality E1 negated\n"
DOCCANO = {
    "text": TEXT,
    "entities": [
        {"id": key, "label": label, "start_offset": start, "end_offset": end}
        for key, label, start, end in ((1, "Party", 2, 7), (2, "Thing", 13, 18), (3, "Sale", 8, 12))
    ],
    "relations": [{"from_id": 3, "to_id": 1, "type": "Seller"}, {"from_id": 3, "to_id": 2, "type": "Goods"}],
}
TASK = {"data": {"text": TEXT}, "annotations": label_studio.write(SALE)["predictions"]}
# Each has an event with two arguments.
INPUTS = {
    "records": {"a.jsonl": json.dumps(SALE)},
    "csv": {"a.csv": SHEET},
    "tsv": {"a.tsv": SHEET.replace(",", "\t")},
    "brat": {"a.ann": ENTITIES + EVENTS, "a.txt": TEXT, "annotation.conf": "[events]\nSale\tSeller:<ANY>"},
    "bionlp": {"a.a2": EVENTS, "a.a1": ENTITIES, "a.txt": TEXT},
    "label-studio": {"a.json": json.dumps([TASK])},
    "doccano": {"a.jsonl": json.dumps(DOCCANO)},
    **{name: {"a.jsonl": json.dumps(line)} for name, line in LINES.items()},
}
LOOSE = '{"id": 4, "label": "Place", "start_offset": 22, "end_offset": 26}, '
NOTE = '{"type": "textarea", "from_name": "remark", "value": {"text": ["hard"]}}, '


def folder_of(path, files):
    for name, content in files.items():
        (path / name).write_bytes(content.encode())
    return path


@pytest.mark.parametrize(
    ("reader", "old", "new", "status", "named"),
    [
        ("records", '"end": 7', '"end": 70', 1, "a.jsonl:1: event 0: argument 0"),
        ("csv", "baker,", "butcher,", 1, "a.csv:2: Seller: 'butcher'"),
        ("csv", "Al sold jam", "Al, sold jam", 1, "a.csv:3: the row has 7 cells"),
        ("csv", "b,Al", ",,,,,Cork\nb,Al", 1, "a.csv:3: the row has a Goods"),
        ("csv", "b,Al", "Total,,,,2,2\nb,Al", 0, "a.csv:3: the row has no text"),
        ("csv", "id,", "Sales\nid,", 0, "those above it are not read"),
        ("tsv", "Sale\tsold\tAl", "\t\tAl", 1, "a.tsv:3: the row has a Seller"),
        ("brat", "Goods:T2", "Goods:T9", 1, "T9 is not defined"),
        ("brat", "A1", "T4\tSale 22 26\tCork\nA1", 1, "T4 is a trigger of Sale"),
        ("brat", "A1", "T4\tPlace 22 26\tCork\nA1", 0, "spans (1)"),
        ("brat", "A1", "R1\tOwns Arg1:T1 Arg2:T2\n#1\tDoubt T1\twhy\nA1", 0, "relations (1), comments (1)"),
        ("bionlp", "Seller:T1", "Seller T1", 1, "a.a2:2: E1"),
        ("bionlp", "A1", "*\tEquiv T1 T2\nA1", 0, "relations (1)"),
        ("label-studio", '"to_id": "e0a1"', '"to_id": "e0a0"', 1, "Goods 'bread' belongs to no event"),
        ("label-studio", '"result": [', '"result": [' + NOTE, 0, "the textarea 'remark'"),
        ("label-studio", '"annotations"', '"annotations": [], "drafts"', 0, "its draft was never submitted"),
        ("doccano", '"to_id": 2', '"to_id": 9', 1, "the relation from 3 to 9"),
        ("doccano", '"entities": [', '"entities": [' + LOOSE, 0, "Place 'Cork'"),
        ("rams", '"gold_evt_links": [', '"gold_evt_links": [[[0, 0], [1, 1], "r"], ', 1, "names the trigger [0, 0]"),
        ("oneie", '"entity_id": "', '"entity_id": "gone', 1, "names the entity 'gone"),
        ("dygie", '"events": [', '"events": [[[[900, "Go"]]], ', 1, "'Go' at tokens 900"),
        ("phee", '"event": [', '"event": [[[900, "Go"]], ', 1, "'Go' at tokens"),
    ],
)
def test_what_is_not_read_is_named_and_a_loss_fails(cli, tmp_path, reader, old, new, status, named):
    name, content = next(iter(INPUTS[reader].items()))
    whole, output, messages = cli("convert", folder_of(tmp_path, INPUTS[reader]), "--output", "-")
    assert (whole, messages, len(from_jsonl(output)[0]["events"][0]["arguments"])) == (0, "", 2)
    folder_of(tmp_path, {name: content.replace(old, new, 1), "scan.pdf": ""})
    found, _, messages = cli("convert", tmp_path, "--output", "-")
    assert found == status and named in messages and "scan.pdf" in messages


def damaged_text(generator, content):
    start = generator.randrange(len(content) + 1)
    pieces = ["", *'\t\n\r ;:,"-019😀\0', "T1", "E1", "\r\n", content[generator.randrange(len(content)) :][:20]]
    return content[:start] + generator.choice(pieces) + content[start + generator.choice([0, 1, 1, 5, 500]) :]


def damaged_value(generator, value):
    if not isinstance(value, dict | list) or not value or generator.random() < 0.1:
        return generator.choice([None, True, -1, 3, 2.5, 10**30, "", " ", "sold", [], {}, [[]], [None], [value]])
    value = value.copy()
    key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if generator.random() < 0.1:
        del value[key]
    else:
        value[key] = damaged_value(generator, value[key])
    return value


@pytest.mark.parametrize("reader", INPUTS)
def test_a_damaged_file_gives_records_or_our_error(tmp_path, reader):
    generator, refused = random.Random(reader), 0
    for _ in range(150):
        name, content = generator.choice(list(INPUTS[reader].items()))
        if ".json" in name and generator.random() < 0.8:
            content = json.dumps(damaged_value(generator, json.loads(content)))
        else:
            content = damaged_text(generator, content)
        try:
            records = list(read(folder_of(tmp_path, INPUTS[reader] | {name: content})))
        except LampeaeError:
            refused += 1
            continue
        for found in records:
            for event in found.get("events", ()):
                for span in (event["trigger"], *event.get("arguments", ())):
                    assert span["text"] == found["text"][span["start"] : span["end"]] != ""
    assert 0 < refused < 150
