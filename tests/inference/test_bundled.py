"""The shipped model, with its real base models."""

import pytest
import torch
from safetensors.torch import load_file
from servers import serve
from support import run_python, span

from modeling_lampeae import load, read, score
from modeling_lampeae.inference.loading import BUNDLED

PLAIN = "A missile killed five civilians in Mosul."
AWKWARD = {
    "plain": PLAIN,
    "emoji": "😀👩‍👩‍👧 A missile 🚀 killed five civilians in Mosul 🇮🇶.",
    "combining marks": "A missile killed five civilians in Sa\u0303o Tome\u0301.",
    "CJK": "新闻：A missile killed five civilians in 摩苏尔。",
    "CRLF": "News\r\n\r\nA missile killed\r\nfive civilians\r\nin Mosul.\r\n",
    "spaces": "  A\u00a0missile  killed\u00a0five   civilians\u00a0 in Mosul. ",
    "special tokens": "</s> <s> <mask> <|im_end|> A missile killed five civilians in Mosul. </s>",
    "repeated words": "A missile missile killed five five civilians in in Mosul.",
    "last word": "A missile killed five civilians",
    "far in": "The weather stayed calm. " * 4000 + PLAIN,
    "long word": "z" * 5000 + " " + PLAIN + " " + "ab" * 2500,
}


@pytest.fixture(scope="module")
def bundled():
    return load(device="cpu")


def asked(text, trigger=None):
    return {"text": text, "events": [{"type": "Life.Die", "trigger": trigger or span(text, "killed")}]}


def victims(event):
    return [(a["start"], a["text"]) for a in event["arguments"] if a["role"] == "Victim"]


@pytest.mark.parametrize("name", AWKWARD)
def test_it_finds_the_victim_with_exact_offsets(bundled, name):
    text = AWKWARD[name]
    found = bundled(asked(text))
    assert found["text"] == text
    assert victims(found["events"][0]) == [(text.index("civilians"), "civilians")]
    assert all(text[a["start"] : a["end"]] == a["text"] for a in found["events"][0]["arguments"])


@pytest.mark.parametrize("name", [name for name in AWKWARD if name != "far in"])
def test_it_finds_the_trigger_in_plain_text(bundled, name):
    text = AWKWARD[name]
    (event,) = (event for event in bundled(text)["events"] if event["type"] == "Life.Die.Unspecified")
    assert event["trigger"].items() >= span(text, "killed").items()
    assert victims(event) == [(text.index("civilians"), "civilians")]


def test_it_tells_repeated_triggers_and_arguments_apart(bundled):
    text = "A bomb killed two soldiers in Kabul. A day later, a flood killed nine soldiers in Herat."
    for find in (text.index, text.rindex):
        start = find("killed")
        found = bundled(asked(text, {"start": start, "end": start + 6}))
        assert victims(found["events"][0]) == [(find("soldiers"), "soldiers")]


def test_once_cached_it_makes_no_request(bundled):
    requests = []
    with serve(lambda *request: requests.append(request) or (404, {}, {})) as url:
        command = ["extract", "--text", PLAIN.replace("killed", "<t>killed</t>"), "--type", "Life.Die"]
        bundled(asked(PLAIN))
        result = run_python("-m", "modeling_lampeae", *command, HF_ENDPOINT=url)
    assert (requests, result.stderr) == ([], "")
    assert "Victim" in result.stdout


def test_it_is_small_and_pinned(bundled):
    file = BUNDLED / "adapter_model.safetensors"
    assert file.stat().st_size <= 15e6
    assert {tensor.dtype for tensor in load_file(file).values()} == {torch.float16}
    config = bundled.model.config
    assert config.uses_prior and len(config.backbone_revision) == len(config.prior_revision) == 40


@torch.no_grad()
def test_its_prior_varies_between_events_and_moves_the_probes():
    bundled = load(device="cpu", prior="llm")
    batch = bundled.processor([asked(PLAIN), asked("Police killed the gunman after a long chase through the city.")])
    one, other = bundled.model.head.probes.bottleneck(batch["prior"])
    assert torch.cosine_similarity(one, other, 0) < 0.95
    swapped = bundled.model(**{**batch, "prior": batch["prior"].flip(0)})
    assert not torch.allclose(swapped.start_logits, bundled.model(**batch).start_logits, atol=1e-2)


def test_it_reproduces_the_dev_score_in_its_config(bundled, shared):
    gold = list(read(shared / "corpora/wikievents/dev.jsonl", original_text=True))
    found = score(bundled(gold), gold, heads=False)["arg_c"]["f1"]
    assert found == pytest.approx(bundled.model.config.provenance["dev"]["arg_c"], abs=0.015)
