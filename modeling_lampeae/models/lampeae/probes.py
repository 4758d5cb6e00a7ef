"""The second stage: static anchors are used as they are, or a hypernetwork turns them into an event's own probes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers import initialization

from .config import LampeaeConfig
from .probe_losses import magnitude_loss, orthogonality_loss
from .readers import Encoding, masked_mean


def prior_statistics(priors: Tensor) -> Tensor:
    """Return the mean and the scale (2, prior_size) of a training set's `priors` (events, prior_size)."""
    mean = priors.mean(0)
    # One scale for all features: with few events, a feature's own deviation can be near zero.
    deviation = (priors - mean).square().mean().sqrt().item()
    return torch.stack([mean, torch.full_like(mean, deviation if deviation > 1e-3 else 1.0)])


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

    def start_weights(self) -> None:
        initialization.zeros_(self.mean)
        initialization.ones_(self.scale)

    @torch.no_grad()
    def fit(self, statistics: Tensor) -> None:
        """Take over the `prior_statistics` of a training set, unless the weights were trained with others."""
        if not self.mean.any():
            self.mean.copy_(statistics[0])
            self.scale.copy_(statistics[1])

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

    def start_weights(self) -> None:
        for buffer in self.buffers():
            initialization.zeros_(buffer)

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


class StaticProbes(nn.Module):
    """Uses each anchor as it is, as PAIE does."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()

    def forward(self, encoding: Encoding, *unused: object) -> tuple[Tensor, dict[str, Tensor]]:
        return encoding.anchors, {}


class DynamicProbes(nn.Module):
    """Moves each anchor along a direction that depends on the prior (Eq. 7 to 9)."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()
        self.first_step_size, self.radius = config.step_size, config.magnitude_radius
        self.bottleneck = Bottleneck(config.prior_size, size)
        self.dropout = nn.Dropout(config.head_dropout)
        self.student = DistilledPrior(size, config.distilled_size) if config.distilled_size else None
        fusion = Hypernetwork if config.fusion == "projection" else CrossAttention
        self.hypernetwork = fusion(size, config.hyper_size, config.rank)
        self.step_size = nn.Parameter(torch.empty(()))
        self.gate = ZeroLinear(1, 1) if config.gate else None
        self.norm = nn.LayerNorm(size)

    def start_weights(self) -> None:
        initialization.constant_(self.step_size, self.first_step_size)

    def forward(
        self,
        encoding: Encoding,
        uncertainty: Callable[[Tensor, Encoding], Tensor],
        prior: Tensor | None,
        statistics: Tensor | None,
        labels: Tensor | None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the probes (batch, slots, size), and as further outputs the gate and, with labels, two losses.

        Args:
            uncertainty: the selector's measure of how unsure it is of each slot's span.
            prior: (batch, prior_size), or None to use the distilled prior.
            statistics: (batch, 2, prior_size), those of the training set.
        """
        if statistics is not None and self.training:
            self.bottleneck.fit(statistics[0])
        anchors = encoding.anchors.to(self.step_size.dtype)
        at_rest = self.norm(anchors)
        with torch.no_grad():
            doubt = uncertainty(at_rest, encoding).to(anchors.dtype)[..., None]
        gate = torch.ones_like(doubt) if self.gate is None else self.gate(doubt).sigmoid()
        tangent = self.hypernetwork(anchors, self.dropout(self._context(encoding, prior)))
        probes, outputs = self.norm(anchors + gate * self.step_size * tangent), {"gate": gate[..., 0]}
        if labels is not None:
            outputs["orthogonality_loss"] = orthogonality_loss(probes, encoding.slot_roles)
            outputs["magnitude_loss"] = magnitude_loss(probes - at_rest, encoding.slot_roles, self.radius)
        return probes, outputs

    def _context(self, encoding: Encoding, prior: Tensor | None) -> Tensor:
        return self.student(summary(encoding)) if prior is None and self.student else self.bottleneck(prior)


def summary(encoding: Encoding) -> Tensor:
    """Return what the distilled prior reads: the mean of an event's token states, and that of its anchors."""
    parts = (encoding.tokens, encoding.mask), (encoding.anchors, encoding.slot_roles >= 0)
    return torch.cat([masked_mean(states, mask[:, None])[:, 0] for states, mask in parts], -1)


PROBES = {"static": StaticProbes, "dynamic": DynamicProbes}
