"""What the end of training fits: calibration, threshold and the distilled prior. And the ablations."""

import copy
import json
import random

import numpy as np
import pytest
import torch
from support import RECORDS, make_backbone, record, spans_of, write_jsonl

from modeling_lampeae import ArgumentExtractionPipeline, LampeaeError, load, score
from modeling_lampeae.data.scores import probability, to_log_odds
from modeling_lampeae.models.lampeae import prior
from modeling_lampeae.training.fitting import dev_scores as dev
from modeling_lampeae.training.fitting.platt_scaling import fit_scores
from modeling_lampeae.training.fitting.prior_distillation import fit_low_rank
from modeling_lampeae.training.splits import draw_events

TRIGGERED = [r for r in RECORDS if r["events"]]


def scores_of(records):
    return [a["score"] for r in records for e in r["events"] for a in e["arguments"]]


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_recovers_a_calibration_and_a_threshold_near_the_best(seed):
    generator = random.Random(seed)
    truth = [generator.uniform(0.1, 0.6), generator.uniform(-1, 1)]
    odds = [generator.gauss(0, 8) for _ in range(6000)]
    candidates = [(x, generator.random() < probability(x, truth)) for x in odds]
    gold = round(1.3 * sum(right for _, right in candidates))
    calibration, threshold = fit_scores(candidates, gold)
    assert calibration == pytest.approx(truth, abs=0.15)

    def f1(cut):
        kept = [right for x, right in candidates if probability(x, calibration) > cut]
        return 2 * sum(kept) / (len(kept) + gold)

    assert f1(threshold) > max(map(f1, np.arange(0.05, 1, 0.05))) - 0.005


@pytest.mark.parametrize(
    "candidates",
    [[], [(1.0, True)] * 50, [(float(x), x > 0) for x in range(-5, 5)], [(float(x), x < 0) for x in range(-30, 30)]],
)
def test_too_little_or_contrary_evidence_gives_no_fit(candidates):
    assert fit_scores(candidates, 50) is None


def test_extreme_log_odds_stay_finite():
    assert (probability(-1e9), probability(1e9)) == (0, 1)
    assert to_log_odds(0) == pytest.approx(-to_log_odds(1))


@pytest.fixture(scope="module")
def noisy_dev():
    """Copies of the training records, with noise after them that makes the model less sure and more often wrong."""
    generator = random.Random(0)
    copies = [{**copy.deepcopy(r), "id": f"{r['id']}{n}"} for n in range(24) for r in TRIGGERED]
    for item in copies[::2]:
        item["text"] += "".join(generator.choices([" cook", " guest", " farmer", " in Cork", " bread", " mare"], k=12))
    return copies


@pytest.mark.parametrize("flags", [[], ["--threshold", 0.25], ["--architecture", "xgear"]])
def test_training_stores_what_it_fits_and_the_card_has_the_saved_models_score(
    cli, tmp_path, backbone, llm, gold_file, noisy_dev, flags
):
    data = ["--train", gold_file, "--dev", write_jsonl(tmp_path / "dev.jsonl", noisy_dev), "--output", tmp_path / "m"]
    tiny = ["--backbone", backbone, "--bf16", "false", *([] if "xgear" in flags else ["--prior", llm])]
    schedule = ["--max_steps", 50, "--learning_rate", 0.01, "--eval_strategy", "no", "--save_strategy", "no"]
    status, out, _ = cli("train", *data, *tiny, *schedule, *flags)
    assert status == 0
    extractor = load(tmp_path / "m", device="cpu")
    config, found = extractor.model.config, extractor(noisy_dev)
    assert config.calibration[0] > 0
    assert config.threshold == 0.25 if "--threshold" in flags else 0 < config.threshold < 0.5
    assert min(scores_of(found)) > config.threshold
    assert score(found, noisy_dev, heads=False)["arg_c"]["f1"] == pytest.approx(json.loads(out)["eval_arg_c_f1"])
    assert "calibrated on dev" in (tmp_path / "m/README.md").read_text()


def test_scores_follow_the_calibration_until_the_model_trains_again(trained):
    extractor = load(trained, device="cpu", threshold=0.0)
    model, config = extractor.model, extractor.model.config
    config.calibration = [0.1, -1.0]
    best = model(**extractor.processor(RECORDS[0])).probabilities.max().logit()
    assert max(scores_of(extractor(RECORDS[:1]))) == pytest.approx((0.1 * best - 1).sigmoid().item(), abs=1e-3)
    before = config.to_dict()
    model.train()(**extractor.processor(TRIGGERED))
    assert config.to_dict() == before
    extractor(RECORDS[0])
    assert (config.calibration, config.threshold, config.prior) == (None, 0.5, "distilled")


def test_a_low_rank_map_is_recovered_and_noise_is_not_believed():
    torch.manual_seed(0)
    inputs = torch.randn(600, 20) + 3
    targets = inputs @ torch.randn(20, 3) @ torch.randn(3, 10) + 5
    weights = fit_low_rank(inputs[:500], targets[:500], 3)
    predicted = inputs[500:].double() @ weights["down"] @ weights["up"] + weights["bias"]
    torch.testing.assert_close(predicted.float(), targets[500:], atol=0.1, rtol=0)
    noise = fit_low_rank(inputs[:30], torch.randn(30, 10), 3)
    assert (inputs[500:].double() @ noise["down"] @ noise["up"]).std(0).max() < 0.3


@pytest.mark.parametrize("part", ["", "adapter"])
def test_the_distilled_prior_is_the_default_and_needs_no_llm(trained, monkeypatch, part):
    expected = load(trained / part, device="cpu", prior="llm")(TRIGGERED)
    monkeypatch.setattr(prior, "load_base", None)
    prior.release_llm()
    extractor = load(trained / part, device="cpu")
    assert "prior" not in extractor.processor(TRIGGERED)
    assert spans_of(extractor(TRIGGERED)) == spans_of(expected)


def test_distilled_probes_stay_dynamic(extractor):
    contexts = []
    student = extractor.model.head.probes.student
    with student.register_forward_hook(lambda module, inputs, output: contexts.append(output)):
        extractor(TRIGGERED)
    assert torch.pdist(contexts[0]).min() > 0.01


def test_a_distilled_prior_that_loses_on_dev_is_not_the_default(trained, monkeypatch):
    extractor = load(trained, device="cpu", prior="llm")
    fit = dev._fit

    def worse(*given, **settings):
        fitted, predicted, f1 = fit(*given, **settings)
        return fitted, predicted, f1 - 0.006 * bool(settings)

    monkeypatch.setattr(dev, "_fit", worse)
    arguments = type("Arguments", (), {"protocol": "strict", "eval_batch_size": 8, "calibrate": True})
    dev.fit_on_dev(extractor.model, extractor.processor, RECORDS, arguments)
    assert extractor.model.config.prior == "llm"


def test_a_prior_that_was_never_distilled_is_refused(build, tmp_path):
    ArgumentExtractionPipeline(*build()).save_pretrained(tmp_path)
    with pytest.raises(LampeaeError, match="no distilled prior"):
        load(tmp_path, prior="distilled")


def test_the_gate_is_given_on_request(trained, extractor):
    def gates(found):
        return [a.get("gate") for r in found for e in r["events"] for a in e["arguments"]]

    assert set(gates(extractor(TRIGGERED))) == {None}
    assert all(0 < gate < 1 for gate in gates(load(trained, device="cpu", output_gate=True)(TRIGGERED)))


def test_shuffling_gives_each_event_anothers_vector(build):
    own, shuffled = (build(shuffle_prior=value)[1](TRIGGERED)["prior"] for value in (False, True))
    sources = torch.cdist(shuffled, own).argmin(1).tolist()
    assert sorted(sources) == list(range(len(own)))
    assert all(source != row for row, source in enumerate(sources))


def test_a_generic_instruction_is_the_same_for_a_blocks_events(build):
    for instruction, same in (("specific", False), ("generic", True)):
        first, second = build(instruction=instruction)[1](RECORDS[2])["prior"]
        assert torch.equal(first, second) == same


def test_an_encoder_as_the_prior_gives_its_first_state(build, tmp_path):
    from transformers import AutoModel

    folder = make_backbone(tmp_path, "roberta")
    processor = build(prior=folder)[1]
    request = processor.prepare_all(RECORDS[:1], labels=False)[0].request
    ids = torch.tensor([(processor.tokenizer.cls_token_id, *request.block, *request.instruction)])
    expected = AutoModel.from_pretrained(folder)(ids).last_hidden_state[0, 0]
    torch.testing.assert_close(processor(RECORDS[0])["prior"][0], expected)


def test_cross_attention_starts_at_rest_and_learns_from_the_prior(build):
    model, processor = build(fusion="cross_attention")
    batch = processor(TRIGGERED)

    def depends_on_prior():
        logits = [model.eval()(**{**batch, "prior": sign * batch["prior"]}).start_logits for sign in (1, -1)]
        return not torch.equal(*logits)

    assert not depends_on_prior()
    model.train()(**batch).loss.backward()
    torch.optim.Adam(model.parameters(), 0.01).step()
    assert depends_on_prior()


def test_drawn_events_are_nested_and_follow_the_seed():
    text = "They sold it."
    records = [record(str(n), text, *[("Sell", word) for word in ("They", "sold")]) for n in range(50)]

    def drawn(amount, seed):
        return {(r["id"], e["trigger"]["start"]) for r in draw_events(records, amount, seed) for e in r["events"]}

    assert (len(drawn(0.2, 1)), len(drawn(30, 1)), len(drawn(1, 1))) == (20, 30, 100)
    assert drawn(0.2, 1) < drawn(30, 1) != drawn(30, 2)
    with pytest.raises(LampeaeError, match="only 100 events"):
        drawn(101, 1)
