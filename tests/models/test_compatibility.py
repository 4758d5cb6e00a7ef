"""Checkpoints of each released format keep giving the results that they gave."""

import shutil

import pytest
from support import ROOT, from_jsonl

from modeling_lampeae import load
from modeling_lampeae.inference.loading import BUNDLED

FIXTURES = ROOT / "tests/fixtures"


def approximately(value):
    if isinstance(value, dict):
        return {key: approximately(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, abs=5e-4) if isinstance(value, float) else value


def check(extractor, results):
    """A record whose id starts with "plain" was given as text alone, and the others with their triggers."""
    expected = from_jsonl(results.read_text(encoding="utf-8"))
    given = [{"id": r["id"], "text": r["text"]} if r["id"].startswith("plain") else r for r in expected]
    assert extractor(given) == approximately(expected)


@pytest.mark.parametrize("name", ["format-1", "format-1-fitted", "format-1-xgear", "format-2"])
def test_a_stored_checkpoint_gives_its_stored_results(name):
    check(load(FIXTURES / name, device="cpu"), FIXTURES / name / "results.jsonl")


def test_a_distilled_checkpoint_still_reads_its_llm():
    folder = FIXTURES / "format-1-fitted"
    check(load(folder, device="cpu", prior="llm"), folder / "results-llm.jsonl")


def test_the_adapter_that_was_bundled_with_format_1_opens_as_a_folder(tmp_path):
    folder = shutil.copytree(BUNDLED["wikievents"], tmp_path / "adapter")
    check(load(folder, device="cpu"), FIXTURES / "format-1-bundled/results.jsonl")
