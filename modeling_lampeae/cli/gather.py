"""Copy a model, its backbone and its prior into one folder that works without a network."""

import argparse
import os
import sys

from ..data.errors import LampeaeError
from .common import quiet_loading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a folder or Hub id; by default the bundled model")
    parser.add_argument("--output", metavar="DIR", required=True, help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    if os.path.exists(args.output) and os.listdir(args.output):
        raise LampeaeError(f"{args.output} is not empty; choose another output folder")
    from ..hub.gather import gather
    from ..inference.loading import load_parts, own_card

    quiet_loading()
    gather(*load_parts(args.model), args.output, own_card(args.model))
    print(f"The model is in {args.output}", file=sys.stderr)
    return 0
