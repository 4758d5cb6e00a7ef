"""Train a model on labelled records."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import fields
from typing import Any

from ..data.corpus import Corpus
from ..data.errors import LampeaeError
from ..data.mappings import read_mapping
from ..data.records import Record
from ..formats import read_gold
from ..training.mixture import read_corpora
from .common import quiet_loading
from .inputs import add_file_options, source_for

_DEV_SPLITS = ("validation", "dev")
_MAIN_SETTINGS = (
    *("model", "backbone", "architecture", "find_triggers", "spans", "num_train_epochs", "learning_rate"),
    *("per_device_train_batch_size", "holdout", "seed", "dataset_name", "resume_from_checkpoint"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-h", "--help", action="store_true", help="show this, and the settings that matter most")
    parser.add_argument("--help-all", action="store_true", help="show every setting, those of Trainer included")
    parser.add_argument(
        "--train", metavar="FILE", help="labelled records: a file, a brat folder, or a dataset (required)"
    )
    parser.add_argument("--dev", metavar="FILE", help="labelled records that pick the best checkpoint")
    parser.add_argument("--train-split", metavar="NAME", help="of a dataset; by default train")
    parser.add_argument("--dev-split", metavar="NAME", help="of --dev, or else of --train; by default validation")
    parser.add_argument("--output", "--output_dir", metavar="DIR", help="the folder for the model (required)")
    parser.add_argument("--recipe", metavar="YAML", help="a file of settings; flags win over it")
    parser.add_argument(
        "--schema", metavar="FILE", help="event types and roles: YAML or JSON, an ontology, or PAIE's prompts"
    )
    add_file_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.help or args.help_all:
        print(_help(args.parser, args.help_all))
        return 0
    if not (args.train and args.output):
        args.parser.error("--train and --output are required")
    recipe = (
        {str(key).lower().replace("-", "_"): value for key, value in read_mapping(args.recipe).items()}
        if args.recipe
        else {}
    )
    train, dev = _data(args, recipe.pop("corpora", None))
    flags = _recipe_flags(recipe, args.recipe) if recipe else []

    from ..training.run import run as run_training

    quiet_loading()
    try:
        model, training = _settings_parser().parse_args_into_dataclasses(
            [*flags, *args.extra, "--output_dir", args.output], look_for_args_file=False
        )
    except ValueError as error:
        raise LampeaeError(str(error)) from None
    # Trainer prints its log to standard output, which is for results.
    with redirect_stdout(sys.stderr):
        metrics = run_training(train, dev, args.schema, model, training)
    if training.should_save:
        print(json.dumps(metrics))
        print(f"The model is in {args.output}", file=sys.stderr)
    return 0


def _help(parser: argparse.ArgumentParser, everything: bool) -> str:
    if everything:
        return f"{parser.format_help()}\nsettings:{_settings_parser().format_help().partition('options:')[2]}"
    known = {field.name: field for kind in _settings_parser().dataclass_types for field in fields(kind)}
    group = parser.add_argument_group("settings")
    for name in _MAIN_SETTINGS:
        group.add_argument(f"--{name}", metavar="X", help=known[name].metadata["help"])
    parser.usage = "lampeae train --train FILE --output DIR [options]"
    return parser.format_help()


def _data(args: argparse.Namespace, corpora: Any) -> tuple[list[Record] | list[Corpus], list[Record] | None]:
    if corpora is not None:
        dev = args.dev and source_for(args, args.dev, args.dev_split, usual_splits=_DEV_SPLITS)
        return read_corpora(corpora, args.train), read_gold(dev) if dev else None
    train = source_for(args, args.train, args.train_split, usual_splits=("train",))
    dev = source_for(args, args.dev or args.train, args.dev_split, usual_splits=_DEV_SPLITS)
    has_dev = bool(args.dev or args.dev_split)
    if train.is_dataset and not has_dev:
        from ..formats.arrow import open_dataset

        splits = open_dataset(args.train)
        has_dev = len(splits) > 1 and args.train_split not in _DEV_SPLITS and any(s in splits for s in _DEV_SPLITS)
    return read_gold(train), read_gold(dev) if has_dev else None


def _settings_parser() -> Any:
    from transformers import HfArgumentParser

    from ..training.arguments import LampeaeTrainingArguments, ModelArguments

    classes: Any = (ModelArguments, LampeaeTrainingArguments)
    return HfArgumentParser(classes, prog="lampeae train", usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)


def _recipe_flags(recipe: dict[str, Any], path: str) -> list[str]:
    """Turn a recipe into flags, so that its values are checked and converted as theirs are."""
    known = {field.name for kind in _settings_parser().dataclass_types for field in fields(kind)}
    flags = []
    for key, value in recipe.items():
        if key not in known:
            raise LampeaeError(f"{path}: {key!r} is not a setting; `lampeae train --help-all` lists them")
        if value is not None:
            values = value if isinstance(value, list) else [json.dumps(value) if isinstance(value, dict) else value]
            flags += [f"--{key}", *map(str, values)]
    return flags
