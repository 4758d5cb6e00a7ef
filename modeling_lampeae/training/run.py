"""One whole training run, as `lampeae train` does it."""

from dataclasses import replace
from typing import Any

from transformers import set_seed

from ..data.corpus import Corpus
from ..data.errors import LampeaeError
from ..data.records import Record
from .arguments import LampeaeTrainingArguments, ModelArguments
from .new_model import new_model
from .output_folder import check_output
from .splits import draw_events, hold_out
from .trainer import LampeaeTrainer


def run(
    train: list[Any],
    dev: list[Record] | None,
    schema: str | None,
    model_arguments: ModelArguments,
    arguments: LampeaeTrainingArguments,
) -> dict[str, Any]:
    """Train, save the model in `arguments.output_dir`, and return the run's figures.

    Args:
        train: gold records, or a `Corpus` for each of several corpora.
    """
    # The trainer checks this too, but only after the LLM has read the data.
    check_output(arguments.output_dir, arguments.resume_from_checkpoint)
    mixed = any(isinstance(item, Corpus) for item in train[:1])
    if arguments.train_events is not None:
        if mixed:
            raise LampeaeError("train_events cannot go with corpora; give each corpus a weight instead")
        if model_arguments.find_triggers:
            raise LampeaeError("train_events leaves triggers unlabelled, so it cannot go with find_triggers")
        model_arguments = replace(model_arguments, find_triggers=False)
    set_seed(arguments.seed)
    model, processor = new_model(train, model_arguments, schema=schema)
    # Only now, so that the schema and the limits fit all of the data.
    if dev is None and not mixed:
        train, dev = hold_out(train, arguments.holdout)
    if arguments.train_events is not None:
        train = draw_events(train, arguments.train_events, arguments.seed)
    trainer = LampeaeTrainer(model, arguments, processing_class=processor, train_dataset=train, eval_dataset=dev)
    metrics = trainer.train(arguments.resume_from_checkpoint).metrics
    trainer.save_model()
    trainer.save_state()
    scores = (model.config.provenance or {}).get("dev") or {}
    return {**metrics, **{f"eval_{name}_f1": value for name, value in scores.items()}}
