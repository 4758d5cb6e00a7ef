"""The ONNX backend and its cache. An export takes seconds, so tests share them."""

import copy
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import DIE, RECORDS, UNSPACED, from_jsonl, make_backbone, record, spans_of

from modeling_lampeae import ArgumentExtractionPipeline, LampeaeError, load
from modeling_lampeae.inference import loading
from modeling_lampeae.inference.onnx import cache as onnx_cache
from modeling_lampeae.inference.onnx import export as onnx_export
from modeling_lampeae.inference.onnx.int8 import round_weights

LONG = record("long", "It rained all day. " * 30 + "A storm killed two sailors. " + "So it was. " * 30, (DIE, "killed"))
TEXTS = [r["text"] for r in [*RECORDS, LONG]]
XGEAR = {"architecture": "xgear", "prior": None}


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onnx_cache, "HF_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="module")
def fast(trained, home):
    return load(trained, backend="onnx")


@pytest.fixture
def no_weights(fast, monkeypatch):
    """Fail a test that reads torch's weights, as an export must."""
    monkeypatch.setattr(loading, "_load_model", lambda *args: pytest.fail("the weights were loaded"))


def saved(parts, folder):
    ArgumentExtractionPipeline(*parts, device="cpu").save_pretrained(folder)
    return folder


def test_it_finds_what_torch_finds(fast, extractor):
    assert any(spans for events in spans_of(extractor(RECORDS)) for spans in events)
    assert spans_of(fast(RECORDS)) == spans_of(extractor(RECORDS))
    found, expected = (
        [[(e["type"], e["trigger"]["start"]) for e in r["events"]] for r in side(TEXTS[:4])]
        for side in (fast, extractor)
    )
    assert found == expected and any(found)


@pytest.mark.parametrize(
    ("family", "settings"), [("t5", {"anchors": "static", "token_states": "decoder"}), ("xlm-roberta", {})]
)
def test_other_backbones_agree_on_a_padded_batch(family, settings, build, tmp_path):
    # Prompts of different lengths, one of them with a single slot and one with none.
    odd = [
        record("one", "He left.", ("Leave", "left", ("Who", "He"))),
        record("none", "It rained.", ("Rain", "rained")),
    ]
    records = [*RECORDS, *UNSPACED, LONG, *odd]
    model, processor = build(
        records, backbone=make_backbone(tmp_path / "base", family), find_triggers=False, **settings
    )
    exported = load(saved((model, processor), tmp_path / "model"), backend="onnx").model
    batch = processor(records)
    assert ("prior" in batch) == (family != "t5")
    with torch.no_grad():
        expected, found = model.eval()(**batch), exported(**batch)
    real = batch["slot_roles"] >= 0
    for name in ("start_logits", "end_logits"):
        torch.testing.assert_close(found[name][real].softmax(-1), expected[name][real].softmax(-1), atol=0.1, rtol=0)
    torch.testing.assert_close(found.scores, expected.scores, atol=0.1, rtol=0)
    with pytest.raises(LampeaeError, match="no trigger head"):
        exported.trigger_outputs()


def test_a_result_depends_on_neither_batch_nor_threads(fast, trained, monkeypatch):
    # With no threshold, every slot's score is compared.
    every, inputs = load(trained, backend="onnx", threshold=0), [*RECORDS, LONG, *({"text": t} for t in TEXTS)]
    alone = [every(item)["events"] for item in inputs]
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert [r["events"] for r in every(inputs)] == alone
    assert [r["events"] for r in every(inputs[::-1], batch_size=2)] == alone[::-1]


def test_the_backbone_is_in_int8_and_telemetry_is_off(fast, extractor):
    import onnx

    graph = onnx.load(fast.model.folder / "forward.onnx").graph
    layers = sum(isinstance(layer, torch.nn.Linear) for layer in extractor.model.backbone.modules())
    assert sum(node.op_type == "MatMulIntegerToFloat" for node in graph.node) == layers
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_no_pair_of_weights_can_saturate_16_bits():
    weights = np.random.default_rng(0).uniform(-1, 1, (500, 64)).astype(np.float32)
    weights[0] = 0
    rounded, scales = round_weights(weights)
    pairs = rounded.astype(int).reshape(-1, 2)
    assert 255 * max(pairs.clip(min=0).sum(1).max(), -pairs.clip(max=0).sum(1).min()) < 2**15
    assert np.all(np.abs(rounded * scales[:, None] - weights) <= 0.501 * scales[:, None])


def test_a_warm_cache_serves_a_copy_other_settings_and_the_command(fast, trained, no_weights, cli, gold_file, tmp_path):
    moved = shutil.copytree(trained, tmp_path / "moved")
    again = load(moved, backend="onnx", window=3, threshold=0.9, trigger_threshold=0.9, output_gate=True)
    assert again.model.folder == fast.model.folder
    assert all(0 < a["gate"] < 1 for r in again(RECORDS) for e in r["events"] for a in e["arguments"])
    status, out, _ = cli("extract", gold_file, "--model", trained, "--backend", "onnx")
    assert status == 0 and from_jsonl(out) == fast(RECORDS)


def test_what_changes_a_graph_changes_its_entry(fast, trained, tmp_path, monkeypatch):
    def entry(folder, **settings):
        return onnx_cache.entry(loading.fingerprint(folder), loading.load_processor(folder, **settings).config)

    assert entry(trained) == fast.model.folder
    weights = shutil.copytree(trained, tmp_path / "changed") / "model.safetensors"
    content = weights.read_bytes()
    weights.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    entries = [entry(trained), entry(weights.parent), entry(trained, max_span=1)]
    entries.append(entry(trained, prior="llm" if fast.model.config.prior == "distilled" else "distilled"))
    monkeypatch.setattr(onnx_cache, "version", lambda name: "0")
    entries.append(entry(trained))
    monkeypatch.setattr(onnx_cache, "_CODE", [])
    entries.append(entry(trained))
    assert len(set(entries)) == len(entries)


def test_an_adapter_is_fingerprinted_with_its_local_backbone(trained, backbone, tmp_path):
    adapter, base = shutil.copytree(trained / "adapter", tmp_path / "a"), shutil.copytree(backbone, tmp_path / "b")
    config = loading.load_processor(adapter).config
    config.backbone_name = str(base)
    config.save_pretrained(adapter)
    before = loading.fingerprint(adapter)
    (base / "model.safetensors").write_bytes(b"other weights")
    assert loading.fingerprint(adapter) != before


@pytest.mark.parametrize("name", ["forward.onnx.data", "trigger_outputs.onnx", "manifest.json"])
def test_a_damaged_entry_is_replaced(name, fast, trained, tmp_path, monkeypatch, caplog):
    good = fast.model.folder
    damaged = shutil.copytree(good, tmp_path / "lampeae/onnx" / good.name) / name
    damaged.write_bytes(damaged.read_bytes()[::-1])
    monkeypatch.setattr(onnx_cache, "HF_HOME", str(tmp_path))
    monkeypatch.setattr(onnx_export, "export", lambda _, __, to: [shutil.copy(f, to) for f in good.glob("*.onnx*")])
    assert load(trained, backend="onnx")(TEXTS) == fast(TEXTS)
    assert "damaged" in caplog.text and damaged.read_bytes() == (good / name).read_bytes()


def test_of_several_loaders_one_writes(tmp_path):
    folder, start, written = tmp_path / "entry", threading.Barrier(4), []

    def write(scratch):
        written.append(folder.exists())
        (scratch / "forward.onnx").write_bytes(bytes(5_000_000))

    def open_entry(_):
        start.wait()
        onnx_cache.fill(folder, write)
        return (folder / "forward.onnx").stat().st_size

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(open_entry, range(4))) == [5_000_000] * 4
    assert written == [False]


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LampeaeError, match="set HF_HOME"):
        onnx_cache.fill(tmp_path / "file/entry", print)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_an_export_that_disagrees_is_refused_and_not_kept(precision, trained, tmp_path, monkeypatch):
    trace = onnx_export._trace

    def trace_other_weights(method, *args):
        method = copy.deepcopy(method)
        method.model.head.selector.start *= 1.05
        return trace(method, *args)

    def round_wrongly(weights):
        rounded, scales = round_weights(weights)
        return rounded, -scales

    monkeypatch.setattr(onnx_cache, "HF_HOME", str(tmp_path))
    if precision == "float32":
        monkeypatch.setattr(onnx_export, "_trace", trace_other_weights)
    else:
        monkeypatch.setattr("modeling_lampeae.inference.onnx.int8.round_weights", round_wrongly)
    with pytest.raises(LampeaeError, match=f"the {precision} export of this model disagrees with torch"):
        load(trained, backend="onnx")
    assert not any(path.is_dir() for path in (tmp_path / "lampeae/onnx").iterdir())


def test_nan_is_a_disagreement():
    error = onnx_export.errors([{"gate": torch.ones(2)}], [{"gate": torch.tensor([1, torch.nan])}])["gate"]
    assert not error <= 1


def test_xgear_is_refused_but_its_triggers_are_not(fast, trained, build, tmp_path):
    folder = saved(build(**XGEAR), tmp_path)
    with pytest.raises(LampeaeError, match="X-Gear has no ONNX backend"):
        load(folder, backend="onnx")
    both = load(folder, backend="onnx", triggers=trained)
    assert both.triggers.model.folder == fast.model.folder
    assert [e["trigger"] for e in both(TEXTS[0])["events"]] == [e["trigger"] for e in fast(TEXTS[0])["events"]] != []


def test_what_cannot_work_is_refused(fast, trained, no_weights, tmp_path, monkeypatch):
    for options, message in [
        ({"backend": "ort"}, "'torch' or 'onnx'"),
        ({"backend": "onnx", "device": 0}, "for CPUs"),
        ({"backend": "onnx", "device": torch.device("cuda")}, "for CPUs"),
        ({"backend": "onnx", "dtype": "float16"}, "for the torch backend"),
        ({"dtype": "int8"}, "dtype must be"),
    ]:
        with pytest.raises(LampeaeError, match=message):
            load(trained, **options)
    with pytest.raises(LampeaeError, match="backend='torch'"):
        fast.save_pretrained(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(LampeaeError, match=r'pip install ".\[onnx\]"'):
        load(trained, backend="onnx")
