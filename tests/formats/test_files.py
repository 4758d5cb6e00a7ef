"""The files that users have, in and out."""

import csv
import gzip
import io
import json
import os
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import Features
from support import RECORDS, awkward_text, from_jsonl, write_jsonl

from modeling_lampeae import FEATURES, LampeaeError, read
from modeling_lampeae.cli import extract
from modeling_lampeae.cli.terminal import render
from modeling_lampeae.data.records import MAX_CHARACTERS, check_record, failed_record, make_span
from modeling_lampeae.formats import jsonl, read_predictions, streams
from modeling_lampeae.formats.tables import delimited

TABLE = 'id,text,note\n007,"A café, closed",NA\n2,Rebels fled,\n'
ROWS = [{"id": "007", "text": "A café, closed", "note": "NA"}, {"id": "2", "text": "Rebels fled", "note": ""}]


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def pipe(monkeypatch):
    """Put a few bytes on standard input, which cannot seek."""
    reader, writer = os.pipe()

    def send(content):
        os.write(writer, content)
        os.close(writer)

    with open(reader) as file:
        monkeypatch.setattr(sys, "stdin", file)
        yield send


@pytest.fixture
def seen(monkeypatch):
    """What `extract` hands to a stand-in for the model, which finds nothing."""
    given = []

    def extractor(inputs, errors, progress, **options):
        for position, raw in enumerate(inputs):
            given.append((raw, options))
            if isinstance(raw, Exception):
                yield failed_record(None, position, raw)
            else:
                yield {
                    "events": [],
                    **check_record({"text": raw} if isinstance(raw, str) else raw, position, mark=True),
                }

    monkeypatch.setattr(extract, "load_extractor", lambda args: extractor)
    return given


def table(path, separator=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def random_records(seed):
    generator = random.Random(seed)
    records = []
    for number in range(12):
        text = "w" + awkward_text(generator)

        def span(text=text):
            return {**make_span(text, *sorted(generator.sample(range(len(text)), 2))), "score": generator.random()}

        events = [
            {"type": "T", "trigger": span(), "arguments": [{"role": "R", **span()} for _ in range(index)], "a": [1]}
            for index in range(number % 4)
        ]
        records.append({"id": f"0{number}", "text": text, "events": events, f"extra{number % 3}": {"n": number}})
    return records


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", TABLE),
        ("a.CSV", "\ufeff" + TABLE.replace("\n", "\r\n")),
        ("a.csv", TABLE.replace("\n", "\r")),
        ("a.csv", "\n \n" + TABLE.replace("\n", "\n\n,,\n")),
        ("a.csv", "id;text;note\n007;A café, closed;NA\n2;Rebels fled;"),
        ("a.csv", "sep=;\nid;text;note\n007;A café, closed;NA\n2;Rebels fled;"),
        ("a.csv", "Text\nNews, as exported, on a Monday, in May\n,,\n" + TABLE),
        ("a.csv", TABLE.replace("id,text", " ID ,Text")),
        ("a.csv", TABLE.replace("\n", ",,\n")),
        ("a.csv", 'id, text, note\n007, "A café, closed", NA\n2, Rebels fled, \n'),
        ("a.csv", TABLE.replace("2,", "\ufeffid,text,note\n2,")),
        ("a.Tsv", "id\ttext\tnote\n007\tA café, closed\tNA\n2\tRebels fled\t\n"),
        ("a.csv.GZ", gzip.compress(TABLE.encode())),
        ("a.json", json.dumps(ROWS)),
        ("a.JSON", "\ufeff\r\n" + json.dumps(ROWS, indent=2).replace("\n", "\r\n")),
        ("a.json", "\n".join(json.dumps(row, indent="\t") for row in ROWS)),
        ("a.json", "\n".join(json.dumps(row).replace(', "note', ',\n "note') for row in ROWS)),
        ("a", gzip.compress("".join("\ufeff" + json.dumps(row) + "\n" for row in ROWS).encode())),
    ],
)
def test_files_as_people_save_them(save, name, content):
    assert list(read(save(name, content))) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id;body\n1;a, b, c, d", "a.csv:1: no column is named 'text'; the columns are 'id', 'body'.*-column"),
        ("a.csv", "n,kind\n1,text\n2,image", "a.csv:1: no column is named 'text'"),
        ("a.csv", "text,TEXT,id,Id\na,b,c,d", "a.csv:1: 2 columns are named 'id'"),
        ("a.csv", "text,trigger\na,a", "a.csv:1: there is a column of triggers, but none named 'type'"),
        ("a.csv", "id,text\n1,a\n\n2,b, c", "a.csv:4: the row has 3 cells and the header has 2"),
        ("a.csv", "id,text\n", "a.csv: it holds no record"),
        ("a.csv", TABLE.encode("cp1252"), "a.csv:2: column 10 is not UTF-8.*--encoding"),
        ("a.csv", TABLE.encode("utf-16"), "a.csv:1: the file is not UTF-8.*--encoding"),
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-9], "a.csv.gz: the gzip file is damaged"),
        ("a.txt", b"a\nb\xe9", "a.txt: column 2 of its line 2 is not UTF-8"),
        ("a.txt", "\ufeff\r\n", "a.txt: the file is empty"),
        ("a.txt", '{"text": "a"}', "pass --format json"),
        ("a.txt", "ID\tText\r\n1\ta", "pass --format csv"),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}]', "a.json:3: broken JSON"),
        ("a.json", '[{"text": "a"},]', "a.json:1: broken JSON: Unexpected symbol"),
        ("a.json", '[{"text": "a"}', "a.json:1: broken JSON: Incomplete"),
        ("a.json", '[{"text": "a"}, {}]', "a.json: item 2: it has no 'text'"),
        ("a.json", "[]", "it holds no record"),
        ("a.parquet", "no", "a.parquet: the file is not Parquet"),
        ("a.xlsx", "PK", "a.xlsx: the file is not an .xlsx workbook"),
        ("a.xls", "x", "use .xlsx"),
        ("a.json", "<!DOCTYPE html><p>Sign in", "a.json: this is a web page"),
    ],
)
def test_faults_name_place_and_cause(save, name, content, message):
    with pytest.raises(LampeaeError, match=message):
        list(read(save(name, content)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig", "gb18030"])
def test_named_columns_and_encoding(cli, save, encoding):
    file = save("a.csv", "Key,Body Text,text,words\n1,café,old,1\n".encode(encoding))
    expected = [{"id": "1", "text": "café", "text_2": "old", "words_2": "1"}]
    assert list(read(file, text_column="body_text", id_column="key", encoding=encoding)) == expected
    flags = ["--text-column", "Body Text", "--id-column", "Key", "--encoding", encoding]
    assert from_jsonl(cli("convert", file, "--output", "-", *flags)[1]) == expected


def test_options_that_do_not_fit(save):
    file = save("a.json", '{"body": "a", "n": 1}')
    assert list(read(file, text_column="body", id_column="n")) == [{"id": "1", "text": "a"}]
    for path, options, message in (
        (file, {"text_column": "b"}, "no field 'b'; its fields are 'body', 'n'"),
        (file, {"encoding": "ansi?"}, "is no encoding"),
        (file, {"format": "xml"}, "format must be one of"),
        (save("a.txt", "a"), {"text_column": "b"}, "has no columns"),
    ):
        with pytest.raises(LampeaeError, match=message):
            list(read(path, **options))


def test_triggers_in_a_table(save):
    rows = ["Text,Trigger,Event Type,Trigger Start,type", "a b a,b,T,,x", "a b a,a, T ,4.0,x", "a,,,,x", "a a,a,T,,x"]
    first, second, plain, unclear = read(save("a.csv", "\n".join(rows)), errors="mark")
    assert first["events"] == [{"type": "T", "trigger": make_span("a b a", 2, 3)}]
    assert second["events"] == [{"type": "T", "trigger": make_span("a b a", 4, 5)}]
    assert plain == {"id": "2", "text": "a", "type": "x"}
    assert "occurs 2 times" in unclear["events"][0]["error"]
    assert next(read(save("a.csv", "text,type,start,end\na b,T,2,3")))["events"][0]["trigger"]["text"] == "b"
    assert list(read(save("a.csv", "text,type\na,news"))) == [{"id": "0", "text": "a", "type": "news"}]


def test_commas_are_text_in_a_table_of_one_column(save):
    found = read(save("a.csv", 'text\na, b; c\n"d,\ne"\ntext\n5" tall'))
    assert [record["text"] for record in found] == ["a, b; c", "d,\ne", "text", '5" tall']


@pytest.mark.parametrize("last", ["4,d", '4,"d, e"', '4,d",x'])
def test_a_broken_quote_is_refused_by_line(cli, save, last):
    file = save("a.csv", f'id,text\n1,a\n2,"b\n\n3,c\n{last}\n5,"x\ny, z"\n')
    status, _, messages = cli("convert", file, "--output", "-")
    assert status == 1 and (f"{file}:3: a quote" in messages or f"{file}:3: the row has 3 cells" in messages)


@pytest.mark.parametrize("texts", [['"No," he said', '"Yes"'], ['"Open', 'shut"'], ['5" tall', '"Open', "on"]])
def test_tsv_without_quoting(save, texts):
    found = read(save("a.tsv", "id\ttext\n" + "".join(f"x\t{text}\n" for text in texts)))
    assert [record["text"] for record in found] == texts


@pytest.mark.parametrize("seed", range(8))
def test_any_table_that_is_written_properly_is_read_exactly(save, seed):
    generator = random.Random(seed)
    separator, stream = ",;\t|"[seed % 4], io.StringIO()

    def cell():
        return "".join(awkward_text(generator, 3) + generator.choice('",;\n\r|') for _ in range(generator.randrange(5)))

    rows = [{"id": f"00{n}", "text": "w" + cell(), "note": cell()} for n in range(40)]
    rows[0]["text"] = "long " * 40_000
    writer = csv.DictWriter(stream, ["id", "text", "note"], delimiter=separator, quoting=seed // 4)
    writer.writeheader()
    writer.writerows(rows)
    assert list(read(save("a.csv", stream.getvalue()))) == rows


def test_a_text_is_never_changed(save):
    text = "\r\n  é\u0301 \ufeff<t>\r\n\r" * 200
    for name, content in (("a.b.TXT", f"\ufeff{text}".encode()), ("a.b.txt.gz", gzip.compress(text.encode()))):
        assert list(read(save(name, content))) == [{"id": "a.b", "text": text}]


def test_a_folder_of_texts(cli, save, tmp_path):
    for name in ("b.txt", "sub/a.TXT", "notes.pdf", "out.jsonl", "._b.txt", ".git/c.txt"):
        save(f"in/{name}", "words")
    save("in/c.txt", b"\xff")
    status, output, messages = cli("convert", tmp_path / "in", "--output", "-")
    assert (status, [record["id"] for record in from_jsonl(output)]) == (1, ["b", "sub/a"])
    assert "._b.txt, .git, notes.pdf, out.jsonl" in messages
    assert f"{tmp_path / 'in' / 'c.txt'}: column 1 is not UTF-8" in messages
    with pytest.raises(LampeaeError, match="the folder holds no"):
        list(read(save("other/a.pdf", "x").parent))


def test_a_folder_of_tables_and_json(save, caplog):
    save("in/A.CSV", TABLE)
    save("in/README.txt", "About")
    assert list(read(save("in/b.jsonl", '{"text": "c"}').parent)) == [*ROWS, {"id": "2", "text": "c"}]
    assert "README.txt" in caplog.text


def test_a_folder_with_splits_is_a_dataset(save, caplog, tmp_path):
    save("in/train.csv", "id,text\n1,other")
    save("in/labels.txt", "x")
    (tmp_path / "in/test.csv").symlink_to(save("blob", TABLE))
    assert list(read(tmp_path / "in")) == ROWS
    assert "no split of the dataset: labels.txt\n" in caplog.text
    assert [record["text"] for record in read(tmp_path / "in", split="train")] == ["other"]


@pytest.mark.parametrize("beside", [None, "README.md", "test.jsonl"])
def test_a_name_that_only_contains_a_split_is_no_split(save, beside):
    names = ["dev_tools.jsonl", "test-flight.jsonl", "train-strike.jsonl"]
    for name in names:
        folder = save(f"in/{name}", json.dumps({"text": name})).parent
    if beside:
        save(f"in/{beside}", json.dumps({"text": beside}))
    assert {record["text"] for record in read(folder)} == {*names, beside} - {None, "README.md"}


def test_splits_take_only_their_own_files(save, caplog):
    for name in ("Train.jsonl", "data/test-00000-of-00001.jsonl", "test-flight.jsonl", "a.txt", "b.txt", "c.txt"):
        folder = save(f"in/{name}", json.dumps({"text": name})).parent
    assert [record["text"] for record in read(folder)] == ["data/test-00000-of-00001.jsonl"]
    assert "a.txt, b.txt, c.txt, test-flight.jsonl" in caplog.text


def test_a_card_or_a_split_makes_a_dataset(save):
    for name in ("news_train.jsonl", "news_test.jsonl"):
        folder = save(f"in/{name}", json.dumps({"text": name})).parent
    assert [record["text"] for record in read(folder, split="train")] == ["news_train.jsonl"]
    save("in/README.md", "---\nlicense: mit\n---\nNews")
    assert [record["text"] for record in read(folder)] == ["news_test.jsonl"]


def test_rows_of_units_and_totals_are_skipped(cli, save):
    file = save("a.csv", "id,text,cost\n,,EUR\n1,a,2\nTotal,,2\n")
    status, output, messages = cli("convert", file, "--output", "-")
    assert (status, from_jsonl(output)) == (0, [{"id": "1", "text": "a", "cost": "2"}])
    assert all(f"{file}:{line}: the row has no text" in messages for line in (2, 4))


def test_nan_becomes_null(cli, save, tmp_path):
    nan = float("nan")
    pq.write_table(pa.table({"id": [nan], "text": ["a"], "n": [nan], "more": [[nan]]}), tmp_path / "a.parquet")
    for file in (tmp_path / "a.parquet", save("a.jsonl", '{"text": "a", "n": NaN, "more": [Infinity]}')):
        assert cli("convert", file, "--output", "-")[1] == '{"id": "0", "text": "a", "n": null, "more": [null]}\n'


def test_parquet_without_a_column_of_factuality_opens(tmp_path):
    columns = FEATURES.to_dict()
    del columns["events"]["feature"]["factuality"]
    pq.write_table(pa.Table.from_pylist(RECORDS, Features.from_dict(columns).arrow_schema), tmp_path / "a.parquet")
    assert list(read(tmp_path / "a.parquet")) == RECORDS


def test_the_terminal_shows_factuality(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    negated = {**RECORDS[3], "events": [{**RECORDS[3]["events"][0], "factuality": "negated"}]}
    assert render(negated).startswith("Transaction.Sell  negated  d\n")


def test_a_flat_parquet_table_from_a_pipe(pipe):
    file = io.BytesIO()
    pq.write_table(pa.table({"Body": ["a b"], "trigger": ["b"], "type": ["T"], "n": [3]}), file)
    pipe(file.getvalue())
    (found,) = read("-", format="parquet", text_column="body")
    assert found == {"id": "0", "text": "a b", "events": [{"type": "T", "trigger": make_span("a b", 2, 3)}], "n": 3}


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (b"[AP] Words.\n", ["--format", "text"], '{"id": "0", "text": "[AP] Words.\\n"}'),
        (b"[AP] Words.\n", [], "For plain text pass --format text"),
        (gzip.compress(TABLE.encode()), ["--format", "CSV"], '"id": "007"'),
    ],
)
def test_standard_input(cli, pipe, content, flags, expected):
    pipe(content)
    assert expected in "".join(cli("convert", "-", "--output", "-", *flags)[1:])


@pytest.mark.parametrize(
    ("name", "start"), [("a.txt", ""), ("a.csv", "text\n"), ("a.jsonl", '{"text": "'), ("a.json", '[{"text": "')]
)
def test_what_is_too_long_is_refused_unread(save, monkeypatch, name, start):
    monkeypatch.setattr(jsonl, "MAX_VALUE", 100_000)
    monkeypatch.setattr(delimited, "MAX_ROW", 100_000)
    # Reading on to the end would meet the damage instead.
    content = gzip.compress(start.encode()) + gzip.compress(b"a" * 1_000_000) * 1000 + b"damage"
    with pytest.raises(LampeaeError, match=f"too long.*{MAX_CHARACTERS:,}"):
        list(read(save(f"{name}.gz", content)))


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_is_read_whatever_its_pieces(save, monkeypatch, indent):
    monkeypatch.setattr(streams, "_PIECE", 7)
    records = [{**record, "more": [True, None, -1.5e-9, 2**70]} for record in random_records(0)]
    assert list(read(save("a.json", json.dumps(records, indent=indent)))) == records


@pytest.mark.parametrize("name", ["b.jsonl", "b.jsonl.gz", "b.json", "b.JSON.GZ", "b.parquet", "b.parquet.gz"])
def test_records_survive_a_round_trip(cli, tmp_path, name):
    records = [*random_records(name), {"id": "unlabelled", "text": ""}]
    records[1]["events"][0]["factuality"] = "negated"
    records[2]["events"][0]["factuality"] = 0.5
    assert cli("convert", write_jsonl(tmp_path / "a", records), "--output", tmp_path / name)[0] == 0
    assert list(read(tmp_path / name)) == read_predictions(tmp_path / name) == records
    content = (tmp_path / name).read_bytes()
    content = gzip.decompress(content) if name.lower().endswith(".gz") else content
    assert content.startswith({"jsonl": b"{", "json": b"[", "parquet": b"PAR1"}[name.split(".")[1].lower()])


@pytest.mark.parametrize(("name", "separator"), [("b.csv", ","), ("b.TSV", "\t")])
def test_a_row_for_each_argument(cli, tmp_path, name, separator):
    records = random_records(name)
    assert cli("convert", write_jsonl(tmp_path / "a", records), "--output", tmp_path / name)[0] == 0
    assert (tmp_path / name).read_bytes().startswith("\ufeffid".encode())
    expected = [
        (r["id"], r["text"], *(str(span.get(key, "")) for span in (e["trigger"], a) for key in ("start", "score")))
        for r in records
        for e in r["events"] or [{"trigger": {}}]
        for a in e.get("arguments") or [{}]
    ]
    columns = ("id", "text", "trigger_start", "trigger_score", "argument_start", "argument_score")
    rows = table(tmp_path / name, separator)
    assert [tuple(row[column] for column in columns) for row in rows] == expected
    assert (rows[-1]["extra2"], rows[-1]["event_a"]) == ('{"n": 11}', "[1]")
    with pytest.raises(LampeaeError, match="is not read back"):
        list(read(tmp_path / name))


def test_a_table_is_safe_in_a_spreadsheet(cli, tmp_path):
    text = "a" * 16_000 + "=1+1" + "b" * 20_000
    arguments = [{"role": "@R", **make_span(text, 16_000, 16_004)}] * 2
    events = [{"type": " +T", "trigger": make_span(text, 0, 1), "arguments": arguments}]
    file = write_jsonl(tmp_path / "a", [{"id": "-2+3", "text": text, "events": events, "=x": "-1.5", "role": "\tmine"}])
    assert cli("convert", file, "--output", tmp_path / "b.csv")[0] == 0
    first, second = table(tmp_path / "b.csv")
    expected = {"id": "'-2+3", "type": "' +T", "role": "'@R", "argument": "'=1+1", "'=x": "-1.5", "role_2": "'\tmine"}
    assert first.items() >= expected.items() and second.items() >= expected.items()
    assert first["text"] + first["text_2"].removeprefix("'") + first["text_3"] == text and first["text_2"][0] == "'"
    assert second["text"] == second["text_2"] == ""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["b.csv", "--to", "records"], "is named like csv"),
        (["b.ods"], "use .xlsx"),
        (["b.ann"], "--to brat"),
        (["-", "--to", "brat"], "--output FOLDER"),
        (["in", "--to", "brat"], "never overwritten"),
        (["in/a.txt"], "is the input file"),
        (["link.csv"], "is the input file"),
    ],
)
def test_outputs_that_are_refused(cli, save, seen, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    os.link(save("in/a.txt", "words"), "link.csv")
    for command in ("convert", "extract"):
        status, _, messages = cli(command, "in", "--output", *flags)
        assert status == 1 and message in messages
    assert not seen and sorted(path.name for path in tmp_path.rglob("*")) == ["a.txt", "in", "link.csv"]
    assert (tmp_path / "in/a.txt").read_text() == "words"


def test_the_output_is_not_a_redirected_input_or_a_brat_text(cli, save, monkeypatch):
    file = save("a.jsonl", '{"text": "a"}')
    with open(file) as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert "is the input file" in cli("convert", "-", "--output", file)[2]
    text, annotations = save("in/a.txt", "a"), save("in/a.ann", "")
    for given in (annotations, annotations.parent):
        assert "is the input file" in cli("convert", given, "--output", text)[2]


def test_results_may_stand_beside_the_texts(cli, save, tmp_path):
    folder = save("in/a.txt", "words").parent
    assert [cli("convert", folder, "--output", folder / "out.csv")[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(("to", "name"), [("brat", "folder"), ("label-studio", "tasks.json")])
def test_annotation_tools_in_and_out(cli, seen, tmp_path, to, name):
    file = write_jsonl(tmp_path / "a", [*RECORDS, {"id": "bad"}])
    status, _, messages = cli("convert", file, "--to", to, "--output", tmp_path / name)
    assert status == 1 and f"{file}:{len(RECORDS) + 1}: it has no 'text'" in messages
    assert list(read(tmp_path / name)) == RECORDS
    assert cli("extract", tmp_path / name, "--to", to, "--output", tmp_path / f"2{name}")[0] == 0
    assert list(read(tmp_path / f"2{name}")) == RECORDS


def test_a_broken_brat_line_costs_only_itself(cli, save):
    save("in/a.txt", "They fled.")
    save("in/notes.pdf", "x")
    file = save("in/a.ann", "T1\tGo 5 9\tfled\nT2\tbroken\nE1\tGo:T1\n")
    status, output, messages = cli("convert", file.parent, "--output", "-")
    assert status == 1 and f"{file}:2: " in messages and "notes.pdf" in messages
    assert from_jsonl(output)[0]["events"][0]["trigger"]["text"] == "fled"


def test_extract_reads_only_the_triggers_of_a_sheet(cli, save, seen):
    rows = ["text,type,trigger,Who", "Al ran and Bo hid,Go,ran,Al", "Al ran and Bo hid,Hide,hid,Bob", "Cy sat,,,"]
    status, output, _ = cli("extract", save("a.csv", "\n".join(rows)), "--rows", "event")
    (both, _), (plain, _) = seen
    assert [(event["trigger"]["text"], event["Who"]) for event in both["events"]] == [("ran", "Al"), ("hid", "Bob")]
    assert status == 0 and plain == {"text": "Cy sat"} and output.startswith("\ufeffid,text,type,trigger,")


def test_extract_hands_over_plain_text(cli, seen):
    assert from_jsonl(cli("extract", "--text", "a <t>b</t>")[1]) == [{"id": "0", "text": "a <t>b</t>", "events": []}]
    cli("extract", "--text", "a <t>b</t>", "--type", "T")
    assert seen == [("a <t>b</t>", {}), ("a <t>b</t>", {"event_type": "T"})]


def test_extract_keeps_what_failed_in_every_format_that_can(cli, save, seen, tmp_path):
    file = save("a.jsonl", '{"text": "a"}\n{"text\n{"text": "b", "events": [{"type": 1, "trigger": "b"}]}')
    assert [cli("extract", file, "--output", tmp_path / name)[0] for name in ("b.csv", "b.parquet")] == [1, 1]
    good, broken, bad_event = table(tmp_path / "b.csv")
    assert good["error"] == "" and f"{file}:2: broken JSON" in broken["error"] and "'type'" in bad_event["error"]
    good, broken, bad_event = read_predictions(tmp_path / "b.parquet")
    assert good["events"] == [] and broken["error"].startswith(f"{file}:2")
    assert "'type'" in bad_event["events"][0]["error"]
