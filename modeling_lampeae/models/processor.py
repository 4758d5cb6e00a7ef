"""From records to a model's tensors, and from its output back to records: what every architecture shares."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase, ProcessorMixin
from transformers.utils.hub import cached_file

from ..data.errors import LampeaeError, at
from ..data.records import Event, Record, check_gold, check_records, make_span, offsets
from ..data.schema import EventType, Schema
from ..data.scores import kept_score
from ..hub.download import BACKBONE, load_base
from ..hub.push import push, push_saved
from ..hub.remote_code import export_code, remote_code_entries
from ..text.windows import Passage, Window, WordTokenizer
from ..text.words import Span
from ..text.writing_systems import foreign_script
from .backbones import positions
from .config import ExtractorConfig
from .model import ExtractorModel, evaluating
from .reach import measure

logger = logging.getLogger(__name__)

Features = dict[str, Any]
# Takes checked records and a batch size, and yields the records with their triggers.
TriggerFinder = Callable[[Iterable[Record], int], Iterator[Record]]
# Events are sorted into batches so many at a time. More make tighter batches; fewer answer sooner.
CHUNK_EVENTS = 256
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision", "subfolder")
_ASK_PIPELINE = "the processor needs each event's type and trigger, and the pipeline finds them"
_NO_HEAD = (
    "this model needs each event's type and trigger. Give them, or name a model that finds them with "
    "load(..., triggers=MODEL) or --triggers MODEL"
)


@dataclass(frozen=True)
class Instance:
    """One event of a checked record, ready to become tensors.

    Attributes:
        labels: the role's index, first and last position of each gold argument within the limits.
    """

    text: str
    event: Event
    event_type: EventType
    window: Window
    labels: list[tuple[int, int, int]] | None


class ExtractorProcessor(ProcessorMixin):
    """The base of every architecture's processor."""

    config_class: ClassVar[type[ExtractorConfig]]
    tokenizer: PreTrainedTokenizerBase

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: ExtractorConfig | dict[str, Any]) -> None:
        super().__init__(tokenizer)
        self.config = self.config_class.from_dict(config) if isinstance(config, dict) else config
        self.schema = self.config.build_schema()
        self.words = WordTokenizer(tokenizer)
        self._positions = positions(self.config.build_backbone_config())
        self._foreign_scripts: set[str] = set()

    @classmethod
    def from_config(cls, config: ExtractorConfig) -> Self:
        """Return the processor for a model that `from_backbone` made."""
        return cls(load_base(AutoTokenizer, BACKBONE, config.backbone_name, config.backbone_revision), config)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **kwargs: Any) -> Any:
        """Load a processor. The `config.json` beside it, where there is one, wins over its own copy."""
        name = pretrained_model_name_or_path
        hub = {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        config = kwargs.get("config")
        if config is None and cached_file(name, "config.json", _raise_exceptions_for_missing_entries=False, **hub):
            config = cls.config_class.from_pretrained(name, **hub)
        elif config is None:
            config = cls.config_class.from_dict(cls.get_processor_dict(name, **hub)[0]["config"])
        config.name_or_path = name
        # Given the backbone's config, AutoTokenizer has no reason to run the folder's code.
        backbone = config.build_backbone_config()
        return cls(AutoTokenizer.from_pretrained(name, config=backbone, trust_remote_code=False, **hub), config)

    def save_pretrained(self, save_directory: Any, push_to_hub: bool = False, **kwargs: Any) -> Any:
        """Save tokenizer, settings and remote code."""
        export_code(save_directory, self.config.model_type, self.config.class_prefix)
        files = super().save_pretrained(str(save_directory))
        if push_to_hub:
            push_saved(self, save_directory, kwargs)
        return files

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Publish tokenizer, settings and remote code."""
        return push([self], repo_id, **options)

    def to_dict(self) -> dict[str, Any]:
        classes = remote_code_entries(self.config.class_prefix)["auto_map"]
        return {
            "processor_class": type(self).__name__,
            "auto_map": {"AutoProcessor": classes["AutoProcessor"]},
            "config": self.config.to_diff_dict(),
        }

    @property
    def model_input_names(self) -> list[str]:
        return [name for name in self._padding if not name.endswith(("labels", "targets"))]

    def __call__(self, records: Record | Iterable[Record], return_tensors: str = "pt") -> BatchFeature:
        """Return one padded batch with a row per event, with `labels` if every event has `arguments`."""
        if return_tensors != "pt":
            raise LampeaeError(f"{type(self).__name__} returns PyTorch tensors only")
        checked = check_records(records)
        labelled = all("arguments" in event for record in checked for event in record.get("events", ()))
        return self.collate(self._encode(checked, labelled))

    def encode(self, records: Iterable[Record], labels: bool = True) -> list[Features]:
        """Return unpadded features per event: a training set for `Trainer`, with `collate` as its collator."""
        return self._encode(records, labels)

    def _encode(self, records: Iterable[Record], labels: bool) -> list[Features]:
        checked = check_records(records, keep_arguments=labels)
        instances = self.prepare_all(checked, labels)
        features = self.featurize(instances)
        if labels:
            report_left_out(instances)
            self.add_training_inputs(features, checked)
        return features

    def add_training_inputs(self, features: Sequence[Features], gold: Sequence[Record]) -> None:
        """Add to the `features` of the events of `gold` whatever else the model learns from."""

    def collate(self, features: Sequence[Features]) -> BatchFeature:
        """Pad `features` to the longest among them."""
        if not features:
            raise LampeaeError("there are no events to put in a batch")
        return BatchFeature(self.pad(features, [name for name in self._padding if name in features[0]]))

    def pad(self, features: Sequence[Features], names: Iterable[str]) -> dict[str, Tensor]:
        """Return a tensor for each of the `names`, with a row for each of the `features`."""
        return {name: _padded([row[name] for row in features], self._padding[name]) for name in names}

    def decode(self, outputs: Mapping[str, Tensor], records: Record | Iterable[Record]) -> Any:
        """Return copies of the `records` that were passed to the processor, with the model's arguments."""
        checked = check_records(records, keep_arguments=False)
        instances = self.prepare_all(checked, labels=False)
        rows = next((len(values) for values in outputs.values() if values.ndim), None)
        if rows is None:
            raise LampeaeError("the output of a training step has only a loss; call model.eval() first")
        if len(instances) != rows:
            raise LampeaeError(f"the output has {rows} rows, but there are {len(instances)} events")
        found = iter(self.results(outputs, instances))
        for record in checked:
            for event in record["events"]:
                event.update(next(found))
        return checked[0] if isinstance(records, Mapping) else checked

    def prepare_all(self, records: Iterable[Record], labels: bool) -> list[Any]:
        """Check `records` and prepare all of their events."""
        instances = []
        for record in check_records(records, keep_arguments=labels):
            with at(f"record {record['id']!r}"):
                for index, result in enumerate(self.prepare(check_gold(record) if labels else record, labels)):
                    if isinstance(result, Exception):
                        raise LampeaeError(f"event {index}: {result}")
                    instances.append(result)
        return instances

    def prepare(self, record: Record, labels: bool = False) -> list[Instance | LampeaeError]:
        """Return, for each event of a checked record, its instance or the reason why it has none."""
        if "events" not in record:
            raise LampeaeError(f"it has no 'events'; {_ASK_PIPELINE if self.config.finds_triggers else _NO_HEAD}")
        if not record["events"]:
            return []
        passage = self.passage(record)
        complete = self.completer(passage)
        results: list[Instance | LampeaeError] = []
        for event in record["events"]:
            try:
                if "error" in event:
                    raise LampeaeError(event["error"])
                event_type = self.schema.resolve(event["type"])
                results.append(complete(self.instance(record["text"], passage, event, event_type, labels)))
            except LampeaeError as error:
                results.append(error)
        return results

    def passage(self, record: Record) -> Passage:
        """Split a checked record's text, and say so if it is in a script that the model does not know."""
        self._check_script(record)
        return Passage(record["text"], self.words, self.config.reads_as_written)

    def with_settings(self, schema: Schema | None = None, **settings: Any) -> Self:
        """Return a processor with another schema, or other fields in its config. This one stays as it is."""
        other = copy.copy(self)
        other.config = copy.copy(self.config)
        other.config.update(settings if schema is None else {**settings, "schema": schema.to_dict()})
        other.config.check()
        other.schema = schema or self.schema
        return other

    def check_prompts(self) -> None:
        """Refuse a schema with a type whose prompt the backbone has no room for."""

    def trigger_finder(self, model: ExtractorModel, schema: Schema) -> TriggerFinder:
        """Return what finds the triggers of the types of `schema` with this processor's `model`."""
        raise LampeaeError("the model named for triggers has no trigger head")

    def run(
        self, model: ExtractorModel, instances: Sequence[Instance], batch_size: int
    ) -> Iterator[tuple[list[Instance], Mapping[str, Tensor]]]:
        """Run `model` on batches of similar length. Yield each batch's instances, and the model's output for them."""
        self.use_device(model.device)
        for first in range(0, len(instances), CHUNK_EVENTS):
            chunk = instances[first : first + CHUNK_EVENTS]
            rows = sorted(zip(chunk, self.featurize(chunk), strict=True), key=lambda row: self.padded_cost(row[1]))
            for start in range(0, len(rows), batch_size):
                batch, features = zip(*rows[start : start + batch_size], strict=True)
                with evaluating(model):
                    outputs = model(**self.collate(features).to(model.device))
                yield list(batch), outputs

    def use_device(self, device: torch.device) -> None:
        """Run any model of the processor's own on `device`."""

    def featurize(self, instances: Sequence[Any]) -> list[Features]:
        """Return each instance's unpadded inputs."""
        raise NotImplementedError

    @staticmethod
    def padded_cost(features: Features) -> tuple[int, int]:
        """A sort key that brings together events that need little padding."""
        raise NotImplementedError

    def results(self, outputs: Mapping[str, Tensor], instances: Sequence[Any]) -> list[dict[str, Any]]:
        """Return the fields that the model's output gives each instance's event, `arguments` among them."""
        raise NotImplementedError

    def completer(self, passage: Passage) -> Callable[[Instance], Instance]:
        """Return a function that adds the architecture's own input to an instance in `passage`."""
        raise NotImplementedError

    @property
    def _padding(self) -> dict[str, int]:
        pad = self.tokenizer.pad_token_id
        masks = dict.fromkeys(("attention_mask", "start_mask", "end_mask"), 0)
        return {"input_ids": pad, **masks, "prompt_ids": pad, "labels": -100}

    @property
    def edge_tokens(self) -> tuple[int, int]:
        """The ids that open and close an input."""
        bos, eos = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
        if eos is None:
            return self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        return eos if bos is None else bos, eos

    @property
    def decoder_start(self) -> list[int]:
        """The tokens that the decoder was pretrained to start with, or that open a second segment in RoBERTa."""
        tokenizer = self.tokenizer
        # Format 1 was trained without mBART's language code. mBART-50 has it after the end token, mBART-25 alone.
        if getattr(tokenizer, "src_lang", None) and self.config.format_version > 1:
            language = tokenizer.convert_tokens_to_ids(tokenizer.src_lang)
            return [tokenizer.eos_token_id, language] if tokenizer.prefix_tokens else [language]
        return [tokenizer.pad_token_id] if tokenizer.bos_token_id is None else [*reversed(self.edge_tokens)]

    def instance(
        self, text: str, passage: Passage, event: Event, event_type: EventType, labels: bool = False
    ) -> Instance:
        """Cut out the window around an event's trigger."""
        span = offsets(event["trigger"])
        trigger = passage.find(span)
        if not trigger:
            raise LampeaeError(f"trigger: offsets {span[0]}:{span[1]} hold no word")
        window = passage.window(trigger, self.config.window, self._before_text(event_type), self.edge_tokens[1])
        self._check_length(window.ids, "the trigger is too long: with its window it takes")
        targets = self._labels(passage, window, event, event_type) if labels else None
        return Instance(text, event, event_type, window, targets)

    def _before_text(self, event_type: EventType) -> Sequence[int]:
        return self.edge_tokens[:1]

    def _labels(
        self, passage: Passage, window: Window, event: Event, event_type: EventType
    ) -> list[tuple[int, int, int]]:
        labels = []
        for gold in measure(passage, event):
            role = event_type.role_index(gold.argument["role"])
            if role is not None and gold.obstacle(self.config.window, self.config.max_span) is None:
                labels.append((role, *window.to_tokens(*offsets(gold.argument))))
        return list(dict.fromkeys(labels))

    def _score(self, log_odds: float) -> float | None:
        return kept_score(log_odds, self.config.calibration, self.config.threshold)

    def _arguments(
        self, instance: Instance, found: Iterable[tuple[int, Span, float, dict[str, float]]]
    ) -> list[dict[str, Any]]:
        """Turn (role's index, offsets, log-odds, other fields) into the distinct kept arguments, in text order."""
        best: dict[tuple[Span, int], dict[str, float]] = {}
        for role, span, log_odds, fields in sorted(found, key=lambda candidate: candidate[2]):
            score = self._score(log_odds)
            if score is not None:
                best[span, role] = {"score": score, **fields}
        roles = instance.event_type.roles
        return [
            {"role": roles[role], **make_span(instance.text, *span), **best[span, role]} for span, role in sorted(best)
        ]

    def _check_length(self, ids: Sequence[int], subject: str) -> None:
        if len(ids) > self._positions:
            raise LampeaeError(f"{subject} {len(ids)} subwords, and the backbone reads {self._positions}")

    def _check_script(self, record: Record) -> None:
        known = self.config.scripts or []
        script = foreign_script(record["text"], known) if known else None
        if script is not None and script not in self._foreign_scripts:
            self._foreign_scripts.add(script)
            logger.warning(
                "Record %r is in %s script, and this model was trained only on %s. Its results there are unchecked, "
                "and mean nothing unless its backbone is multilingual",
                *(record["id"], script, " and ".join(known)),
            )


def _padded(rows: Sequence[Any], value: int) -> Tensor:
    return pad_sequence([torch.as_tensor(row) for row in rows], True, value)


def report_left_out(instances: Sequence[Instance]) -> None:
    """Say how many gold arguments of the `instances` have no label."""
    gold = sum(len({(a["role"], offsets(a)) for a in instance.event["arguments"]}) for instance in instances)
    if left_out := gold - sum(len(instance.labels or ()) for instance in instances):
        logger.warning("%d gold arguments are outside the schema or the limits, so have no label", left_out)
