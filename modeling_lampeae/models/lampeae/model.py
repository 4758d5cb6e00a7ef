"""LAMPEAE: span selection, with role queries that an LLM's prior reshapes."""

import os
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from ...data.errors import LampeaeError
from ...hub.download import LLM, load_base, pin_revision
from ..model import ExtractorModel
from ..seq2seq import decode, embed, encode, read, standardise
from .config import DEFAULT_PRIOR, DISTILLED_SIZE, LampeaeConfig
from .losses import magnitude_loss, orthogonality_loss, span_loss
from .probes import Bottleneck, DistilledPrior, ProbeGenerator, ZeroLinear
from .selectors import MASKED, SpanSelector, best_spans, span_probabilities, uncertainty
from .trigger_head import TriggerHead, trigger_loss

# About the deviation of BART's token states, which the selector's first weights suit.
_TOKEN_SCALE = 0.25


@dataclass
class ArgumentExtractionOutput(ModelOutput):
    """What the model returns for a batch of events.

    Attributes:
        loss: the whole objective (Eq. 15), if labels were passed.
        spans: (batch, slots, 2), the first and last position of each slot's best span.
        scores: (batch, slots), the sigmoid of `log_odds`; 0 for padding.
        log_odds: (batch, slots), the best span's log-probability less that of "empty".
        probabilities: (batch, slots), the best span's own, from which a calibration makes the records' scores.
        start_logits: (batch, slots, tokens).
        end_logits: (batch, slots, tokens).
        gate: (batch, slots), with dynamic anchors.
        span_loss: Eq. 12.
        orthogonality_loss: Eq. 13, before its weight; with dynamic anchors.
        magnitude_loss: Eq. 14, before its weight; with dynamic anchors.
        trigger_loss: that of the batch's scans, per event and before its weight; with a trigger head.
    """

    loss: Tensor | None = None
    spans: Tensor | None = None
    scores: Tensor | None = None
    log_odds: Tensor | None = None
    probabilities: Tensor | None = None
    start_logits: Tensor | None = None
    end_logits: Tensor | None = None
    gate: Tensor | None = None
    span_loss: Tensor | None = None
    orthogonality_loss: Tensor | None = None
    magnitude_loss: Tensor | None = None
    trigger_loss: Tensor | None = None


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    """Average (batch, n, size) where `mask` (batch, n) is true."""
    weights = mask.float()[:, None]
    return (weights @ states.float())[:, 0] / weights.sum(-1).clamp(min=1)


class LampeaeHead(nn.Module):
    """Every layer that the backbone lacks."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()
        self.selector = SpanSelector(size)
        self.probes = ProbeGenerator(config, size) if config.uses_prior else None
        types = config.trigger_types
        self.triggers = TriggerHead(size, len(types), config.head_dropout) if types else None

    def forward(
        self, anchors: Tensor, tokens: Tensor, boundaries: Tensor, prior: Tensor | None, summary: Tensor
    ) -> tuple[Tensor, Tensor | None, Tensor | None, Tensor | None]:
        """Return the logits (batch, 2, slots, tokens) and, with dynamic anchors, probes, displacement and gate."""
        if self.probes is None:
            return self.selector(anchors, tokens, boundaries), None, None, None
        anchors = anchors.to(self.selector.start.dtype)
        at_rest = self.probes.norm(anchors)
        with torch.no_grad():
            doubt = uncertainty(self.selector(at_rest, tokens, boundaries), boundaries)
        probes, gate = self.probes(anchors, prior, summary, doubt)
        return self.selector(probes, tokens, boundaries), probes, probes - at_rest, gate


class LampeaeForArgumentExtraction(ExtractorModel):
    """Finds the arguments of a batch of events. Start a new one with `from_backbone`."""

    config: LampeaeConfig
    config_class = LampeaeConfig
    _supports_sdpa = True

    def __init__(self, config: LampeaeConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.head = LampeaeHead(config, self.backbone.config.hidden_size)
        self.post_init()

    @classmethod
    def from_backbone(cls, name: str | os.PathLike[str], revision: str | None = None, **settings: Any) -> Self:
        """Start from a pretrained model and a new head, and pin the revisions of backbone and LLM.

        Args:
            settings: fields of `LampeaeConfig`.
        """
        if settings.get("anchors", "dynamic") == "dynamic":
            prior, commit = pin_revision(settings.get("prior_name", DEFAULT_PRIOR), settings.get("prior_revision"))
            size = load_base(AutoConfig, LLM, prior, commit).get_text_config().hidden_size
            settings.update(prior_name=prior, prior_revision=commit, prior_size=size)
            settings.setdefault("distilled_size", DISTILLED_SIZE)
        return super().from_backbone(name, revision, **settings)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ZeroLinear):
            initialization.zeros_(module.weight)
            initialization.zeros_(module.bias)
        elif isinstance(module, nn.Linear):
            initialization.normal_(module.weight, std=module.in_features**-0.5)
            initialization.zeros_(module.bias)
        elif isinstance(module, SpanSelector):
            initialization.uniform_(module.start, 0, 0.2)
            initialization.uniform_(module.end, 0, 0.2)
        elif isinstance(module, Bottleneck):
            initialization.zeros_(module.mean)
            initialization.ones_(module.scale)
        elif isinstance(module, DistilledPrior):
            for buffer in module.buffers():
                initialization.zeros_(buffer)
        elif isinstance(module, ProbeGenerator):
            initialization.constant_(module.step_size, self.config.step_size)
        else:
            super()._init_weights(module)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        start_mask: Tensor,
        end_mask: Tensor,
        prompt_ids: Tensor,
        prompt_slots: Tensor,
        slot_roles: Tensor,
        prior: Tensor | None = None,
        labels: Tensor | None = None,
        scan_ids: Tensor | None = None,
        scan_mask: Tensor | None = None,
        scan_targets: Tensor | None = None,
    ) -> ArgumentExtractionOutput:
        """Select a span for every slot of every event.

        Args:
            input_ids: (batch, tokens), the window with its marked trigger. Position 0 stands for "empty".
            attention_mask: (batch, tokens).
            start_mask: (batch, tokens), true where a span may start.
            end_mask: (batch, tokens), true where a span may end.
            prompt_ids: (batch, prompt), padded on the right.
            prompt_slots: (batch, prompt), the slot that each token names, or -1.
            slot_roles: (batch, slots), each slot's role within its event, or -1 for padding.
            prior: (batch, prior_size), the LLM's last state (Eq. 5). A distilled prior needs none.
            labels: (batch, gold, 3), each gold span's role, first and last position; -100 for padding.
            scan_ids: (scans, tokens), unmarked windows from which the trigger head learns.
            scan_mask: (scans, tokens); 2 for a word's first token that is scored, 1 for context, 0 for padding.
            scan_targets: (scans, n, 2), as `trigger_loss` takes them.
        """
        # A model that trains through its distilled prior goes on suiting it.
        self._note_training(labels, keep_distilled=prior is None)
        if prior is None and self.config.reads_llm:
            raise LampeaeError("dynamic anchors need `prior`, the LLM's vectors; LampeaeProcessor supplies them")
        backbone = self.backbone
        reading = read(backbone, embed(backbone, input_ids), attention_mask, embed(backbone, prompt_ids))
        tokens, prompt = reading.source, reading.target
        if not backbone.config.is_encoder_decoder:
            prompt = standardise(prompt, tokens, reading.mask)
            tokens = _TOKEN_SCALE * standardise(tokens, tokens, reading.mask)
        elif self.config.token_states == "decoder":
            # The decoder reads its input one step late, behind a start token such as the prompt's first.
            late = torch.cat([prompt_ids[:, :1], input_ids[:, :-1]], 1)
            tokens = decode(backbone, reading, embed(backbone, late)).target

        # The head is small, and half precision would blur its logits.
        with torch.autocast(input_ids.device.type, enabled=False):
            slots = torch.arange(slot_roles.size(1), device=slot_roles.device)
            named = (prompt_slots[:, None] == slots[:, None]).float()
            anchors = named @ prompt.float() / named.sum(-1, keepdim=True).clamp(min=1)
            boundaries = torch.stack([start_mask, end_mask], 1).bool()
            summary = torch.cat([_mean(tokens, reading.mask), _mean(anchors, slot_roles >= 0)], -1)
            logits, probes, displacement, gate = self.head(anchors, tokens, boundaries, prior, summary)
            spans, log_odds = best_spans(logits.detach(), self.config.max_span)
            log_odds = log_odds.masked_fill(slot_roles < 0, MASKED)
            losses = {} if labels is None else self._losses(logits, probes, displacement, slot_roles, labels)
        if losses and self.config.finds_triggers:
            detection = self._trigger_loss(scan_ids, scan_mask, scan_targets) / len(input_ids)
            losses.update(loss=losses["loss"] + self.config.trigger_weight * detection, trigger_loss=detection.detach())
        return ArgumentExtractionOutput(
            spans=spans,
            scores=log_odds.sigmoid(),
            log_odds=log_odds,
            probabilities=span_probabilities(logits.detach(), spans),
            start_logits=logits[:, 0],
            end_logits=logits[:, 1],
            gate=gate,
            **losses,
        )

    def trigger_logits(self, scan_ids: Tensor, scan_mask: Tensor) -> Tensor:
        """Return the trigger head's logits, (scans, tokens, types + 1)."""
        if self.head.triggers is None:
            raise LampeaeError("this model has no trigger head")
        tokens = encode(self.backbone, embed(self.backbone, scan_ids), scan_mask.bool())
        if not self.backbone.config.is_encoder_decoder:
            tokens = standardise(tokens, tokens, scan_mask.bool())
        with torch.autocast(scan_ids.device.type, enabled=False):
            return self.head.triggers(tokens)

    def _trigger_loss(self, ids: Tensor | None, mask: Tensor | None, targets: Tensor | None) -> Any:
        if ids is None or mask is None or targets is None:
            # Several processes need a gradient for every weight in every step, even one without a scan.
            head: Any = self.head.triggers
            return sum(0 * weight.float().sum() for weight in head.parameters())
        return trigger_loss(self.trigger_logits(ids, mask), mask, targets)

    def _losses(
        self, logits: Tensor, probes: Tensor | None, displacement: Tensor | None, slot_roles: Tensor, labels: Tensor
    ) -> dict[str, Tensor]:
        span = span_loss(logits, slot_roles, labels)
        if probes is None or displacement is None:
            return {"loss": span, "span_loss": span.detach()}
        orthogonality = orthogonality_loss(probes, slot_roles)
        magnitude = magnitude_loss(displacement, slot_roles, self.config.magnitude_radius)
        return {
            "loss": span + self.config.orthogonality_weight * orthogonality + self.config.magnitude_weight * magnitude,
            "span_loss": span.detach(),
            "orthogonality_loss": orthogonality.detach(),
            "magnitude_loss": magnitude.detach(),
        }
