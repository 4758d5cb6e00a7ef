"""From a trainer's model to the finished one: distilled, merged, fitted on dev, and saved with its card."""

from pathlib import Path
from typing import Any

import torch
from transformers import Trainer

from ..data.output_files import staged
from ..hub.card import write_card
from ..hub.download import GATHERED_PRIOR, copy_model
from ..models.adapters import plain_copy
from ..models.model import ExtractorModel
from .fitting.dev_scores import fit_on_dev
from .fitting.prior_distillation import distil


def finished_model(trainer: Trainer, adapter_folder: Path | None = None) -> ExtractorModel:
    """Return a merged copy of the trainer's model, and record in the config how it was trained and what it scores."""
    args, trained = trainer.args, trainer.model
    config = trained.config
    # Fitting takes minutes, so it is done once for the same weights.
    outdated = trained.forget_outdated_fits() or (trainer.state.global_step and config.provenance is None)
    if outdated:
        config.forget_fits()
        distil(trained, trainer.train_dataset, trainer.processing_class, args)
    # Making the copy draws random numbers, which must not change a run that goes on.
    with torch.random.fork_rng(devices=[]):
        model = plain_copy(trained, adapter_folder)
    model.config = config
    if outdated:
        # Dev is read again, in full precision, so that settings and figures are those of the saved weights.
        dev = trainer.eval_dataset
        scores = None if dev is None else fit_on_dev(model.to(args.device), trainer.processing_class, dev, args)
        config.provenance = {
            "dataset": args.dataset_name or "unnamed",
            "events": trainer.train_events,
            "lora_rank": trained.active_peft_config.r if hasattr(trained, "active_peft_config") else 0,
            "steps": trainer.state.global_step,
            "batch_size": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
            "learning_rate": args.learning_rate,
            "head_learning_rate": args.head_learning_rate,
            "seed": args.seed,
            "protocol": args.protocol,
            "dev": scores and {name: entry["f1"] for name, entry in scores.items()},
        }
    return model.cpu()


def save_run(trainer: Trainer, output: Path) -> list[Any]:
    """Write the finished model to `output`, and return it and its processor."""
    config, processor = trainer.model.config, trainer.processing_class
    with staged(output) as folder:
        # An adapter is of use alone only on a backbone that can be fetched again.
        adapter = folder / "adapter"
        model = finished_model(trainer, adapter if config.backbone_name and not config.fine_tuned else None)
        if adapter.exists():
            model.config.save_pretrained(adapter)
        if config.uses_prior and config.prior_source[0] != config.prior_name:
            # What is trained from a gathered model must work without a network too.
            copy_model(config.prior_source, folder / GATHERED_PRIOR)
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        write_card(model.config, folder, output)
    return [model, processor]
