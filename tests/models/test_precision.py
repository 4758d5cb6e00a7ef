"""Which precision a pipeline multiplies in, and the faster products on a CPU."""

import copy

import pytest
import torch
from support import RECORDS, make_backbone, spans_of
from transformers import AutoModel, AutoProcessor, pipeline

from modeling_lampeae import ArgumentExtractionPipeline, LampeaeConfig, add_lora, load
from modeling_lampeae.models import precision
from modeling_lampeae.models.model import evaluating
from modeling_lampeae.models.packed_products import can_pack

TEXTS = [record["text"] for record in RECORDS]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_leaves_the_head_and_the_weights_in_float32(dtype, trained, extractor):
    half, seen = load(trained, device="cpu", dtype=dtype), {}
    model = half.model
    layers = {"backbone": model.backbone.encoder.layers[0].fc1, "triggers": model.head.triggers.types}
    for name, layer in {**layers, "head": model.head.probes.hypernetwork.hidden}.items():
        layer.register_forward_hook(lambda _, __, output, name=name: seen.update({name: output.dtype}))
    assert spans_of(half(TEXTS[:4])) == spans_of(extractor(TEXTS[:4]))
    assert seen == {"backbone": dtype, "triggers": torch.float32, "head": torch.float32}
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}


@pytest.mark.parametrize(
    ("backbone", "version", "device", "native", "expected"),
    [
        ({"model_type": "bart"}, 2, "cpu", True, torch.bfloat16),
        ({"model_type": "bart"}, 2, "cpu", False, torch.float32),
        ({"model_type": "bart"}, 1, "cpu", True, torch.float32),
        ({"model_type": "bart", "d_model": 32}, 2, "cpu", True, torch.float32),
        ({"model_type": "bart"}, 1, "cuda", True, torch.float16),
        ({"model_type": "xlm-roberta"}, 2, "mps", False, torch.float16),
        ({"model_type": "mt5"}, 2, "cuda", True, torch.bfloat16),
        ({"model_type": "mt5"}, 2, "cuda", False, torch.float32),
    ],
)
def test_the_default_is_the_fastest_that_is_sound(backbone, version, device, native, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **options: native)
    monkeypatch.setattr(precision, "has_native_bfloat16", lambda: native)
    config = LampeaeConfig(backbone=backbone, format_version=version)
    assert precision.default_dtype(config, torch.device(device)) == expected


@pytest.fixture
def wide(monkeypatch):
    """Have tiny models treated as real ones are."""
    monkeypatch.setattr(precision, "WIDE", 1)


@pytest.mark.parametrize(("dtype", "expected"), [("auto", torch.bfloat16), ("float32", torch.float32)])
def test_the_stock_pipeline_function_has_the_same_default(trained, wide, monkeypatch, dtype, expected):
    monkeypatch.setattr(precision, "has_native_bfloat16", lambda: True)
    model, processor = AutoModel.from_pretrained(trained), AutoProcessor.from_pretrained(trained)
    extractor = pipeline("event-argument-extraction", model, processor=processor, device="cpu", dtype=dtype)
    assert extractor.model.compute_dtype == expected


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05)])
@pytest.mark.parametrize("family", ["roberta", "t5"])
def test_faster_products_follow_the_weights(build, wide, tmp_path, family, dtype, tolerance):
    if not can_pack(dtype):
        pytest.skip("this CPU gets torch's own products")
    model, processor = build(backbone=make_backbone(tmp_path, family), anchors="static")
    ArgumentExtractionPipeline(model, processor, device="cpu", dtype=dtype)
    batch = processor(RECORDS)

    def loss(model):
        with torch.profiler.profile() as profile, evaluating(model):
            found = model(**batch).loss.item()
        assert any(event.name.startswith("mkldnn::") for event in profile.events())
        assert found == pytest.approx(model.eval()(**batch).loss.item(), rel=tolerance)
        return found

    before = loss(model)
    adapted = add_lora(model, 4)
    for name, parameter in adapted.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.5)
    merged = adapted.merge_and_unload()
    assert loss(merged) != pytest.approx(before, rel=1e-3)
    assert not any("forward" in vars(layer) for layer in copy.deepcopy(merged).modules())
