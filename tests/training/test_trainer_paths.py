"""Every path that Trainer can take trains on every event, and on the same terms."""

import inspect
import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from support import RECORDS, make_backbone, record
from transformers import MBart50Tokenizer, MBartTokenizer, Trainer, TrainingArguments

from modeling_lampeae import LampeaeTrainer, LampeaeTrainingArguments
from modeling_lampeae.models.packed_products import can_pack
from modeling_lampeae.training.cpu_lora import packed_layers
from modeling_lampeae.training.defaults import choose_start


def replica_of(module):
    """What `torch.nn.parallel.replicate` makes, which needs a GPU: a copy whose weights are plain attributes."""
    replica = module._replicate_for_data_parallel()
    replica._modules = {name: child and replica_of(child) for name, child in module._modules.items()}
    for name, parameter in module._parameters.items():
        setattr(replica, name, None if parameter is None else parameter * 1)
    return replica


@pytest.mark.parametrize("settings", [{}, {"reader": "joint", "prior": None}, {"architecture": "xgear", "prior": None}])
def test_data_parallel_loses_no_event(build, tmp_path, settings):
    model, processor = build(backbone=make_backbone(tmp_path, "roberta"), **settings)
    rows = processor.encode(RECORDS)[:6]
    for batch in (processor.collate(rows), processor.collate([rows[0]] * 3)):
        # DataParallel's scatter cuts every tensor along its first axis.
        shares = zip(*(tensor.chunk(3) for tensor in batch.values()), strict=True)
        outputs = [replica_of(model)(**dict(zip(batch, share, strict=True))) for share in shares]
        assert len({tuple(output) for output in outputs}) == 1
        torch.testing.assert_close(torch.stack([output.loss for output in outputs]).mean(), model(**batch).loss)


def test_several_gpus_without_a_launcher_are_one(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(TrainingArguments, "n_gpu", property(lambda self: 4))
    arguments = LampeaeTrainingArguments(tmp_path)
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 8) and "torchrun" in caplog.text


def test_a_plain_trainer_standardises_the_prior_as_ours_does(build, tmp_path):
    (plain, processor), (ours, _) = build(), build()
    settings = {"max_steps": 1, "save_strategy": "no", "use_cpu": True, "bf16": False}
    rows = processor.encode(RECORDS)
    Trainer(plain, TrainingArguments(tmp_path, **settings), train_dataset=rows, data_collator=processor.collate).train()
    arguments = LampeaeTrainingArguments(tmp_path, **settings)
    LampeaeTrainer(ours, arguments, processing_class=processor, train_dataset=RECORDS).train()
    for model in (plain, ours):
        torch.testing.assert_close(model.head.probes.bottleneck.mean, torch.stack([r["prior"] for r in rows]).mean(0))


def test_a_run_killed_in_its_final_save_resumes_without_a_further_step(cli, tiny_flags, tmp_path):
    flags = [*tiny_flags, "--max_steps", 4, "--save_steps", 4, "--per_device_train_batch_size", 2, "--output"]
    flags[-1:-1] = ["--lr_scheduler_type", "constant", "--distilled_size", 0]
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    status, _, messages = cli("train", *flags, whole)
    assert status == 0 and "Training will take about" in messages
    shutil.copytree(whole / "checkpoint-4", killed / "checkpoint-4")
    shutil.copytree(whole / "adapter", killed / ".partial-abc/adapter")
    assert cli("train", *flags, killed, "--resume_from_checkpoint", "last")[0] == 0
    assert json.loads((killed / "trainer_state.json").read_text())["global_step"] == 4
    assert not list(killed.glob(".partial*"))
    torch.testing.assert_close(*(load_file(run / "model.safetensors") for run in (killed, whole)), rtol=0, atol=0)


def test_the_private_methods_that_we_replace_are_still_those_that_trainer_calls():
    replaced = [name for name in vars(LampeaeTrainer) if name in ("_push_from_checkpoint", "_run_epoch")]
    assert len(replaced) == 2 and all(f"self.{name}(" in inspect.getsource(Trainer) for name in replaced)


@pytest.mark.parametrize(("dtype", "likeness"), [(torch.float32, 0.9999), (torch.bfloat16, 0.99)])
def test_packed_layers_give_the_gradients_of_peft(build, dtype, likeness):
    if not can_pack(dtype):
        pytest.skip("this CPU gets torch's own products")
    model, processor = build(lora_rank=4, anchors="static", frozen_layers=0)
    batch, gradients = processor(RECORDS), []
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.05)

    def step():
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
            loss = model(**batch).loss
        lora = [parameter for name, parameter in model.named_parameters() if "lora_" in name]
        gradients.append(torch.cat([part.flatten() for part in torch.autograd.grad(loss, lora)]))

    step()
    with packed_layers(model.backbone, dtype):
        step()
    assert torch.cosine_similarity(*gradients, 0) > likeness
    assert not any("forward" in vars(layer) for layer in model.backbone.modules())


@pytest.mark.parametrize(("tokenizer", "start"), [(MBartTokenizer, ["en_XX"]), (MBart50Tokenizer, ["</s>", "en_XX"])])
def test_mbarts_decoder_starts_with_its_language_code(build, tokenizer, start):
    _, other = build(anchors="static")
    processor = type(other)(tokenizer(), other.config)
    assert processor.tokenizer.convert_ids_to_tokens(processor.decoder_start) == start


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Oracle Buys Cerner", True),
        ("Charles de Gaulle flew to La Paz with the rest of his staff.", True),
        ("Le maire de la ville a vendu une maison.", False),
        ("昨天，一名渔民在青岛死亡。", False),
    ],
)
def test_only_english_starts_from_the_bundled_model_and_nothing_needs_an_llm(text, english):
    settings = {}
    choose_start(settings, [record("x", text)])
    assert settings == (
        {"model": "bundled"} if english else {"backbone": "FacebookAI/xlm-roberta-base", "anchors": "static"}
    )


def test_the_short_help_is_short_and_the_rest_is_reachable(cli):
    short, everything = cli("train", "--help")[1], cli("train", "--help-all")[1]
    assert len(short.splitlines()) < 80 and "--num_train_epochs" in short and "--adam_beta1" not in short
    assert "--adam_beta1" in everything
