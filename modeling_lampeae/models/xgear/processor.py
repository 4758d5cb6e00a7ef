"""From records to X-Gear's tensors, and from its filled templates back to offsets."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ...data.records import NOT_IN_PASSAGE, offsets
from ...data.scores import to_log_odds
from ...text.windows import Passage, Window, position_mask
from ...text.words import Span
from ..processor import ExtractorProcessor, Features, Instance
from .config import XGearConfig
from .search import PADDING

# The marks with which tokenizers write a space.
_SPACES = str.maketrans("", "", "\u2581\u0120")


@dataclass(frozen=True)
class TemplateInstance(Instance):
    """An event with X-Gear's input and, if it is labelled, its output."""

    ids: list[int]
    target: list[int] | None


class XGearProcessor(ExtractorProcessor):
    """Makes one row of tensors per event, and reads the model's output back.

    Args:
        tokenizer: the backbone's. It is left as it is: the tags are not added to it.
        config: the model's, which holds schema and limits.
    """

    config: XGearConfig
    config_class = XGearConfig

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: XGearConfig | dict[str, Any]) -> None:
        super().__init__(tokenizer, config)
        self.tags = self.config.build_tags()

    def featurize(self, instances: Sequence[Any]) -> list[Features]:
        """Return each instance's unpadded inputs."""
        return [
            {
                "input_ids": instance.ids,
                "attention_mask": [1] * len(instance.ids),
                "start_mask": position_mask(len(instance.ids), instance.window.first),
                "end_mask": position_mask(len(instance.ids), instance.window.last),
                "prompt_ids": self.decoder_start,
                # One entry of padding keeps the shape of a type without roles.
                "role_slots": list(instance.event_type.slots.values()) or [0],
                **({} if instance.target is None else {"labels": instance.target}),
            }
            for instance in instances
        ]

    @staticmethod
    def padded_cost(features: Features) -> tuple[int, int]:
        # A batch takes as many steps as its longest output, and that grows with the roles.
        return len(features["role_slots"]), len(features["input_ids"])

    def results(self, outputs: Mapping[str, Tensor], instances: Sequence[Any]) -> list[dict[str, Any]]:
        """Return each event's `arguments`, and after free decoding the strings that are `not_in_passage`."""
        rows = zip(instances, outputs["sequences"].tolist(), outputs["token_scores"].tolist(), strict=True)
        return [self._result(*row) for row in rows]

    def _result(self, instance: Instance, ids: list[int], log_probs: list[float]) -> dict[str, Any]:
        ids = [token for token in ids if token not in (PADDING, self.tokenizer.eos_token_id)]
        window, trigger = instance.window, offsets(instance.event["trigger"])
        words = [
            self._letters(window.tokens(first, last)) for first, last in zip(window.first, window.last, strict=True)
        ]
        found: list[tuple[int, Span, float, dict[str, float]]] = []
        invented: dict[tuple[str, str], float] = {}
        for role, place in self.tags.fillers(instance.event_type, ids):
            odds = to_log_odds(math.exp(sum(log_probs[place])))
            spans = _occurrences(self._letters(ids[place]), words, window)
            nearest = min(spans, key=lambda span: max(trigger[0] - span[1], span[0] - trigger[1]), default=None)
            if nearest is not None:
                found.append((role, nearest, odds, {}))
            elif (score := self._score(odds)) is not None:
                name, text = instance.event_type.roles[role], self.tokenizer.decode(ids[place]).strip()
                invented[name, text] = max(score, invented.get((name, text), 0))
        result: dict[str, Any] = {"arguments": self._arguments(instance, found)}
        if invented or not self.config.constrained:
            result[NOT_IN_PASSAGE] = [{"role": r, "text": text, "score": s} for (r, text), s in invented.items()]
        return result

    def _letters(self, ids: Sequence[int]) -> str:
        """Spell tokens without spaces, so that free decoding may split or space a word in its own way."""
        # A backbone's vocabulary can be larger than its tokenizer's.
        return "".join(piece or "\0" for piece in self.tokenizer.convert_ids_to_tokens(ids)).translate(_SPACES)

    @property
    def _padding(self) -> dict[str, int]:
        return {**super()._padding, "role_slots": 0}

    def completer(self, passage: Passage) -> Callable[[Instance], Instance]:
        return self._complete

    def _complete(self, instance: Instance) -> TemplateInstance:
        window, tags = instance.window, self.tags
        trigger = window.tokens(*window.to_tokens(*offsets(instance.event["trigger"])))
        # The window's closing token is the slides' <SEP>.
        ids = [*window.ids, tags.trigger, *trigger, tags.template, *tags.fill(instance.event_type)]
        self._check_length(ids, "the trigger is too long: with its window and template it takes")
        target = None
        if instance.labels is not None:
            fillers = [(role, window.tokens(first, last)) for role, first, last in sorted(instance.labels)]
            target = [*tags.fill(instance.event_type, fillers), self.tokenizer.eos_token_id]
            self._check_length([*self.decoder_start, *target], "its filled template takes")
        return TemplateInstance(**vars(instance), ids=ids, target=target)


def _occurrences(filler: str, words: Sequence[str], window: Window) -> Iterator[Span]:
    """Yield the character offsets of each run of the window's `words` that spells `filler`."""
    for first in range(len(words)):
        spelt = ""
        for last in range(first, len(words)):
            spelt += words[last]
            if spelt == filler:
                yield window.units[first][0], window.units[last][1]
            if spelt == filler or not filler.startswith(spelt):
                break
