import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file
from support import RECORDS, ROOT, make_backbone, run_python, spans_of, write_jsonl

from modeling_lampeae import LampeaeError, LampeaeTrainer, LampeaeTrainingArguments, add_lora, load, read, score
from modeling_lampeae.data.mappings import read_mapping
from modeling_lampeae.training.batch_order import LengthSampler

RECIPES = ROOT / "examples/recipes"


def weights(folder):
    """Those that training moves. The distilled prior is fitted anew each time, in an arbitrary basis."""
    return {name: value for name, value in load_file(folder / "model.safetensors").items() if ".student." not in name}


def history(folder, key):
    return [
        entry[key] for entry in json.loads((folder / "trainer_state.json").read_text())["log_history"] if key in entry
    ]


def test_train_writes_merged_weights_an_adapter_and_a_card(trained, extractor):
    assert not any("lora" in name for name in weights(trained))
    assert {tensor.dtype for tensor in load_file(trained / "adapter/adapter_model.safetensors").values()} == {
        torch.float16
    }
    adapter = load(trained / "adapter", device="cpu")
    torch.testing.assert_close(adapter.model.state_dict(), extractor.model.state_dict(), rtol=0, atol=0)
    assert adapter(RECORDS) == extractor(RECORDS)
    assert extractor.model.head.probes.bottleneck.mean.any()
    assert "| Dev Arg-C (strict) | 100.0 |" in (trained / "README.md").read_text()
    assert spans_of(load(trained / "checkpoint-120")(RECORDS)) == spans_of(RECORDS)


def test_the_log_has_dev_scores_and_each_loss_term(trained):
    assert len(history(trained, "eval_arg_c_f1")) == 2
    terms = [history(trained, name)[0] for name in ("loss", "span_loss", "orthogonality_loss", "magnitude_loss")]
    config = json.loads((trained / "config.json").read_text())
    total = terms[1] + config["orthogonality_weight"] * terms[2] + config["magnitude_weight"] * terms[3]
    total += config["trigger_weight"] * history(trained, "trigger_loss")[0]
    assert terms[0] == pytest.approx(total, rel=1e-3)


@pytest.mark.parametrize(("lora_rank", "rate"), [(0, 3e-5), (4, 5e-4)])
def test_two_learning_rates_and_defaults(build, tmp_path, lora_rank, rate):
    model, processor = build(lora_rank=lora_rank)
    trainer = LampeaeTrainer(
        model, LampeaeTrainingArguments(tmp_path), processing_class=processor, train_dataset=RECORDS
    )
    rates = {id(p): group["lr"] for group in trainer.create_optimizer().param_groups for p in group["params"]}
    found = {("backbone" in name, rates[id(p)]) for name, p in model.named_parameters() if p.requires_grad}
    assert found == {(True, rate), (False, 2e-3)}
    assert trainer.args.num_train_epochs == 30


@pytest.mark.parametrize("lora_rank", [0, 4])
def test_the_best_checkpoint_is_kept(build, tmp_path, lora_rank):
    model, processor = build(lora_rank=lora_rank)
    seen, ranks = [], iter([1, 3, 2, 0])

    def rank(_):
        seen.append({name: tensor.clone() for name, tensor in model.state_dict().items()})
        return {"rank": next(ranks)}

    settings = LampeaeTrainingArguments(tmp_path, num_train_epochs=4, metric_for_best_model="rank")
    data = {"train_dataset": RECORDS, "eval_dataset": RECORDS}
    LampeaeTrainer(model, settings, processing_class=processor, compute_metrics=rank, **data).train()
    torch.testing.assert_close(model.state_dict(), seen[1], rtol=0, atol=0)


def test_the_sampler_gives_every_event_in_whole_batches():
    sampler = LengthSampler(list(range(21)), 4, seed=0)
    first = list(sampler)
    assert len(first) == len(sampler) == 24 and set(first) == set(range(21))
    assert list(sampler) == first
    sampler.set_epoch(1)
    assert list(sampler) != first


def test_ways_of_splitting_a_batch_agree(cli, tiny_flags, tmp_path):
    # 19 events, so the last batch is short; 7 dev records, so two processes get unequal shares.
    copies = [{**r, "id": f"{r['id']}{n}", "text": r["text"] + " so" * n} for n in range(4) for r in RECORDS]
    train, dev = write_jsonl(tmp_path / "train", copies[:19]), write_jsonl(tmp_path / "dev", copies[:7])
    flags = [*tiny_flags, "--train", train, "--dev", dev, "--num_train_epochs", 3, "--logging_steps", 1]
    # Adam would blow up rounding errors in gradients that are zero.
    flags += ["--head_dropout", 0, "--optim", "sgd", "--learning_rate", 0.1, "--head_learning_rate", 0.1]
    one, split, checkpointed, two = (tmp_path / name for name in ("one", "split", "checkpointed", "two"))
    half = ["--per_device_train_batch_size", 4]
    assert cli("train", *flags, "--output", one)[0] == 0
    assert cli("train", *flags, "--output", split, *half, "--gradient_accumulation_steps", 2)[0] == 0
    assert cli("train", *flags, "--output", checkpointed, "--activation_checkpointing", "true")[0] == 0
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc_per_node",
        2,
        "--master_addr",
        "127.0.0.1",
        "--master_port",
        port,
    ]
    command = ["-m", "modeling_lampeae", "train", *flags, "--output", two, *half, "--prior_cache", tmp_path / "cache"]
    run_python(*launcher, *command, GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo")

    assert len(history(one, "loss")) == 9 and max(history(one, "eval_arg_i_f1")) > 0
    for other in (split, checkpointed, two):
        for key in ("loss", "span_loss", "eval_arg_i_precision", "eval_arg_i_recall", "eval_arg_c_f1"):
            assert history(other, key) == pytest.approx(history(one, key), rel=1e-4)
        # Adapters are saved in float16.
        torch.testing.assert_close(weights(other), weights(one), atol=1e-3, rtol=2e-3)


def test_mixed_precision_learns(cli, tiny_flags, tmp_path):
    flags = ["--bf16", "true", "--use_cpu", "--max_steps", 30, "--logging_steps", 10, "--learning_rate", 0.01]
    assert cli("train", *tiny_flags, *flags, "--save_strategy", "no", "--output", tmp_path)[0] == 0
    losses = history(tmp_path, "loss")
    assert losses[-1] < 0.7 * losses[0]


def test_a_killed_run_resumes_to_the_same_weights(cli, tiny_flags, tmp_path):
    flags = [*tiny_flags, "--max_steps", 100, "--save_steps", 10, "--per_device_train_batch_size", 2]
    flags += ["--prior_cache", tmp_path / "cache", "--output"]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    command = [sys.executable, "-m", "modeling_lampeae", "train", *map(str, flags), killed]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env={**os.environ, "OMP_NUM_THREADS": "1"}) as process:
        while not (killed / "checkpoint-20").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    (killed / "checkpoint-90").mkdir()
    (killed / "checkpoint-90/trainer_state.json").write_text('{"torn')

    assert "unfinished run" in cli("train", *flags, killed)[2]
    status, _, messages = cli("train", *flags, killed, "--resume_from_checkpoint", "last")
    assert status == 0 and "Resuming from" in messages
    assert cli("train", *flags, whole)[0] == 0
    torch.testing.assert_close(weights(killed), weights(whole), rtol=0, atol=0)


@pytest.mark.parametrize("flags", [[], ["--resume_from_checkpoint", "last"]])
def test_a_model_is_never_overwritten(cli, tiny_flags, trained, flags):
    before = (trained / "model.safetensors").stat().st_mtime_ns
    status, _, messages = cli("train", *tiny_flags, "--output", trained, *flags)
    assert status == 1 and "already holds a model" in messages
    assert (trained / "model.safetensors").stat().st_mtime_ns == before


def test_the_trainer_overwrites_only_its_own_work(build, trained, tmp_path):
    model, processor = build()
    data = {"processing_class": processor, "train_dataset": RECORDS}
    with pytest.raises(LampeaeError, match="already holds a model"):
        LampeaeTrainer(model, LampeaeTrainingArguments(trained), **data).train()
    trainer = LampeaeTrainer(model, LampeaeTrainingArguments(tmp_path, max_steps=1), **data)
    trainer.train()
    trainer.save_model()
    trainer.save_model()
    with pytest.raises(LampeaeError, match="already holds a model"):
        trainer.save_model(trained)


@pytest.mark.parametrize("start", [".", "adapter"])
def test_training_on_leaves_no_stale_score_and_no_adapter_on_the_wrong_base(trained, tmp_path, start):
    extractor = load(trained / start, device="cpu")
    assert extractor.model.config.provenance["dev"]["arg_c"] == 1
    settings = LampeaeTrainingArguments(tmp_path, max_steps=1)
    model = add_lora(extractor.model, 2)
    trainer = LampeaeTrainer(model, settings, processing_class=extractor.processor, train_dataset=RECORDS)
    trainer.train()
    assert model.config.provenance is None
    trainer.save_model()
    assert not (tmp_path / "adapter").exists()
    with pytest.raises(LampeaeError, match="adapter on another checkpoint"):
        load(tmp_path / "checkpoint-1")


@pytest.mark.parametrize("start", [".", "adapter"])
def test_fine_tuning_on_a_new_schema(cli, trained, tmp_path, start):
    data = ROOT / "examples" / "train.jsonl"
    flags = ["--model", trained / start, "--train", data, "--bf16", "false", "--save_strategy", "no"]
    assert (
        cli(
            "train",
            *flags,
            "--output",
            tmp_path / "still",
            "--max_steps",
            1,
            "--learning_rate",
            0,
            "--head_learning_rate",
            0,
        )[0]
        == 0
    )
    kept = {name: weight for name, weight in weights(trained).items() if ".triggers." not in name}
    torch.testing.assert_close(weights(tmp_path / "still"), kept)
    assert cli("train", *flags, "--output", tmp_path / "new", "--max_steps", 80, "--learning_rate", 0.02)[0] == 0
    extractor, gold = load(tmp_path / "new"), list(read(data))
    assert list(extractor.model.config.schema) == ["Hire", "Sale"]
    assert score(extractor(gold), gold, heads=False)["arg_c"]["f1"] > 0.8


def test_both_stages_of_the_general_recipe_run_with_a_tiny_model(cli, tmp_path):
    for corpus in read_mapping(RECIPES / "general-continued.yaml")["corpora"]:
        write_jsonl(tmp_path / corpus["file"], RECORDS)
        (tmp_path / corpus["schema"]).write_text('{"Rain": []}')
    flags = ["--train", tmp_path, "--schema", ROOT / "examples/schema.yaml", "--frozen_layers", 1]
    flags += ["--backbone", make_backbone(tmp_path / "roberta", "roberta"), "--backbone_revision", "main"]
    first = ["--recipe", RECIPES / "general.yaml", "--max_steps", 2, "--output", tmp_path / "first"]
    second = ["--recipe", RECIPES / "general-continued.yaml", "--max_steps", 4, "--output", tmp_path / "model"]
    assert cli("train", *flags, *first)[0] == 0
    assert cli("train", *flags, *second, "--resume_from_checkpoint", tmp_path / "first/checkpoint-2")[0] == 0
    assert load(tmp_path / "model").model.config.provenance["steps"] == 4
    assert list(load(tmp_path / "model/adapter").model.config.schema) == ["Hire", "Loan", "Sale"]
    trained = [name for name in load_file(tmp_path / "model/adapter/adapter_model.safetensors") if "lora_" in name]
    assert trained and all(".layer.1." in name for name in trained)


@pytest.mark.parametrize(
    "recipe", sorted({*RECIPES.rglob("*.yaml")} - {*RECIPES.glob("general*")}), ids=lambda path: path.stem
)
def test_every_recipe_runs_with_tiny_models(cli, tiny_flags, gold_file, tmp_path, recipe):
    flags = ["--recipe", recipe, "--dev", gold_file, "--max_steps", 2, "--output", tmp_path]
    status, output, _ = cli("train", *tiny_flags[: -2 if "xgear" in recipe.stem else None], *flags)
    assert status == 0 and "eval_arg_c_f1" in json.loads(output)
    assert load(tmp_path).model.config.uses_prior == ("paie" not in recipe.stem and "xgear" not in recipe.stem)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max_stepz", 3], "--max_stepz"),
        (["--window", 0], "window must be a positive integer"),
        (["--protocol", "other"], "unknown protocol"),
        (["--architecture", "X-Gear"], "prior is not a setting of X-Gear"),
        (["--architecture", "other"], "architecture must be 'lampeae' or 'xgear'"),
        (["--beams", 2], "beams is not a setting of LAMPEAE"),
        (["--model", "bundled"], "backbone cannot be set together with model"),
    ],
)
def test_bad_settings(cli, tiny_flags, tmp_path, flags, message):
    status, _, messages = cli("train", *tiny_flags, "--output", tmp_path, *flags)
    assert status == 1 and message in messages


def test_a_misspelt_recipe_key(cli, tiny_flags, tmp_path):
    (tmp_path / "recipe.yaml").write_text("max_stepz: 3")
    messages = cli("train", *tiny_flags, "--output", tmp_path / "m", "--recipe", tmp_path / "recipe.yaml")[2]
    assert "recipe.yaml: 'max_stepz' is not a setting" in messages
