"""The layer that finds triggers in the encoder's states, and its loss."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, layer_norm

from .probes import ZeroLinear
from .trigger_windows import SCORED

# Triggers are rare. Starting from these log-odds spares the encoder a first flood of gradients.
_LOG_ODDS = -6.0


class TriggerHead(nn.Module):
    """Scores each type on its own, so that one word can trigger several."""

    def __init__(self, size: int, types: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.types = ZeroLinear(size, types)
        # The first output is added to every type's, so that a rare type learns from the others what a trigger is.
        self.shared = ZeroLinear(size, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        """From (scans, tokens, size) to the logits (scans, tokens, types + 1).

        Each type's says that a trigger starts here. The last says that one in the word before goes on here.
        """
        size = tokens.size(-1)
        # Scaled so that the head's one learning rate suits a backbone of any width.
        states = self.dropout(layer_norm(tokens.float(), (size,)) * min(1.0, 8 / size**0.5)).to(self.types.weight.dtype)
        shared = self.shared(states).float()
        return torch.cat([self.types(states).float() + shared[..., :1] + _LOG_ODDS, shared[..., 1:]], -1)


def trigger_loss(logits: Tensor, mask: Tensor, targets: Tensor) -> Tensor:
    """Return the binary cross-entropy, summed over scans, words and types.

    Args:
        logits: (scans, tokens, types + 1).
        mask: (scans, tokens).
        targets: (scans, n, 2), positions and columns; -100 for padding. A type's column means that its trigger starts
            there; the column after the types, that a trigger goes on; the one after that, that a trigger has ended.
    """
    scan, entry = (targets[..., 0] >= 0).nonzero(as_tuple=True)
    marks = logits.new_zeros(*mask.shape, logits.size(-1) + 1)
    marks[scan, targets[scan, entry, 0], targets[scan, entry, 1]] = 1
    losses = binary_cross_entropy_with_logits(logits, marks[..., :-1], reduction="none")
    return (losses[..., :-1].sum(-1) * (mask == SCORED) + losses[..., -1] * marks[..., -2:].amax(-1)).sum()
