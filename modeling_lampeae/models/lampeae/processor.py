"""From records to LAMPEAE's tensors, and from its spans back to offsets."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import BatchFeature, PreTrainedTokenizerBase

from ...data.corpus import Corpus
from ...data.errors import LampeaeError, at
from ...data.records import FACTUALITY, Event, Record, check_gold_records, offsets
from ...data.schema import EventType, Schema
from ...text.windows import Passage, position_mask
from ...text.words import covering
from ..model import ExtractorModel
from ..processor import ExtractorProcessor, Features, Instance, TriggerFinder, report_left_out
from .config import LampeaeConfig
from .detection import DETECTORS
from .examples import Examples, attach
from .free_selector import free_spans
from .instructions import GENERIC_INSTRUCTION, block_of, block_starts, instruction
from .prior import Prior, Request
from .probes import prior_statistics
from .prompts import Prompt, decoder_prompt, joint_prompt
from .segments import INPUTS, gold_triggers, labelled, pad_segments, segments, share_out
from .slot_selector import slot_spans

_MAX_CACHED_PROMPTS = 4096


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
                # One row of padding keeps the shapes of a type without roles, or an event without gold.
                "slot_roles": prompt.roles or [-1],
            }
            if self._joint:
                row["prompt_slots"] = prompt.slots + [-1] * (len(window.ids) - len(prompt.slots))
            else:
                row.update(prompt_ids=prompt.ids, prompt_slots=prompt.slots)
            if instance.request is not None:
                row["prior"] = next(vectors)
            if instance.labels is not None:
                row["labels"] = instance.labels or [(-100, -100, -100)]
                if self._joint:
                    row["event_targets"] = [1, _factuality_label(instance.event)]
            rows.append(row)
        return rows

    def encode(self, records: Iterable[Record], labels: bool = True) -> list[Features]:
        """Return a training set for `Trainer`. The joint reader's also has rows for events that are not there."""
        if labels and self._joint:
            gold = check_gold_records(records)
            report_left_out(self.prepare_all(gold, labels=True))
            return self.encode_corpora([Corpus(gold)])
        return super().encode(records, labels)

    def encode_corpora(self, corpora: Sequence[Corpus], seed: int = 0) -> list[Features]:
        """Return the joint reader's training set for a mixture of checked corpora."""
        rows, groups = [], []
        for corpus in corpora:
            examples = Examples(
                self.with_settings(corpus.schema, spans=corpus.spans or self.config.spans), corpus, seed
            )
            with at(corpus.name):
                rows += examples.event_rows()
                groups += examples.segment_groups()
        if self.config.finds_triggers:
            attach(groups, rows, seed)
        self._add_prior_statistics(rows)
        return rows

    def add_training_inputs(self, features: Sequence[Features], gold: Sequence[Record]) -> None:
        if self.config.open_triggers:
            attach(Examples(self, Corpus(list(gold)), 0).segment_groups(), features, 0)
        elif self.config.trigger_types and features:
            found: list[Features] = []
            for text, triggers in gold_triggers(gold, self.schema, self.config.trigger_types).items():
                passage = self.passage({"id": "", "text": text})
                found += labelled(passage, segments(passage, *self.edge_tokens), triggers)
            share_out(found, features)
        self._add_prior_statistics(features)

    def _add_prior_statistics(self, features: Sequence[Features]) -> None:
        if self.config.reads_llm and features:
            # They travel with every row, so that any trainer hands them to the model.
            statistics = prior_statistics(torch.stack([row["prior"] for row in features]))
            for row in features:
                row["prior_statistics"] = statistics

    def check_prompts(self) -> None:
        for event_type in self.schema.types:
            self._prompt(event_type)

    def trigger_finder(self, model: ExtractorModel, schema: Schema) -> TriggerFinder:
        head = self.config.trigger_head
        return super().trigger_finder(model, schema) if head is None else DETECTORS[head](model, self, schema)

    def collate(self, features: Sequence[Features]) -> BatchFeature:
        """Pad `features` to the longest among them. Every tensor has a row per event, so a batch can be split."""
        batch = super().collate([{name: row[name] for name in row.keys() - INPUTS} for row in features])
        return BatchFeature({**batch, **pad_segments(features, self._padding)})

    @staticmethod
    def padded_cost(features: Features) -> tuple[int, int]:
        length = len(features["input_ids"])
        return (length // 16, len(features["prompt_ids"])) if "prompt_ids" in features else (length, 0)

    def results(self, outputs: Mapping[str, Tensor], instances: Sequence[Any]) -> list[dict[str, Any]]:
        """Return each event's `arguments`, and its `factuality` if the model judges that."""
        choose = slot_spans if self.config.has_slots else free_spans
        chosen = choose(outputs, [instance.prompt.roles for instance in instances], self.config)
        gates = outputs["gate"].tolist() if self.config.output_gate else None
        results: list[dict[str, Any]] = []
        for row, (instance, spans) in enumerate(zip(instances, chosen, strict=True)):
            found = [
                (
                    instance.prompt.roles[slot],
                    instance.window.to_characters(first, last),
                    log_odds,
                    {"gate": round(gates[row][slot], 4)} if gates else {},
                )
                for slot, first, last, log_odds in spans
            ]
            result: dict[str, Any] = {"arguments": self._arguments(instance, found)}
            if self.config.judges_factuality:
                result = {"factuality": FACTUALITY[int(outputs["factuality_logits"][row].argmax())], **result}
            results.append(result)
        return results

    @property
    def _joint(self) -> bool:
        return self.config.reader == "joint"

    @property
    def _padding(self) -> dict[str, int]:
        return {
            **super()._padding,
            **dict.fromkeys(("prompt_slots", "slot_roles"), -1),
            **dict.fromkeys(
                ("trigger_span", "prior", "prior_statistics", "scored_slots", "segment_mask", "type_mask"), 0
            ),
            **dict.fromkeys(("segment_ids", "type_ids"), self.tokenizer.pad_token_id),
            **dict.fromkeys(("event_targets", "segment_targets"), -100),
        }

    def completer(self, passage: Passage) -> Callable[[Instance], Instance]:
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

    def _before_text(self, event_type: EventType) -> Sequence[int]:
        return self._prompt(event_type).ids if self._joint else super()._before_text(event_type)

    def _prompt(self, event_type: EventType) -> Prompt:
        key = repr((event_type, self.config.spans))
        prompt = self._prompts.get(key)
        if prompt is None:
            if not self.config.has_slots:
                event_type = replace(event_type, slots=dict.fromkeys(event_type.slots, 1), prompt=None)
            prompt = (joint_prompt if self._joint else decoder_prompt)(event_type, self)
            # The joint reader needs room for the window too, with the longest trigger that it may find.
            room = self._positions - self._joint * (2 * self.config.window + self.config.max_span + 8)
            if len(prompt.ids) > room:
                raise LampeaeError(
                    f"the prompt of {event_type.name!r} takes {len(prompt.ids)} subwords, and the backbone has room "
                    f"for {room}; shorten its descriptions, or share its roles out among several types"
                )
            if len(self._prompts) >= _MAX_CACHED_PROMPTS:
                self._prompts.clear()
            self._prompts[key] = prompt
        return prompt


def _factuality_label(event: Event) -> int:
    factuality = event.get("factuality")
    if factuality not in (None, *FACTUALITY):
        raise LampeaeError(f"factuality must be one of {', '.join(FACTUALITY)}, not {factuality!r}")
    return -100 if factuality is None else FACTUALITY.index(factuality)


def _deranged(requests: list[Request]) -> list[Request]:
    """Move each request to another's place, the same way in every run."""
    order = random.Random(0).sample(range(len(requests)), len(requests))
    following = dict(zip(order, order[1:] + order[:1], strict=True))
    return [requests[following[place]] for place in range(len(requests))]
