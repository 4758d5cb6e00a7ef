"""Publishing and gathering, against a Hub on loopback. The client reads its address once, hence the subprocesses."""

import json
import re
import shutil

import pytest
import yaml
from servers import running_hub
from support import HIDE_PACKAGE, RECORDS, run_python, spans_of

from modeling_lampeae import LampeaeError, load, to_dataset
from modeling_lampeae.hub.remote_code import code_files

ROUTES = ["me/pair", "me/trainer", "me/command", "me/adapter", "me/flag"]
PUBLISH = """
import huggingface_hub, json, pathlib, sys
from transformers import AutoModel, AutoProcessor
from modeling_lampeae import *
from modeling_lampeae.cli import main

records = list(read("me/data", split="train"))
model, processor = new_model(records, backbone=sys.argv[1], prior="me/llm")
settings = LampeaeTrainingArguments("run", max_steps=60, eval_steps=60, learning_rate=0.02, hub_model_id="me/trainer",
    dataset_name="Our contracts 2026")
trainer = LampeaeTrainer(model, settings, processing_class=processor, train_dataset=records, eval_dataset=records)
trainer.train()
trainer.save_model()
pathlib.Path("run/notes.txt").write_text("quokkas")

trainer.push_to_hub()
AutoProcessor.from_pretrained("run").push_to_hub("me/pair")
AutoModel.from_pretrained("run").push_to_hub("me/pair")
assert main(["push", "run", "me/command", "--private"]) == 0
huggingface_hub.upload_file(path_or_fileobj=b"Edited on the Hub", path_in_repo="README.md", repo_id="me/command")
assert main(["push", "run", "me/command", "--private"]) == 0
assert main(["push", "run/adapter", "me/adapter"]) == 0
assert main(["push", "run", "me/llm", "--private"]) == 1
assert main(["train", "--train", "me/data", "--model", "me/pair", "--output", "flag", "--max_steps", "1",
    "--learning_rate", "0", "--head_learning_rate", "0", "--push_to_hub", "--hub_model_id", "me/flag"]) == 0
assert main(["train", "--architecture", "xgear", "--backbone", sys.argv[1], "--train", "me/data", "--output", "xgear",
    "--max_steps", "60", "--eval_steps", "60", "--learning_rate", "0.02"]) == 0
assert main(["push", "xgear", "me/xgear"]) == 0
assert main(["gather", "--model", "run", "--output", "gathered"]) == 0
pathlib.Path("expected.json").write_text(json.dumps(load("run")(records)))
"""
CONSUME = """
import json
from transformers import AutoModel, AutoProcessor, pipeline

records, results = json.loads(sys.argv[1]), []
for repo in sys.argv[3:]:
    model = AutoModel.from_pretrained(repo, trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(repo, trust_remote_code=True)
    results.append(processor.decode(model(**processor(records)), records))
    results.append(pipeline("event-argument-extraction", model=repo, trust_remote_code=True)(records))
model.save_pretrained("again")
processor.save_pretrained("again")
results.append(pipeline(model="again", trust_remote_code=True)(records))
exec(sys.argv[2])
print(json.dumps(results))
"""
OFFLINE = """
import json, shutil, sys
from modeling_lampeae import load, read
from modeling_lampeae.cli import main

train = ["train", "--train", sys.argv[1], "--max_steps", "1"]
assert main([*train, "--backbone", "moved/backbone", "--prior", "moved/prior", "--output", "new"]) == 0
assert main([*train, "--model", "moved", "--output", "tuned"]) == 0
assert main(["gather", "--model", "new", "--output", "new-gathered"]) == 0
results = load("moved")(list(read(sys.argv[1])))
shutil.rmtree("moved")
for name in ("tuned", "new-gathered"):
    assert main(["extract", sys.argv[1], "--model", name, "--output", "out"]) == 0
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory, backbone, llm):
    """A running Hub with one model pushed by every route, the folder where that was done, and the model's spans."""
    work, data = tmp_path_factory.mktemp("publisher"), tmp_path_factory.mktemp("dataset")
    for split in ("train", "validation"):
        to_dataset(RECORDS).to_parquet(data / f"{split}.parquet")
    with running_hub() as hub:
        hub.add("me/llm", llm)
        hub.add("me/data", data)
        run_python("-c", PUBLISH, backbone, cwd=work, **hub.environment(work / "home"))
        expected = spans_of(json.loads((work / "expected.json").read_text()))
        assert any(map(any, expected))
        yield hub, work, expected


@pytest.mark.parametrize("repo", ROUTES)
def test_a_repository_is_complete_and_holds_nothing_else(published, repo, tmp_path_factory):
    files = published[0].repos[repo]
    others = {"README.md", "config.json", "model.safetensors", "processor_config.json"}
    assert set(files) == {*others, "tokenizer.json", "tokenizer_config.json", *code_files("lampeae", "Lampeae")}
    secrets = (b"quokkas", str(tmp_path_factory.getbasetemp()).encode())
    assert [name for name, content in files.items() if any(secret in content for secret in secrets)] == []
    card = files["README.md"].decode()
    metadata = yaml.safe_load(card.split("---")[1])
    assert metadata["model-index"][0]["results"][0]["metrics"][1]["name"] == "Arg-C (strict)"
    for part in (f'model="{repo}"', "`me/llm` at `", "Victim (2)", "6 events", "## Limits"):
        assert part in card
    assert (repo in published[0].private) == ("Edited on the Hub" in card) == (repo == "me/command")


def test_xgear_is_published_and_used_in_the_same_way(published, tmp_path):
    hub, work, _ = published
    card = hub.repos["me/xgear"]["README.md"].decode()
    assert "# X-Gear" in card and "| Scripts of the training text | Latin |" in card
    arguments = (json.dumps(RECORDS), re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], "me/xgear")
    output = run_python("-c", HIDE_PACKAGE + CONSUME, *arguments, cwd=tmp_path, **hub.environment(tmp_path)).stdout
    expected = spans_of(load(work / "xgear")(RECORDS))
    assert any(map(any, expected)) and list(map(spans_of, json.loads(output.splitlines()[1]))) == [expected] * 3


def test_every_repository_and_its_cards_snippet_work_without_the_package(published, tmp_path):
    hub, _, expected = published
    snippet = re.search(r"```python\n(.*?)```", hub.repos["me/trainer"]["README.md"].decode(), re.DOTALL)[1]
    arguments = (json.dumps(RECORDS), snippet, *ROUTES)
    output = run_python("-c", HIDE_PACKAGE + CONSUME, *arguments, cwd=tmp_path, **hub.environment(tmp_path)).stdout
    marked, plain, results = output.splitlines()
    assert "'arguments'" in marked and "'events'" in plain
    assert [spans_of(result) for result in json.loads(results)] == [expected] * (2 * len(ROUTES) + 1)


def test_a_gathered_folder_moves_and_works_offline(published, gold_file, tmp_path):
    _, work, expected = published
    shutil.move(work / "gathered", tmp_path / "moved")
    assert not any(path.is_symlink() for path in (tmp_path / "moved").rglob("*"))
    with running_hub() as empty:
        environment = {**empty.environment(tmp_path / "home"), "HF_HUB_OFFLINE": 1}
        output = run_python("-c", OFFLINE, gold_file, cwd=tmp_path, **environment).stdout
    assert spans_of(json.loads(output.splitlines()[-1])) == expected


def test_a_local_prior_is_not_published(trained):
    with pytest.raises(LampeaeError, match="prior is a local folder"):
        load(trained).push_to_hub("me/never")


def test_gather_keeps_out_of_a_used_folder(cli, trained):
    assert "is not empty" in cli("gather", "--model", trained, "--output", trained)[2]
