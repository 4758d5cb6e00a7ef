"""`--schema`, `--types` and `--spans` with `evaluate`, `--resume` and `--ray`."""

import json
import pickle
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from support import from_jsonl, make_backbone, record, write_jsonl

from modeling_lampeae import ArgumentExtractionPipeline
from modeling_lampeae.cli import extract, ray_options
from modeling_lampeae.inference import chunks, ray_cluster

GOLD = [record(name, "The mill hired a cook.", ("Hire", "hired", ("Employer", "mill"))) for name in "abc"]


@pytest.fixture(scope="module")
def model(build, tmp_path_factory):
    backbone, folder = make_backbone(tmp_path_factory.mktemp("roberta"), "roberta"), tmp_path_factory.mktemp("joint")
    model, processor = build(backbone=backbone, prior=None, reader="joint", find_triggers=True)
    model.config.learnt_spans = ["phrase", "head"]
    ArgumentExtractionPipeline(model, processor, device="cpu").save_pretrained(folder)
    return folder


@pytest.fixture
def schema(tmp_path):
    (tmp_path / "schema.yaml").write_text("Hire: [Employer]\nFire: [Employer]\n")
    return tmp_path / "schema.yaml"


@pytest.fixture
def options(model, schema, tmp_path):
    return write_jsonl(tmp_path / "gold", GOLD), "--model", model, "--schema", schema, "--spans", "head"


def test_evaluate_uses_the_schema(cli, options):
    status, output, messages = cli("evaluate", *options, "--no-heads", "--json", "--threshold", 0)
    assert status == 0 and "0 of 3 gold arguments are out of reach" in messages and "Not extracted" not in messages
    assert json.loads(output)["arg_c"]["predicted"] >= 3


def test_evaluate_looks_only_for_the_types(cli, options, capsys):
    flags = [*options, "--no-heads", "--json", "--analyze", "--trigger-threshold", 0, "--types", "Fire"]
    _, output, messages = cli("evaluate", *flags, "--threshold", 0, "--find-triggers")
    by_type = json.loads(output)["analysis"]["by_type"]
    assert by_type["Fire"]["predicted"] and not by_type["Hire"]["predicted"] and "not in --types" in messages
    with pytest.raises(SystemExit):
        cli("evaluate", *flags)
    assert "--types goes with" in capsys.readouterr().err


def test_a_changed_schema_is_a_changed_run(cli, options, schema, tmp_path, monkeypatch):
    def stop(extractor, chunk, **settings):
        if chunk.first == 2:
            raise KeyboardInterrupt
        return chunks.extract_chunk(extractor, chunk, **settings)

    command, output = ["extract", *options, "--resume", "--output", tmp_path / "out.jsonl"], tmp_path / "out.jsonl"
    monkeypatch.setattr(chunks, "RECORDS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(extract, "extract_chunk", stop)
        assert cli(*command)[0] == 130
    assert "--types was not given" in cli(*command, "--types", "Hire")[2]
    assert "--spans was head" in cli(*command, "--spans", "phrase")[2]
    schema.write_text("Hire: {description: a job starts, roles: [Employer]}\nFire: [Employer]\n")
    assert "--schema was sha256:" in cli(*command)[2]
    (moved := tmp_path / "moved.json").write_text('{"Fire": ["Employer"], "Hire": ["Employer"]}')
    status, _, messages = cli(*command, "--schema", moved)
    assert (
        status == 0
        and "after 2 entries" in messages
        and output.read_text() == cli("extract", *options, "--schema", moved)[1]
    )


def test_rays_workers_need_no_schema_file(cli, options, schema, monkeypatch):
    def extract_on_pool(given, load, models, workers, gpu):
        schema.unlink()
        extractor = pickle.loads(pickle.dumps(load))(model=models["model"][0])
        return ((chunk, chunks.extract_chunk(extractor, chunk)) for chunk in given)

    # test_ray.py runs the real pool. Here only what is sent to a worker matters.
    pool = SimpleNamespace(Model=lambda *parts: parts, extract_on_pool=extract_on_pool)
    monkeypatch.setitem(sys.modules, "modeling_lampeae.inference.ray_pool", pool)
    monkeypatch.setattr(ray_cluster, "connected", lambda address, workers: nullcontext())
    monkeypatch.setattr(ray_options, "require_extra", lambda *names: None)
    command = ["extract", *options, "--types", "Hire", "--threshold", 0, "--device", "cpu"]
    expected = cli(*command)[1]
    assert cli(*command, "--ray")[:2] == (0, expected)
    assert from_jsonl(expected)[0]["events"][0]["arguments"][0]["role"] == "Employer"
