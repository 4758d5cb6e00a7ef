"""Runs the code in the docs. The README gets the real model; elsewhere tiny ones take the real ones' names."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from servers import running_hub, serve
from support import ROOT, make_backbone, run_python, write_jsonl
from test_corpora import ONEIE

from modeling_lampeae import read
from modeling_lampeae.models.lampeae.config import DEFAULT_PRIOR, JOINT_BACKBONE, LampeaeConfig

CARDS = [ROOT / "README.md", *sorted(ROOT.glob("modeling_lampeae/pretrained/*/README.md"))]
PAGES = [*sorted((ROOT / "docs").glob("*.md")), ROOT / "metrics/argument_extraction/README.md"]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def run_page(page, folder, **environment):
    for name in ("examples", "metrics", "dataset_scripts", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run_python(ROOT / "tests/run_blocks.py", json.dumps(blocks(page)), cwd=folder, PATH=path, **environment)


@pytest.mark.parametrize("page", CARDS, ids=lambda page: page.parent.name)
def test_pages_about_the_bundled_model(page, tmp_path):
    run_page(page, tmp_path)


@pytest.fixture(scope="module")
def miniature(tmp_path_factory, backbone, llm):
    """The environment of a small world: a Hub, a corpus, its mirror, and this package with a tiny bundled model."""
    folder = tmp_path_factory.mktemp("miniature")
    corpus = folder / "corpora/wikievents"
    corpus.mkdir(parents=True)
    line = {**ONEIE, "event_mentions": [{**ONEIE["event_mentions"][0], "event_type": "Life.Die"}]}
    for split in ("train", "dev", "test"):
        write_jsonl(corpus / f"{split}.jsonl", [line])
    for name, file in (("wikievents_pt", "dev_pt.jsonl"), ("phee", "train.json"), ("phee", "dev.json")):
        (corpus.parent / name).mkdir(exist_ok=True)
        write_jsonl(corpus.parent / name / file, [line])
    sample = list(read(ROOT / "examples/sample.jsonl"))
    for event in (event for record in sample for event in record["events"]):
        event["arguments"] = [{"role": "Victim", **event["trigger"]}]
    shutil.copytree(ROOT / "modeling_lampeae", folder / "modeling_lampeae", ignore=shutil.ignore_patterns("pretrained"))
    with running_hub() as hub, serve(lambda *request: (200, line, {})) as mirror:
        hub.add(LampeaeConfig.default_backbone, backbone)
        hub.add(DEFAULT_PRIOR, llm)
        hub.add(JOINT_BACKBONE, make_backbone(folder / "roberta", "roberta"))
        hub.add("FacebookAI/xlm-roberta-base", make_backbone(folder / "xlmr", "xlm-roberta"))
        environment = {**hub.environment(folder / "home"), "PYTHONPATH": folder, "LAMPEAE_SHARED": folder}
        flags = ["--train", write_jsonl(folder / "gold", sample), "--max_steps", 2]
        for name, kind in (("general", ["--reader", "joint"]), ("wikievents", ["--anchors", "dynamic"])):
            run_python("-m", "modeling_lampeae", "train", *flags, *kind, "--output", name, cwd=folder, **environment)
            shutil.copytree(folder / name / "adapter", folder / "modeling_lampeae/pretrained" / name)
        yield {**environment, "MIRROR": mirror, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_other_pages(page, miniature, tmp_path):
    run_page(page, tmp_path, **miniature)


@pytest.mark.parametrize("page", [*CARDS, *PAGES], ids=lambda page: f"{page.parent.name}/{page.name}")
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / (target or page.name)).read_text(encoding="utf-8", errors="replace")
        assert not anchor or anchor in [
            h.lower().replace(" ", "-").translate(str.maketrans("", "", "'?"))
            for h in re.findall(r"^#+ (.*)", text, re.MULTILINE)
        ]


def test_the_schema_shown_is_the_one_shipped():
    assert ("yaml", (ROOT / "examples/schema.yaml").read_text()) in blocks(ROOT / "docs/schemas.md")
