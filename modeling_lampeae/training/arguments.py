"""The settings of a training run. Each field is a flag of `lampeae train` and a key of a recipe."""

import logging
import os
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from ..evaluation.scoring.protocols import check_protocol
from ..models.lampeae.config import DEFAULT_PRIOR, DISTILLED_SIZE
from ..models.packed_products import has_native_bfloat16

logger = logging.getLogger(__name__)


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class ModelArguments:
    """Which model to train. A field that is None takes its value from the data, the checkpoint or the config."""

    model: str | None = _option(
        None, "Fine-tune this model: a folder, a Hub id, 'wikievents', or by default 'bundled'."
    )
    architecture: str | None = _option(None, "'lampeae', the default, or 'xgear'.")
    backbone: str | None = _option(
        None,
        "Start a new model in the paper's form from this model of the BART, T5 or RoBERTa family, or with --reader "
        "joint from any encoder like BERT.",
    )
    backbone_revision: str | None = _option(None, "Its branch, tag or commit.")
    prior: str | None = _option(None, f"The frozen causal LM. Default: {DEFAULT_PRIOR}.")
    prior_revision: str | None = _option(None, "Its branch, tag or commit.")
    lora_rank: int = _option(16, "The rank of LoRA on the backbone, or 0 to fine-tune it in full.")

    frozen_layers: int = _option(0, "So many of the backbone's lowest layers get no LoRA, which makes training faster.")
    reader: str | None = _option(None, "'joint' for a model that takes any schema, or 'decoder' for the paper's form.")
    selector: str | None = _option(None, "'free' for any number of arguments in a role, or 'slots' as in the paper.")
    spans: str | None = _option(
        None, "Whether the data marks each argument's 'phrase' or its 'head'. Default: measured."
    )
    shared_spans: bool | None = _option(None, "Whether one span may have several roles. Default: if the data has that.")
    license: str | None = _option(None, "The Hub's id for the licence of the weights, for the model card.")
    credits: list[str] | None = field(default=None, metadata={"help": "The corpora that the card gives credit to."})

    find_triggers: bool | None = _option(
        None, "Whether LAMPEAE learns to find triggers too. Default: yes, unless each record has just one event."
    )
    trigger_threshold: float | None = _option(None, "The score above which a trigger is kept.")
    trigger_weight: float | None = _option(None, "The weight of the trigger head's loss.")

    window: int | None = _option(None, "Subwords read on each side of the trigger.")
    max_span: int | None = _option(None, "Subwords in the longest argument.")
    threshold: float | None = _option(None, "The score above which a span is kept. Default: fitted on dev.")
    anchors: str | None = _option(None, "'dynamic', or 'static' for PAIE's architecture, without an LLM.")
    token_states: str | None = _option(None, "'encoder', or 'decoder' as in PAIE.")
    prior_block: int | None = _option(None, "The most words of text that the LLM reads for an event.")
    distilled_size: int | None = _option(
        None, f"The distilled prior's hidden size; 0 for none. Default: {DISTILLED_SIZE}."
    )
    instruction: str | None = _option(None, "'specific', or for the ablation 'generic'.")
    shuffle_prior: bool | None = _option(None, "The ablation in which each event gets another's vector.")
    fusion: str | None = _option(None, "'projection', or for the ablation 'cross_attention'.")
    hyper_size: int | None = _option(None, "The hypernetwork's hidden size.")
    rank: int | None = _option(None, "The rank of the generated projection.")
    gate: bool | None = _option(None, "Whether the static anchor's uncertainty scales the displacement.")
    step_size: float | None = _option(None, "The first value of alpha.")
    head_dropout: float | None = _option(None, "Dropout on the bottleneck's output and the trigger head's input.")
    orthogonality_weight: float | None = _option(None, "Lambda 1.")
    magnitude_weight: float | None = _option(None, "Lambda 2.")
    magnitude_radius: float | None = _option(None, "Delta.")

    copy_mechanism: bool | None = _option(None, "X-Gear: whether attention to the input adds to the next token's odds.")
    decoding: str | None = _option(None, "X-Gear: 'constrained', or 'free' for the published form.")
    beams: int | None = _option(None, "X-Gear: hypotheses that the search keeps; 1 is greedy.")


@dataclass
class LampeaeTrainingArguments(TrainingArguments):
    """`TrainingArguments` with a second learning rate, and defaults that suit this model and the hardware."""

    learning_rate: float | None = _option(
        None, "The backbone's rate. Default: 3e-5 without LoRA; with it 5e-4, or 2e-4 from the bundled model."
    )
    head_learning_rate: float | None = _option(None, "The head's rate. Default: 2e-3, or 1e-4 from the bundled model.")
    num_train_epochs: float | None = _option(
        None, "Default: 5, or 3 from the bundled model; more for a small training set."
    )
    warmup_steps: float = _option(0.06, "Steps of warm-up, or below 1 their share.")
    weight_decay: float = _option(0.01, "AdamW's weight decay.")
    max_grad_norm: float = _option(2.0, "Gradients are clipped to this norm.")
    per_device_train_batch_size: int = _option(8, "Events in a batch.")
    seed: int = _option(42, "The seed of all that is random.")
    resume_from_checkpoint: str | None = _option(None, "'last' finishes an interrupted run; or name a checkpoint.")
    per_device_eval_batch_size: int = _option(16, "Events per forward pass on dev.")
    bf16: bool | None = _option(None, "Mixed precision. Default: on where the hardware has bfloat16.")
    eval_strategy: str = _option("epoch", "When to score dev, if there is a dev set.")
    save_strategy: str = _option("epoch", "When to save a checkpoint.")
    eval_steps: float | None = _option(None, "Score dev at this interval, in place of each epoch.")
    save_steps: float | None = _option(None, "Save a checkpoint at this interval, in place of each epoch.")
    save_total_limit: int | None = _option(2, "Checkpoints to keep, the best among them.")
    load_best_model_at_end: bool | None = _option(None, "Default: on if dev is scored at every checkpoint.")
    metric_for_best_model: str | None = _option(
        "f1", "The dev score that picks the best checkpoint. 'f1' is Arg-C, or its mean with Trig-C."
    )
    logging_steps: float = _option(50, "Steps between lines of the log.")
    disable_tqdm: bool = _option(False, "Hide the progress bars.")
    ddp_backend: str | None = _option(None, "The backend for several processes. Default: gloo on the CPU.")
    protocol: str = _option("strict", "The scoring protocol on dev: 'strict', 'paie', 'textee' or 'overlap'.")
    holdout: float = _option(0.1, "Without --dev, the share of events that `lampeae train` holds out, from 200 up.")
    calibrate: bool = _option(True, "Fit a calibration of the scores, and a threshold, on dev after training.")
    train_events: float | None = _option(
        None, "Have `lampeae train` draw this many training events with the seed, or up to 1 this share. No triggers."
    )
    backbone_dropout: float | None = _option(None, "Dropout in the backbone. Default: as it was pretrained.")
    skip_empty_records: bool = _option(False, "Take training records without events as unlabelled, not as negative.")
    prior_cache: str | None = _option(None, "The folder that caches the LLM's vectors. Default: under HF_HOME.")
    dataset_name: str | None = _option(None, "The training data's name, for the model card.")

    def __post_init__(self) -> None:
        check_protocol(self.protocol)
        if not 0 <= self.holdout <= 0.5:
            raise ValueError(f"holdout must be between 0 and 0.5, not {self.holdout}")
        if self.train_events is not None and self.train_events <= 0:
            raise ValueError(f"train_events must be above 0, not {self.train_events}")
        if not torch.accelerator.is_available():
            self.use_cpu = True
        if self.use_cpu:
            self.dataloader_pin_memory = False
            if self.ddp_backend is None and int(os.environ.get("WORLD_SIZE", 1)) > 1:
                self.ddp_backend = "gloo"
        if self.bf16 is None:
            self.bf16 = not self.fp16 and _has_fast_bfloat16(self.use_cpu)
        # A number of steps would be ignored under the "epoch" strategies. One number sets both.
        steps = self.eval_steps or self.save_steps
        if steps and self.eval_strategy == "epoch":
            self.eval_strategy = "steps"
        if steps and self.save_strategy == "epoch":
            self.save_strategy = "steps"
        self.eval_steps, self.save_steps = steps, self.save_steps or steps or TrainingArguments.save_steps
        if self.load_best_model_at_end is None:
            self.load_best_model_at_end = self.eval_strategy == self.save_strategy != "no"
        super().__post_init__()
        if super().n_gpu > 1:
            logger.warning("Training uses one of the %d GPUs. To use them all, start it with torchrun", super().n_gpu)

    @property
    def n_gpu(self) -> int:
        """At most 1. With more, Trainer would use DataParallel, which is slower and changes the batch size."""
        return min(super().n_gpu, 1)


def _has_fast_bfloat16(on_cpu: bool) -> bool:
    if on_cpu:
        return has_native_bfloat16()
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
