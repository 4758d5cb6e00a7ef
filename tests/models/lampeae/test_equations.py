"""Each equation against a slow, literal reference."""

import math
from itertools import permutations

import pytest
import torch
from support import RECORDS
from torch.nn.functional import gelu, layer_norm

from modeling_lampeae.models.lampeae.slot_selector import MASKED, best_spans, span_loss, span_probabilities


def reference_span_loss(starts, ends, roles, gold):
    """Eq. 12: try every assignment of a role's gold spans to its slots. A slot left over has position 0."""
    total = 0
    for role in set(roles):
        slots = [slot for slot, other in enumerate(roles) if other == role]
        spans = [(start, end) for other, start, end in gold if other == role]
        spans += [(0, 0)] * (len(slots) - len(spans))
        total += min(
            sum(
                -starts[slot].log_softmax(0)[start] - ends[slot].log_softmax(0)[end]
                for slot, (start, end) in zip(slots, chosen, strict=True)
            )
            for chosen in permutations(spans, len(slots))
        )
    return total / len(roles)


def reference_event(model, row):
    """One event alone, with no padding, a slot at a time, and with the full d x d projection."""
    config, head = model.config, model.head
    ids, prompt = torch.tensor([row["input_ids"]]), torch.tensor([row["prompt_ids"]])
    states = model.backbone(input_ids=ids, decoder_input_ids=prompt)
    tokens = states.encoder_last_hidden_state[0]
    if config.token_states == "decoder":
        tokens = model.backbone(input_ids=ids).last_hidden_state[0]
    size, roles = tokens.size(1), row["slot_roles"]

    def logits(query):  # Eq. 10 and 11
        return [
            torch.stack([h @ (query * w) if ok else torch.tensor(MASKED) for h, ok in zip(tokens, mask, strict=True)])
            for w, mask in ((head.selector.start, row["start_mask"]), (head.selector.end, row["end_mask"]))
        ]

    anchors = [
        states.last_hidden_state[0, [i for i, named in enumerate(row["prompt_slots"]) if named == slot]].mean(0)
        for slot in range(len(roles))
    ]
    result = {"gate": []}
    probes = anchors
    if config.uses_prior:
        generator, neck, hyper = head.probes, head.probes.bottleneck, head.probes.hypernetwork

        def norm(x, layer=generator.norm):
            return layer_norm(x, (size,), layer.weight, layer.bias)

        standard = (row["prior"] - neck.mean) / neck.scale
        z = norm(gelu(neck.projection.weight @ standard + neck.projection.bias), neck.norm)  # Eq. 6
        hidden = gelu(hyper.hidden(z))
        a = hyper.to_a(hidden).view(size, config.rank) / math.sqrt(size * config.hyper_size)
        b = hyper.to_b(hidden).view(size, config.rank) / math.sqrt(config.hyper_size)
        probes = []
        for p in anchors:
            entropies = [
                torch.distributions.Categorical(logits=side[side > MASKED]).entropy() / math.log((side > MASKED).sum())
                for side in logits(norm(p))
            ]
            gate = torch.tensor(1.0)
            if config.gate:
                gate = torch.sigmoid(generator.gate.weight[0, 0] * sum(entropies) / 2 + generator.gate.bias[0])
            probes.append(norm(p + gate * generator.step_size * (p @ (a @ b.T))))  # Eq. 7 to 9
            result["gate"].append(gate)
        cosines = [
            (p @ q / (p.norm() * q.norm() + 1e-8)) ** 2
            for p, one in zip(probes, roles, strict=True)
            for q, other in zip(probes, roles, strict=True)
            if one != other
        ]
        result["orthogonality_loss"] = sum(cosines) / len(cosines)  # Eq. 13
        moved = [(q - norm(p)).norm() for p, q in zip(anchors, probes, strict=True)]
        result["magnitude_loss"] = sum(max(0, m - config.magnitude_radius) for m in moved) / len(moved)  # Eq. 14
    result["start_logits"], result["end_logits"] = map(torch.stack, zip(*map(logits, probes), strict=True))
    result["span_loss"] = reference_span_loss(result["start_logits"], result["end_logits"], roles, row["labels"])
    result["loss"] = (  # Eq. 15
        result["span_loss"]
        + config.orthogonality_weight * result.get("orthogonality_loss", 0)
        + config.magnitude_weight * result.get("magnitude_loss", 0)
    )
    return result


@pytest.mark.parametrize("settings", [{}, {"gate": False}, {"anchors": "static", "token_states": "decoder"}])
@torch.no_grad()
def test_the_batched_model_equals_the_literal_one(build, settings):
    model, processor = build(magnitude_radius=0.1, find_triggers=False, **settings)
    rows = processor.encode(RECORDS)
    for parameter in model.eval().head.parameters():
        parameter.normal_(0, 0.5)
    if model.config.uses_prior:
        model.head.probes.bottleneck.fit(rows[0]["prior_statistics"])
    output = model(**processor.collate(rows))
    expected = [reference_event(model, row) for row in rows]

    for index, event in enumerate(expected):
        slots, length = event["start_logits"].shape
        for name in ("start_logits", "end_logits"):
            torch.testing.assert_close(output[name][index, :slots, :length], event[name], atol=1e-4, rtol=1e-4)
        if model.config.uses_prior:
            torch.testing.assert_close(output.gate[index, :slots], torch.stack(event["gate"]))
    for name in (name for name in expected[0] if name.endswith("loss")):
        assert output[name] > 0
        assert output[name].item() == pytest.approx(float(sum(e[name] for e in expected)) / len(rows), rel=1e-4)


def test_probes_start_with_no_displacement(build):
    model, processor = build(magnitude_radius=0.0)
    assert model(**processor(RECORDS)).magnitude_loss == 0


@pytest.mark.parametrize("seed", range(25))
def test_matching_finds_the_least_loss(seed):
    torch.manual_seed(seed)
    logits, roles = torch.randn(1, 2, 6, 7) * 3, torch.randint(3, (1, 6))
    labels = torch.cat([torch.randint(3, (1, 5, 1)), torch.randint(1, 7, (1, 5, 2))], -1)
    roles[0, -1], labels[0, -1] = -1, -100
    expected = reference_span_loss(*logits[0], roles[0, :-1].tolist(), labels[0, :-1].tolist())
    assert span_loss(logits, roles, labels).item() == pytest.approx(expected.item(), rel=1e-5)


@pytest.mark.parametrize("seed", range(25))
def test_decoding_finds_the_best_allowed_span(seed):
    torch.manual_seed(seed)
    length, limit = 2 + seed % 9, 1 + seed % 4
    allowed = torch.rand(2, length) > 0.3
    allowed[:, :2] = True
    logits = torch.randn(1, 2, 1, length).masked_fill(~allowed[None, :, None], MASKED)
    start, end = logits[0, :, 0].log_softmax(-1)
    candidates = [(s, e) for s in range(1, length) for e in range(s, min(s + limit, length))]
    best = max((c for c in candidates if allowed[0, c[0]] and allowed[1, c[1]]), key=lambda c: start[c[0]] + end[c[1]])
    spans, log_odds = best_spans(logits, limit)
    assert tuple(spans[0, 0].tolist()) == best
    torch.testing.assert_close(span_probabilities(logits, spans)[0, 0], (start[best[0]] + end[best[1]]).exp())
    torch.testing.assert_close(log_odds[0, 0], start[best[0]] + end[best[1]] - start[0] - end[0])
