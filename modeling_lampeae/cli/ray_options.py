"""The options that spread `extract` over Ray."""

import argparse
import re
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from ..data.errors import require_extra
from ..inference.chunks import Chunk
from .common import load_extractor
from .resume import Results, fingerprints

if TYPE_CHECKING:
    from ..inference.pipeline import ArgumentExtractionPipeline

_ADDRESS = re.compile(r"local|auto|([\w.-]+|\[[\w:.]+\]):\d+")


def add_ray_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ray",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="run on a pool of Ray workers: of the cluster at HOST:PORT or auto, or by default on this machine",
    )
    parser.add_argument("--workers", type=int, metavar="N", help="with --ray; by default one for each CPU or GPU")


def check_ray_options(args: argparse.Namespace) -> None:
    if args.workers is not None and (args.ray is None or args.workers < 1):
        args.parser.error("--workers goes with --ray, and is at least 1")
    if args.ray is None:
        return
    if not _ADDRESS.fullmatch(args.ray):
        args.parser.error(f"--ray takes HOST:PORT or auto, not {args.ray!r}; name the input files before --ray")
    if args.text is not None:
        args.parser.error("--ray is for files, not --text")
    if args.device not in (None, "cpu", "cuda"):
        args.parser.error("with --ray, --device is cpu or cuda; Ray gives each worker its own GPU")
    args.device = args.device or "cpu"
    require_extra("ray", "--ray", "ray")


def extract_on_ray(args: argparse.Namespace, chunks: Iterable[Chunk]) -> Results:
    """Yield each chunk with its records."""
    from ..inference.ray_cluster import connected

    # This refuses a model that cannot be had before anything starts.
    hashes = fingerprints(args)
    options = {name: value for name, value in vars(args).items() if name not in ("run", "parser")}
    with connected(args.ray, args.workers):
        from ..inference.ray_pool import Model, extract_on_pool

        models = {name: Model(options[name], fingerprint) for name, fingerprint in hashes.items()}
        yield from extract_on_pool(chunks, partial(_load, options), models, args.workers, gpu=args.device == "cuda")


def _load(options: dict[str, Any], **models: str | None) -> ArgumentExtractionPipeline:
    return load_extractor(argparse.Namespace(**options | models))
