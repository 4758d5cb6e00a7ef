"""From a query per slot to span distributions, and from those to the best span."""

import torch
from torch import Tensor, nn

from ..model import MASKED


class SpanSelector(nn.Module):
    """Scores each token as the start and as the end of each slot's argument (Eq. 10 and 11)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.empty(size))
        self.end = nn.Parameter(torch.empty(size))

    def forward(self, queries: Tensor, tokens: Tensor, boundaries: Tensor) -> Tensor:
        """Return logits (batch, 2, slots, tokens) in float32: starts, then ends.

        Args:
            queries: (batch, slots, size).
            tokens: (batch, tokens, size).
            boundaries: (batch, 2, tokens), true where a span may start and may end.
        """
        selectors = queries.float()[:, None] * torch.stack([self.start, self.end]).float()[:, None]
        logits = selectors @ tokens.float().transpose(1, 2)[:, None]
        return logits.masked_fill(~boundaries[:, :, None], MASKED)


def uncertainty(logits: Tensor, boundaries: Tensor) -> Tensor:
    """Return (batch, slots): the mean entropy of the start and end distributions, as a share of its maximum."""
    log_probs = logits.log_softmax(-1)
    entropy = -(log_probs.exp() * log_probs).sum(-1)
    return (entropy / boundaries.sum(-1, keepdim=True).clamp(min=2).log()).mean(1)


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
