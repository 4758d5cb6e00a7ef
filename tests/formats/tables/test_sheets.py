"""Sheets of examples as gold, a row per event, workbooks and DataFrames."""

import datetime
import random

import openpyxl
import pytest
from support import DIE, RECORDS, SELL, UNSPACED, awkward_text, record, span, write_jsonl

from modeling_lampeae import LampeaeError, read, to_dataframe
from modeling_lampeae.data.records import FACTUALITY, make_span

TEXT = "Ann and Bo sold a mare, then Ann left."
HEADER = "text,type,trigger,Seller,Goods"


@pytest.fixture
def sheet(tmp_path):
    def write(*rows):
        (tmp_path / "a.csv").write_text("\n".join(rows), encoding="utf-8")
        return tmp_path / "a.csv"

    return write


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return book


def gist(records):
    """What a row per event keeps of records. Arguments come back in the order of the columns."""

    def arguments(event):
        return "arguments" in event and sorted((a["role"], a["start"], a["end"]) for a in event["arguments"])

    def events(found):
        return "events" in found and [
            (e["type"], e["trigger"], e.get("factuality"), arguments(e)) for e in found["events"]
        ]

    return [({name: value for name, value in found.items() if name != "events"}, events(found)) for found in records]


def test_examples_as_people_write_them(sheet, caplog):
    first, second = "Cy sold jam and Di sold.", "Ed and Flo sold Ed’s van"
    file = sheet(
        "Text,Event Type,Trigger,Trigger start,Seller,Goods,Seller start,Source,Factuality",
        f"{first},Sale,sold,3,Cy,jam,,Post,Negated",
        "It rained.,,,,,-,,Post,",
        f"{first},Sale,sold,19, di ,N/A,,Post,",
        f"{second},Sale,Sold,,Ed; Flo,Ed's van,0,Mail,",
        ",Trade,sold,,Flo,,,,",
        ",-,-,22,-,-,0,,",
    )
    both, none, van = read(file)
    assert both["events"] == [
        {
            **record("", first, ("Sale", "sold", ("Seller", "Cy"), ("Goods", "jam")))["events"][0],
            "factuality": "negated",
        },
        {"type": "Sale", "trigger": make_span(first, 19, 23), "arguments": [{"role": "Seller", **span(first, "Di")}]},
    ]
    assert none == {"id": "1", "text": "It rained.", "events": [], "Source": "Post"}
    sale = ("Sale", "sold", ("Seller", "Ed"), ("Seller", "Flo"), ("Goods", "Ed’s van"))
    assert van == {**record("2", second, sale, ("Trade", "sold", ("Seller", "Flo"))), "Source": "Mail"}
    assert "not read as roles, since fewer than half of their cells are in the text: 'Source' (0 of 3)" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            "Sale,sold,Ann,",
            "Seller: 'Ann' occurs 2 times, at 0, 29; put the right one in a column named 'Seller_start'",
        ),
        ('Sale,sold,"Bo, Ann",', "put a semicolon between two phrases"),
        ("Sale,sold,Bo,mar", "Goods: 'mar' is not in the text as whole words"),
        ("Sale,bought,Bo,", "trigger: 'bought' is not in the text"),
        ("Sale,sold; left,Bo,", "the row has 2 triggers"),
        ("Sale,,Bo,", "the row has 0 triggers"),
        (",sold,Bo,", "a trigger, but no type"),
        (",,Bo,", "a Seller, but no type and no trigger"),
    ],
)
def test_a_row_that_cannot_be_read(sheet, row, message):
    with pytest.raises(LampeaeError, match=f"a.csv:3: .*{message}"):
        list(read(sheet(HEADER, "Cy sold jam,Sale,sold,Cy,jam", f'"{TEXT}",{row}')))


def test_a_header_can_say_what_a_column_is(sheet, caplog):
    [found] = read(sheet("text,type,trigger,role:Language,meta:Who,role:Place", "Cy speaks Irish,Say,speaks,Irish,Cy,"))
    assert found == {**record("0", "Cy speaks Irish", ("Say", "speaks", ("Language", "Irish"))), "Who": "Cy"}
    assert not caplog.text
    for header, message in (("Start", "put 'role:' in front"), ("", "has no name")):
        with pytest.raises(LampeaeError, match=message):
            list(read(sheet(f"text,type,trigger,Who,{header}", "Cy left on Monday,Go,left,Cy,Monday")))


def test_what_is_ambiguous_is_said(sheet, caplog):
    rows = ["1,Cy left in May,Go,left,May", "2,Cy left in May,Go,in,June", "3,Di left,Go,left,June"]
    assert not any("arguments" in found["events"][0] for found in read(sheet("id,text,type,trigger,month", *rows)))
    assert "'month' (1 of 3)" in caplog.text
    assert len(list(read(sheet("id,text,type,trigger,role:month", rows[0], rows[1].removesuffix("June"))))) == 2
    assert "a.csv:3: this text is also at" in caplog.text


def test_a_sheet_without_triggers_is_told_what_gold_needs(cli, sheet):
    status, _, messages = cli("evaluate", sheet("text,type,Who", "Cy left,Go,Cy"), "--predictions", "unread.jsonl")
    assert status == 1 and "needs the columns text, type and trigger" in messages


def test_a_workbook(tmp_path, caplog):
    text = "In 2021 Cy sold 5% for $1,500"
    rows = [["Deals"], [], ["id", "text", "type", "trigger", "Time", "Share", "Price", "seen"]]
    rows += [[7, text, "Sale", "sold", 2021, 0.05, 1500, datetime.datetime(2026, 1, 2)], [8, "Rain_x000D_\n"]]
    book = workbook(tmp_path / "a.xlsx", Notes=[["Ask Di"]], Deals=rows)
    for column, shown in (("A", "000"), ("F", "0%"), ("G", '"$"#,##0_);\\("$"#,##0\\)')):
        book["Deals"][f"{column}4"].number_format = shown
    book.save(tmp_path / "a.xlsx")
    sale = record("007", text, ("Sale", "sold", ("Time", "2021"), ("Share", "5%"), ("Price", "$1,500")))
    assert list(read(tmp_path / "a.xlsx")) == [{**sale, "seen": "2026-01-02"}, record("8", "Rain\r\n")]
    assert "are not read: 'Notes'" in caplog.text and "a.xlsx[Deals]:3: this row is the header" in caplog.text
    for rows, message in (([["text"], ["=B1"]], "a.xlsx:2: A2 is a formula"), ([["body"]], "no column is named")):
        workbook(tmp_path / "a.xlsx", Sheet=rows)
        with pytest.raises(LampeaeError, match=message):
            list(read(tmp_path / "a.xlsx"))


def random_record(generator, number):
    text = generator.choice(["=", "'=", "w", "@ ", "N/A; ", "_x0041_"]) + awkward_text(generator) + "; - a"
    text += " more" * generator.choice([0, 0, 0, 200, 7000])
    solid = [index for index, character in enumerate(text[:300]) if not character.isspace()]

    def random_span():
        start = generator.choice(solid)
        return make_span(text, start, generator.choice([index for index in solid if start <= index < start + 12]) + 1)

    roles = ["Who", "who", "Type", "Who_start", "error", "=R", "role:x", "source"]
    events = []
    for _ in range(generator.randrange(4)):
        events.append({"type": generator.choice(["Go", "-T"]), "trigger": random_span() | {"score": 0.25}})
        if generator.random() < 0.9:
            count = generator.randrange(5)
            events[-1]["arguments"] = [{"role": generator.choice(roles), **random_span()} for _ in range(count)]
        if generator.random() < 0.5:
            events[-1]["factuality"] = generator.choice(FACTUALITY)
    labelled = {"events": events} if generator.random() < 0.9 else {}
    return {"id": f"0{number}", "text": text, **labelled, "language": "en", "source": "a", "day": "=Monday"}


@pytest.mark.parametrize("name", ["b.csv", "b.tsv", "b.xlsx"])
@pytest.mark.parametrize("seed", range(3))
def test_a_row_per_event_is_read_back(cli, tmp_path, name, seed):
    generator = random.Random(seed)
    records = [*(random_record(generator, number) for number in range(15)), *RECORDS, *UNSPACED]
    file = write_jsonl(tmp_path / "a", records)
    assert cli("convert", file, "--rows", "event", "--output", tmp_path / name) == (0, "", "")
    assert gist(read(tmp_path / name)) == gist(records)


def test_a_sheet_is_corrected_and_trained_on(cli, tiny_flags, tmp_path):
    file = tmp_path / "b.xlsx"
    cli("convert", write_jsonl(tmp_path / "a", RECORDS), "--rows", "event", "--output", file)
    book = openpyxl.load_workbook(file)
    header = [cell.value for cell in book.active[1]]
    assert header == [
        "id",
        "text",
        "type",
        "trigger",
        "factuality",
        "Victim",
        "Place",
        "Seller",
        "Goods",
        "trigger_start",
    ]
    book.active["D2"], book.active["F2"] = "storm", "two sailors"
    book.save(file)
    corrected = record("a", RECORDS[0]["text"], (DIE, "storm", ("Victim", "two sailors"), ("Place", "Brest")))
    assert gist(read(file)) == gist([corrected, *RECORDS[1:]])
    assert cli("train", *tiny_flags, "--train", file, "--output", tmp_path / "model", "--max_steps", 1)[0] == 0


def test_events_without_arguments_stay_labelled(cli, tmp_path):
    cli("convert", write_jsonl(tmp_path / "a", RECORDS[3:5]), "--rows", "event", "--output", tmp_path / "b.csv")
    assert list(read(tmp_path / "b.csv")) == RECORDS[3:5]


@pytest.mark.parametrize("rows", ["argument", "event"])
def test_text_is_never_a_formula_in_a_workbook(cli, tmp_path, rows):
    found = record("=1", "=SUM(1) #N/A", ("=T", "=SUM", ("=R", "#N/A")))
    cli("convert", write_jsonl(tmp_path / "a", [found]), "--rows", rows, "--output", tmp_path / "b.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "b.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"} and found["text"] in [cell.value for cell in cells]


def test_rows_is_only_for_tables(cli, gold_file, tmp_path):
    with pytest.raises(SystemExit, match="2"):
        cli("convert", gold_file, "--rows", "event", "--output", tmp_path / "b.jsonl")


def test_dataframes():
    negated = {**RECORDS[3], "events": [{**RECORDS[3]["events"][0], "factuality": "negated"}], "page": 3}
    records = [RECORDS[1], negated, RECORDS[4], {"id": "x", "text": "=1", "error": "bad"}]
    events = to_dataframe(iter(records), rows="event").astype(object).fillna("")
    assert events[["id", "type", "factuality", "Victim", "page", "error"]].to_numpy().tolist() == [
        ["b", DIE, "", "cook; guest", "", ""],
        ["d", SELL, "negated", "", 3, ""],
        ["e", "", "", "", "", ""],
        ["x", "", "", "", "", "bad"],
    ]
    arguments = to_dataframe(records)
    assert list(arguments["argument"].dropna()) == ["cook", "guest"] and arguments["argument_start"][0] == 18
    assert list(arguments["factuality"].dropna()) == ["negated"] and arguments["text"].iloc[-1] == "=1"
    assert len(to_dataframe(RECORDS[0])) == 2 and "trigger" in to_dataframe([], rows="event")
    with pytest.raises(LampeaeError, match="rows must be"):
        to_dataframe(records, rows="text")
