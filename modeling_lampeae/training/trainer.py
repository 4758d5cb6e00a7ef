"""`LampeaeTrainer`: a `transformers.Trainer` that takes records."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import torch
from accelerate.utils import gather_object
from peft import PeftModel
from transformers import Trainer

from ..data.corpus import Corpus, as_corpora
from ..data.errors import LampeaeError
from ..data.output_files import remove_scratch, staged
from ..data.records import Record, check_gold_records
from ..evaluation.scoring import score
from ..hub.card import write_card
from ..hub.push import check_publishable, push
from ..inference.extraction import extract
from ..models.lampeae.prior import release_llm
from ..models.model import ExtractorModel
from ..models.packed_products import WIDE
from ..models.processor import ExtractorProcessor, Features
from .arguments import LampeaeTrainingArguments
from .batch_order import LengthSampler
from .cpu_lora import packed_layers
from .fitting.dev_scores import dev_scores
from .limits import GoldSurvey
from .output_folder import check_output, refuse_overwriting
from .prior_cache import CachedPrior
from .saving import finished_model, save_run
from .time_estimate import expected_seconds, in_words

logger = logging.getLogger(__name__)

LOSS_TERMS = ("span_loss", "orthogonality_loss", "magnitude_loss", "trigger_loss", "event_loss", "factuality_loss")


class Schedule(NamedTuple):
    """The default rates with LoRA, and the epochs: a small set gets more, so that about `rows_seen` rows are seen."""

    learning_rate: float
    head_learning_rate: float
    rows_seen: int
    min_epochs: int
    max_epochs: int


NEW_MODEL = Schedule(5e-4, 2e-3, 10_000, 5, 30)
# A model that already takes any schema needs little, and would forget the other schemas if it got more.
ADAPTATION = Schedule(2e-4, 1e-4, 1500, 3, 10)


class LampeaeTrainer(Trainer):
    """Trains either architecture on gold records, with one learning rate for the backbone and one for the head.

    It computes the LLM's vectors once, scores dev records by extracting from them, and keeps the best checkpoint.
    `save_model` writes a complete, merged model. Other arguments are those of `Trainer`.
    """

    args: LampeaeTrainingArguments
    model: ExtractorModel | PeftModel
    processing_class: ExtractorProcessor
    train_dataset: Any
    eval_dataset: Any
    optimizer: Any
    control: Any

    def __init__(
        self,
        model: ExtractorModel | PeftModel,
        args: LampeaeTrainingArguments | None = None,
        *,
        processing_class: ExtractorProcessor,
        train_dataset: Iterable[Record] | Iterable[Corpus] | None = None,
        eval_dataset: Iterable[Record] | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or LampeaeTrainingArguments()
        if not isinstance(args, LampeaeTrainingArguments):
            raise TypeError("LampeaeTrainer takes LampeaeTrainingArguments, a subclass of TrainingArguments")
        if eval_dataset is None:
            args.eval_strategy, args.load_best_model_at_end = type(args.eval_strategy)("no"), False
        if args.push_to_hub:
            check_publishable(model.config)
        if model.config.name_or_path:
            model.config.fine_tuned = True
        schedule = ADAPTATION if model.config.fine_tuned and model.config.takes_schema else NEW_MODEL
        if args.learning_rate is None:
            args.learning_rate = schedule.learning_rate if isinstance(model, PeftModel) else 3e-5
        if args.head_learning_rate is None:
            args.head_learning_rate = schedule.head_learning_rate
        if train_dataset is not None:
            model.config.provenance = None
            model.config.forget_fits()
        # The trainer's own copy, so that the user's processor does not write to the cache.
        processor: Any = type(processing_class)(processing_class.tokenizer, model.config)
        if model.config.uses_prior:
            processor.prior = CachedPrior(processor.prior.name, processor.prior.revision, args.prior_cache)
        processor.use_device(args.device)

        train = as_corpora(train_dataset or ())
        if args.skip_empty_records:
            train = [replace(corpus, records=[r for r in corpus.records if r["events"]]) for corpus in train]
        dev = None if eval_dataset is None else check_gold_records(eval_dataset)
        if dev is not None:
            # Faults in dev, such as a repeated id, should not wait for the end of the first epoch.
            score(dev, dev, args.protocol, heads=False)
        self.train_events = sum(len(record["events"]) for corpus in train for record in corpus.records)
        features = self._encode(processor, train, dev or [], args)
        if args.num_train_epochs is None:
            epochs = math.ceil(schedule.rows_seen / max(len(features), 1))
            args.num_train_epochs = min(max(epochs, schedule.min_epochs), schedule.max_epochs)
        if args.backbone_dropout is not None:
            for module in model.backbone.modules():
                if isinstance(module, torch.nn.Dropout):
                    module.p = args.backbone_dropout
        if args.use_cpu and args.bf16:
            # On a CPU the fused kernel's backward pass in bfloat16 is several times slower than plain products.
            model.backbone.set_attn_implementation("eager")

        self._terms: dict[str, list[torch.Tensor]] = defaultdict(list)
        # The folders in which this trainer may write over its own work.
        self._owned: set[Path] = set()
        kwargs.setdefault("data_collator", processor.collate)
        super().__init__(
            model, args, train_dataset=features or None, eval_dataset=dev, processing_class=processor, **kwargs
        )

    def _encode(
        self, processor: Any, train: list[Corpus], dev: list[Record], args: LampeaeTrainingArguments
    ) -> list[Features]:
        """Report the gold that is out of reach, cache every vector, and return the training features."""
        config = processor.config
        for corpus in (*train, Corpus(dev, "Dev")):
            if corpus.records and args.should_log:
                survey = GoldSurvey(corpus.records, processor.tokenizer, config.reads_as_written)
                summary = survey.summary(
                    corpus.schema or processor.schema, config.window, config.max_span, config.has_slots
                )
                logger.warning("%s: %s", corpus.name, summary)
        if config.takes_schema:
            features = processor.encode_corpora(train, args.seed)
            release_llm()
            return features
        if len(train) > 1 or train[0].schema is not None:
            raise LampeaeError("only the joint reader trains on a mixture of corpora; set reader to 'joint'")
        instances = processor.prepare_all(train[0].records, labels=True)
        if config.reads_llm:
            scored = [i for record in dev for i in processor.prepare(record) if not isinstance(i, Exception)]
            requests = [i.request for i in (*instances, *scored) if i.request is not None]
            # Processes share the work by block, so that each block is still read once.
            share = [r for r in requests if hash(r.block) % args.world_size == args.process_index]
            processor.prior.fill(share, progress=args.should_log and not args.disable_tqdm)
            args.distributed_state.wait_for_everyone()
        features = processor.featurize(instances)
        processor.add_training_inputs(features, train[0].records)
        release_llm()
        return features

    def train(self, resume_from_checkpoint: Any = None, **kwargs: Any) -> Any:
        """Train, unless the output folder holds another model or run. "last" resumes its latest whole checkpoint."""
        folder = Path(self.args.output_dir).resolve()
        if folder not in self._owned:
            resume_from_checkpoint = check_output(self.args.output_dir, resume_from_checkpoint)
            self._owned.add(folder)
        if resume_from_checkpoint and self.args.should_log:
            logger.warning("Resuming from %s", resume_from_checkpoint)
        if resume_from_checkpoint and self.args.should_save:
            remove_scratch(folder)
        backbone, dtype = self.model.backbone, torch.bfloat16 if self.args.bf16 else torch.float32
        pays = self.args.use_cpu and backbone.dtype == torch.float32 and backbone.config.hidden_size >= WIDE
        with packed_layers(backbone, dtype) if pays else nullcontext():
            if self.train_dataset and self.args.should_log and not resume_from_checkpoint:
                seconds = expected_seconds(self, self.train_dataset, list(self._length_sampler(self.train_dataset)))
                extra = ", not counting the scoring of dev" if self.eval_dataset else ""
                logger.warning("Training will take about %s%s", in_words(seconds), extra)
            return super().train(resume_from_checkpoint, **kwargs)

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        # Trainer checks this only after a step, so a run that resumed from its last step would take one more.
        if self.state.global_step < self.state.max_steps:
            super()._run_epoch(*args, **kwargs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        if self.args.train_sampling_strategy != "random":
            return super()._get_train_sampler(train_dataset)
        return self._length_sampler(train_dataset or self.train_dataset)

    def _length_sampler(self, rows: list[Features]) -> LengthSampler:
        lengths = [self.processing_class.padded_cost(row) for row in rows]
        batch = self.args.train_batch_size * self.args.gradient_accumulation_steps * self.args.world_size
        return LengthSampler(lengths, batch, self.args.seed if self.args.data_seed is None else self.args.data_seed)

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            model = self.model if model is None else model
            decayed = set(self.get_decay_parameter_names(model))
            groups = defaultdict(list)
            for name, parameter in model.named_parameters():
                if parameter.requires_grad:
                    groups["head" in name.split("."), name in decayed].append(parameter)
            optimizer, options = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(self.args, model)
            self.optimizer = optimizer(
                [
                    {
                        "params": parameters,
                        "lr": self.args.head_learning_rate if in_head else self.args.learning_rate,
                        "weight_decay": self.args.weight_decay if decays else 0.0,
                    }
                    for (in_head, decays), parameters in sorted(groups.items(), key=lambda group: group[0])
                ],
                **options,
            )
        return self.optimizer

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        loss, outputs = super().compute_loss(model, inputs, True, num_items_in_batch)
        for name in LOSS_TERMS:
            if name in outputs and model.training:
                self._terms[name].append(outputs[name].mean())
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            for name, values in self._terms.items():
                logs[name] = self.accelerator.reduce(torch.stack(values).mean(), "mean").item()
            self._terms.clear()
        super().log(logs, start_time)

    def extract(self, records: Iterable[Record]) -> list[Record]:
        """Return `records` with the model's arguments. Each process takes a share, and none is done twice."""
        numbered = list(enumerate(records))[self.args.process_index :: self.args.world_size]
        found = extract(
            self.model,
            self.processing_class,
            (record for _, record in numbered),
            errors="mark",
            batch_size=self.args.eval_batch_size,
        )
        shares = gather_object([(position, record) for (position, _), record in zip(numbered, found, strict=True)])
        release_llm()
        return [record for _, record in sorted(shares, key=lambda pair: pair[0])]

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        """Score gold records, by default the dev set. A `compute_metrics` gets (predicted records, gold records)."""
        if eval_dataset is None and self.eval_dataset is None:
            raise LampeaeError("there are no records to evaluate")
        start = time.time()
        gold = self.eval_dataset if eval_dataset is None else check_gold_records(eval_dataset)
        predicted = self.extract(gold)
        scores = dev_scores(self.model, self.processing_class, predicted, gold, self.args)
        metrics = {f"{name}_{part}": scores[name][part] for name in scores for part in ("precision", "recall", "f1")}
        metrics["f1"] = mean(scores[name]["f1"] for name in ("arg_c", "trig_c") if name in scores)
        if self.compute_metrics is not None:
            metrics.update(self.compute_metrics((predicted, gold)))
        metrics["runtime"] = round(time.time() - start, 2)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Write merged weights, processor, remote code and card, and any LoRA adapter in `adapter/`."""
        if _internal_call:
            super().save_model(output_dir, _internal_call)
            if self.args.should_save:
                # peft leaves the config out, and `load` needs it.
                self.model.config.save_pretrained(output_dir or self.args.output_dir)
        elif self.args.should_save:
            folder = Path(output_dir or self.args.output_dir).resolve()
            if folder not in self._owned:
                refuse_overwriting(folder)
                self._owned.add(folder)
            parts = save_run(self, folder)
            if self.args.push_to_hub:
                self._push(parts)

    def push_to_hub(self, commit_message: str | None = "End of training", **options: Any) -> Any:
        """Publish merged weights, processor, remote code and card to `hub_model_id`, and nothing else."""
        if self.args.should_save:
            return self._push([finished_model(self), self.processing_class], commit_message=commit_message, **options)

    def _push(self, parts: list[Any], **options: Any) -> Any:
        args = self.args
        usual = {"token": args.hub_token, "private": args.hub_private_repo, "revision": args.hub_revision}
        return push(parts, args.hub_model_id or Path(args.output_dir).absolute().name, **{**usual, **options})

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Checkpoints hold pickles and local paths, so they stay local."""

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """Write our card, where `Trainer` would replace it with a generic one."""
        if self.args.should_save:
            with staged(self.args.output_dir) as folder:
                write_card(finished_model(self).config, folder, Path(self.args.output_dir))
