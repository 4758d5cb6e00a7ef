"""The promises that every architecture keeps."""

import json
import random

import pytest
import torch
from support import DIE, HIDE_PACKAGE, RECORDS, awkward_text, make_backbone, record, run_python, spans_of
from transformers import AutoModel, AutoProcessor, Trainer, TrainingArguments

from modeling_lampeae import (
    ArgumentExtractionPipeline,
    LampeaeConfig,
    LampeaeError,
    LampeaeForArgumentExtraction,
    LampeaeTrainer,
    LampeaeTrainingArguments,
    add_lora,
    load,
    new_model,
    score,
)
from modeling_lampeae.models.adapters import load_adapter, plain_copy

XGEAR = {"architecture": "xgear", "prior": None}
JOINT = {"reader": "joint", "prior": None}
ARCHITECTURES = {
    "lampeae": ("bart", {}),
    "paie": ("bart", {"anchors": "static", "token_states": "decoder"}),
    "lampeae-mbart": ("mbart", {}),
    "lampeae-xlmr": ("xlm-roberta", {}),
    "lampeae-t5": ("t5", {"anchors": "static"}),
    "lampeae-joint": ("roberta", JOINT),
    "lampeae-joint-bert-probes": ("bert", {"reader": "joint", "anchors": "dynamic"}),
    "lampeae-joint-slots": ("roberta", {**JOINT, "selector": "slots"}),
    "lampeae-free": ("bart", {"selector": "free"}),
    "xgear-mt5": ("mt5", XGEAR),
    "xgear-xlmr": ("xlm-roberta", {**XGEAR, "beams": 3}),
    "xgear-bart-free": ("bart", {**XGEAR, "decoding": "free", "beams": 2}),
    "xgear-mbart-no-copy": ("mbart", {**XGEAR, "copy_mechanism": False}),
    "xgear-t5": ("t5", XGEAR),
}
# Each process costs seconds, so these stand for the rest.
REMOTELY = ("lampeae", "lampeae-joint", "xgear-mt5", "xgear-xlmr")
ON_A_GPU = pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")

REMOTE = """
import json, torch
from transformers import AutoModel, AutoProcessor, pipeline

folder, again, records = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
model = AutoModel.from_pretrained(folder, trust_remote_code=True)
processor = AutoProcessor.from_pretrained(folder, trust_remote_code=True)
extractor = pipeline("event-argument-extraction", model=folder, trust_remote_code=True)
assert "error" in extractor({"text": None}, errors="mark")
model.save_pretrained(again)
processor.save_pretrained(again)
extractor.save_pretrained(again + "-pipeline")
results = [processor.decode(model(**processor(records)), records), extractor(records)]
results += [pipeline(model=copy, trust_remote_code=True)(records) for copy in (again, again + "-pipeline")]
print(json.dumps([results, extractor([{"text": r["text"]} for r in records], errors="mark")]))
"""


def numbers(model, batch):
    """All of a model's output that is not whole numbers."""
    return {name: value for name, value in model.eval()(**batch).items() if value.is_floating_point()}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def make(name, build, tmp_path_factory):
    model_type, settings = ARCHITECTURES[name]
    backbone = make_backbone(tmp_path_factory.mktemp(model_type), model_type)
    return lambda **more: build(backbone=backbone, **settings, **more)


@pytest.fixture(scope="module")
def fitted(make, tmp_path_factory):
    """A pipeline whose model a plain Trainer has fitted to RECORDS, and the folder that it is saved in."""
    model, processor = make()
    folder = tmp_path_factory.mktemp("fitted")
    settings = TrainingArguments(folder, max_steps=100, learning_rate=0.01, save_strategy="no", use_cpu=True)
    features = processor.encode(RECORDS)
    trainer = Trainer(model, settings, train_dataset=features, eval_dataset=features, data_collator=processor.collate)
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.5
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return ArgumentExtractionPipeline(model, processor, device="cpu"), folder


def test_it_overfits_a_few_events(fitted):
    assert score(fitted[0](RECORDS), RECORDS, heads=False)["arg_c"]["f1"] == 1


@pytest.mark.parametrize("lora", [False, True])
def test_gradients_reach_every_new_layer(make, lora):
    model, processor = make(lora_rank=4 * lora)
    trainable = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = torch.optim.SGD(trainable.values(), lr=0.1)
    # Layers behind one that starts at zero get their first gradient in the second step.
    for _ in range(2):
        optimizer.zero_grad()
        model(**processor(RECORDS)).loss.backward()
        optimizer.step()
    new = {name: p for name, p in trainable.items() if "head." in name or "lora_" in name}
    assert any("head." in name for name in new) and (len(new) == len(trainable)) == lora
    assert [name for name, p in new.items() if p.grad is None or not p.grad.any()] == []


def test_the_loss_of_a_batch_is_the_mean_over_its_events(make):
    model, processor = make()
    rows = processor.encode(RECORDS)
    alone = [model.eval()(**processor.collate([row])).loss.item() for row in rows]
    assert model(**processor.collate(rows)).loss.item() == pytest.approx(sum(alone) / len(alone), rel=1e-5)


def test_results_do_not_depend_on_batch_size_or_order(fitted):
    extractor = load(fitted[1], threshold=0.0, device="cpu")
    generator = random.Random(0)
    texts = [f"{awkward_text(generator, n)} <{n}> died {awkward_text(generator, n)}" for n in range(12)]
    records = [*RECORDS, *({"text": t, "events": [{"type": DIE, "trigger": {"text": "died"}}]} for t in texts)]
    together = extractor(records)
    assert sum(len(event["arguments"] + event.get("not_in_passage", [])) for r in together for event in r["events"])
    for other in (extractor(records, batch_size=1), extractor(records[::-1])[::-1], list(map(extractor, records))):
        assert spans_of(other) == spans_of(together)


def test_save_and_load_change_nothing(fitted):
    extractor, folder = fitted
    assert load(folder, device="cpu")(RECORDS) == extractor(RECORDS)
    model, processor = AutoModel.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
    batch = processor(RECORDS)
    torch.testing.assert_close(numbers(model, batch), numbers(extractor.model, batch))


def test_a_saved_folder_works_without_the_package(name, fitted, tmp_path):
    extractor, folder = fitted
    if name not in REMOTELY:
        pytest.skip("another variant of this architecture runs the same code")
    arguments = (folder, tmp_path / "again", json.dumps(RECORDS))
    output = run_python(
        "-c", HIDE_PACKAGE + REMOTE, *arguments, cwd=tmp_path, HF_HOME=tmp_path, HF_HUB_OFFLINE=1
    ).stdout
    results, plain = json.loads(output)
    code = {file.name: file.read_text() for file in folder.glob("*.py")}
    assert code == {file.name: file.read_text() for file in (tmp_path / "again").glob("*.py")}
    assert {kind for kind in ("lampeae", "xgear") if f"models_{kind}_model.py" in code} == {name.split("-")[0]}
    assert ("XGear" in "".join(code.values())) == name.startswith("xgear")
    assert [spans_of(result) for result in results] == [spans_of(extractor(RECORDS))] * 4
    if extractor.finds_triggers:
        assert spans_of(plain) == spans_of(RECORDS)
    else:
        assert all("triggers=MODEL" in found["error"] for found in plain)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision(fitted, dtype):
    extractor, folder = fitted
    half = ArgumentExtractionPipeline(AutoModel.from_pretrained(folder, dtype=dtype), extractor.processor)
    records = [*RECORDS, *(r["text"] for r in RECORDS if extractor.finds_triggers)]
    assert spans_of(half(records)) == spans_of(extractor(records))
    assert half.model(**half.processor(RECORDS).to(half.device)).loss.isfinite()


@ON_A_GPU
@pytest.mark.parametrize("dtype", [None, "float32", "bfloat16"])
def test_a_gpu_finds_what_the_cpu_finds(fitted, dtype):
    extractor, folder = fitted
    on_gpu = load(folder, dtype=dtype)
    records = [*RECORDS, *(r["text"] for r in RECORDS if extractor.finds_triggers)]
    assert on_gpu.device.type != "cpu" and spans_of(on_gpu(records)) == spans_of(extractor(records))


@ON_A_GPU
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_it_trains_on_a_gpu_in_half_precision(make, precision, tmp_path):
    model, processor = make()
    rates = {"learning_rate": 0.01, "head_learning_rate": 0.01}
    settings = LampeaeTrainingArguments(tmp_path, max_steps=150, eval_steps=150, **rates, **{precision: True})
    trainer = LampeaeTrainer(model, settings, processing_class=processor, train_dataset=RECORDS, eval_dataset=RECORDS)
    trainer.train()
    assert trainer.model.device.type != "cpu"
    trainer.save_model()
    assert score(load(tmp_path)(RECORDS), RECORDS, heads=False)["arg_c"]["f1"] > 0.9


def test_attention_implementations_agree(fitted):
    extractor, folder = fitted
    batch = extractor.processor(RECORDS)
    eager, usual = AutoModel.from_pretrained(folder, attn_implementation="eager"), AutoModel.from_pretrained(folder)
    assert eager.backbone.config._attn_implementation == "eager"
    torch.testing.assert_close(numbers(eager, batch), numbers(usual, batch), atol=1e-3, rtol=1e-4)


def test_merging_lora_or_saving_it_alone_changes_nothing(make, tmp_path):
    model, processor = make()
    adapted, batch = add_lora(model, 4).eval(), processor(RECORDS)
    with torch.no_grad():
        for parameter in (p for p in adapted.parameters() if p.requires_grad):
            parameter.copy_(torch.randn_like(parameter).mul(0.1).half())
    assert sum("lora_A" in name for name, _ in adapted.named_parameters()) == sum(
        isinstance(module, torch.nn.Linear) for module in make()[0].backbone.modules()
    )
    merged = numbers(plain_copy(adapted, tmp_path), batch)
    torch.testing.assert_close(merged["loss"], adapted(**batch).loss, atol=1e-2, rtol=1e-2)
    torch.testing.assert_close(
        numbers(load_adapter(tmp_path, model.on_backbone(model.config)), batch), merged, atol=1e-4, rtol=1e-4
    )
    expected = numbers(adapted, batch)
    torch.testing.assert_close(numbers(adapted.merge_and_unload(), batch), expected, atol=1e-3, rtol=1e-4)


def test_activation_checkpointing_gives_the_same_gradients(make):
    def gradients(checkpointing):
        model, processor = make(lora_rank=4)
        if checkpointing:
            model.activation_checkpointing_enable()
        model(**processor(RECORDS)).loss.backward()
        return {name: p.grad for name, p in model.named_parameters() if p.requires_grad}

    torch.testing.assert_close(gradients(True), gradients(False))


def test_fine_tuning_starts_from_the_same_model(fitted):
    model, processor = new_model(RECORDS, model=str(fitted[1]), schema={"Pay": ["Amount", "Seller"]}, lora_rank=0)
    assert processor.schema.find("pay") and "Pay" not in fitted[0].model.config.schema
    assert spans_of(ArgumentExtractionPipeline(model, processor, device="cpu")(RECORDS)) == spans_of(fitted[0](RECORDS))


def test_a_type_without_roles_gets_no_arguments(make):
    model, processor = make(schema={"Rain": []})
    gold = [record("x", "It rained.", ("Rain", "rained")), RECORDS[0]]
    for records in (gold[:1], gold):
        output = model.eval()(**processor(records))
        assert output.loss.isfinite() and processor.decode(output, records)[0]["events"][0]["arguments"] == []


def test_a_new_model_keeps_the_backbones_weights_and_trains(build, backbone):
    model, _ = build()
    torch.testing.assert_close(model.backbone.state_dict(), AutoModel.from_pretrained(backbone).state_dict())
    assert all(module.training for module in model.modules())


def test_a_bare_backbone_is_no_checkpoint(build, backbone):
    with pytest.raises(LampeaeError, match="not a lampeae model"):
        load(backbone)
    with pytest.raises(LampeaeError, match="from_backbone"):
        LampeaeForArgumentExtraction.from_pretrained(backbone, config=build()[0].config)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format_version": 3}, "upgrade lampeae"),
        ({"window": 600}, "room for 504"),
        ({"anchors": "other"}, "'dynamic' or 'static'"),
        ({"threshold": 2}, "between 0 and 1"),
        ({"rank": 0}, "positive integer"),
        ({"backbone": {"model_type": "gpt2"}}, "BART, T5 or RoBERTa family"),
        ({"backbone": {"model_type": "roberta"}, "token_states": "decoder"}, "encoder-decoder backbone"),
    ],
)
def test_bad_configs_are_refused(settings, message):
    with pytest.raises(LampeaeError, match=message):
        LampeaeConfig(**settings)
