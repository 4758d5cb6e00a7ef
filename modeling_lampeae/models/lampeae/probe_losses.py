"""The two terms of the objective that keep the probes apart and near their anchors."""

from torch import Tensor

from .readers import mean_over_events

_EPSILON = 1e-8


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
