"""The shipped model in the paper's form, with its real base models."""

import pytest
import torch
from safetensors.torch import load_file
from servers import serve
from support import AWKWARD, PLAIN, run_python, span

from modeling_lampeae import load, read, score
from modeling_lampeae.inference.loading import BUNDLED


@pytest.fixture(scope="module")
def shipped():
    return load("wikievents", device="cpu")


def asked(text, trigger=None):
    return {"text": text, "events": [{"type": "Life.Die", "trigger": trigger or span(text, "killed")}]}


def victims(event):
    return [(a["start"], a["text"]) for a in event["arguments"] if a["role"] == "Victim"]


@pytest.mark.parametrize("name", AWKWARD)
def test_it_finds_the_victim_with_exact_offsets(shipped, name):
    text = AWKWARD[name]
    found = shipped(asked(text))
    assert found["text"] == text
    assert victims(found["events"][0]) == [(text.index("civilians"), "civilians")]
    assert all(text[a["start"] : a["end"]] == a["text"] for a in found["events"][0]["arguments"])


@pytest.mark.parametrize("name", [name for name in AWKWARD if name != "far in"])
def test_it_finds_the_trigger_in_plain_text(shipped, name):
    text = AWKWARD[name]
    (event,) = (event for event in shipped(text)["events"] if event["type"] == "Life.Die.Unspecified")
    assert event["trigger"].items() >= span(text, "killed").items()
    assert victims(event) == [(text.index("civilians"), "civilians")]


def test_it_tells_repeated_triggers_and_arguments_apart(shipped):
    text = "A bomb killed two soldiers in Kabul. A day later, a flood killed nine soldiers in Herat."
    for find in (text.index, text.rindex):
        start = find("killed")
        found = shipped(asked(text, {"start": start, "end": start + 6}))
        assert victims(found["events"][0]) == [(find("soldiers"), "soldiers")]


def test_once_cached_it_makes_no_request(shipped):
    requests = []
    with serve(lambda *request: requests.append(request) or (404, {}, {})) as url:
        command = [
            "extract",
            "--text",
            PLAIN.replace("killed", "<t>killed</t>"),
            "--type",
            "Life.Die",
            "--model",
            "wikievents",
        ]
        shipped(asked(PLAIN))
        result = run_python("-m", "modeling_lampeae", *command, HF_ENDPOINT=url)
    assert (requests, result.stderr) == ([], "")
    assert "Victim" in result.stdout


def test_it_is_small_and_pinned(shipped):
    file = BUNDLED["wikievents"] / "adapter_model.safetensors"
    assert file.stat().st_size <= 15e6
    assert {tensor.dtype for tensor in load_file(file).values()} == {torch.float16}
    config = shipped.model.config
    assert config.uses_prior and len(config.backbone_revision) == len(config.prior_revision) == 40


@torch.no_grad()
def test_its_prior_varies_between_events():
    shipped = load("wikievents", device="cpu", prior="llm")
    batch = shipped.processor([asked(PLAIN), asked("Police killed the gunman after a long chase through the city.")])
    one, other = shipped.model.head.probes.bottleneck(batch["prior"])
    assert torch.cosine_similarity(one, other, 0) < 0.95


def test_it_reproduces_the_dev_score_in_its_config(shipped, shared):
    gold = list(read(shared / "corpora/wikievents/dev.jsonl", original_text=True))
    found = score(shipped(gold), gold, heads=False)["arg_c"]["f1"]
    assert found == pytest.approx(shipped.model.config.provenance["dev"]["arg_c"], abs=0.015)
