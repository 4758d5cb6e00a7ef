import json
import random
import re
from xml.etree import ElementTree

import pytest
from support import DIE, RECORDS, ROOT, awkward_text, from_jsonl, record, span, write_jsonl

from modeling_lampeae import LampeaeError, read
from modeling_lampeae.data.records import FACTUALITY, check_record, check_records, make_span
from modeling_lampeae.formats.annotation import brat, label_studio
from modeling_lampeae.formats.annotation.standoff import showable

TEXT = "😀 Rain.\nThe farmer sold red and green\napples."
ANN = """\
T1\tParty 12 18\tfarmer
T2\tSale 19 23\tsold
T3\tThing 24 27;38 44\tred apples
T4\tThing 32 37;38 44\tgreen apples
E1\tSale:T2 Seller:T1 Goods:T3 Goods2:T4
A1\tNegation E1
A2\tSize T3 Small
#1\tAnnotatorNotes E1\tcheck this
"""
SALE = {
    "type": "Sale",
    "trigger": span(TEXT, "sold"),
    "arguments": [
        {"role": "Seller", **span(TEXT, "farmer"), "entity_type": "Party"},
        {
            "role": "Goods",
            **span(TEXT, "red and green\napples"),
            "fragments": [[24, 27], [38, 44]],
            "entity_type": "Thing",
            "attributes": {"Size": "Small"},
        },
        {"role": "Goods", **span(TEXT, "green\napples"), "entity_type": "Thing"},
    ],
    "attributes": {"Negation": True},
    "note": "check this",
}
NAMES = [
    DIE,
    "Life:Die",
    "life.die",
    "Attack.n/a",
    "Arg1",
    "Arg2",
    "Arg",
    "a b",
    "死亡",
    "受害者",
    "No_event",
    "Argument",
]
IDS = ["a", "A", "../up", "a/b", "con", "", ".hidden", "文", "件", "x" * 300, "a-a", "annotation.conf", "10", "2"]


def folder_of(path, **files):
    for name, content in files.items():
        file = path / name.replace("__", "/").replace("_", ".")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def scanned(path, encoding="utf-8"):
    """The checked records of a brat folder, and its faults."""
    entries = list(brat.scan(path, encoding))
    faults = [f"{place.rpartition('/')[2]}: {raw}" for place, raw in entries if isinstance(raw, Exception)]
    return check_records([raw for _, raw in entries if not isinstance(raw, Exception)]), faults


def shifted(annotations, shift):
    def move(match):
        return re.sub(r"\d+", lambda number: str(shift(int(number[0]))), match[0])

    return re.sub(r" \d+ \d+(;\d+ \d+)?\t", move, annotations)


def random_record(generator, name):
    text = awkward_text(generator, generator.choice([0, 1, 30, 30, 30]))
    solid = [index for index, character in enumerate(text) if not character.isspace()]

    def some(**fields):
        return {name: value for name, value in fields.items() if generator.random() < 0.3}

    def marks():
        return some(attributes={"Negation": True, "時制": generator.choice(["過去", "a b", True])}, note="see 😀")

    def random_span():
        start = generator.choice(solid)
        end = generator.choice([index for index in solid if start <= index < start + 12]) + 1
        broken = end - start > 2 and text[start:end].isprintable()
        parts = some(fragments=[[start, start + 1], [end - 1, end]]) if broken else {}
        return {**make_span(text, start, end), **parts, **some(score=generator.random(), extra=[1])}

    events = [
        {"type": generator.choice(NAMES), "trigger": random_span(), **marks(), **some(origin={"a": None})}
        for _ in range(generator.randrange(4) if solid else 0)
    ]
    for event in events:
        event |= some(factuality=generator.choice([*FACTUALITY, 0.5]))
    for event in (event for event in events if generator.random() < 0.8):
        event["arguments"] = [
            {"role": generator.choice(NAMES), **random_span(), **marks(), **some(entity_type=generator.choice(NAMES))}
            for _ in range(generator.randrange(5))
        ]
        if generator.random() < 0.3:
            event["arguments"].append({"role": "Cause", **events[-1]["trigger"], "event": len(events) - 1})
    events += events[: generator.randrange(2)]
    labelled = {"events": events} if generator.random() < 0.9 else {}
    return check_record({"id": name, "text": text, **labelled, **some(doc_id="d", language="fr", other=[2])}, 0)


@pytest.mark.parametrize("seed", range(15))
def test_records_survive_a_round_trip(tmp_path, seed):
    generator = random.Random(seed)
    records = [random_record(generator, name) for name in IDS]
    brat.write(iter(records), tmp_path / "out")
    assert scanned(tmp_path / "out") == (records, [])
    assert len({file.name.lower() for file in tmp_path.rglob("*.ann")}) == len(IDS)
    tasks = json.loads(json.dumps([label_studio.write(record) for record in records]))
    assert all(map(label_studio.matches, tasks))
    assert check_records(map(label_studio.read, tasks)) == records


def test_what_is_written_keeps_brats_rules(tmp_path):
    generator = random.Random(0)
    brat.write([random_record(generator, str(number)) for number in range(60)], tmp_path)
    declared = set(re.findall(r"[\w-]+", (tmp_path / "annotation.conf").read_text(encoding="ascii")))
    for file in tmp_path.glob("*.ann"):
        text = file.with_suffix(".txt").read_bytes().decode()
        for key, body, *quoted in (line.split("\t", 2) for line in file.read_bytes().decode().splitlines()):
            if key[0] == "T":
                label, parts = body.split(" ", 1)
                assert label in declared
                assert quoted == [" ".join(text[slice(*map(int, part.split()))] for part in parts.split(";"))]
            if key[0] == "E":
                roles = [pair.split(":")[0] for pair in body.split()[1:]]
                assert len(set(roles)) == len(roles) and {role.rstrip("0123456789") for role in roles} <= declared


@pytest.mark.parametrize(
    ("text", "annotations"),
    [
        (TEXT, ANN),
        (TEXT, "\ufeff\n" + ANN.replace("\n", " \r\n\r\n")),
        (TEXT, ANN.replace("\t", "    ").replace("A1 ", "M1 ")),
        ("\ufeff" + TEXT, ANN),
        ("\ufeff" + TEXT, shifted(ANN, lambda offset: offset + 1)),
        (TEXT.replace("\n", "\r\n"), ANN),
        (TEXT, shifted(ANN, lambda offset: offset + TEXT.count("\n", 0, offset))),
        # In UTF-16 units, the emoji counts twice.
        (TEXT, shifted(ANN, lambda offset: offset + 1)),
    ],
)
def test_brat_as_people_save_it(tmp_path, text, annotations):
    folder_of(tmp_path, sub__a_txt=text, sub__a_ANN=annotations, sub___a_ann=b"\xff")
    assert brat.matches(tmp_path) and brat.matches(tmp_path / "sub/a.ANN") and not brat.matches(tmp_path / "sub/a.txt")
    assert scanned(tmp_path, "utf-8-sig") == ([{"id": "sub/a", "text": TEXT, "events": [SALE]}], [])
    assert scanned(tmp_path / "sub/a.ANN")[0][0]["events"] == [SALE]


def test_brat_counts_carriage_returns(tmp_path):
    folder_of(tmp_path, a_txt="Rain.\r\nIt sold.", a_ann="T1\tSale 10 14\tsold\nE1\tSale:T1 ")
    assert scanned(tmp_path)[0] == [record("a", "Rain.\r\nIt sold.", ("Sale", "sold"))]


@pytest.mark.parametrize(
    ("more", "messages"),
    [
        ("junk", ["9: 'junk' is not an annotation"]),
        ("T1\tParty 2 6\tRain", ["9: the id T1 is repeated; it is first used on line 1"]),
        ("T9\tParty two 6\tRain", ["9: T9: expected something like"]),
        ("T9\tParty 2 600\tRain", ["9: T9: offsets 2:600 are out of range"]),
        ("T9\tSale 2 6\tSnow\nE2\tSale:T9", ["9: T9: its text is 'Snow'", "10: E2 is left out: its trigger T9, on"]),
        ("E2\tSale:T9", ["9: E2 is left out: its trigger T9 is not defined"]),
        ("A9\tNegation E9", ["9: A9: E9 is not defined"]),
    ],
)
def test_a_broken_line_costs_only_itself(tmp_path, more, messages):
    records, faults = scanned(folder_of(tmp_path, a_txt=TEXT, a_ann=ANN + more))
    assert records[0]["events"] == [SALE]
    assert all(fault.startswith(f"a.ann:{message}") for fault, message in zip(faults, messages, strict=True))


def test_an_event_outlasts_a_broken_argument(tmp_path):
    records, faults = scanned(folder_of(tmp_path, a_txt=TEXT, a_ann=ANN.replace("12 18", "13 19")))
    assert records[0]["events"][0]["arguments"] == SALE["arguments"][1:]
    assert faults[1] == "a.ann:5: E1 is kept without its Seller: T1, on line 1, is broken"


def test_a_broken_document_costs_only_itself(tmp_path):
    folder_of(tmp_path, a_ann=ANN, b_txt="café".encode("cp1252"), b_ann="", c_txt=TEXT, c_ann=ANN)
    records, faults = scanned(tmp_path)
    assert [record["id"] for record in records] == ["c"]
    assert "a.txt, is missing" in faults[0] and "is not UTF-8" in faults[1]
    assert scanned(tmp_path / "b.ann", "cp1252")[0][0]["text"] == "café"


def test_unlabelled_is_not_the_same_as_no_event(tmp_path, caplog):
    annotations = {"b_ann": "\n", "c_ann": "T1\tNo_event 0 2\tIt", "d_ann": "T1\tThing 0 2\tIt", "e_ann": "E1\tSale:T1"}
    records, _ = scanned(folder_of(tmp_path, **annotations, **{f"{name}_txt": "It rained." for name in "abcde"}))
    assert [record.get("events") for record in records] == [None, None, [], [], None]
    assert "2 of 5 texts, such as a, have no annotation" in caplog.text and "left out: spans (1)" in caplog.text


@pytest.mark.parametrize(
    ("roles", "conf", "expected"),
    [
        ("Victim-Arg Victim-Arg2 Victim-Arg10", "", "Victim-Arg Victim-Arg Victim-Arg"),
        ("Theme2", "", "Theme"),
        ("Theme1 Theme2", "", "Theme Theme"),
        ("Arg0 Arg1 Arg2 A0 A2", "", "Arg0 Arg1 Arg2 A0 A2"),
        ("Arg1 Arg2", "[events]\nSale\tArg+:<ANY>", "Arg Arg"),
        ("Site2 Theme2", "\ufeff[events]\r\nSale\tTheme+:<ANY>,Site2{1-2}:<ANY>\r\n[attributes]", "Site2 Theme"),
    ],
)
def test_only_repeats_lose_their_number(tmp_path, roles, conf, expected):
    annotations = "T1\tSale 0 1\nT2\tThing 1 2\nE1\tSale:T1 " + " ".join(f"{role}:T2" for role in roles.split())
    records, _ = scanned(folder_of(tmp_path, a__a_txt="ab", a__a_ann=annotations, annotation_conf=conf))
    assert [argument["role"] for argument in records[0]["events"][0]["arguments"]] == expected.split()


def test_a_role_does_not_depend_on_another_document(tmp_path):
    folder_of(tmp_path, a_txt=TEXT, a_ann=ANN, b_txt=TEXT, b_ann=ANN.replace("Goods:", "Goods1:"))
    assert [record["events"] for record in scanned(tmp_path)[0]] == [[SALE], [SALE]]


def test_brat_spans_over_crlf_and_with_spaces(tmp_path):
    annotations = "T1\tSale 10 16\t sold \nT2\tParty 0 4;5 10\tBig\r farms\nE1\tSale:T1 Seller:T2\n"
    [found], faults = scanned(folder_of(tmp_path, a_txt="Big\r\nfarms sold it", a_ann=annotations))
    [event] = found["events"]
    assert (event["trigger"]["text"], event["arguments"][0]["text"], faults) == ("sold", "Big\r\nfarms", [])


def test_bionlp_files(tmp_path):
    entities = "".join(line for line in ANN.splitlines(keepends=True) if line[:2] in ("T1", "T3", "T4"))
    events = "".join(line for line in ANN.splitlines(keepends=True) if line not in entities)
    folder_of(tmp_path, a_a1=entities, a_a2=events, b_a1=entities, c_a1="", c_a2="", d_a2="junk")
    records, faults = scanned(folder_of(tmp_path, **{f"{name}_txt": TEXT for name in "abcd"}))
    assert [record.get("events") for record in records] == [[SALE], None, [], None]
    assert faults[0].startswith("d.a2:1: 'junk'") and next(read(tmp_path / "a.a2"))["events"] == [SALE]


def test_factuality_can_be_corrected_in_brat(tmp_path):
    brat.write([{"id": "a", "text": TEXT, "events": [{**SALE, "factuality": "asserted"}]}], tmp_path)
    assert "Value:asserted|hypothetical|negated" in (tmp_path / "annotation.conf").read_text()
    written = (tmp_path / "a.ann").read_text()
    for changed, expected in ((written.replace("asserted", "Negated"), {"factuality": "negated"}), (ANN, {})):
        assert scanned(folder_of(tmp_path, a_ann=changed))[0][0]["events"] == [SALE | expected]


def test_an_event_as_an_argument_is_its_trigger(tmp_path):
    annotations = "E2\tCause:T9 Effect:E1\nT9\tCause 2 6\tRain\n" + ANN
    records, _ = scanned(folder_of(tmp_path, a_txt=TEXT, a_ann=annotations))
    assert records[0]["events"][0]["arguments"] == [{"role": "Effect", **span(TEXT, "sold"), "event": 1}]


def test_a_correction_in_brat_loses_only_its_own_score(tmp_path):
    predicted = check_record({**RECORDS[0], "id": "a/1"}, 0)
    for argument in predicted["events"][0]["arguments"]:
        argument["score"] = 0.5
    brat.write([predicted], tmp_path)
    file = tmp_path / "a_1.ann"
    assert "Victim 0.50, Place 0.50" in file.read_text()
    file.write_text(file.read_text().replace("19 26\tsailors", "15 26\ttwo sailors"))
    [corrected], _ = scanned(tmp_path)
    assert (corrected["id"], corrected["events"][0]["type"]) == ("a/1", DIE)
    found = [(argument["text"], argument.get("score")) for argument in corrected["events"][0]["arguments"]]
    assert found == [("two sailors", None), ("Brest", 0.5)]


def test_brat_is_never_overwritten_or_half_written(tmp_path):
    with pytest.raises(LampeaeError, match="never overwritten"):
        brat.write(RECORDS, folder_of(tmp_path / "old", x_ann="mine"))
    for fields in ({"attributes": ["Negation"]}, {"trigger": {**SALE["trigger"], "fragments": [[0, 1]]}}):
        records = [*RECORDS, {"id": "z", "text": TEXT, "events": [{**SALE, **fields}]}]
        with pytest.raises(LampeaeError, match=r"event 0: '\w+' must"):
            brat.write(map(showable, records), tmp_path / "new")
    assert [file.name for file in tmp_path.rglob("*") if file.is_file()] == ["x.ann"]


def test_the_example_folder():
    records, faults = scanned(ROOT / "examples/brat")
    assert (len(records), sum(len(record["events"]) for record in records), faults) == (12, 21, [])


def test_bkee(shared, tmp_path):
    records, faults = scanned(shared / "corpora/bkee/dev")
    events = [event for record in records for event in record["events"]]
    assert (len(events), sum(len(event["arguments"]) for event in events), faults) == (1799, 3290, [])
    brat.write(records, tmp_path)
    assert scanned(tmp_path)[0] == records


def region(key, control, label, phrase, **changes):
    value = {**span(TEXT, phrase), "labels": [label], **changes}
    return {"id": key, "from_name": control, "to_name": "text", "type": "labels", "value": value}


def relation(source, target, direction="right", **labels):
    return {"from_id": source, "to_id": target, "type": "relation", "direction": direction, **labels}


def exported(*annotations, **fields):
    listed = [item if isinstance(item, dict) else {"result": item, "was_cancelled": False} for item in annotations]
    return {"id": 7, "data": {"text": TEXT}, "annotations": listed, "predictions": [], **fields}


SOLD, FARMER = region("t", "trigger", "Sale", "sold"), region("a", "argument", "Seller", "farmer")
RAIN = region("r", "trigger", "Cause", "Rain")
RESULTS = [SOLD, FARMER, relation("t", "a")]
NEGATED = {"id": "t", "from_name": "attributes", "type": "choices", "value": {"choices": ["factuality=negated"]}}
SOLD_BY = record("7", TEXT, ("Sale", "sold", ("Seller", "farmer")))


@pytest.mark.parametrize(
    "task",
    [
        exported(RESULTS),
        exported([relation("a", "t"), FARMER, SOLD]),
        exported([SOLD, region("a", "argument", "Other", "farmer"), relation("t", "a", "bi", labels=["Seller"])]),
        exported([{**SOLD, "from_name": "eventType"}, {**FARMER, "from_name": "event_roles"}, RESULTS[2]]),
        exported(RESULTS, RESULTS[::-1], {"result": [], "was_cancelled": True}),
        exported([SOLD], {"result": RESULTS, "ground_truth": True}),
        exported(RESULTS, predictions=[{"result": [RAIN]}]),
        exported(RESULTS, data={"Story": TEXT}),
        exported([region("t", "trigger", "Sale", "sold "), region("a", "argument", "Seller", " farmer "), RESULTS[2]]),
    ],
)
def test_label_studio_as_people_use_it(task):
    assert label_studio.matches(task) and check_record(label_studio.read(task), 0) == SOLD_BY


def test_label_studio_offsets_and_quotes():
    in_utf16 = region("t", "trigger", "Sale", "sold", start=20, end=24)
    assert label_studio.read(exported([in_utf16]))["events"][0]["trigger"] == span(TEXT, "sold")
    escaped = region("t", "trigger", "Sale", "green\napples", text="green\\napples")
    assert label_studio.read(exported([escaped]))["events"][0]["trigger"] == span(TEXT, "green\napples")


def test_only_a_submitted_annotation_labels_a_task():
    predictions = [{"result": RESULTS}]
    for task in (exported(predictions=predictions), exported({"result": RESULTS, "was_cancelled": True})):
        assert "events" not in label_studio.read(task)
    assert label_studio.read(exported([], predictions=predictions))["events"] == []
    assert "annotations" not in label_studio.write(SOLD_BY)


def test_entities_attributes_and_events_as_arguments(caplog):
    choice = {**SOLD, "from_name": "polarity", "type": "choices", "value": {"choices": ["Negative"]}}
    entities = [region("a", "entity", "Party", "farmer"), region("b", "entity", "Thing", "red")]
    relations = [relation("t", "a", labels=["Seller", "Buyer"]), relation("t", "r", "left", labels=["Effect"])]
    sale, cause = label_studio.read(exported([SOLD, choice, RAIN, *entities, *relations]))["events"]
    assert sale["attributes"] == {"polarity": "Negative"}
    assert [(a["role"], a["entity_type"]) for a in sale["arguments"]] == [("Seller", "Party"), ("Buyer", "Party")]
    assert cause["arguments"] == [{"role": "Effect", **span(TEXT, "sold"), "event": 0}]
    assert "task 7: left out, as tied to no trigger: Thing 'red'" in caplog.text


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (exported(RESULTS, [SOLD]), "task 7: its 2 annotations differ"),
        (exported(RESULTS, [*RESULTS, NEGATED]), "task 7: its 2 annotations differ"),
        (exported([{**SOLD, "from_name": "label"}]), "no region is a trigger"),
        (exported([SOLD, relation("t", "gone")]), "from t to gone: one of its ends"),
        (exported([SOLD, {**FARMER, "from_name": "entity"}, RESULTS[2]]), "no label to give 'farmer' a role"),
        (exported([SOLD, RAIN, relation("t", "r", "bi", labels=["Effect"])]), "points both ways"),
        (exported([region("t", "trigger", "Sale", "sold", start=2, end=6)]), "region t: its text is 'sold'"),
        (exported([{**SOLD, "type": "hypertextlabels"}]), "only <Labels> on a <Text>"),
        (exported([], data={"a": "x", "b": "y"}), "has no 'text'"),
        (exported([SOLD, FARMER]), "the argument Seller 'farmer' belongs to no event"),
        (
            exported(
                [region("t", "trigger", "Sale", "sold", text=None)], data={"text": "s3://news/2026/a-long-name.txt"}
            ),
            "lacks the text",
        ),
        (exported(data={"text": "/data/local-files/?d=my news.txt"}), "lacks the text"),
    ],
)
def test_a_task_that_cannot_be_read(task, message):
    assert label_studio.matches(task)
    with pytest.raises(LampeaeError, match=message):
        label_studio.read(task)


def test_a_taxonomy_marks_a_trigger():
    value = {**span(TEXT, "sold"), "taxonomy": [["Trade", "Sale"]]}
    task = exported([{**SOLD, "type": "taxonomy", "value": value}, *RESULTS[1:]])
    assert label_studio.read(task)["events"] == [{**SOLD_BY["events"][0], "type": "Trade.Sale"}]


def test_a_choice_for_the_whole_text_leaves_it_unlabelled(caplog):
    choice = {"id": "c", "from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": ["Sale"]}}
    assert "events" not in label_studio.read(exported([choice]))
    assert "so the task is unlabelled: the choices 'topic'" in caplog.text


def test_with_the_stock_name_a_relation_runs_from_the_trigger():
    regions = [{**result, "from_name": "label"} for result in (SOLD, FARMER, region("b", "", "Sale", "Rain"))]
    sold, rain = label_studio.read(exported([*regions, relation("a", "t", "left", labels=["Agent"])]))["events"]
    assert sold["arguments"] == [{"role": "Agent", **span(TEXT, "farmer"), "entity_type": "Seller"}]
    assert rain == {"type": "Sale", "trigger": span(TEXT, "Rain"), "arguments": []}


def test_a_minimal_export_is_refused_once(cli, tmp_path):
    item = {"text": TEXT, "trigger": [SOLD["value"]], "annotator": 1, "annotation_id": 2, "lead_time": 3}
    (tmp_path / "a.json").write_text(json.dumps([item] * 5))
    status, _, messages = cli("convert", tmp_path / "a.json", "--output", "-")
    assert (status, messages.count("JSON-MIN")) == (1, 1)


@pytest.mark.parametrize("shift", [0, 1], ids=["code points", "UTF-16"])
def test_doccano(tmp_path, shift, caplog):
    def entity(key, label, phrase):
        start = TEXT.index(phrase) + shift
        return {"id": key, "label": label, "start_offset": start, "end_offset": start + len(phrase)}

    marked = [entity(1, "Party", "farmer"), entity(2, "Sale", "sold")]
    link = {"id": 1, "from_id": 2, "to_id": 1, "type": "Seller"}
    cases = [(marked, [link]), ([], []), ([entity(3, "No_event", "Rain"), marked[0]], []), (marked, [])]
    lines = [{"text": TEXT, "entities": entities, "relations": relations} for entities, relations in cases]
    sale, unseen, none, unclear = read(write_jsonl(tmp_path / "a.jsonl", lines), errors="mark")
    assert sale["events"] == [{"type": "Sale", "trigger": span(TEXT, "sold"), "arguments": SALE["arguments"][:1]}]
    assert "events" not in unseen and none["events"] == [] and "no relation" in unclear["error"]
    assert "left out, as tied to no trigger: Party 'farmer'" in caplog.text


@pytest.mark.parametrize("tool", ["brat", "label-studio"])
def test_the_commands_go_there_and_back(cli, gold_file, tmp_path, tool):
    assert cli("convert", gold_file, "--to", tool, "--output", tmp_path / "out")[0] == 0
    status, output, _ = cli("convert", tmp_path / "out", "--output", "-")
    assert (status, from_jsonl(output)) == (0, RECORDS)


def test_records_are_not_taken_for_tasks():
    assert not label_studio.matches({"body": "It rained.", "data": {"a": 1}})


def test_inspect_counts_what_is_not_predicted_and_drafts_a_config(cli, tmp_path):
    file = write_jsonl(tmp_path / "a.jsonl", [{"text": TEXT, "events": [SALE, {**SALE, "type": "A&B"}]}])
    status, output, _ = cli("inspect", file, "--draft-label-studio", tmp_path / "config.xml")
    assert status == 0 and "discontinuous spans: 2\n" in output and "  2 Negation\n  2 Size=Small" in output
    config = {
        tag.get("name"): [item.get("value") for item in tag]
        for tag in ElementTree.parse(tmp_path / "config.xml").getroot()
    }
    expected = {"trigger": ["A&B", "Sale"], "argument": ["Goods", "Seller"], "attributes": ["Negation", "Size=Small"]}
    assert config == {**expected, "text": []}
