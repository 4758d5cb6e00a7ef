"""From records to LAMPEAE's tensors, and from its spans back to offsets."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BatchFeature, PreTrainedTokenizerBase

from ...data.records import Record, offsets
from ...data.schema import EventType, Schema
from ...data.scores import to_log_odds
from ...text.windows import Passage, position_mask
from ...text.words import covering
from ..model import MASKED
from ..processor import ExtractorProcessor, Features, Instance, TriggerFinder
from .config import LampeaeConfig
from .detection import Detector
from .instructions import GENERIC_INSTRUCTION, block_of, block_starts, instruction
from .prior import Prior, Request
from .probes import prior_statistics
from .prompts import Prompt, decoder_prompt
from .segments import INPUTS, gold_triggers, labelled, pad_segments, segments, share_out


@dataclass(frozen=True)
class PromptInstance(Instance):
    """An event with its prompt and, with dynamic anchors, what the LLM reads for it."""

    prompt: Prompt
    request: Request | None


class LampeaeProcessor(ExtractorProcessor):
    """Makes one row of tensors per event, and reads the model's output back.

    Args:
        tokenizer: the backbone's.
        config: the model's, which holds schema, limits and prior.
    """

    config: LampeaeConfig
    config_class = LampeaeConfig

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: LampeaeConfig | dict[str, Any]) -> None:
        super().__init__(tokenizer, config)
        self.prior = Prior(*self.config.prior_source)
        self._prompts: dict[str, Prompt] = {}

    def use_device(self, device: torch.device) -> None:
        self.prior.device = device

    def featurize(self, instances: Sequence[Any]) -> list[Features]:
        """Return each instance's unpadded inputs. This is where the LLM runs."""
        requests = [i.request for i in instances if i.request is not None]
        vectors = iter(self.prior(_deranged(requests) if self.config.shuffle_prior else requests))
        rows = []
        for instance in instances:
            window, prompt = instance.window, instance.prompt
            row: Features = {
                "input_ids": window.ids,
                "attention_mask": [1] * len(window.ids),
                # Position 0 stands for "empty".
                "start_mask": position_mask(len(window.ids), [0, *window.first]),
                "end_mask": position_mask(len(window.ids), [0, *window.last]),
                "trigger_span": window.trigger,
                "prompt_ids": prompt.ids,
                "prompt_slots": prompt.slots,
                # One row of padding keeps the shapes of a type without roles, or an event without gold.
                "slot_roles": prompt.roles or [-1],
            }
            if instance.request is not None:
                row["prior"] = next(vectors)
            if instance.labels is not None:
                row["labels"] = instance.labels or [(-100, -100, -100)]
            rows.append(row)
        return rows

    def trigger_finder(self, model: nn.Module, schema: Schema) -> TriggerFinder:
        return Detector(model, self, schema) if self.config.finds_triggers else super().trigger_finder(model, schema)

    def add_training_inputs(self, features: Sequence[Features], gold: Sequence[Record]) -> None:
        types, found = self.config.trigger_types, list[Features]()
        if types and features:
            for text, triggers in gold_triggers(gold, self.schema, types).items():
                passage = Passage(text, self._words)
                found += labelled(passage, segments(passage, *self.edge_tokens), triggers)
            share_out(found, features)
        if self.config.reads_llm and features:
            # They travel with every row, so that any trainer hands them to the model.
            statistics = prior_statistics(torch.stack([row["prior"] for row in features]))
            for row in features:
                row["prior_statistics"] = statistics

    def collate(self, features: Sequence[Features]) -> BatchFeature:
        """Pad `features` to the longest among them. Every tensor has a row per event, so a batch can be split."""
        batch = super().collate([{name: row[name] for name in row.keys() - INPUTS} for row in features])
        return BatchFeature({**batch, **pad_segments(features, self._padding)})

    @staticmethod
    def padded_cost(features: Features) -> tuple[int, int]:
        return len(features["input_ids"]) // 16, len(features["prompt_ids"])

    def results(self, outputs: Mapping[str, Tensor], instances: Sequence[Any]) -> list[dict[str, Any]]:
        """Return each event's `arguments`."""
        spans, log_odds = outputs["spans"].tolist(), outputs["log_odds"].tolist()
        # Unlike the margin over "empty", a span's own probability falls when another span is nearly as good.
        own = outputs["probabilities"].tolist() if self.config.calibration else None
        gates = outputs["gate"].tolist() if self.config.output_gate else None
        results = []
        for row, instance in enumerate(instances):
            found = [
                (
                    role,
                    instance.window.to_characters(*spans[row][slot]),
                    to_log_odds(own[row][slot]) if own else log_odds[row][slot],
                    {"gate": round(gates[row][slot], 4)} if gates else {},
                )
                for slot, role in enumerate(instance.prompt.roles)
                # Below this, the slot had no span to choose from.
                if log_odds[row][slot] > MASKED / 2
            ]
            results.append({"arguments": self._arguments(instance, found)})
        return results

    @property
    def _padding(self) -> dict[str, int]:
        return {
            **super()._padding,
            **dict.fromkeys(("prompt_slots", "slot_roles"), -1),
            **dict.fromkeys(("trigger_span", "prior", "prior_statistics", "segment_mask"), 0),
            "segment_ids": self.tokenizer.pad_token_id,
            "segment_labels": -100,
        }

    def _completer(self, passage: Passage) -> Callable[[Instance], Instance]:
        starts = block_starts(passage.spelt, self.config.prior_block) if self.config.reads_llm else []
        return partial(self._complete, passage, starts)

    def _complete(self, passage: Passage, starts: list[int], instance: Instance) -> PromptInstance:
        request = None
        if self.config.reads_llm:
            words, trigger = passage.spelt, covering(passage.words, *offsets(instance.event["trigger"]))
            block = block_of(starts, len(words), trigger.start)
            generic = self.config.instruction == "generic"
            question = GENERIC_INSTRUCTION if generic else instruction(words, block, trigger, instance.event_type)
            request = self.prior.request(words[block.start : block.stop], question)
        return PromptInstance(**vars(instance), prompt=self._prompt(instance.event_type), request=request)

    def _prompt(self, event_type: EventType) -> Prompt:
        if event_type.name not in self._prompts:
            prompt = decoder_prompt(event_type, self._words, self._decoder_start)
            self._check_length(prompt.ids, f"the prompt of {event_type.name!r} takes")
            self._prompts[event_type.name] = prompt
        return self._prompts[event_type.name]


def _deranged(requests: list[Request]) -> list[Request]:
    """Move each request to another's place, the same way in every run."""
    order = random.Random(0).sample(range(len(requests)), len(requests))
    following = dict(zip(order, order[1:] + order[:1], strict=True))
    return [requests[following[place]] for place in range(len(requests))]
