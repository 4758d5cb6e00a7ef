"""The heads that find events of types that they have never seen: one proposes triggers, and one confirms them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, gelu, layer_norm, normalize, pad

from ...data.records import FACTUALITY
from ..model import MASKED
from .config import LampeaeConfig
from .probes import ZeroLinear
from .readers import Encoding, masked_mean
from .segments import SCORED
from .triggers import Read, Segments, TriggerHead

_MEANING_SIZE = 256
# The weights of the two cosines in a trigger's logit, and what is taken off it.
_MEANING_WEIGHT, _SPELLING_WEIGHT, _OFFSET = 16.0, 8.0, 14.0
# A token's two vectors are followed by the weight of its spelling, its bias, and whether it continues a trigger.
_SCALARS = 3


class OpenTypeHead(TriggerHead):
    """Compares each word with each type. Types are read apart from the text, so each is read once for all texts.

    A word has two unit vectors: its meaning in context, and its plain embedding. The second is not trained, so what
    the backbone knows of related words still holds for types that training never showed.
    """

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()
        self.meaning = nn.Linear(size, _MEANING_SIZE)
        self.scalars = ZeroLinear(size, _SCALARS)

    def forward(self, tokens: Tensor, embeddings: Tensor) -> Tensor:
        """From states and embeddings (segments, tokens, size) to what `type_vectors` and `match` take."""
        states = layer_norm(tokens.float(), tokens.shape[-1:]).to(self.meaning.weight.dtype)
        # Scaled so that the head's one learning rate suits a backbone of any width.
        scalars = self.scalars(states * min(1.0, 8 / states.size(-1) ** 0.5))
        vectors = (normalize(part.float(), dim=-1) for part in (self.meaning(states), embeddings))
        return torch.cat([*vectors, scalars.float()], -1)

    def logits(self, read: Read, segments: Segments, real: Tensor) -> Tensor:
        listed = segments.type_mask.any(-1)
        masks = segments.type_mask[listed]
        vectors = type_vectors(_read_by_length(read, segments.type_ids[listed], masks), masks)
        outputs = _read_by_length(read, segments.ids[real], segments.mask[real])
        logits = []
        # Each event's segments are compared with that event's own list of types.
        for words, types in zip(
            outputs.split(real.sum(1).tolist()), vectors.split(listed.sum(1).tolist()), strict=True
        ):
            with torch.autocast(outputs.device.type, enabled=False):
                logits.append(pad(match(words, types), (0, listed.size(1) - len(types)), value=MASKED))
        return torch.cat([torch.cat(logits), outputs[..., -1:]], -1)


def type_vectors(outputs: Tensor, mask: Tensor) -> Tensor:
    """Pool the head's `outputs` for each type's prompt. The name, which is `SCORED` in `mask`, counts most."""
    with torch.autocast(outputs.device.type, enabled=False):
        pooled = masked_mean(outputs[..., :-_SCALARS], torch.stack([mask == SCORED, mask > 0], 1)).sum(1)
    return torch.cat([normalize(pooled[:, :_MEANING_SIZE], dim=-1), normalize(pooled[:, _MEANING_SIZE:], dim=-1)], -1)


def match(outputs: Tensor, types: Tensor) -> Tensor:
    """Return the logit (..., types) that a trigger of each type starts at each token of the head's `outputs`."""
    meaning = outputs[..., :_MEANING_SIZE] @ types[:, :_MEANING_SIZE].T
    spelling = outputs[..., _MEANING_SIZE:-_SCALARS] @ types[:, _MEANING_SIZE:].T
    weight, bias = outputs[..., -3:-2], outputs[..., -2:-1]
    return _MEANING_WEIGHT * meaning + (_SPELLING_WEIGHT + weight) * spelling + bias - _OFFSET


def _read_by_length(read: Read, ids: Tensor, mask: Tensor) -> Tensor:
    """Read the short rows apart from the long ones, at the cut that saves most padding."""
    lengths, order = (mask > 0).sum(1).sort()
    saved = torch.arange(1, len(order) + 1, device=order.device) * (lengths[-1] - lengths)
    # A second pass costs about as much as this many tokens.
    parts = order.tensor_split([int(saved.argmax()) + 1]) if saved.max() > 64 else [order]
    outputs = []
    for rows in parts:
        width = int((mask[rows] > 0).sum(1).max())
        outputs.append(pad(read(ids[rows, :width], mask[rows, :width]), (0, 0, 0, ids.size(1) - width)))
    return torch.cat(outputs)[order.argsort()]


class EventHead(nn.Module):
    """Judges an event from its type and its marked trigger together: whether it is one, and whether it happened."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * size, _MEANING_SIZE)
        self.output = ZeroLinear(_MEANING_SIZE, 1 + len(FACTUALITY))

    def forward(self, encoding: Encoding, labels: Tensor | None) -> dict[str, Tensor]:
        """Return `event_log_odds` and `factuality_logits`, and with the model's `event_targets` their losses."""
        positions = torch.arange(encoding.tokens.size(1), device=encoding.tokens.device)
        trigger = (positions >= encoding.trigger[:, :1]) & (positions <= encoding.trigger[:, 1:])
        pooled = torch.cat([masked_mean(encoding.tokens, trigger[:, None]), encoding.tokens[:, :1].float()], 1)
        states = layer_norm(pooled, pooled.shape[-1:]).flatten(1).to(self.hidden.weight.dtype)
        logits = self.output(gelu(self.hidden(states))).float()
        outputs = {"event_log_odds": logits[:, 0], "factuality_logits": logits[:, 1:]}
        if labels is not None:
            is_event, factuality = labels.unbind(1)
            losses = binary_cross_entropy_with_logits(logits[:, 0], is_event.clamp(min=0).float(), reduction="none")
            outputs["event_loss"] = (losses * (is_event >= 0)).mean()
            outputs["factuality_loss"] = cross_entropy(logits[:, 1:], factuality, reduction="none").mean()
        return outputs


class NoEventHead(nn.Module):
    """Stands in where the text is read without the prompt, so that a trigger's state says nothing of its type."""

    def __init__(self, size: int) -> None:
        super().__init__()

    def forward(self, encoding: Encoding, labels: Tensor | None) -> dict[str, Tensor]:
        return {}
