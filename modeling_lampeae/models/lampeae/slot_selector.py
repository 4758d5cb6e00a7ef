"""The paper's selector: each slot chooses one span or none, and the Hungarian algorithm matches slots to gold."""

from collections.abc import Iterator, Mapping, Sequence

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from transformers import initialization

from ...data.scores import to_log_odds
from ..model import MASKED
from .config import LampeaeConfig
from .readers import Encoding, mean_over_events

# A slot, the first and last position of its span, and that span's log-odds.
Choice = tuple[int, int, int, float]


class SlotSelector(nn.Module):
    """Scores each token as the start and as the end of each slot's argument (Eq. 10 and 11)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.empty(size))
        self.end = nn.Parameter(torch.empty(size))

    def start_weights(self) -> None:
        initialization.uniform_(self.start, 0, 0.2)
        initialization.uniform_(self.end, 0, 0.2)

    def forward(self, probes: Tensor, encoding: Encoding, max_span: int, labels: Tensor | None) -> dict[str, Tensor]:
        """Return the model's outputs for the `probes` (batch, slots, size), with `span_loss` if there are labels."""
        logits = self.logits(probes, encoding)
        spans, log_odds = best_spans(logits.detach(), max_span)
        return {
            "spans": spans,
            "log_odds": log_odds.masked_fill(encoding.slot_roles < 0, MASKED),
            "probabilities": span_probabilities(logits.detach(), spans),
            "start_logits": logits[:, 0],
            "end_logits": logits[:, 1],
            **({} if labels is None else {"span_loss": span_loss(logits, encoding.scored_roles, labels)}),
        }

    def logits(self, probes: Tensor, encoding: Encoding) -> Tensor:
        """Return (batch, 2, slots, tokens) in float32: starts, then ends."""
        selectors = probes.float()[:, None] * torch.stack([self.start, self.end]).float()[:, None]
        logits = selectors @ encoding.tokens.float().transpose(1, 2)[:, None]
        return logits.masked_fill(~encoding.boundaries[:, :, None], MASKED)

    def uncertainty(self, probes: Tensor, encoding: Encoding) -> Tensor:
        return scaled_entropy(self.logits(probes, encoding), encoding.boundaries)


def scaled_entropy(logits: Tensor, boundaries: Tensor) -> Tensor:
    """Return (batch, slots): the mean entropy of the start and end distributions, as a share of its maximum."""
    log_probs = logits.log_softmax(-1)
    entropy = -(log_probs.exp() * log_probs).sum(-1)
    return (entropy / boundaries.sum(-1, keepdim=True).clamp(min=2).log()).mean(1)


@torch.no_grad()
def match(log_probs: Tensor, slot_roles: Tensor, labels: Tensor) -> Tensor:
    """Return each slot's target (batch, slots, 2) under the likeliest assignment of gold spans to their role's slots.

    A slot that is left over gets position 0, "empty".

    Args:
        log_probs: (batch, 2, slots, tokens).
        slot_roles: (batch, slots), negative for padding.
        labels: (batch, gold, 3) as role, first and last position; negative for padding.
    """
    positions = labels[..., 1:].clamp(min=0).transpose(1, 2)[:, :, None].expand(-1, -1, log_probs.size(2), -1)
    # Relative to "empty", since that is what a slot pays if it is left over.
    cost = (log_probs[..., :1] - log_probs.gather(-1, positions)).sum(1).cpu().double().nan_to_num(0, 0, 0)
    gold = labels.cpu()
    allowed = (slot_roles.cpu()[:, :, None] == gold[:, None, :, 0]) & (gold[:, None, :, 0] >= 0)
    cost = cost.masked_fill(~allowed, 1e12)
    targets = gold.new_zeros((*slot_roles.shape, 2))
    for event, event_cost in enumerate(cost):
        slots, spans = map(torch.as_tensor, linear_sum_assignment(event_cost.numpy()))
        kept = allowed[event, slots, spans]
        targets[event, slots[kept]] = gold[event, spans[kept], 1:]
    return targets.to(labels.device)


def span_loss(logits: Tensor, slot_roles: Tensor, labels: Tensor) -> Tensor:
    """The negative log-likelihood of each slot's matched start and end (Eq. 12)."""
    log_probs = logits.log_softmax(-1)
    targets = match(log_probs, slot_roles, labels).transpose(1, 2)
    return mean_over_events(-log_probs.gather(-1, targets[..., None]).sum((1, 3)), slot_roles >= 0)


def best_spans(logits: Tensor, max_span: int) -> tuple[Tensor, Tensor]:
    """Return each slot's best non-empty span (batch, slots, 2) as first and last position, and its log-odds.

    Those are the span's log-probability less that of "empty". The normalisers cancel.
    """
    start, end = (logits - logits[..., :1]).unbind(1)
    count, device = start.size(-1), start.device
    width = torch.sym_min(max_span, count)
    reach = torch.arange(count, device=device)[:, None] + torch.arange(width, device=device)
    # ends[b, s, i] is the best end among positions i to i + width - 1.
    ends, lengths = nn.functional.pad(end, (0, 1), value=MASKED)[..., reach.clamp(max=count)].max(-1)
    margin, first = (start + ends)[..., 1:].max(-1)
    first = first + 1
    last = first + lengths.gather(-1, first[..., None])[..., 0]
    return torch.stack([first, last], -1), margin


def span_probabilities(logits: Tensor, spans: Tensor) -> Tensor:
    """Return (batch, slots): the probability of each span's start times that of its end."""
    return logits.softmax(-1).gather(-1, spans.transpose(1, 2)[..., None])[..., 0].prod(1)


def slot_spans(
    outputs: Mapping[str, Tensor], roles: Sequence[list[int]], config: LampeaeConfig
) -> Iterator[list[Choice]]:
    """Yield, for each event of a batch, the span of each slot that had one to choose from."""
    spans, log_odds = outputs["spans"].tolist(), outputs["log_odds"].tolist()
    # Unlike the margin over "empty", a span's own probability falls when another span is nearly as good.
    own = outputs["probabilities"].tolist() if config.calibration else None
    for row, slots in enumerate(roles):
        yield [
            (
                slot,
                spans[row][slot][0],
                spans[row][slot][1],
                to_log_odds(own[row][slot]) if own else log_odds[row][slot],
            )
            for slot in range(len(slots))
            if log_odds[row][slot] > MASKED / 2
        ]
