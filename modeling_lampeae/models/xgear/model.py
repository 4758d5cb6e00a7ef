"""X-Gear: a backbone writes an event's template back with the arguments filled in."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import (
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    initialization,
)
from transformers.utils import ModelOutput

from ...data.schema import Schema
from ...hub.download import BACKBONE, load_base
from ...text.windows import WordTokenizer
from ...text.words import spell_text
from ..backbones import load_pretrained, positions
from ..model import ExtractorModel
from ..seq2seq import Seq2SeqStates, embed, read, read_on
from .config import XGearConfig
from .grammar import FreeText, Grammar, Role
from .search import PADDING, search
from .templates import Tags
from .vocabulary import Choices, OutputLayer, TagEmbeddings, look_up


@dataclass
class XGearOutput(ModelOutput):
    """What the model returns for a batch of events.

    Attributes:
        loss: the mean over events of the mean negative log-likelihood of their tokens, if labels were passed.
        sequences: (batch, steps), the filled templates, padded with -100. Left out in a training step.
        token_scores: (batch, steps), each token's log-probability among those that were allowed.
    """

    loss: Tensor | None = None
    sequences: Tensor | None = None
    token_scores: Tensor | None = None


class XGearHead(nn.Module):
    """Every layer that the backbone lacks: the tags as they are read and as they are written, and the copy gate."""

    def __init__(self, config: XGearConfig, tags: Tags, size: int) -> None:
        super().__init__()
        self.inputs = TagEmbeddings(tags, size)
        # The last feature is the bias.
        self.outputs = TagEmbeddings(tags, size + 1)
        self.gate = nn.Linear(size, 1) if config.copy_mechanism else None


class XGearForArgumentExtraction(ExtractorModel):
    """Finds the arguments of a batch of events. Start a new one with `from_backbone`."""

    config: XGearConfig
    config_class = XGearConfig
    # The copy mechanism needs attention weights, which only the eager implementation gives.
    _supports_sdpa = False

    def __init__(self, config: XGearConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.backbone.set_attn_implementation("eager")
        self.tags = config.build_tags()
        self.output_layer = OutputLayer(config, self.backbone.config)
        self.head = XGearHead(config, self.tags, self.backbone.config.hidden_size)
        self.post_init()

    @classmethod
    def from_backbone(cls, name: str | os.PathLike[str], revision: str | None = None, **settings: Any) -> Self:
        """Start from a pretrained model, with each tag's embeddings those of the words that name it."""
        model = super().from_backbone(name, revision, **settings)
        model._start_tags(load_base(AutoTokenizer, BACKBONE, name, model.config.backbone_revision), {})
        return model

    @classmethod
    def on_backbone(cls, config: XGearConfig) -> Self:
        """Put a new head on the pretrained backbone that `config` names, and keep its language-model head."""
        has_decoder = config.build_backbone_config().is_encoder_decoder
        pretrained, missing = load_pretrained(AutoModelForSeq2SeqLM if has_decoder else AutoModelForMaskedLM, config)
        inputs, outputs = pretrained.get_input_embeddings().weight, pretrained.get_output_embeddings().weight
        # What the checkpoint lacks would be random, and differ each time that an adapter is loaded.
        config.separate_output = not missing and inputs is not outputs
        config.output_transform = not missing and not has_decoder
        model = super().on_backbone(config)
        model.output_layer.copy_from(pretrained)
        return model

    def set_schema(self, schema: Schema, tokenizer: PreTrainedTokenizerBase) -> None:
        """Change the schema, before fine-tuning on it. Roles that it shares with the old one keep their tags."""
        with torch.no_grad():
            old = dict(zip(self.tags.names, zip(self.head.inputs(), self.head.outputs(), strict=True), strict=True))
        super().set_schema(schema, tokenizer)
        self.tags = self.config.build_tags()
        fresh = XGearHead(self.config, self.tags, self.backbone.config.hidden_size).to(self.device, self.dtype)
        self.head.inputs, self.head.outputs = fresh.inputs, fresh.outputs
        self._start_tags(tokenizer, old)

    @torch.no_grad()
    def _start_tags(self, tokenizer: PreTrainedTokenizerBase, known: dict[str, tuple[Tensor, Tensor]]) -> None:
        words, rows = WordTokenizer(tokenizer), []
        for name, description in self.tags.names.items():
            ids = torch.tensor(words.ids(spell_text(description)), device=self.device)
            weights, bias = self._word_outputs()
            written = torch.cat([weights[ids], bias[ids, None]], -1)
            rows.append(known.get(name) or (embed(self.backbone, ids).mean(0), written.mean(0)))
        for table, vectors in zip((self.head.inputs, self.head.outputs), zip(*rows, strict=True), strict=True):
            table.start(torch.stack(vectors))

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, TagEmbeddings):
            initialization.normal_(module.own, std=0.1)
            initialization.zeros_(module.shared)
            initialization.ones_(module.scale)
        elif isinstance(module, OutputLayer) and module.bias is not None:
            initialization.zeros_(module.bias)
        else:
            super()._init_weights(module)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        start_mask: Tensor,
        end_mask: Tensor,
        prompt_ids: Tensor,
        role_slots: Tensor,
        labels: Tensor | None = None,
    ) -> XGearOutput:
        """Give the loss if there are labels, and fill in the templates unless this is a training step.

        Args:
            input_ids: (batch, tokens), the window with its marked trigger, the trigger again, and the empty template.
            attention_mask: (batch, tokens).
            start_mask: (batch, tokens), true at the first token of each word of the passage.
            end_mask: (batch, tokens), true at the last.
            prompt_ids: (batch, prompt), the tokens that the decoder starts with.
            role_slots: (batch, roles), the most fillers of each role in the template; 0 for padding.
            labels: (batch, steps), the filled template and an end token; -100 for padding.
        """
        self.note_training(labels)
        choices, loss = self.choices(input_ids, attention_mask), None
        if labels is not None:
            real = labels != PADDING
            target = labels.masked_fill(~real, self.config.eos_token_id)
            so_far = self.read(input_ids, attention_mask, torch.cat([prompt_ids, target[:, :-1]], 1))
            log_probs = self.log_probs(so_far, choices, labels.size(1))
            likelihood = log_probs.gather(-1, choices.column_of(target)[..., None])[..., 0]
            loss = -((likelihood * real).sum(1) / real.sum(1)).mean()
            if self.training:
                return XGearOutput(loss=loss)
        grammars = self._grammars(input_ids, choices, start_mask, end_mask, role_slots)
        return XGearOutput(loss, *self._write(input_ids, attention_mask, prompt_ids, choices, grammars))

    def read(self, input_ids: Tensor, attention_mask: Tensor, target: Tensor, cache: bool = False) -> Seq2SeqStates:
        """Run the backbone on the input and on `target`, the output so far."""
        parts = self._embed(input_ids), attention_mask, self._embed(target)
        return read(self.backbone, *parts, attention=self.config.copy_mechanism, cache=cache)

    def read_on(self, so_far: Seq2SeqStates, target: Tensor) -> Seq2SeqStates:
        """Continue states that have a cache with more of the output."""
        return read_on(self.backbone, so_far, self._embed(target))

    def choices(self, input_ids: Tensor, attention_mask: Tensor) -> Choices:
        """Return the tokens that the softmax is over."""
        (words, word_bias), tags = self._word_outputs(), self.head.outputs()
        bias = torch.cat([word_bias, tags[:, -1]]).float()
        if self.config.constrained:
            return Choices.of_input(input_ids, attention_mask, self.tags.joiner, words, tags[:, :-1], bias)
        return Choices(input_ids, (words, tags[:, :-1]), bias)

    def log_probs(self, so_far: Seq2SeqStates, choices: Choices, steps: int = 1) -> Tensor:
        """Return the next token's distribution after each of the states' last `steps`.

        The shape is (batch, steps, choices), or for states with several beams an event (batch, beams, choices).
        """

        def last(values: Tensor) -> Tensor:
            return values[:, -steps:].reshape(len(choices.columns), -1, values.size(-1))

        # Half precision would blur the logits.
        with torch.autocast(so_far.mask.device.type, enabled=False):
            states = last(so_far.target).to(self.head.outputs.own.dtype)
            if so_far.attention is None or self.head.gate is None:
                return choices.log_probs(self.output_layer(states), None, None)
            # Unscaled, Adam's first steps would shut the gate on one side before either has learnt anything.
            gate = self.head.gate(states * states.size(-1) ** -0.5).float()
            return choices.log_probs(self.output_layer(states), gate, last(so_far.attention))

    def _embed(self, ids: Tensor) -> Tensor:
        return look_up(ids, self.tags.first, partial(embed, self.backbone), self.head.inputs())

    def _word_outputs(self) -> tuple[Tensor, Tensor]:
        layer = self.output_layer
        weights: Any = (self.get_input_embeddings() if layer.words is None else layer.words).weight
        return weights, weights.new_zeros(len(weights)) if layer.bias is None else layer.bias

    def _grammars(
        self, input_ids: Tensor, choices: Choices, start_mask: Tensor, end_mask: Tensor, role_slots: Tensor
    ) -> list[Any]:
        """Return what each event's output may be, in the numbering of the choices."""
        longest = self.config.max_span
        if not self.config.constrained:
            # As long as the longest output that the grammar allows.
            limits = (role_slots * (longest + 1) + (role_slots > 0)).sum(1) + 1
            return [FreeText(self.config.eos_token_id, limit) for limit in limits.tolist()]
        grammars = []
        rows = (values.tolist() for values in (input_ids, choices.columns, start_mask, end_mask, role_slots))
        for ids, columns, starts, ends, slots in zip(*rows, strict=True):
            firsts, lasts = ([place for place, flag in enumerate(flags) if flag] for flags in (starts, ends))
            words = [columns[first : last + 1] for first, last in zip(firsts, lasts, strict=True)]
            column = dict(zip(ids, columns, strict=True))
            openings = filter(self.tags.opens, ids)
            roles = [Role(column[tag], column[tag + 1], count) for tag, count in zip(openings, slots, strict=False)]
            grammars.append(Grammar(words, roles, column.get(self.tags.none, -1), len(ids), longest))
        return grammars

    @torch.no_grad()
    def _write(
        self, input_ids: Tensor, attention_mask: Tensor, prompt_ids: Tensor, choices: Choices, grammars: list[Any]
    ) -> tuple[Tensor, Tensor]:
        so_far = self.read(input_ids, attention_mask, prompt_ids, cache=True)
        events = torch.arange(len(input_ids), device=input_ids.device)[:, None]

        def step(parents: Tensor, columns: Tensor) -> Tensor:
            nonlocal so_far
            if self.config.beams > 1:
                so_far = so_far.select((events * (len(so_far.mask) // len(events)) + parents).flatten())
            so_far = self.read_on(so_far, choices.token_of(columns).view(-1, 1))
            return self.log_probs(so_far, choices)

        limit = positions(self.backbone.config) - prompt_ids.size(1)
        columns, scores = search(self.log_probs(so_far, choices), step, grammars, self.config.beams, limit)
        return choices.token_of(columns.clamp(min=0)).masked_fill(columns == PADDING, PADDING), scores
