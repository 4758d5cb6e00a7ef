import errno
import importlib
import io
import json
import os
import tarfile

import pytest
from datasets import load_dataset
from servers import serve
from support import RECORDS, ROOT, run_python, spans_of
from test_corpora import EXPECTED, LINES

from modeling_lampeae import FEATURES, load, read, to_dataset
from modeling_lampeae.data.records import check_records

FORMATS = {"rams": "rams", "wikievents": "oneie", "ace05": "dygie", "phee": "phee", "geneva": "oneie"}
PAGE = b"<!DOCTYPE html><html>Please sign in</html>"


@pytest.fixture
def script(monkeypatch, capsys):
    """Run a dataset script in this process. Returns its status and messages."""
    monkeypatch.syspath_prepend(ROOT / "dataset_scripts")

    def run(name, *arguments):
        module = importlib.import_module(name)
        return module.main(module.CORPUS, list(map(str, arguments))), capsys.readouterr().err

    return run


def line(name):
    return json.dumps(LINES[FORMATS[name]]).encode() + b"\n"


def release(name):
    """The bytes at any address of a corpus's release."""
    if name != "rams":
        return line(name)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for split in ("train", "dev", "test"):
            member = tarfile.TarInfo(f"RAMS_1.0c/data/{split}.jsonlines")
            member.size = len(line(name))
            archive.addfile(member, io.BytesIO(line(name)))
    return buffer.getvalue()


def download(script, name, output, answer):
    with serve(lambda *request: answer) as url:
        return script(name, "--output", output, "--url", url + ("/RAMS.tar.gz" if name == "rams" else "/data"))


@pytest.mark.parametrize("name", ["rams", "wikievents", "phee", "geneva"])
def test_a_download_becomes_a_dataset(script, tmp_path, name):
    status, messages = download(script, name, tmp_path / "out", (200, release(name), {}))
    assert status == 0 and "validation has 1 events, where the published count is" in messages
    data = load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert list(data) == ["train", "validation", "test"] and data["test"].features == FEATURES
    assert check_records(data["test"])[0]["events"] == EXPECTED["events"]
    card = (tmp_path / "out/README.md").read_text()
    assert all(
        part in card for part in ("license: ", "## Citation", "| test | 1 | 1 | 2 |", "differs from the release")
    )


@pytest.mark.parametrize("name", ["rams", "wikievents"])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda data: (200, data[:-40], {"Content-Length": len(data)}), "retrieval incomplete"),
        (lambda data: (200, data[:-40], {}), "not a whole archive|broken JSON"),
        (lambda data: (200, PAGE, {}), "a web page instead of the data"),
        (lambda data: (404, PAGE, {}), "404"),
    ],
)
def test_a_bad_download_leaves_nothing(script, tmp_path, name, answer, message):
    status, messages = download(script, name, tmp_path / "out", answer(release(name)))
    assert status == 1 and any(part in messages for part in message.split("|"))
    assert not list((tmp_path / "out").glob("*"))


def test_a_second_run_serves_no_stale_row(script, tmp_path):
    source, output = tmp_path / "ace", tmp_path / "out"
    source.mkdir()
    for split in ("train", "test"):
        (source / f"{split}.json").write_bytes(line("ace05"))
    assert "there is no validation split" in script("ace05", "--output", output, "--data-dir", source)[1]
    assert "shelled" in load_dataset(str(output), cache_dir=tmp_path / "cache")["train"][0]["text"]
    (source / "train.json").write_bytes(line("ace05").replace(b"shelled", b"stormed"))
    (source / "test.json").unlink()
    assert script("ace05", "--output", output, "--data-dir", source)[0] == 0
    data = load_dataset(str(output), cache_dir=tmp_path / "cache")
    assert list(data) == ["train"] and "stormed" in data["train"][0]["text"]
    assert "stormed" in next(read(output))["text"]


def test_eeqa_s_sentences_are_taken_over_its_documents(script, tmp_path):
    (tmp_path / "train.json").write_bytes(line("ace05"))
    (tmp_path / "train_convert.json").write_bytes(line("phee").replace(b"shelled", b"stormed"))
    status, messages = script("ace05", "--output", tmp_path / "out", "--data-dir", tmp_path)
    assert status == 0 and f"reading {tmp_path / 'train_convert.json'}, and not train.json" in messages
    assert "stormed" in next(read(tmp_path / "out"))["text"]


@pytest.mark.parametrize(
    ("target", "named"), [("sources.urlretrieve", "train.jsonl"), ("datasets.Dataset.to_parquet", "out")]
)
def test_a_full_disk_is_named(script, tmp_path, monkeypatch, target, named):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(target, fail)
    status, messages = download(script, "wikievents", tmp_path / "out", (200, release("wikievents"), {}))
    assert status == 1 and f"{named}: No space left on device" in messages


def test_the_wikievents_card_does_not_claim_mit_for_the_text(script, tmp_path):
    download(script, "wikievents", tmp_path, (200, release("wikievents"), {}))
    card = (tmp_path / "README.md").read_text()
    assert "license: other" in card and "covers only the authors' software" in card


def test_a_web_page_in_place_of_the_hub_is_named(tmp_path):
    code = "from modeling_lampeae.cli import main; main(['convert', 'some/corpus', '--output', '-'])"
    with serve(lambda *request: (200, PAGE, {})) as url:
        messages = run_python("-c", code, HF_ENDPOINT=url, HF_HOME=tmp_path, HF_HUB_OFFLINE=0).stderr
    assert "'some/corpus'" in messages and "a web page came back" in messages


def test_someone_elses_folder_is_left_alone(script, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert script("ace05", "--output", tmp_path, "--data-dir", tmp_path)[0] == 1
    assert (tmp_path / "README.md").read_text() == "mine"


def test_the_real_wikievents_matches_its_published_counts(shared, tmp_path):
    source = shared / "corpora/wikievents"
    result = run_python(ROOT / "dataset_scripts/wikievents.py", "--output", tmp_path, "--data-dir", source)
    assert "Warning" not in result.stderr
    assert list(read(tmp_path, split="validation")) == list(read(source / "dev.jsonl"))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for split, records in (("train", RECORDS), ("validation", RECORDS[:2]), ("test", RECORDS[:1])):
        to_dataset(records).to_parquet(folder / f"{split}.parquet")
    return folder


def test_commands_take_a_dataset(cli, dataset, tiny_flags, trained, tmp_path):
    status, output, messages = cli("train", *tiny_flags, "--train", dataset, "--output", tmp_path, "--max_steps", 1)
    assert status == 0 and "eval_arg_c_f1" in output and "Dev: 0 of 4 gold" in messages
    for flags, gold in (([], 2), (["--split", "train"], 10)):
        assert json.loads(cli("evaluate", dataset, "--model", trained, "--json", *flags)[1])["arg_c"]["gold"] == gold
    assert "its splits are: train, validation, test" in cli("inspect", dataset, "--split", "other")[2]


def test_the_trainer_example(dataset, backbone, llm, tmp_path):
    flags = ["--dataset", dataset, "--backbone", backbone, "--prior", llm, "--output_dir", tmp_path / "model"]
    flags += ["--max_steps", 60, "--eval_steps", 60, "--learning_rate", 0.02, "--do_predict"]
    output = run_python(ROOT / "examples/run_argument_extraction.py", *flags, HF_HOME=tmp_path, HF_HUB_OFFLINE=1).stdout
    assert json.loads(output.splitlines()[-1])["arg_c"]["f1"] > 0


def test_the_lora_example(gold_file, backbone, llm, tmp_path):
    flags = ["--train", gold_file, "--backbone", backbone, "--prior", llm, "--output", tmp_path, "--epochs", 2]
    run_python(ROOT / "examples/run_lora.py", *flags)
    extractor = load(tmp_path)
    assert extractor.model.head.probes.hypernetwork.to_b.weight.any()
    assert len(spans_of(extractor(RECORDS))) == len(RECORDS)
