"""The hypernetwork that turns static anchors into an event's own probes."""

import torch
from torch import Tensor, nn

from .config import LampeaeConfig


class Bottleneck(nn.Module):
    """Maps the LLM's last state to the context z (Eq. 6).

    Last-token states share one large component, which would drown what differs between events. So they are first
    standardised, with statistics from the training data.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, prior_size: int, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(prior_size))
        self.register_buffer("scale", torch.ones(prior_size))
        self.projection = nn.Linear(prior_size, size)
        self.norm = nn.LayerNorm(size)

    @property
    def fitted(self) -> bool:
        return bool(self.mean.any())

    @torch.no_grad()
    def fit(self, priors: Tensor) -> None:
        """Take the statistics from `priors` (events, prior_size)."""
        self.mean.copy_(priors.mean(0))
        # One scale for all features: with few events, a feature's own deviation can be near zero.
        deviation = (priors - priors.mean(0)).square().mean().sqrt()
        self.scale.fill_(deviation.item() if deviation > 1e-3 else 1.0)

    def forward(self, prior: Tensor) -> Tensor:
        standard = ((prior - self.mean) / self.scale).to(self.projection.weight.dtype)
        return self.norm(nn.functional.gelu(self.projection(standard)))


class DistilledPrior(nn.Module):
    """Predicts the context z from the backbone's own states, through one narrow layer, so that no LLM is needed.

    It is fitted by least squares after training, so its weights are buffers that no optimiser moves.
    """

    down: Tensor
    up: Tensor
    bias: Tensor

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.register_buffer("down", torch.zeros(2 * size, hidden))
        self.register_buffer("up", torch.zeros(hidden, size))
        self.register_buffer("bias", torch.zeros(size))

    def forward(self, summary: Tensor) -> Tensor:
        """From (batch, 2 * size), the means of an event's token states and of its anchors, to (batch, size)."""
        return summary.to(self.down.dtype) @ self.down @ self.up + self.bias


class ZeroLinear(nn.Linear):
    """A linear layer that starts at zero. It has a class of its own so that `_init_weights` can tell it apart."""


class Hypernetwork(nn.Module):
    """A two-layer MLP from z to the low-rank pair A(z), B(z) that an event's roles share."""

    def __init__(self, size: int, hidden: int, rank: int) -> None:
        super().__init__()
        self.shape = (size, rank)
        self.hidden = nn.Linear(size, hidden)
        self.to_a = nn.Linear(hidden, size * rank)
        self.to_b = ZeroLinear(hidden, size * rank)
        # Adam moves every weight at about one rate, so unscaled sums over this many would swamp the anchor.
        self.scales = ((size * hidden) ** -0.5, hidden**-0.5)

    def forward(self, anchors: Tensor, context: Tensor) -> Tensor:
        """Return (pA)Bᵀ for each anchor p (Eq. 7). A and B are each (batch, size, rank)."""
        hidden = nn.functional.gelu(self.hidden(context))
        a, b = self.to_a(hidden) * self.scales[0], self.to_b(hidden) * self.scales[1]
        return (anchors @ a.unflatten(-1, self.shape)) @ b.unflatten(-1, self.shape).transpose(1, 2)


class CrossAttention(nn.Module):
    """The ablation without the projection: each anchor attends to `rank` keys and values that are made from z."""

    def __init__(self, size: int, hidden: int, rank: int) -> None:
        super().__init__()
        self.query = nn.Linear(size, hidden)
        self.memory = nn.Linear(size, rank * 2 * hidden)
        self.output = ZeroLinear(hidden, size)

    def forward(self, anchors: Tensor, context: Tensor) -> Tensor:
        keys, values = self.memory(context).unflatten(-1, (2, -1, self.query.out_features)).unbind(1)
        weights = (self.query(anchors) @ keys.transpose(1, 2) * self.query.out_features**-0.5).softmax(-1)
        return self.output(weights @ values)


class ProbeGenerator(nn.Module):
    """Moves each anchor along a direction that depends on the prior (Eq. 7 to 9)."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()
        self.bottleneck = Bottleneck(config.prior_size, size)
        self.dropout = nn.Dropout(config.head_dropout)
        self.student = DistilledPrior(size, config.distilled_size) if config.distilled_size else None
        fusion = Hypernetwork if config.fusion == "projection" else CrossAttention
        self.hypernetwork = fusion(size, config.hyper_size, config.rank)
        self.step_size = nn.Parameter(torch.empty(()))
        self.gate = ZeroLinear(1, 1) if config.gate else None
        self.norm = nn.LayerNorm(size)

    def forward(
        self, anchors: Tensor, prior: Tensor | None, summary: Tensor, uncertainty: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the probes (batch, slots, size) and the gate (batch, slots).

        Args:
            anchors: (batch, slots, size).
            prior: (batch, prior_size), or None to use the distilled prior.
            summary: what the distilled prior reads.
            uncertainty: (batch, slots), of the static anchor's span distribution.
        """
        context = self.student(summary) if prior is None and self.student is not None else self.bottleneck(prior)
        tangent = self.hypernetwork(anchors, self.dropout(context))
        uncertainty = uncertainty.to(anchors.dtype)[..., None]
        gate = torch.ones_like(uncertainty) if self.gate is None else self.gate(uncertainty).sigmoid()
        return self.norm(anchors + gate * self.step_size * tangent), gate[..., 0]
