"""The selector without slots, against slow and literal references."""

import random
from types import SimpleNamespace

import pytest
import torch
from torch.nn.functional import gelu, layer_norm, logsigmoid

from modeling_lampeae.models.lampeae.free_selector import FreeSelector, free_spans, span_loss
from modeling_lampeae.models.lampeae.readers import Encoding
from modeling_lampeae.models.model import MASKED


@pytest.mark.parametrize("seed", range(5))
@torch.no_grad()
def test_a_spans_score_is_the_sum_of_its_parts(seed):
    torch.manual_seed(seed)
    selector, count, longest = FreeSelector(8), 9, 2 + 2 * seed
    for parameter in selector.parameters():
        parameter.normal_(0, 0.3)
    tokens, anchors, roles = torch.randn(1, count, 8), torch.randn(1, 2, 8), torch.tensor([[0, -1]])
    boundaries = torch.rand(1, 2, count) > 0.3
    encoding = Encoding(tokens, boundaries[:, 0], boundaries, torch.tensor([[3, 5]]), anchors, roles, roles)
    scores, states = selector.span_scores(anchors, encoding, longest), layer_norm(tokens, (8,))
    start, end, inside = selector._token_logits(anchors, states, encoding)[0, :, 0]
    opening, closing = selector.edges(states[0]).chunk(2, -1)
    assert (scores[0, 1] == MASKED).all()
    for first in range(count):
        for last in range(first, first + min(longest, count)):
            expected = MASKED
            if first and last < count and boundaries[0, 0, first] and boundaries[0, 1, last]:
                shape = selector.shape(gelu(opening[first] + closing[last] + selector.widths[last - first]))
                expected = start[first] + end[last] + logsigmoid(inside[first : last + 1] + 2.25).sum() + shape - 6
            assert scores[0, 0, first, last - first].item() == pytest.approx(float(expected), abs=1e-3)


def test_the_loss_pushes_gold_up_and_the_rest_down_in_scored_roles():
    scores = torch.randn(1, 3, 5, 2, generator=torch.Generator().manual_seed(0))
    labels = torch.tensor([[[7, 1, 2], [7, 4, 4], [2, 1, 1], [-100] * 3]])
    gold = scores[0, 0, [1, 4], [1, 0]]
    filled = (1 + scores[0, 0].exp().sum() - gold.exp().sum()).log() + (1 + (-gold).exp().sum()).log()
    empty = (1 + scores[0, 1].exp().sum()).log()
    torch.testing.assert_close(span_loss(scores, torch.tensor([[7, 0, -1]]), labels), filled + empty)


@pytest.mark.parametrize("seed", range(20))
def test_decoding_keeps_the_best_spans_that_do_not_overlap(seed):
    torch.manual_seed(seed)
    first, log_odds = torch.arange(12).expand(1, 3, 12), torch.randn(1, 3, 12) * 2
    spans = torch.stack([first, first + torch.randint(3, first.shape)], -1)
    config = SimpleNamespace(calibration=None, threshold=random.Random(seed).random(), shared_spans=True)
    (shared,) = free_spans({"spans": spans, "log_odds": log_odds}, [[0, 1, 2]], config)
    for role in range(3):
        kept = [(start, end, score) for slot, start, end, score in shared if slot == role]
        covered = [position for start, end, _ in kept for position in range(start, end + 1)]
        assert len(covered) == len(set(covered))
        for (start, end), score in zip(spans[0, role].tolist(), log_odds[0, role], strict=True):
            if score.sigmoid() > config.threshold:
                assert any(a <= end and start <= b and better >= score for a, b, better in kept)
    config.shared_spans = False
    (exclusive,) = free_spans({"spans": spans, "log_odds": log_odds}, [[0, 1, 2]], config)
    assert sorted(choice[1:3] for choice in exclusive) == sorted({choice[1:3] for choice in shared})
