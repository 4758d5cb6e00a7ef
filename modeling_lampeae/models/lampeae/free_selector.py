"""The selector without slots: every span gets a score for every role, so a role can have any number of arguments."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, pad, softplus
from transformers import initialization

from ...data.scores import to_log_odds
from ..model import MASKED
from .config import LampeaeConfig
from .probes import ZeroLinear
from .readers import Encoding
from .slot_selector import Choice, scaled_entropy

# The sizes of the queries and keys, and of the layer that judges a span whatever its role.
_KEY_SIZE, _SHAPE_SIZE = 128, 32
# Distances to the trigger are told apart up to the last of these, and widths up to `_WIDTHS`.
_DISTANCES, _WIDTHS = (1, 2, 3, 5, 9, 17, 33), 24
# Few spans are arguments, so scores start low. Each token of a span then costs about 0.1.
_LOG_ODDS, _INSIDE = -6.0, 2.25


class FreeSelector(nn.Module):
    """Scores a span by its first token, its last, the tokens inside it, and how much it looks like a phrase."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.queries = nn.Linear(size, 3 * _KEY_SIZE)
        self.keys = nn.Linear(size, 3 * _KEY_SIZE)
        self.edges = nn.Linear(size, 2 * _SHAPE_SIZE)
        self.shape = ZeroLinear(_SHAPE_SIZE, 1)
        self.distances = nn.Parameter(torch.empty(2 * len(_DISTANCES) + 1, 3 * _KEY_SIZE))
        self.widths = nn.Parameter(torch.empty(_WIDTHS, _SHAPE_SIZE))

    def start_weights(self) -> None:
        initialization.zeros_(self.distances)
        initialization.zeros_(self.widths)

    def forward(self, probes: Tensor, encoding: Encoding, max_span: int, labels: Tensor | None) -> dict[str, Tensor]:
        """Return the best span that starts at each token for each role, and `span_loss` if there are labels."""
        scores = self.span_scores(probes, encoding, max_span)
        log_odds, extra = scores.detach().max(-1)
        first = torch.arange(scores.size(2), device=scores.device).expand_as(extra)
        outputs = {"spans": torch.stack([first, first + extra], -1), "log_odds": log_odds}
        return outputs if labels is None else {**outputs, "span_loss": span_loss(scores, encoding.scored_roles, labels)}

    def span_scores(self, probes: Tensor, encoding: Encoding, max_span: int) -> Tensor:
        """Return (batch, roles, tokens, width): the score of the span from each token to `width` tokens after it."""
        tokens = self._normalised(encoding.tokens)
        start, end, inside = self._token_logits(probes, tokens, encoding).unbind(1)
        count, device = tokens.size(1), tokens.device
        extra = torch.arange(torch.sym_min(max_span, count), device=device)
        # Spans that run past the end of the input all end on a position of padding.
        last = (torch.arange(count, device=device)[:, None] + extra).clamp(max=count)
        # The log of a sigmoid, in the form that stays exact in ONNX Runtime.
        costs = -softplus(-inside - _INSIDE)
        total = costs.cumsum(-1)
        scores = (start + costs - total)[..., None] + pad(end + total, (0, 1))[..., last]
        opening, closing = self.edges(tokens).chunk(2, -1)
        hidden = opening[:, :, None] + pad(closing, (0, 0, 0, 1))[:, last] + self.widths[extra.clamp(max=_WIDTHS - 1)]
        scores = scores + self.shape(gelu(hidden))[:, None, :, :, 0].float() + _LOG_ODDS
        # Position 0 stands for "empty" to the slot selector, and is no span here.
        allowed = (
            encoding.boundaries[:, 0, :, None] & pad(encoding.boundaries[:, 1], (0, 1))[:, last] & (last[:, :1] > 0)
        )
        return scores.masked_fill(~(allowed[:, None] & (encoding.slot_roles >= 0)[..., None, None]), MASKED)

    def uncertainty(self, probes: Tensor, encoding: Encoding) -> Tensor:
        logits = self._token_logits(probes, self._normalised(encoding.tokens), encoding)[:, :2]
        return scaled_entropy(logits.masked_fill(~encoding.boundaries[:, :, None], MASKED), encoding.boundaries)

    def _normalised(self, states: Tensor) -> Tensor:
        return layer_norm(states.float(), states.shape[-1:]).to(self.keys.weight.dtype)

    def _token_logits(self, probes: Tensor, tokens: Tensor, encoding: Encoding) -> Tensor:
        """Return (batch, 3, roles, tokens): how well each token starts, ends and lies inside each role's argument."""
        positions = torch.arange(tokens.size(1), device=tokens.device)
        before, after = encoding.trigger[:, :1] - positions, positions - encoding.trigger[:, 1:]
        steps = torch.tensor(_DISTANCES, device=tokens.device)
        buckets = len(_DISTANCES) + (after[..., None] >= steps).sum(-1) - (before[..., None] >= steps).sum(-1)
        keys = (self.keys(tokens) + self.distances[buckets]).unflatten(-1, (3, -1)).permute(0, 2, 3, 1)
        queries = self.queries(self._normalised(probes)).unflatten(-1, (3, -1)).transpose(1, 2)
        return queries.float() @ keys.float() * _KEY_SIZE**-0.5


def span_loss(scores: Tensor, slot_roles: Tensor, labels: Tensor) -> Tensor:
    """Push each role's gold spans above 0 and its other spans below. Sum over roles, and average over events.

    Args:
        scores: (batch, roles, tokens, width).
        slot_roles: (batch, roles), negative for a role that is not scored.
        labels: (batch, gold, 3) as role, first and last position; negative for padding.
    """
    event, slot, entry = ((slot_roles[..., None] == labels[:, None, :, 0]) & (slot_roles >= 0)[..., None]).nonzero().T
    first, last = labels[event, entry, 1], labels[event, entry, 2]
    gold = torch.zeros_like(scores, dtype=torch.bool)
    gold[event, slot, first, last - first] = True
    wrong, missed = scores.masked_fill(gold, MASKED), (-scores).masked_fill(~gold, MASKED)
    losses = sum(pad(side.flatten(2), (0, 1)).logsumexp(-1) for side in (wrong, missed))
    return (losses * (slot_roles >= 0)).sum(1).mean()


def free_spans(
    outputs: Mapping[str, Tensor], roles: Sequence[list[int]], config: LampeaeConfig
) -> Iterator[list[Choice]]:
    """Yield, for each event of a batch, each role's best spans that do not overlap."""
    slope, intercept = config.calibration or (1.0, 0.0)
    floor = (to_log_odds(config.threshold) - intercept) / slope - 0.01
    for spans, log_odds in zip(outputs["spans"].cpu(), outputs["log_odds"].cpu(), strict=True):
        above = log_odds > floor
        candidates = zip(log_odds[above].tolist(), above.nonzero()[:, 0].tolist(), spans[above].tolist(), strict=True)
        chosen: dict[tuple[int, int, int], Choice] = {}
        taken: dict[int, set[int]] = defaultdict(set)
        for score, slot, (first, last) in sorted(candidates, reverse=True):
            if taken[slot].isdisjoint(range(first, last + 1)):
                taken[slot].update(range(first, last + 1))
                # Unless spans are shared, the role that scores a span highest keeps it.
                chosen.setdefault((first, last, slot if config.shared_spans else -1), (slot, first, last, score))
        yield list(chosen.values())
