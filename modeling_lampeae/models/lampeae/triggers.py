"""The heads that find triggers in unmarked text, and their loss."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, layer_norm

from ...data.errors import LampeaeError
from .config import LampeaeConfig
from .probes import ZeroLinear
from .segments import CONTINUES, ENDED, FIRST_TYPE, SCORED

# Triggers are rare. Starting from these log-odds spares the encoder a first flood of gradients.
_LOG_ODDS = -6.0
# The model's `trigger_outputs`.
Read = Callable[[Tensor, Tensor], Tensor]


class Segments(NamedTuple):
    """The unmarked text from which a trigger head learns. Each event of a batch carries a share of it.

    Attributes:
        ids: (batch, segments, tokens).
        mask: (batch, segments, tokens); 2 for the first token of a word that is scored, 1 for context, 0 for padding.
        labels: (batch, segments, n, 2), pairs of a position and what happens there; -100 for padding.
        type_ids: (batch, types, tokens), the names of the types that the labels count, unless the head knows them.
        type_mask: (batch, types, tokens).
    """

    ids: Tensor
    mask: Tensor
    labels: Tensor
    type_ids: Tensor
    type_mask: Tensor


class NoTriggerHead(nn.Module):
    """Stands in where a model is always given its triggers."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()

    def forward(self, *inputs: Tensor) -> Tensor:
        raise LampeaeError("this model has no trigger head")

    def losses(self, read: Read, segments: Segments, events: int) -> dict[str, Tensor]:
        return {}


class TriggerHead(nn.Module):
    """The base of the heads that learn. A subclass turns segments into logits."""

    def losses(self, read: Read, segments: Segments, events: int) -> dict[str, Tensor]:
        """Return the binary cross-entropy, summed over words and types, per event of the batch."""
        real = segments.mask.any(-1)
        if not real.any():
            # Several processes need a gradient for every weight in every step, even one without a segment.
            layers = [layer for layer in self.children() if isinstance(layer, nn.Linear)]
            weights = [weight for layer in layers for weight in (layer.weight, layer.bias)]
            return {"trigger_loss": torch.stack([0 * weight.float().sum() for weight in weights]).sum()}
        logits = self.logits(read, segments, real)
        return {"trigger_loss": trigger_loss(logits, segments.mask[real], segments.labels[real]) / events}

    def logits(self, read: Read, segments: Segments, real: Tensor) -> Tensor:
        """Return (segments, tokens, types + 1) for the segments that are not padding, as `trigger_loss` takes it."""
        raise NotImplementedError


class FixedTypeHead(TriggerHead):
    """Has an output for each type of the training data, so that one word can trigger several."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.head_dropout)
        self.types = ZeroLinear(size, len(config.trigger_types or ()))
        # The first output is added to every type's, so that a rare type learns from the others what a trigger is.
        self.shared = ZeroLinear(size, 2)

    def forward(self, tokens: Tensor, embeddings: Tensor) -> Tensor:
        """From (segments, tokens, size) to the logits (segments, tokens, types + 1)."""
        size = tokens.size(-1)
        # Scaled so that the head's one learning rate suits a backbone of any width.
        states = self.dropout(layer_norm(tokens.float(), (size,)) * min(1.0, 8 / size**0.5)).to(self.types.weight.dtype)
        shared = self.shared(states).float()
        return torch.cat([self.types(states).float() + shared[..., :1] + _LOG_ODDS, shared[..., 1:]], -1)

    def logits(self, read: Read, segments: Segments, real: Tensor) -> Tensor:
        return read(segments.ids[real], segments.mask[real])


def trigger_loss(logits: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
    """Return the binary cross-entropy, summed over segments, words and types.

    Args:
        logits: (segments, tokens, types + 1). Each type's says that its trigger starts at this word. The last says
            that a trigger in the word before continues here.
        mask: (segments, tokens).
        labels: (segments, n, 2).
    """
    segment, entry = (labels[..., 0] >= 0).nonzero(as_tuple=True)
    marks = logits.new_zeros(*mask.shape, FIRST_TYPE + logits.size(-1) - 1)
    marks[segment, labels[segment, entry, 0], labels[segment, entry, 1]] = 1
    starts = binary_cross_entropy_with_logits(logits[..., :-1], marks[..., FIRST_TYPE:], reduction="none")
    joins = binary_cross_entropy_with_logits(logits[..., -1], marks[..., CONTINUES], reduction="none")
    return (starts.sum(-1) * (mask == SCORED) + joins * marks[..., [CONTINUES, ENDED]].amax(-1)).sum()
