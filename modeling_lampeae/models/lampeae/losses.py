"""The three terms of the objective. Each is a mean over events, so a batch can be split without changing it."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

_EPSILON = 1e-8


def mean_over_events(values: Tensor, mask: Tensor) -> Tensor:
    """Average `values` (batch, n) where `mask` is true within each event, then over events."""
    return (values.masked_fill(~mask, 0).sum(1) / mask.sum(1).clamp(min=1)).mean()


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


def orthogonality_loss(probes: Tensor, slot_roles: Tensor) -> Tensor:
    """The squared cosine between an event's probes (batch, slots, size) of different roles (Eq. 13)."""
    probes = probes.float()
    norms = probes.norm(dim=-1)
    cosines = probes @ probes.transpose(1, 2) / (norms[:, :, None] * norms[:, None] + _EPSILON)
    real = slot_roles >= 0
    pairs = real[:, :, None] & real[:, None] & (slot_roles[:, :, None] != slot_roles[:, None])
    return mean_over_events(cosines.square().flatten(1), pairs.flatten(1))


def magnitude_loss(displacement: Tensor, slot_roles: Tensor, radius: float) -> Tensor:
    """How far each probe's `displacement` (batch, slots, size) reaches beyond `radius` (Eq. 14)."""
    return mean_over_events((displacement.float().norm(dim=-1) - radius).relu(), slot_roles >= 0)
