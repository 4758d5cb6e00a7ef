import json
import sys

import pytest
from servers import running_hub
from support import DIE, RECORDS, from_jsonl, run_python, spans_of, write_jsonl

from modeling_lampeae.cli.terminal import render
from modeling_lampeae.data.output_files import output_file


@pytest.fixture
def faulty(tmp_path):
    good = RECORDS[0]["events"][0]
    events = [{**good, "type": "Nope"}, good, {**good, "trigger": {"start": 5, "end": 500}}]
    lines = [
        json.dumps(RECORDS[1]),
        "",
        '{"text": ',
        json.dumps({**RECORDS[0], "events": events}),
        json.dumps(RECORDS[2]),
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    return tmp_path / "in.jsonl"


def test_extract_then_evaluate(cli, trained, gold_file, tmp_path):
    assert cli("extract", gold_file, "--model", trained, "--output", tmp_path / "out")[:2] == (0, "")
    assert spans_of(from_jsonl((tmp_path / "out").read_text())) == spans_of(RECORDS)
    _, from_file, _ = cli("evaluate", gold_file, "--predictions", tmp_path / "out", "--json")
    assert json.loads(from_file)["arg_c"] == {
        "precision": 1,
        "recall": 1,
        "f1": 1,
        "gold": 10,
        "predicted": 10,
        "correct": 10,
    }
    assert cli("evaluate", gold_file, "--model", trained, "--json")[1] == from_file
    assert "100.0" in cli("evaluate", gold_file, "--predictions", gold_file)[1]


def test_extract_from_text_and_from_standard_input(cli, trained, gold_file, monkeypatch):
    text = "A storm <t>killed</t> two sailors near Brest."
    assert spans_of(
        from_jsonl(cli("extract", "--text", text, "--type", "Life.Die", "--model", trained)[1])
    ) == spans_of(RECORDS[:1])
    with open(gold_file) as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert spans_of(from_jsonl(cli("extract", "--model", trained)[1])) == spans_of(RECORDS)


def test_extract_reports_faults_and_loses_no_good_record(cli, trained, faulty):
    status, output, messages = cli("extract", faulty, "--model", trained)
    found = from_jsonl(output)
    assert status == 1
    assert spans_of([found[0], found[3]]) == spans_of(RECORDS[1:3])
    assert found[1]["error"].startswith(f"{faulty}:3: broken JSON")
    assert len(found[2]["events"][1]["arguments"]) == 2
    for expected in (
        ":3: broken JSON",
        ":4: event 0: unknown event type 'Nope'",
        ":4: event 2: trigger: offsets 5:500",
    ):
        assert f"{faulty}{expected}" in messages
    assert "2 of 4 entries had a fault" in messages


def test_convert_and_inspect_go_on_past_faults(cli, faulty, backbone):
    status, output, _ = cli("convert", faulty, "--output", "-")
    assert (status, from_jsonl(output)) == (1, RECORDS[1:3])
    status, output, _ = cli("inspect", faulty, "--backbone", backbone, "--json")
    assert (status, json.loads(output)["records"]) == (1, 2)


def test_train_and_evaluate_list_every_fault_of_the_gold(cli, faulty, tmp_path):
    for command in (
        ["train", "--train", faulty, "--output", tmp_path / "m"],
        ["evaluate", faulty, "--predictions", faulty],
    ):
        status, _, messages = cli(*command)
        assert status == 1 and f"{faulty}:3" in messages and f"{faulty}:4" in messages


def test_gold_of_an_unknown_type_counts_as_missed(cli, trained, tmp_path):
    other = {**RECORDS[0], "id": "z", "events": [{**RECORDS[0]["events"][0], "type": "Nope"}]}
    gold = write_jsonl(tmp_path / "gold", [*RECORDS, other])
    status, output, messages = cli("evaluate", gold, "--model", trained, "--json")
    assert (status, json.loads(output)["arg_c"]["recall"]) == (0, 10 / 12)
    assert "2 of a type that the schema lacks" in messages


def test_inspect(cli, trained, tmp_path):
    twice = {**RECORDS[0], "id": "z", "events": RECORDS[0]["events"] * 2}
    file = write_jsonl(tmp_path / "a", [*RECORDS, twice, {"text": "unlabelled"}])
    status, output, _ = cli("inspect", file, "--model", trained)
    assert status == 0
    for line in (
        "events: 8",
        "arguments: 14",
        "sharing trigger and type: 2",
        "unlabelled records: 1",
        f"{DIE}: Victim x2",
    ):
        assert line in output


@pytest.mark.parametrize(("content", "message"), [(None, "No such file"), ("", "the file is empty")])
def test_a_missing_or_empty_file(cli, tmp_path, content, message):
    if content is not None:
        (tmp_path / "a").write_text(content)
    status, _, messages = cli("extract", tmp_path / "a", "--output", tmp_path / "out")
    assert status == 1 and f"{tmp_path / 'a'}: {message}" in messages
    assert not (tmp_path / "out").exists()


def test_a_model_that_cannot_be_downloaded(gold_file, tmp_path):
    with running_hub() as hub:
        result = run_python("-m", "modeling_lampeae", "extract", gold_file, check=False, **hub.environment(tmp_path))
    assert result.returncode == 1
    assert "extract: cannot load the backbone 'deepset/" in result.stderr and "Traceback" not in result.stderr


def test_the_output_is_never_the_input_or_half_a_file(cli, tmp_path):
    file = write_jsonl(tmp_path / "a", RECORDS)
    before = file.read_bytes()
    (tmp_path / "link").symlink_to(file)
    assert "is the input file" in cli("convert", file, "--output", tmp_path / "link")[2]
    with pytest.raises(KeyboardInterrupt), output_file(str(file)) as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert file.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "link"]


def test_a_terminal_gets_a_readable_view(cli, trained, gold_file, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda self: True, raising=False)
    assert (
        "A storm [killed] two sailors near Brest.\n    Victim  sailors"
        in cli("extract", gold_file, "--model", trained)[1]
    )
    event = {"type": "T", "trigger": {"start": 0, "end": 1}, "arguments": []}
    assert "\x1b" not in render({"id": "\x1b[2J", "text": "a\x1b[2J", "events": [event]})


def test_reading_and_converting_do_not_import_torch(gold_file):
    script = (
        "import sys; from modeling_lampeae import read, score; from modeling_lampeae.cli import main\n"
        "main(['convert', sys.argv[1], '--output', '-'])\n"
        "score(read(sys.argv[1]), read(sys.argv[1]), heads=False)\n"
        "print('torch' in sys.modules, 'transformers' in sys.modules)"
    )
    assert run_python("-c", script, gold_file).stdout.endswith("False False\n")
