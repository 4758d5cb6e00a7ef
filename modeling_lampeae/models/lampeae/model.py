"""LAMPEAE: a reader gives each role an anchor, probes reshape the anchors, and a selector turns them into spans."""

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
from .config import DEFAULT_PRIOR, DISTILLED_SIZE, JOINT_DEFAULTS, LampeaeConfig
from .free_selector import FreeSelector
from .open_types import EventHead, NoEventHead, OpenTypeHead
from .probes import PROBES, ZeroLinear
from .readers import READERS, Encoding, masked_mean
from .slot_selector import SlotSelector
from .triggers import FixedTypeHead, NoTriggerHead, Segments, TriggerHead

SELECTORS = {"slots": SlotSelector, "free": FreeSelector}
TRIGGER_HEADS: dict[str | None, type[NoTriggerHead | TriggerHead]] = {
    None: NoTriggerHead,
    "fixed": FixedTypeHead,
    "open": OpenTypeHead,
}
EVENT_HEADS = {"decoder": NoEventHead, "joint": EventHead}


@dataclass
class ArgumentExtractionOutput(ModelOutput):
    """What the model returns for a batch of events.

    Attributes:
        loss: the whole objective (Eq. 15), if labels were passed.
        spans: (batch, slots, 2), the first and last position of each slot's best span. The free selector gives
            (batch, roles, tokens, 2), the best span that starts at each token.
        scores: the sigmoid of `log_odds`; 0 for padding.
        log_odds: those of each of the `spans`, against its slot being empty.
        probabilities: (batch, slots), the best span's own, from which a calibration makes the records' scores.
        start_logits: (batch, slots, tokens), like `probabilities` only from the slot selector.
        end_logits: (batch, slots, tokens).
        event_log_odds: (batch,), that the trigger is one of this type; with the joint reader.
        factuality_logits: (batch, 3), of asserted, negated and hypothetical; with the joint reader.
        gate: (batch, slots), with dynamic anchors.
        span_loss: Eq. 12.
        orthogonality_loss: Eq. 13, before its weight; with dynamic anchors.
        magnitude_loss: Eq. 14, before its weight; with dynamic anchors.
        trigger_loss: that of the batch's segments, per event and before its weight; with a trigger head.
        event_loss: that of `event_log_odds`.
        factuality_loss: that of `factuality_logits`.
    """

    loss: Tensor | None = None
    spans: Tensor | None = None
    scores: Tensor | None = None
    log_odds: Tensor | None = None
    probabilities: Tensor | None = None
    start_logits: Tensor | None = None
    end_logits: Tensor | None = None
    event_log_odds: Tensor | None = None
    factuality_logits: Tensor | None = None
    gate: Tensor | None = None
    span_loss: Tensor | None = None
    orthogonality_loss: Tensor | None = None
    magnitude_loss: Tensor | None = None
    trigger_loss: Tensor | None = None
    event_loss: Tensor | None = None
    factuality_loss: Tensor | None = None


class LampeaeHead(nn.Module):
    """Every layer that the backbone lacks, in one module so that LoRA can train them all by one name."""

    def __init__(self, config: LampeaeConfig, size: int) -> None:
        super().__init__()
        self.selector = SELECTORS[config.selector](size)
        self.probes = PROBES[config.anchors](config, size)
        self.triggers: NoTriggerHead | TriggerHead = TRIGGER_HEADS[config.trigger_head](config, size)
        self.events = EVENT_HEADS[config.reader](size)


class LampeaeForArgumentExtraction(ExtractorModel):
    """Finds the arguments of a batch of events. Start a new one with `from_backbone`.

    Example:
        batch = processor(records)
        processor.decode(model(**batch), records)
    """

    config: LampeaeConfig
    config_class = LampeaeConfig
    _supports_sdpa = True

    def __init__(self, config: LampeaeConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.reader = READERS[config.reader](config)
        self.head = LampeaeHead(config, self.backbone.config.hidden_size)
        self.post_init()

    @classmethod
    def from_backbone(cls, name: str | os.PathLike[str], revision: str | None = None, **settings: Any) -> Self:
        """Start from a pretrained model and a new head, and pin the revisions of backbone and LLM.

        Args:
            settings: fields of `LampeaeConfig`.
        """
        if settings.get("reader") == "joint":
            settings = {**JOINT_DEFAULTS, **settings}
        if settings.get("anchors", "dynamic") == "dynamic":
            prior, commit = pin_revision(settings.get("prior_name", DEFAULT_PRIOR), settings.get("prior_revision"))
            size = load_base(AutoConfig, LLM, prior, commit).get_text_config().hidden_size
            settings.update(prior_name=prior, prior_revision=commit, prior_size=size)
            settings.setdefault("distilled_size", DISTILLED_SIZE)
        return super().from_backbone(name, revision, **settings)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            deviation = 0.0 if isinstance(module, ZeroLinear) else module.in_features**-0.5
            initialization.normal_(module.weight, std=deviation)
            initialization.zeros_(module.bias)
        elif start_weights := getattr(module, "start_weights", None):
            start_weights()
        else:
            super()._init_weights(module)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        start_mask: Tensor,
        end_mask: Tensor,
        trigger_span: Tensor,
        prompt_slots: Tensor,
        slot_roles: Tensor,
        prompt_ids: Tensor | None = None,
        prior: Tensor | None = None,
        prior_statistics: Tensor | None = None,
        labels: Tensor | None = None,
        scored_slots: Tensor | None = None,
        event_targets: Tensor | None = None,
        segment_ids: Tensor | None = None,
        segment_mask: Tensor | None = None,
        segment_targets: Tensor | None = None,
        type_ids: Tensor | None = None,
        type_mask: Tensor | None = None,
    ) -> ArgumentExtractionOutput:
        """Select the spans of every role of every event. Each input has a row per event.

        Args:
            input_ids: (batch, tokens), the window with its marked trigger. Position 0 stands for "empty".
            attention_mask: (batch, tokens).
            start_mask: (batch, tokens), true where a span may start.
            end_mask: (batch, tokens), true where a span may end.
            trigger_span: (batch, 2), the positions of the markers around the trigger.
            prompt_slots: (batch, prompt), the slot that each token of the prompt names, or -1.
            slot_roles: (batch, slots), each slot's role within its event, or -1 for padding.
            prompt_ids: (batch, prompt), padded on the right. The joint reader has its prompt in `input_ids` instead.
            prior: (batch, prior_size), the LLM's last state (Eq. 5). A distilled prior needs none.
            prior_statistics: (batch, 2, prior_size), the mean and scale of `prior` over the training set.
            labels: (batch, gold, 3), each gold span's role, first and last position; -100 for padding.
            scored_slots: (batch, slots), false for a role whose gold may be missing. By default all are scored.
            event_targets: (batch, 2), whether the event is there, and the index of its factuality; -100 if unknown.
            segment_ids: (batch, segments, tokens). `Segments` describes this and the following inputs.
        """
        if prior is None and self.config.reads_llm:
            raise LampeaeError("dynamic anchors need `prior`, the LLM's vectors; LampeaeProcessor supplies them")
        head, mask = self.head, attention_mask.bool()
        self.note_training(labels, read_llm=prior is not None)
        tokens, prompt = self.reader(self.backbone, input_ids, mask, prompt_ids)
        # The head is small, and half precision would blur its logits.
        with torch.autocast(input_ids.device.type, enabled=False):
            slots = torch.arange(slot_roles.size(1), device=slot_roles.device)
            anchors = masked_mean(prompt, prompt_slots[:, None] == slots[:, None])
            boundaries = torch.stack([start_mask, end_mask], 1).bool()
            scored = slot_roles if scored_slots is None else slot_roles.masked_fill(~scored_slots.bool(), -1)
            encoding = Encoding(tokens, mask, boundaries, trigger_span, anchors, slot_roles, scored)
            probes, outputs = head.probes(encoding, head.selector.uncertainty, prior, prior_statistics, labels)
            outputs |= head.selector(probes, encoding, self.config.max_span, labels)
            outputs |= head.events(encoding, event_targets)
        if labels is not None:
            inputs = segment_ids, segment_mask, segment_targets, type_ids, type_mask
            segments = Segments(*(labels.new_zeros(len(labels), 0, 0) if x is None else x for x in inputs))
            outputs |= head.triggers.losses(self.trigger_outputs, segments, len(labels))
            weights = {name: weight for name, weight in self.config.loss_weights.items() if name in outputs}
            outputs["loss"] = sum(weight * outputs[name] for name, weight in weights.items())
            outputs |= {name: outputs[name].detach() for name in weights}
        return ArgumentExtractionOutput(scores=outputs["log_odds"].sigmoid(), **outputs)

    def trigger_outputs(self, segment_ids: Tensor, segment_mask: Tensor) -> Tensor:
        """Return the trigger head's outputs (segments, tokens, n) for unmarked text."""
        tokens = self.reader.text_alone(self.backbone, segment_ids, segment_mask.bool())
        with torch.autocast(segment_ids.device.type, enabled=False):
            return self.head.triggers(tokens, self.get_input_embeddings()(segment_ids))
