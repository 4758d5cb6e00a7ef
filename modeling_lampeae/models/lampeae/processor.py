"""From records to LAMPEAE's tensors, and from its spans back to offsets."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import BatchFeature

from ...data.records import Record, offsets
from ...data.schema import EventType
from ...data.scores import to_log_odds
from ...text.windows import Passage, position_mask
from ...text.words import covering, spell_text
from ..processor import ExtractorProcessor, Features, Instance
from .config import LampeaeConfig
from .instructions import GENERIC_INSTRUCTION, block_of, block_starts, instruction
from .prior import Prior, Request
from .selectors import MASKED
from .trigger_windows import INPUTS, Scan, collate_scans, gold_triggers, labelled, scans, share_out


@dataclass(frozen=True)
class Prompt:
    """An event type's prompt: its token ids, the slot that each token names (or -1), and each slot's role."""

    ids: list[int]
    slots: list[int]
    roles: list[int]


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

    config_class = LampeaeConfig

    def __init__(self, tokenizer: Any, config: Any) -> None:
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

    def scans(self, passage: Passage) -> Iterator[Scan]:
        """Yield the windows in which a passage's triggers are sought."""
        return scans(passage, self._opening, self.tokenizer.eos_token_id)

    def add_scans(self, features: Sequence[Features], gold: Sequence[Record]) -> None:
        types, found = self.config.trigger_types, list[Features]()
        if types and features:
            for text, triggers in gold_triggers(gold, self.schema, types).items():
                passage = Passage(text, self._words)
                found += labelled(passage, self.scans(passage), triggers, len(types))
            share_out(found, features)

    def collate(self, features: Sequence[Features]) -> BatchFeature:
        """Pad `features` to the longest among them. Their scans, however many, make a batch of their own."""
        shares = (zip(*(row.get(name, ()) for name in INPUTS), strict=True) for row in features)
        found = [dict(zip(INPUTS, scan, strict=True)) for share in shares for scan in share]
        return BatchFeature({**super().collate(features), **collate_scans(found, self.tokenizer.pad_token_id)})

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
        return {**super()._padding, "prompt_slots": -1, "slot_roles": -1, "prior": 0}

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
            prompt = Prompt(self._decoder_start, [-1] * len(self._decoder_start), [])
            for text, role in event_type.prompt_parts():
                ids = self._words.ids(spell_text(text))
                prompt.ids.extend(ids)
                prompt.slots.extend([-1 if role is None else len(prompt.roles)] * len(ids))
                if role is not None:
                    prompt.roles.append(role)
            self._check_length(prompt.ids, f"the prompt of {event_type.name!r} takes")
            self._prompts[event_type.name] = prompt
        return self._prompts[event_type.name]


def _deranged(requests: list[Request]) -> list[Request]:
    """Move each request to another's place, the same way in every run."""
    order = random.Random(0).sample(range(len(requests)), len(requests))
    following = dict(zip(order, order[1:] + order[:1], strict=True))
    return [requests[following[place]] for place in range(len(requests))]
