"""Copy a model, its backbone and its prior into one folder that works without a network."""

import argparse
import os
import sys

from ..data.errors import LampeaeError
from ..data.output_files import staged
from .common import quiet_loading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a folder or Hub id; by default the bundled model")
    parser.add_argument("--output", metavar="DIR", required=True, help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    if os.path.exists(args.output) and os.listdir(args.output):
        raise LampeaeError(f"{args.output} is not empty; choose another output folder")
    from ..hub.card import model_card
    from ..hub.download import GATHERED_PRIOR, copy_model
    from ..inference.loading import load_parts, own_card

    quiet_loading()
    model, processor = load_parts(args.model)
    config = model.config
    with staged(args.output) as folder:
        if config.uses_prior:
            copy_model(config.prior_source, folder / GATHERED_PRIOR)
        if os.path.isdir(gathered := os.path.join(config.name_or_path, "backbone")):
            copy_model((gathered, None), folder / "backbone")
        elif config.backbone_name is not None:
            copy_model((config.backbone_name, config.backbone_revision), folder / "backbone")
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        (folder / "README.md").write_text(model_card(config, existing=own_card(args.model)), encoding="utf-8")
    print(f"The model is in {args.output}", file=sys.stderr)
    return 0
